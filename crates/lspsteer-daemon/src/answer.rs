//! Answers one request, through the settings and environment of the client that sent it.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use camino::Utf8Path;
use futures_util::FutureExt;
use lspsteer_checker::Ecosystems;
use lspsteer_config::{Environment, Folders};
use lspsteer_core::Problem;
use lspsteer_engine::{Client, Engine, Options, log_file};
use lspsteer_ipc::status::{Daemon, Status};
use lspsteer_ipc::{Envelope, Progress, Reply, Request};
use tokio::sync::mpsc;
use tokio::time::Instant;

use crate::codebase::ClientCodebase;
use crate::installer::AutoInstaller;
use crate::{log, wire};

/// An engine behind the wire.
pub(crate) struct Responder {
    pub(crate) engine: Engine,
    /// `None` inside a client.
    serving_since: Option<Instant>,
}

impl Responder {
    pub(crate) fn new(
        root: &Utf8Path,
        folders: Folders,
        environment: &Environment,
        ecosystems: Arc<dyn Ecosystems>,
        serving_since: Option<Instant>,
    ) -> Self {
        let options = Options {
            settings: lspsteer_config::load(root, &folders, environment).settings,
            folders,
            ecosystems,
            installer: Some(Arc::new(AutoInstaller::default())),
            is_long_lived: serving_since.is_some(),
        };
        Self { engine: Engine::open(root, options), serving_since }
    }

    pub(crate) async fn answer(&self, envelope: Envelope, progress: mpsc::Sender<Progress>) -> Reply {
        match AssertUnwindSafe(self.dispatch(envelope, progress)).catch_unwind().await {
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

    async fn dispatch(&self, envelope: Envelope, progress: mpsc::Sender<Progress>) -> anyhow::Result<Reply> {
        let (root, folders) = (self.engine.root(), self.engine.folders());
        let config = lspsteer_config::load(root, folders, &envelope.environment);
        let client = self.engine.client(config, envelope.environment)?;
        let reply_with = |report| Reply::Report(Box::new(wire::report(report)));
        Ok(match envelope.request {
            // These have to work however wrong the config is.
            Request::Hook(event) => {
                Reply::Hook(wire::hook_reply(client.answer_event(wire::event(event)).await?))
            }
            Request::Status => Reply::Status(self.status(&client).await),
            Request::BugReport { output } => {
                let status = serde_json::to_vec_pretty(&self.status(&client).await)?;
                let log = log::read_log(root, folders).unwrap_or_else(|error| format!("{error:#}"));
                Reply::Text(client.write_bug_report(output, status, log).await?)
            }
            Request::Mark { name } => client.mark(name).await.map(|()| Reply::Text("marked".into()))?,
            Request::Stop => Reply::Text("no daemon is running".into()),
            _ if let Some(error) = client.config_error() => return Err(error.clone().into()),
            Request::Check(request) => {
                let on_progress = |news| drop(progress.try_send(wire::progress(news)));
                reply_with(client.check(wire::check_request(request)?, &on_progress).await?)
            }
            Request::Scope(request) => reply_with(client.typecheck(wire::typecheck_request(request)?).await?),
            Request::Diagnostics(request) => {
                Reply::Text(client.list_diagnostics(wire::diagnostics_request(request)?).await?)
            }
            Request::Lookup(request) => {
                Reply::Lookup(lspsteer_lookup::answer(&ClientCodebase(client), request).await?)
            }
            Request::SaveBaseline => Reply::Text(client.save_baseline().await?),
            Request::Restart { language } => Reply::Text(client.restart(language.as_deref()).await?),
        })
    }

    async fn status(&self, client: &Client) -> Status {
        let (status, root) = (client.status().await, self.engine.root());
        let daemon = self.serving_since.map(|since| Daemon {
            pid: std::process::id(),
            version: env!("CARGO_PKG_VERSION").into(),
            uptime_seconds: since.elapsed().as_secs(),
            rss_bytes: lspsteer_os::own_resident_bytes(),
            log: log_file(root, self.engine.folders()).into(),
        });
        Status {
            root: root.to_string(),
            daemon,
            servers: status.checkers.into_iter().map(wire::server).collect(),
            open_turns: status.open_turns,
            audit_disagreements: status.audit_disagreements,
            problems: status.problems,
        }
    }
}
