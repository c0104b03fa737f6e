//! Turns the `file:line:column: message` that go and its compilers print into diagnostics.

use std::borrow::Cow;

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_core::{Diagnostic, Lines, Position, Range, Severity};

use super::codes;
use super::tokens::token_length;
use super::toolchain::Toolchain;
use crate::generic::batch::{Diagnostics, Run, without_dots};

/// The diagnostics of a run so far.
pub(super) struct Messages<'a> {
    pub(super) run: &'a Run<'a>,
    pub(super) toolchain: &'a Toolchain<'a>,
    pub(super) diagnostics: Diagnostics,
}

/// A message with its place, as it was printed.
pub(super) struct Printed<'a> {
    pub(super) file: &'a str,
    line: usize,
    /// In bytes. The compiler gives none beyond 254, or after a `//line` directive.
    column: Option<usize>,
    pub(super) message: String,
}

impl<'a> Messages<'a> {
    pub(super) fn new(run: &'a Run<'a>, toolchain: &'a Toolchain<'a>) -> Self {
        Self { run, toolchain, diagnostics: Diagnostics::default() }
    }

    /// `package` is the folder of the package that the message is about.
    pub(super) fn add(&mut self, printed: &Printed<'_>, package: Option<&Utf8Path>, code: &str) {
        let Printed { file, line, column, message } = printed;
        // A `//line` directive can name a file that does not exist.
        let Some(path) = self.resolve(file, package) else {
            return self.add_to_project(&format!("{file}: {message}"), code);
        };
        let text = self.text(&path);
        let start: usize = text.split_inclusive('\n').take(line.saturating_sub(1)).map(str::len).sum();
        let line = text[start..].lines().next().unwrap_or_default();
        let within = column.map_or(line.len() - line.trim_start().len(), |column| column.saturating_sub(1));
        self.add_at(&path, start + line.floor_char_boundary(within), message, code);
    }

    /// The range is the token at the byte `offset`.
    pub(super) fn add_at(&mut self, path: &Utf8Path, offset: usize, message: &str, code: &str) {
        let text = self.text(path);
        let rest = text.get(offset..).and_then(|rest| rest.lines().next()).unwrap_or_default();
        let lines = Lines::new(&text);
        let range = Range { start: lines.position(offset), end: lines.position(offset + token_length(rest)) };
        self.run.add(&mut self.diagnostics, Some(path), diagnostic(range, message, code));
    }

    pub(super) fn add_to_project(&mut self, message: &str, code: &str) {
        let range = Range { start: Position::START, end: Position::START };
        self.run.add(&mut self.diagnostics, None, diagnostic(range, message, code));
    }

    pub(super) fn text(&self, path: &Utf8Path) -> Cow<'a, str> {
        match self.run.place(path).and_then(|file| self.run.snapshot.text(&file)) {
            Some(text) => Cow::Borrowed(text),
            None => String::from_utf8_lossy(&std::fs::read(path).unwrap_or_default()).into_owned().into(),
        }
    }

    /// Go spells a path from its own folder, and leaves those that a tool spelled from the package's.
    fn resolve(&self, file: &str, package: Option<&Utf8Path>) -> Option<Utf8PathBuf> {
        let mut folders = [Some(self.toolchain.folder()), package];
        if !lspsteer_os::with_slashes(file).trim_start_matches("./").contains('/')
            || !file.ends_with(".go") && file.starts_with('.')
        {
            folders.reverse();
        }
        let mut paths = folders.into_iter().flatten().map(|folder| without_dots(&folder.join(file)));
        let path = paths.find(|path| path.is_file())?;
        let is_work_file = path == self.run.workspace.private.join("go.work");
        if is_work_file { self.toolchain.work_file.clone() } else { Some(path) }
    }
}

impl<'a> Printed<'a> {
    /// Reads `file:line: message`, with or without a column.
    pub(super) fn parse(line: &'a str) -> Option<Self> {
        let number = |text: &'a str| {
            let (front, number) = text.rsplit_once(':')?;
            Some((front, number.parse::<usize>().ok()?))
        };
        line.match_indices(": ").find_map(|(at, _)| {
            // After a `//line` directive, the true place can follow in brackets.
            let place = line[..at].strip_suffix(']').and_then(|place| place.rsplit_once('['));
            let (front, last) = number(place.map_or(&line[..at], |(place, _)| place))?;
            let (file, row, column) =
                number(front).map_or((front, last, None), |(file, row)| (file, row, Some(last)));
            Some(Self { file, line: row, column, message: line[at + 2..].to_owned() })
        })
    }

    /// Every message in a tool's output. Lines that start with a tab continue one.
    pub(super) fn parse_all(output: &'a str) -> Vec<Self> {
        let mut all: Vec<Self> = Vec::new();
        for line in output.lines() {
            if let (Some(rest), Some(last)) = (line.strip_prefix('\t'), all.last_mut()) {
                // The place of another declaration would change the message whenever lines move.
                let rest = Printed::parse(rest).map_or(rest.to_owned(), |other| {
                    format!("{}: {}", other.file.trim_start_matches("./"), other.message)
                });
                last.message.extend(["\n\t", &rest]);
            } else if !line.starts_with([' ', '#']) {
                all.extend(Self::parse(line));
            }
        }
        all
    }

    pub(super) fn code(&self) -> &'static str {
        let is_foreign = self.file.ends_with(".s") || self.is_from_c_compiler("error: ");
        if is_foreign { codes::FOREIGN } else { codes::of_message(&self.message) }
    }

    /// A C compiler's warning or note.
    pub(super) fn is_remark(&self) -> bool {
        self.is_from_c_compiler("warning: ")
            || self.is_from_c_compiler("note: ")
            || self.message.starts_with(' ')
    }

    fn is_from_c_compiler(&self, level: &str) -> bool {
        self.message.trim_start_matches("fatal ").starts_with(level)
    }
}

fn diagnostic(range: Range, message: &str, code: &str) -> Diagnostic {
    Diagnostic {
        range,
        severity: Severity::Error,
        source: "go".into(),
        code: code.into(),
        message: message.trim().to_owned(),
        is_syntax: message.starts_with("syntax error"),
    }
}
