//! Answers one request, through the settings and environment of the client that sent it.

mod baseline;
mod bug_report;
mod check;
mod diagnostics;
mod scope;
mod status;

use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use futures_util::FutureExt;
use lspsteer_config::Settings;
use lspsteer_core::{Problem, RelPath, quote};
use lspsteer_ipc::{Envelope, Progress, Reply, Request};
use tokio::sync::mpsc;

pub(crate) use self::baseline::Baseline;
use crate::context::Context;
use crate::engine::Engine;
use crate::{lookup, turn};

pub(crate) async fn answer(
    engine: &Arc<Engine>,
    envelope: Envelope,
    progress: mpsc::Sender<Progress>,
) -> Reply {
    match AssertUnwindSafe(dispatch(engine, envelope, progress)).catch_unwind().await {
        Ok(Ok(reply)) => reply,
        Ok(Err(error)) => Reply::Failed {
            message: format!("{error:#}"),
            hint: error.downcast_ref::<Problem>().and_then(|problem| problem.hint.clone()),
        },
        Err(_) => Reply::Failed {
            message: "lspsteer hit a bug".into(),
            hint: Some("`lspsteer report` collects what a bug report needs".into()),
        },
    }
}

async fn dispatch(
    engine: &Arc<Engine>,
    envelope: Envelope,
    progress: mpsc::Sender<Progress>,
) -> anyhow::Result<Reply> {
    let environment = Arc::new(envelope.environment);
    let loaded = lspsteer_config::load(&engine.root, &engine.folders, &environment);
    engine.adopt_settings(&loaded.settings);
    let (context, error) = match Context::new(engine, &loaded.settings, environment.clone()) {
        Ok(context) => (context, loaded.error),
        Err(problem) => {
            (Context::new(engine, &Settings::default(), environment)?, loaded.error.or(Some(problem)))
        }
    };
    let config = ConfigProblems { error, untrusted: loaded.untrusted };
    Ok(match envelope.request {
        // These have to work however wrong the config is.
        Request::Hook(event) => Reply::Hook(turn::answer(context, config, event).await?),
        Request::Status => Reply::Status(status::status(&context, &config).await),
        Request::BugReport { output } => Reply::Text(bug_report::write(&context, &config, output).await?),
        Request::Mark { name } => Reply::Text(turn::mark(&context, name).await?),
        Request::Stop => Reply::Text("no daemon is running".into()),
        _ if let Some(error) = config.error => return Err(error.into()),

        Request::Check(request) => {
            Reply::Report(Box::new(check::check(&context, &config, request, progress).await?))
        }
        Request::Scope(request) => Reply::Report(Box::new(scope::scope(&context, &config, request).await?)),
        Request::Diagnostics(request) => Reply::Text(diagnostics::list(&context, request).await?),
        Request::Lookup(request) => Reply::Lookup(lookup::answer(&context, request).await?),
        Request::SaveBaseline => Reply::Text(context.blocking(baseline::save).await?),
        Request::Restart { language } => Reply::Text(status::restart(&context, language).await?),
    })
}

pub(crate) struct ConfigProblems {
    pub(crate) error: Option<Problem>,
    pub(crate) untrusted: Option<Problem>,
}

impl ConfigProblems {
    pub(crate) fn sentences(&self) -> Vec<String> {
        let sentence = |problem: &Problem| match &problem.hint {
            Some(hint) => format!("{}. Hint: {hint}", problem.message),
            None => format!("{}.", problem.message),
        };
        self.error.iter().chain(&self.untrusted).map(sentence).collect()
    }
}

pub(crate) fn project_path(path: &str) -> Result<RelPath, Problem> {
    RelPath::new(path).ok_or_else(|| Problem::new(format!("{} is outside the project", quote(path, 300))))
}
