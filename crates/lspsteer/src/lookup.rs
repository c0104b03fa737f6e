//! Commands that ask about code: the twins of the MCP tools, with the same answers.

use std::process::ExitCode;

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_ipc::lookup::{LookupReply, LookupRequest, Outcome, Question, Reader, Target};
use lspsteer_ipc::report::Verdict;
use lspsteer_ipc::{Reply, Request};

use crate::ask::wrong_reply;
use crate::output;
use crate::project::Project;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Show a symbol's type and documentation
    Hover(Subject),
    /// Show where a symbol is defined, with its source
    Definition {
        #[command(flatten)]
        subject: Subject,
        /// The definition of its type instead
        #[arg(long = "type")]
        of_type: bool,
        /// Its implementations instead
        #[arg(long, conflicts_with = "of_type")]
        implementations: bool,
    },
    /// List every use of a symbol
    References {
        #[command(flatten)]
        subject: Subject,
        /// Only the calls of it, each with its caller
        #[arg(long)]
        callers: bool,
        /// The functions that it calls instead
        #[arg(long, conflicts_with = "callers")]
        callees: bool,
    },
    /// Show a file's outline, or search the project's declarations
    Symbols {
        /// A file, or part of a name
        #[arg(value_name = "FILE|QUERY", required_unless_present = "file")]
        query: Option<String>,
        /// Search only this file or folder
        #[arg(long)]
        file: Option<Utf8PathBuf>,
        #[command(flatten)]
        output: Output,
    },
    /// Show the signatures of a function or a call, and the active parameter
    Signature(Subject),
    /// List what is valid at a place; a SYMBOL such as `cart.` is the text to complete
    Complete(Subject),
    /// Rename a symbol, or move a file and update its importers; shows a diff unless told to apply it
    #[command(allow_missing_positional = true)]
    Rename {
        #[command(flatten)]
        subject: Subject,
        /// The new name or, for a file, its new path
        new: String,
        /// Write all the files or none, then report what broke
        #[arg(long)]
        apply: bool,
    },
    /// List the quick fixes and refactorings at a place, or show or apply one
    CodeAction {
        #[command(flatten)]
        subject: Subject,
        /// The last line of the selection
        #[arg(long, value_name = "N")]
        end_line: Option<u32>,
        /// The action to show, by its title or its number in the list
        #[arg(long, value_name = "TITLE")]
        action: Option<String>,
        /// Write all the files or none, then report what broke
        #[arg(long)]
        apply: bool,
    },
}

#[derive(clap::Args)]
pub(crate) struct Subject {
    /// A name such as `findUser` or `Cart.total`, or a place such as `src/cart.ts:12:5`
    #[arg(value_name = "SYMBOL|FILE[:LINE[:COLUMN]]", required_unless_present = "file")]
    target: Option<String>,
    /// The file or folder that has the symbol
    #[arg(long)]
    file: Option<Utf8PathBuf>,
    /// Counted from 1
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    line: Option<u32>,
    /// In characters, counted from 1
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    column: Option<u32>,
    #[command(flatten)]
    output: Output,
}

#[derive(clap::Args)]
pub(crate) struct Output {
    /// Skip this many results
    #[arg(long, value_name = "N", default_value_t = 0)]
    offset: usize,
    /// Print the whole answer as JSON
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(command: Command) -> anyhow::Result<ExitCode> {
    let (subject, mut question) = command.into_question();
    let mut target = subject.target();
    let project = Project::find_for(target.file.as_deref().map(Utf8Path::new))?;
    // The user typed these paths from the working directory, and the daemon takes them from the root.
    if let Some(file) = &target.file {
        let file = project.locate(Utf8Path::new(file))?;
        target.file = (!file.is_root()).then(|| file.as_str().to_owned());
    }
    if let Question::MoveFile { to, .. } = &mut question {
        *to = project.locate(Utf8Path::new(to))?.as_str().to_owned();
    }

    let Output { offset, json } = subject.output;
    let reader = if json { Reader::Program } else { Reader::Terminal };
    let wait = project.settings()?.timeouts.check;
    let request = LookupRequest { question, target, offset, reader, wait };
    let Reply::Lookup(reply) = project.ask(Request::Lookup(request))? else { return Err(wrong_reply()) };
    if json {
        output::print_json(&reply)?;
    } else {
        output::print(&reply.text)?;
    }
    Ok(status(&reply).into())
}

impl Command {
    fn into_question(self) -> (Subject, Question) {
        match self {
            Self::Hover(subject) => (subject, Question::Hover),
            Self::Definition { subject, of_type: true, .. } => (subject, Question::TypeDefinition),
            Self::Definition { subject, implementations: true, .. } => (subject, Question::Implementations),
            Self::Definition { subject, .. } => (subject, Question::Definition),
            Self::References { subject, callers: true, .. } => (subject, Question::Callers),
            Self::References { subject, callees: true, .. } => (subject, Question::Callees),
            Self::References { subject, .. } => (subject, Question::References),
            Self::Symbols { query, file, output } => {
                (Subject { target: query, file, line: None, column: None, output }, Question::Symbols)
            }
            Self::Signature(subject) => (subject, Question::Signature),
            Self::Complete(subject) => (subject, Question::Complete),
            Self::Rename { subject, new, apply } => match subject.target() {
                Target { symbol: None, line: None, .. } => (subject, Question::MoveFile { to: new, apply }),
                _ => (subject, Question::Rename { new_name: new, apply }),
            },
            Self::CodeAction { subject, end_line, action, apply } => {
                (subject, Question::CodeAction { end_line, action, apply })
            }
        }
    }
}

impl Subject {
    /// Its file is as the user typed it.
    fn target(&self) -> Target {
        let target = match (&self.file, self.target.as_deref().and_then(place)) {
            (None, Some(place)) => place,
            (file, _) => Target {
                file: file.as_ref().map(Utf8PathBuf::to_string),
                symbol: self.target.clone(),
                ..Target::default()
            },
        };
        Target { line: target.line.or(self.line), column: target.column.or(self.column), ..target }
    }
}

/// `FILE`, `FILE:LINE` or `FILE:LINE:COLUMN`. `None` for what can only be a symbol.
fn place(text: &str) -> Option<Target> {
    let (file, line, column) = match split_number(text) {
        Some((rest, last)) => match split_number(rest) {
            Some((file, line)) => (file, Some(line), Some(last)),
            None => (rest, Some(last), None),
        },
        None if Utf8Path::new(text).is_file() || text.contains(std::path::is_separator) => (text, None, None),
        None => return None,
    };
    Some(Target { file: Some(file.to_owned()), symbol: None, line, column })
}

fn split_number(text: &str) -> Option<(&str, u32)> {
    let (rest, number) = text.rsplit_once(':')?;
    Some((rest, number.parse().ok()?))
}

/// As for `check`: 1 is a definite no, and 3 is an answer that may lack something.
fn status(reply: &LookupReply) -> u8 {
    match (reply.outcome, reply.report.as_ref().map(|report| report.verdict)) {
        (Outcome::Answered, _) | (Outcome::Applied, Some(Verdict::Clean)) => 0,
        (Outcome::Ambiguous | Outcome::NotFound, _) | (Outcome::Applied, Some(Verdict::Errors)) => 1,
        (Outcome::Partial | Outcome::Unsupported | Outcome::Applied, _) => 3,
    }
}
