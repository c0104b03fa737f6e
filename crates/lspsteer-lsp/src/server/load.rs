//! Waits for a server that answers before it has loaded the project.

use lspsteer_core::{Gap, GapKind, quote};
use serde_json::Value;

use super::Server;
use crate::catalog::Load;
use crate::diagnostic::without_root;
use crate::transport::State;

impl Server {
    pub(crate) async fn await_load(&self) -> Result<(), Gap> {
        let Some(load) = self.profile.load else { return Ok(()) };
        let outcome = self.connection.wait_for(|state| outcome(load, state)).await?;
        self.new_folders.remove();
        outcome.map_err(|message| self.load_gap(&message))
    }

    pub(crate) fn load_gap(&self, message: &str) -> Gap {
        let message = quote(&without_root(message, &self.root), 300);
        let reason = format!("{} could not load the project: {message}", self.profile.name);
        let hint = "make sure that the project builds and that its dependencies are installed";
        Gap::new(GapKind::Setup, reason, hint)
    }
}

/// `None` while the load goes on. A failure has the server's message.
fn outcome(load: Load, state: &State) -> Option<Result<(), String>> {
    let failure = |status: &Value| Err(status["message"].as_str().unwrap_or_default().to_owned());
    match load {
        Load::ServerStatus => {
            let status = state.statuses.get("experimental/serverStatus")?;
            let outcome = if status["health"] == "error" { failure(status) } else { Ok(()) };
            (status["quiescent"] == true).then_some(outcome)
        }
        Load::ServiceReady => match state.statuses.get("language/status/Error") {
            Some(status) => Some(failure(status)),
            None => state.statuses.contains_key("language/status/ServiceReady").then_some(Ok(())),
        },
    }
}
