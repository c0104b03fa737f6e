//! Writes to stdout and stderr. A reader that has gone away is no error, so `| head` keeps the exit status.

use std::fmt::Display;
use std::io::{self, ErrorKind, Write};

use anyhow::Context;
use clap::builder::styling::{AnsiColor, Style};
use lspsteer_core::{Problem, quote};
use serde::Serialize;

pub(crate) const BOLD: Style = Style::new().bold();
pub(crate) const DIM: Style = Style::new().dimmed();
pub(crate) const RED: Style = AnsiColor::BrightRed.on_default().bold();
pub(crate) const YELLOW: Style = AnsiColor::Yellow.on_default().bold();
pub(crate) const GREEN: Style = AnsiColor::Green.on_default().bold();
const CYAN: Style = AnsiColor::BrightCyan.on_default().bold();

/// The most bytes shown of any one line that holds other people's text.
pub(crate) const LONGEST_LINE: usize = 2000;

/// Prints `text` as it is, and ends its last line.
pub(crate) fn print(text: impl Display) -> anyhow::Result<()> {
    write_lines(io::stdout().lock(), &text.to_string())
}

/// As [`print`], but drops the colours off a terminal and under `NO_COLOR`.
pub(crate) fn print_styled(text: impl Display) -> anyhow::Result<()> {
    write_lines(anstream::stdout().lock(), &text.to_string())
}

pub(crate) fn print_json(value: &impl Serialize) -> anyhow::Result<()> {
    print(serde_json::to_string_pretty(value)?)
}

/// A `warning:` line and its `hint:` line, on stderr.
pub(crate) fn warn(problem: &Problem) {
    tell(YELLOW, "warning", problem);
}

/// An `error:` line and its `hint:` line, on stderr.
pub(crate) fn print_error(error: &anyhow::Error) {
    tell(RED, "error", &problem_in(error));
}

/// An error's whole chain as the message, with the first hint in it.
pub(crate) fn problem_in(error: &anyhow::Error) -> Problem {
    let hint = error.chain().find_map(|cause| cause.downcast_ref::<Problem>()?.hint.clone());
    Problem { message: format!("{error:#}"), hint }
}

fn tell(style: Style, label: &str, problem: &Problem) {
    let mut text = format!("{style}{label}:{style:#} {}", quote(&problem.message, LONGEST_LINE));
    if let Some(hint) = &problem.hint {
        text += &format!("\n{CYAN}hint:{CYAN:#} {}", quote(hint, LONGEST_LINE));
    }
    // There is nowhere left to report a failure to write to stderr.
    let _ = write_lines(anstream::stderr().lock(), &text);
}

fn write_lines(mut stream: impl Write, text: &str) -> anyhow::Result<()> {
    let end = if text.is_empty() || text.ends_with('\n') { "" } else { "\n" };
    match write!(stream, "{text}{end}").and_then(|()| stream.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write the output"),
    }
}
