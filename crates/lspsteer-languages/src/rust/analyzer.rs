//! rust-analyzer, which answers before it has loaded the project.

use lspsteer_checker::Checker;
use lspsteer_lsp::State;

use crate::generic::Plain;
use crate::server::{Start, Starter};

pub(super) struct Analyzer;

impl Starter for Analyzer {
    fn start(&self, start: Start<'_>) -> std::io::Result<Box<dyn Checker>> {
        let mut server = start.spawn(Plain)?;
        server.session.load = Some(Box::new(load_outcome));
        Ok(server)
    }
}

fn load_outcome(state: &State) -> Option<Result<(), String>> {
    let status =
        state.statuses.get("experimental/serverStatus").filter(|status| status["quiescent"] == true)?;
    let message = || status["message"].as_str().unwrap_or_default().to_owned();
    Some(if status["health"] == "error" { Err(message()) } else { Ok(()) })
}
