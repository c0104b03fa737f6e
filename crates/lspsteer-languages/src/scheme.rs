//! scheme-langserver, whose bug reports hold its traffic in the form that its replay scripts read.

use std::io;

use camino::Utf8Path;
use lspsteer_checker::{Checker, Inputs, Launch, async_trait};
use lspsteer_config::write_private;
use lspsteer_core::{Gap, RelPath};
use lspsteer_lsp::{Answers, Sender};

use crate::discover::{Found, Search};
use crate::generic::Plain;
use crate::server::{Backend, Server, Start, Starter};

struct SchemeServer;

pub(crate) fn launch(search: &Search<'_>, found: Found) -> Result<Launch, Gap> {
    if found.profile.name == "scheme-langserver" {
        search.launch(found, SchemeServer)
    } else {
        search.launch(found, Plain)
    }
}

impl Starter for SchemeServer {
    fn start(&self, start: Start<'_>) -> io::Result<Box<dyn Checker>> {
        Ok(start.spawn(Self)?)
    }
}

#[async_trait]
impl Backend for Server<SchemeServer> {
    async fn answer(&mut self, sources: &[RelPath], configs: &[RelPath]) -> Result<Answers, Gap> {
        self.answer_with_silent_configs(sources, configs).await
    }

    fn inputs(&self) -> Option<Inputs> {
        self.watched_inputs()
    }

    fn add_to_report(&self, folder: &Utf8Path) -> io::Result<()> {
        // The replay scripts skip the second line of an entry, where the server's own log has a time.
        let entries = self.session.traffic().into_iter().enumerate().map(|(number, (sender, body))| {
            let heading = if sender == Sender::Client { "read-message" } else { "send-message" };
            format!("{heading}\n{number}\n{body}\n")
        });
        write_private(&folder.join("ready-for-analyse.log"), entries.collect::<String>().as_bytes())
    }
}
