//! What each tool does: arguments in, one request to the daemon, text out.

use std::time::Duration;

use camino::Utf8Path;
use lspsteer_core::{Problem, quote};
use lspsteer_ipc::lookup::{LookupRequest, Question, Reader, Target};
use lspsteer_ipc::status::Status;
use lspsteer_ipc::{DiagnosticsRequest, Reply, Request, ScopeRequest, Since};
use lspsteer_tree::has_other_worktrees;

use crate::arguments::Arguments;
use crate::projects::{Located, Projects};

const DEFAULT_WAIT_MS: u32 = 5_000;
const LONGEST_WAIT_MS: u32 = 600_000;
/// Cursor and Pi abandon a call after 60 s.
const LOOKUP_WAIT: Duration = Duration::from_secs(50);

type Text = Result<String, Problem>;

pub(crate) fn typecheck_scope(projects: &Projects, arguments: &Arguments) -> Text {
    let located = projects.locate(arguments.text("file").as_deref())?;
    let (file, content) = (located.file(), arguments.text("content"));
    let ranges = arguments.line_ranges("changedRanges");
    let content = content.filter(|content| file.is_some() || !content.is_empty());
    if file.is_none() && (content.is_some() || !ranges.is_empty()) {
        return Err(arguments.refuse("`changedRanges` and `content` need `file`"));
    }
    let since = match arguments.text("since").as_deref() {
        Some("head") => Since::Head,
        _ => Since::Turn { mark: projects.mark_start() },
    };
    let wait = wait(arguments);
    let request = Request::Scope(ScopeRequest { since, file, ranges, content, wait });
    let note = ask(projects, &located.root, request, wait)?;
    // An agent that moved to a worktree keeps this server, and must not take this tree's verdict for its own.
    if arguments.text("file").is_none() && has_other_worktrees(&located.root) {
        let root = &located.root;
        return Ok(format!("{note}\n\nThis is about {root}. For another worktree, pass its path as `file`."));
    }
    Ok(note)
}

pub(crate) fn get_diagnostics(projects: &Projects, arguments: &Arguments) -> Text {
    let given = arguments.text("file").into_iter().chain(arguments.texts("files"));
    let located = given.map(|file| projects.locate(Some(&file))).collect::<Result<Vec<_>, _>>()?;
    let Some(Located { root, .. }) = located.first() else {
        return Err(arguments.refuse("send `file` or `files`"));
    };
    if located.iter().any(|other| other.root != *root) {
        return Err(arguments.refuse("the files are in different worktrees; ask about each in its own call"));
    }
    let content = arguments.text("content");
    if content.is_some() && located.len() > 1 {
        return Err(arguments.refuse("`content` is the text of one `file`"));
    }
    let files = located.iter().map(|located| located.path.as_str().to_owned()).collect();
    let wait = wait(arguments);
    ask(projects, root, Request::Diagnostics(DiagnosticsRequest { files, content, wait }), wait)
}

pub(crate) fn status(projects: &Projects, arguments: &Arguments) -> Text {
    let located = projects.locate(arguments.text("workspaceRoot").as_deref())?;
    ask(projects, &located.root, Request::Status, Duration::ZERO)
}

pub(crate) fn restart(projects: &Projects, arguments: &Arguments) -> Text {
    let request = Request::Restart { language: arguments.text("language") };
    ask(projects, &projects.locate(None)?.root, request, Duration::ZERO)
}

pub(crate) fn export_debug_report(projects: &Projects, _arguments: &Arguments) -> Text {
    ask(projects, &projects.locate(None)?.root, Request::BugReport { output: None }, Duration::ZERO)
}

pub(crate) fn hover(projects: &Projects, arguments: &Arguments) -> Text {
    look_up(projects, arguments, Question::Hover)
}

pub(crate) fn definition(projects: &Projects, arguments: &Arguments) -> Text {
    let question = match arguments.text("kind").as_deref() {
        Some("type") => Question::TypeDefinition,
        Some("implementations") => Question::Implementations,
        _ => Question::Definition,
    };
    look_up(projects, arguments, question)
}

pub(crate) fn references(projects: &Projects, arguments: &Arguments) -> Text {
    let question = match arguments.text("kind").as_deref() {
        Some("callers") => Question::Callers,
        Some("callees") => Question::Callees,
        _ => Question::References,
    };
    look_up(projects, arguments, question)
}

pub(crate) fn symbols(projects: &Projects, arguments: &Arguments) -> Text {
    look_up(projects, arguments, Question::Symbols)
}

pub(crate) fn signature(projects: &Projects, arguments: &Arguments) -> Text {
    look_up(projects, arguments, Question::Signature)
}

pub(crate) fn complete(projects: &Projects, arguments: &Arguments) -> Text {
    look_up(projects, arguments, Question::Complete)
}

pub(crate) fn rename(projects: &Projects, arguments: &Arguments) -> Text {
    let apply = arguments.flag("apply");
    let question = match (arguments.text("new_name"), arguments.text("new_path"), arguments.text("file")) {
        (Some(new_name), None, _) => Question::Rename { new_name, apply },
        (None, Some(to), Some(file)) => {
            let root = projects.locate(Some(&file))?.root;
            let destination = projects.locate(Some(root.join(&to).as_str()))?;
            if destination.root != root {
                return Err(arguments.refuse("`new_path` is in another worktree"));
            }
            Question::MoveFile { to: destination.path.as_str().to_owned(), apply }
        }
        _ => {
            return Err(arguments.refuse("send `new_name` for a symbol, or `file` and `new_path` for a move"));
        }
    };
    look_up(projects, arguments, question)
}

pub(crate) fn code_action(projects: &Projects, arguments: &Arguments) -> Text {
    let (end_line, action) = (arguments.number("end_line"), arguments.text("action"));
    look_up(projects, arguments, Question::CodeAction { end_line, action, apply: arguments.flag("apply") })
}

fn look_up(projects: &Projects, arguments: &Arguments, question: Question) -> Text {
    let located = projects.locate(arguments.text("file").as_deref())?;
    let target = Target {
        file: (!located.path.is_root()).then(|| located.path.as_str().to_owned()),
        symbol: arguments.text("symbol").or_else(|| arguments.text("query")),
        line: arguments.number("line"),
        column: arguments.number("column"),
    };
    let offset = arguments.number("offset").unwrap_or(0) as usize;
    let request = LookupRequest { question, target, offset, reader: Reader::Model, wait: LOOKUP_WAIT };
    ask(projects, &located.root, Request::Lookup(request), LOOKUP_WAIT).map_err(|problem| {
        match problem.hint {
            Some(_) => problem,
            None => arguments.refuse(&problem.message),
        }
    })
}

fn ask(projects: &Projects, root: &Utf8Path, request: Request, wait: Duration) -> Text {
    // An edit that we apply must come after the mark, or it would count as part of the baseline.
    projects.mark_start();
    let text = match projects.ask(root, request, wait)? {
        Reply::Report(report) => report.note,
        Reply::Lookup(reply) => reply.text,
        Reply::Status(status) => describe_status(&status),
        Reply::Text(text) => text,
        reply => return Err(Problem::new(format!("the daemon gave an unexpected reply: {reply:?}"))),
    };
    Ok(if projects.is_own(root) { text } else { format!("In {root}:\n{text}") })
}

fn wait(arguments: &Arguments) -> Duration {
    Duration::from_millis(arguments.number("wait_ms").unwrap_or(DEFAULT_WAIT_MS).min(LONGEST_WAIT_MS).into())
}

fn describe_status(status: &Status) -> String {
    const SHOWN: usize = 30;
    let mut lines = vec![format!("lspsteer {} serves {}", env!("CARGO_PKG_VERSION"), status.root)];
    for server in status.servers.iter().take(SHOWN) {
        let folder = if server.folder.is_empty() { "." } else { &server.folder };
        let detail = server.detail.as_ref().map(|detail| format!(" ({})", quote(detail, 300)));
        let (folder, detail) = (quote(folder, 200), detail.unwrap_or_default());
        lines.push(format!("{} in {folder}: {}, {}{detail}", server.language, server.name, server.state));
    }
    match status.servers.len() {
        0 => lines.push("It has no source files in a language that lspsteer knows.".to_owned()),
        count if count > SHOWN => {
            lines.push(format!("{count} servers in all; `lspsteer status` lists them."))
        }
        _ => {}
    }
    lines.extend(status.problems.iter().map(|problem| format!("problem: {}", quote(problem, 400))));
    lines.join("\n")
}
