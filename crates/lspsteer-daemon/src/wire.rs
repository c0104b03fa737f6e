//! Turns wire types into the engine's, and back. Only the wire's carry a promise of compatibility.

use lspsteer_core::note::describe_fact;
use lspsteer_core::{Cause, CheckerShare, Finding, Gap, Problem, RelPath, Verdict, quote};
use lspsteer_engine as engine;
use lspsteer_ipc::{self as ipc, hook, report, status};

const MOST_GAP_PATHS: usize = 20;

pub(crate) fn check_request(request: ipc::CheckRequest) -> Result<engine::CheckRequest, Problem> {
    let ipc::CheckRequest { paths, base, all, timeout } = request;
    Ok(engine::CheckRequest { within: project_paths(&paths)?, base, all, timeout })
}

pub(crate) fn typecheck_request(request: ipc::ScopeRequest) -> Result<engine::TypecheckRequest, Problem> {
    Ok(engine::TypecheckRequest {
        since: match request.since {
            ipc::Since::Turn { mark } => engine::Since::Turn { mark },
            ipc::Since::Head => engine::Since::Head,
        },
        file: project_paths(request.file.as_slice())?.pop(),
        lines: request.ranges.iter().map(|range| range.start..=range.end).collect(),
        content: request.content.map(Into::into),
        wait: request.wait,
    })
}

pub(crate) fn diagnostics_request(
    request: ipc::DiagnosticsRequest,
) -> Result<engine::DiagnosticsRequest, Problem> {
    let ipc::DiagnosticsRequest { files, content, wait } = request;
    Ok(engine::DiagnosticsRequest { files: project_paths(&files)?, content: content.map(Into::into), wait })
}

pub(crate) fn event(event: hook::HookEvent) -> engine::AgentEvent {
    let hook::HookEvent { session, subagent, may_be_unlinked_subagent, reaches_model, kind } = event;
    let call = |hook::ToolCall { id, files, outlives_its_end, takes_from_git }| engine::ToolCall {
        id,
        files,
        outlives_its_end,
        takes_from_git,
    };
    let kind = match kind {
        hook::EventKind::SessionStart => engine::EventKind::SessionStart,
        hook::EventKind::Prompt { id } => engine::EventKind::Prompt { id },
        hook::EventKind::BeforeTool(begun) => engine::EventKind::BeforeTool(call(begun)),
        hook::EventKind::AfterTool(ended) => engine::EventKind::AfterTool(call(ended)),
        hook::EventKind::BatchEnd { unreported } => {
            engine::EventKind::BatchEnd { unreported: unreported.into_iter().map(call).collect() }
        }
        hook::EventKind::Asks => engine::EventKind::Asks,
        hook::EventKind::EditsEnd => engine::EventKind::EditsEnd,
        hook::EventKind::SubagentStart => engine::EventKind::SubagentStart,
        hook::EventKind::SubagentStop => engine::EventKind::SubagentStop,
        hook::EventKind::Stop { running_subagents } => engine::EventKind::Stop { running_subagents },
        hook::EventKind::Abort => engine::EventKind::Abort,
        hook::EventKind::SessionEnd => engine::EventKind::SessionEnd,
    };
    engine::AgentEvent { session, subagent, may_be_unlinked_subagent, reaches_model, kind }
}

pub(crate) fn hook_reply(engine::AgentReply { model, user }: engine::AgentReply) -> hook::HookReply {
    hook::HookReply { model, user }
}

pub(crate) fn progress(engine::Progress { activity, checked, total }: engine::Progress) -> ipc::Progress {
    ipc::Progress { activity, checked, total }
}

pub(crate) fn report(report: engine::Report) -> report::Report {
    let findings = |findings: Vec<Finding>| findings.into_iter().map(finding).collect();
    report::Report {
        verdict: match report.verdict {
            Verdict::Errors => report::Verdict::Errors,
            Verdict::Incomplete => report::Verdict::Incomplete,
            Verdict::Clean => report::Verdict::Clean,
        },
        baseline: match report.baseline {
            engine::BaselineKind::Git { revision } => report::Baseline::Git { revision },
            engine::BaselineKind::Saved => report::Baseline::Saved,
            engine::BaselineKind::Turn => report::Baseline::Turn,
            engine::BaselineKind::Snapshot => report::Baseline::Snapshot,
            engine::BaselineKind::None => report::Baseline::None,
        },
        introduced: findings(report.introduced),
        unattributed: findings(report.unattributed),
        existing: report.existing,
        existing_errors: report.existing_errors.map(findings),
        fixed: report.fixed,
        elsewhere: report.elsewhere,
        coverage: report::Coverage {
            checked: report.coverage.checked,
            total: report.coverage.total(),
            gaps: report.coverage.gaps.iter().map(gap).collect(),
            checkers: report.coverage.checkers.iter().map(checker).collect(),
        },
        causes: report.causes.iter().map(cause).collect(),
        remarks: report.remarks,
        summary: report.summary,
        note: report.note,
    }
}

pub(crate) fn server(checker: engine::CheckerStatus) -> status::Server {
    status::Server {
        name: checker.name,
        language: checker.language,
        folder: checker.folder.to_string(),
        command: checker.command,
        interpreter: checker.interpreter,
        pid: checker.pid,
        state: match checker.state {
            engine::CheckerState::Missing => status::ServerState::Missing,
            engine::CheckerState::Stopped => status::ServerState::Stopped,
            engine::CheckerState::Loading => status::ServerState::Loading,
            engine::CheckerState::Ready => status::ServerState::Ready,
            engine::CheckerState::Busy => status::ServerState::Busy,
            engine::CheckerState::Resting => status::ServerState::Resting,
        },
        rss_bytes: checker.rss_bytes,
        restarts: checker.restarts,
        detail: checker.detail,
    }
}

fn project_paths(paths: &[String]) -> Result<Vec<RelPath>, Problem> {
    let outside = |path| Problem::new(format!("{} is outside the project", quote(path, 300)));
    paths.iter().map(|path| RelPath::new(path).ok_or_else(|| outside(path))).collect()
}

fn finding(Finding { path, diagnostic, cause, types, .. }: Finding) -> report::Finding {
    report::Finding {
        path: path.to_string(),
        line: diagnostic.range.start.line,
        column: diagnostic.range.start.column,
        end_line: diagnostic.range.end.line,
        end_column: diagnostic.range.end.column,
        severity: diagnostic.severity.name().to_owned(),
        source: diagnostic.source,
        code: diagnostic.code,
        message: diagnostic.message,
        cause,
        types: types.iter().map(describe_fact).collect(),
    }
}

fn gap((gap, paths): (&Gap, &Vec<RelPath>)) -> report::Gap {
    report::Gap {
        reason: gap.reason.clone(),
        files: paths.len(),
        hint: gap.hint.clone(),
        paths: paths.iter().take(MOST_GAP_PATHS).map(ToString::to_string).collect(),
    }
}

fn checker(CheckerShare { name, folder, existing }: &CheckerShare) -> report::Checker {
    report::Checker { name: name.clone(), folder: folder.to_string(), existing: *existing }
}

fn cause(cause: &Cause) -> report::Cause {
    let (was, now) = cause.signatures();
    report::Cause { title: cause.title(), was, now }
}
