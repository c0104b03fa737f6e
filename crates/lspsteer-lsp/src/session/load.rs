//! Waits for a server that answers before it has loaded the project.

use lspsteer_core::{Gap, GapKind, quote};

use super::Session;
use crate::diagnostic::without_root;
use crate::transport::State;

/// Gives `None` while the load goes on. A failure has the server's message.
pub type Load = Box<dyn Fn(&State) -> Option<Result<(), String>> + Send + Sync>;

impl Session {
    pub async fn await_load(&self) -> Result<(), Gap> {
        let Some(load) = &self.load else { return Ok(()) };
        let outcome = self.connection.wait_for(load).await?;
        outcome.map_err(|message| self.load_gap(&message))
    }

    pub fn load_gap(&self, message: &str) -> Gap {
        let message = quote(&without_root(message, &self.root), 300);
        let reason = format!("{} could not load the project: {message}", self.habits.name);
        let hint = "make sure that the project builds and that its dependencies are installed";
        Gap::new(GapKind::Setup, reason, hint)
    }
}
