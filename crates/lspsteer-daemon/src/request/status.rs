//! `lspsteer status` and `lspsteer restart`.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use lspsteer_core::{Problem, Snapshot, counted, quote};
use lspsteer_ipc::status::{Daemon, Server, ServerState, Status};
use lspsteer_lsp::{Launch, Unit};

use super::ConfigProblems;
use crate::context::Context;
use crate::lock;
use crate::worker::Worker;

/// Status is asked for when things are wrong, so it does not wait long for a scan.
const SCAN_TIME: Duration = Duration::from_secs(5);

pub(super) async fn status(context: &Context, config: &ConfigProblems) -> Status {
    let engine = &context.engine;
    let mut problems = config.sentences();
    let scanned = tokio::time::timeout(SCAN_TIME, context.scan())
        .await
        .unwrap_or_else(|_| Err(anyhow::anyhow!("the project is still being scanned")));
    let snapshot = scanned.inspect_err(|error| problems.push(format!("{error:#}"))).unwrap_or_default();

    let servers = servers(context, &snapshot);
    let daemon = engine.is_daemon.then(|| Daemon {
        pid: std::process::id(),
        version: env!("CARGO_PKG_VERSION").into(),
        uptime_seconds: engine.started.elapsed().as_secs(),
        rss_bytes: lspsteer_os::own_resident_bytes(),
        log: engine.state.log().into(),
    });
    let open_turns = tokio::time::timeout(
        SCAN_TIME,
        context.blocking(|context| Ok(lock(&context.engine.sessions).open_turns().count())),
    )
    .await;
    Status {
        root: engine.root.to_string(),
        daemon,
        servers,
        open_turns: open_turns.ok().and_then(Result::ok).unwrap_or(0),
        problems,
    }
}

/// Stops the servers and drops what they said. Each starts again when it is next needed.
pub(super) async fn restart(context: &Context, language: Option<String>) -> anyhow::Result<String> {
    let (engine, catalog) = (&context.engine, &context.setup.catalog);
    let wanted = language.map(|name| name.to_lowercase());
    let is_named = |language: &str, wanted: &str| {
        language.to_lowercase() == wanted
            || catalog.servers_of(language).iter().any(|server| server == wanted)
    };
    if let Some(unknown) =
        wanted.as_ref().filter(|wanted| !catalog.language_names().any(|language| is_named(language, wanted)))
    {
        let known: Vec<_> =
            catalog.language_names().filter(|language| !catalog.servers_of(language).is_empty()).collect();
        return Err(Problem::new(format!("unknown language `{}`", quote(unknown, 60)))
            .with_hint(format!("name one of: {}", known.join(", ")))
            .into());
    }
    let is_restarted = |unit: &Unit| wanted.as_ref().is_none_or(|wanted| is_named(&unit.language, wanted));
    engine.proofs.forget(is_restarted);
    let workers: Vec<_> =
        engine.pool.workers().into_iter().filter(|worker| is_restarted(&worker.unit)).collect();
    let running = workers
        .iter()
        .filter(|worker| !worker.is_shadow && worker.vitals().state != ServerState::Stopped)
        .count();
    join_all(
        workers.iter().map(|worker| worker.stop("it was restarted, and starts again when it is needed")),
    )
    .await;
    for unit in context.units(&context.scan().await?).iter().filter(|unit| is_restarted(unit)) {
        engine.ledgers.forget(unit);
    }
    Ok(match running {
        0 => "no server was running; each starts when it is needed".into(),
        count => format!(
            "restarted {}; the project is loaded afresh on the next request",
            counted(count, "server")
        ),
    })
}

/// One for each unit, and any other that runs. Those with a process come first.
fn servers(context: &Context, snapshot: &Arc<Snapshot>) -> Vec<Server> {
    let mut workers = context.engine.pool.workers();
    let mut servers = Vec::new();
    for unit in context.units(snapshot).iter().filter(|unit| context.is_wanted(unit, snapshot)) {
        let launch = match context.resolve(unit) {
            Ok(launch) => launch,
            Err(gap) => {
                let detail = Some(format!("{}. Hint: {}", gap.reason, gap.hint));
                servers.push(Server { detail, state: ServerState::Missing, ..unnamed(unit) });
                continue;
            }
        };
        let is_its = |worker: &Worker| {
            !worker.is_shadow
                && worker.unit.folder == unit.folder
                && worker.unit.language == unit.language
                && worker.launch.identity == launch.identity
        };
        servers.push(match workers.iter().position(is_its) {
            Some(index) => described(&workers.remove(index)),
            None => stopped(unit, &launch),
        });
    }
    // Shadows, servers that only give types, and those that other clients' environments chose.
    workers.sort_by_key(|worker| worker.is_shadow);
    servers.extend(workers.iter().map(described).filter(|server| server.state != ServerState::Stopped));
    servers.sort_by_key(|server| server.pid.is_none());
    let pids: Vec<_> = servers.iter().filter_map(|server| server.pid).collect();
    for (server, bytes) in servers.iter_mut().zip(lspsteer_os::tree_resident_bytes(&pids)) {
        server.rss_bytes = bytes;
    }
    servers
}

fn described(worker: &Worker) -> Server {
    let vitals = worker.vitals();
    let detail =
        vitals.detail.or_else(|| worker.is_shadow.then(|| "it is checking a copy of the baseline".into()));
    Server {
        pid: vitals.pid,
        state: vitals.state,
        restarts: vitals.restarts,
        detail,
        ..stopped(&worker.unit, &worker.launch)
    }
}

fn stopped(unit: &Unit, launch: &Launch) -> Server {
    let words = std::iter::once(launch.command.program.as_str())
        .chain(launch.command.arguments.iter().map(String::as_str));
    Server {
        name: launch.name.clone(),
        command: words.collect::<Vec<_>>().join(" "),
        interpreter: launch.interpreter.clone(),
        ..unnamed(unit)
    }
}

fn unnamed(unit: &Unit) -> Server {
    Server {
        name: unit.language.clone(),
        language: unit.language.clone(),
        folder: unit.folder.to_string(),
        command: String::new(),
        interpreter: None,
        pid: None,
        state: ServerState::Stopped,
        rss_bytes: 0,
        restarts: 0,
        detail: None,
    }
}
