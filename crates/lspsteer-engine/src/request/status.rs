//! `lspsteer status` and `lspsteer restart`.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use futures_util::future::join_all;
use lspsteer_checker::{Ecosystem, Launch, Unit};
use lspsteer_core::{Problem, RelPath, Snapshot, counted, quote};

use super::client::Client;
use crate::context::Context;
use crate::worker::{CheckerState, Worker};

/// Status is asked for when things are wrong, so it does not wait long for a scan.
const SCAN_TIME: Duration = Duration::from_secs(5);

#[derive(Clone, Debug)]
pub struct Status {
    /// For each unit its server, or its judge if it has none; and any other that runs. Those with a process come first.
    pub checkers: Vec<CheckerStatus>,
    pub open_turns: usize,
    /// How often a judge has overruled a server.
    pub audit_disagreements: u32,
    /// Things to put right, such as a config that is not trusted.
    pub problems: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct CheckerStatus {
    pub name: String,
    pub language: String,
    pub folder: RelPath,
    pub command: String,
    pub interpreter: Option<String>,
    pub pid: Option<u32>,
    pub state: CheckerState,
    pub rss_bytes: u64,
    pub restarts: u32,
    pub detail: Option<String>,
}

impl Client {
    pub async fn status(&self) -> Status {
        let (context, turns, mut problems) = (&self.context, self.turns.clone(), self.config_problems());
        let scanned = tokio::time::timeout(SCAN_TIME, context.scan())
            .await
            .unwrap_or_else(|_| Err(anyhow::anyhow!("the project is still being scanned")));
        let snapshot = scanned.inspect_err(|error| problems.push(format!("{error:#}"))).unwrap_or_default();
        let checkers = context.blocking(move |context| Ok(checkers(context, &snapshot))).await;
        let open_turns =
            tokio::time::timeout(SCAN_TIME, context.blocking(move |_| Ok(turns.count_open()))).await;
        Status {
            checkers: checkers.unwrap_or_default(),
            open_turns: open_turns.ok().and_then(Result::ok).unwrap_or(0),
            audit_disagreements: context.project.audit_disagreements.load(Ordering::Relaxed),
            problems,
        }
    }

    /// Stops the checkers of a language, or all, and drops what they said. Each starts again when it is next needed.
    pub async fn restart(&self, language: Option<&str>) -> anyhow::Result<String> {
        let (context, wanted) = (&self.context, language.map(str::to_lowercase));
        let is_named = |ecosystem: &&Arc<dyn Ecosystem>| {
            wanted.as_ref().is_none_or(|wanted| {
                ecosystem.language().to_lowercase() == *wanted || ecosystem.checker_names().contains(wanted)
            })
        };
        let checked =
            context.configuration.ecosystems.iter().filter(|ecosystem| !ecosystem.checker_names().is_empty());
        let languages: Vec<_> =
            checked.clone().filter(is_named).map(|ecosystem| ecosystem.language()).collect();
        if let Some(unknown) = wanted.as_ref().filter(|_| languages.is_empty()) {
            let mut known: Vec<_> = checked.map(|ecosystem| ecosystem.language()).collect();
            known.sort_unstable();
            known.dedup();
            let problem = Problem::new(format!("unknown language `{}`", quote(unknown, 60)));
            return Err(problem.with_hint(format!("name one of: {}", known.join(", "))).into());
        }
        let is_restarted = |unit: &Unit| wanted.is_none() || languages.contains(&unit.language.as_str());
        self.proofs.forget(is_restarted);
        let mut workers = context.project.pool.workers();
        workers.retain(|worker| is_restarted(&worker.unit));
        let running = workers.iter().filter(|worker| !worker.is_shadow() && is_running(worker)).count();
        join_all(
            workers.iter().map(|worker| worker.stop("it was restarted, and starts again when it is needed")),
        )
        .await;
        for unit in context.units(&context.scan().await?).iter().filter(|unit| is_restarted(unit)) {
            context.project.ledgers.forget(&context.inputs(unit), |_| true);
        }
        Ok(match running {
            0 => "no server was running; each starts when it is needed".into(),
            count => format!(
                "restarted {}; the project is loaded afresh on the next request",
                counted(count, "server")
            ),
        })
    }
}

/// Blocks.
fn checkers(context: &Context, snapshot: &Arc<Snapshot>) -> Vec<CheckerStatus> {
    let (mut workers, mut checkers) = (context.project.pool.workers(), Vec::new());
    for unit in context.units(snapshot).iter().filter(|unit| context.configuration.is_wanted(unit, snapshot))
    {
        let [server, judge] = context.locate(unit);
        let launch = match server.or(judge) {
            Some(Ok(launch)) => launch,
            lack => {
                let detail =
                    lack.and_then(Result::err).map(|gap| format!("{}. Hint: {}", gap.reason, gap.hint));
                checkers.push(CheckerStatus { detail, state: CheckerState::Missing, ..unnamed(unit) });
                continue;
            }
        };
        let is_its = |worker: &Worker| {
            !worker.is_shadow()
                && worker.unit.folder == unit.folder
                && worker.unit.checker == unit.checker
                && worker.launch.identity == launch.identity
        };
        checkers.push(match workers.iter().position(is_its) {
            Some(index) => described(&workers.remove(index)),
            None => stopped(unit, &launch),
        });
    }
    // Judges, shadows, servers that only give types, and those that other clients' environments chose.
    workers.sort_by_key(Worker::is_shadow);
    checkers.extend(workers.iter().filter(|worker| is_running(worker)).map(described));
    checkers.sort_by_key(|checker| checker.pid.is_none());
    let pids: Vec<_> = checkers.iter().filter_map(|checker| checker.pid).collect();
    for (checker, bytes) in checkers.iter_mut().zip(lspsteer_os::tree_resident_bytes(&pids)) {
        checker.rss_bytes = bytes;
    }
    checkers
}

/// A batch checker runs only while it has a job.
fn is_running(worker: &Worker) -> bool {
    let state = worker.vitals().state;
    state != CheckerState::Stopped && !(worker.launch.capabilities.is_batch && state == CheckerState::Ready)
}

fn described(worker: &Worker) -> CheckerStatus {
    let vitals = worker.vitals();
    let detail =
        vitals.detail.or_else(|| worker.is_shadow().then(|| "it is checking a copy of the baseline".into()));
    CheckerStatus {
        pid: vitals.pid,
        state: vitals.state,
        restarts: vitals.restarts,
        detail,
        ..stopped(&worker.unit, &worker.launch)
    }
}

fn stopped(unit: &Unit, launch: &Launch) -> CheckerStatus {
    let words = std::iter::once(launch.command.program.as_str())
        .chain(launch.command.arguments.iter().map(String::as_str));
    CheckerStatus {
        name: launch.name.clone(),
        command: words.collect::<Vec<_>>().join(" "),
        interpreter: launch.interpreter.clone(),
        ..unnamed(unit)
    }
}

fn unnamed(unit: &Unit) -> CheckerStatus {
    CheckerStatus {
        name: unit.checker.clone(),
        language: unit.language.clone(),
        folder: unit.folder.clone(),
        command: String::new(),
        interpreter: None,
        pid: None,
        state: CheckerState::Stopped,
        rss_bytes: 0,
        restarts: 0,
        detail: None,
    }
}
