//! A server that its profile describes in full.

use std::io;

use lspsteer_checker::{Checker, Inputs, async_trait};
use lspsteer_core::{Gap, RelPath};
use lspsteer_lsp::Answers;

use crate::server::{Backend, Server, Start, Starter};

pub(crate) struct Plain;

impl Starter for Plain {
    fn start(&self, start: Start<'_>) -> io::Result<Box<dyn Checker>> {
        Ok(start.spawn(Self)?)
    }
}

#[async_trait]
impl Backend for Server<Plain> {
    async fn answer(&mut self, sources: &[RelPath], configs: &[RelPath]) -> Result<Answers, Gap> {
        self.answer_with_silent_configs(sources, configs).await
    }

    fn inputs(&self) -> Option<Inputs> {
        self.watched_inputs()
    }
}
