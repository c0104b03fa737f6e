//! A server's part of a bug report. It holds source code but none that git ignores, and the names but not the values of variables.

use camino::Utf8Path;
use lspsteer_config::write_private;
use lspsteer_core::{IgnoredValues, RelPath};
use serde_json::json;

use super::Session;
use crate::transport::Sender;

impl Session {
    /// The first and the latest messages, each on one line.
    pub fn traffic(&self) -> Vec<(Sender, String)> {
        let state = self.connection.state();
        // A line end in JSON is never inside a string, so a space can stand for it.
        state.record.messages().map(|(sender, body)| (*sender, body.replace(['\r', '\n'], " "))).collect()
    }

    /// Writes the command, stderr, recent traffic and open documents into `folder`. Works after an exit.
    pub fn write_report(&self, folder: &Utf8Path, interpreter: Option<&str>) -> std::io::Result<()> {
        let disk = &self.documents.view.disk;
        let values = IgnoredValues::of(disk);
        let write = |name: &str, text: &str| {
            let mut text = text.to_owned();
            values.mask(&mut text);
            write_private(&folder.join(name), text.as_bytes())
        };
        let (stderr, end) = {
            let state = self.connection.state();
            (state.record.stderr(), state.closed.as_ref().map(|gap| gap.reason.clone()))
        };
        let command = json!({
            "server": self.habits.name,
            "program": self.command.program,
            "arguments": self.command.arguments,
            "folder": self.command.folder,
            "variables": self.command.environment.keys().collect::<Vec<_>>(),
            "interpreter": interpreter,
            "end": end,
        });
        write("command.json", &format!("{command:#}\n"))?;
        write("stderr.log", &stderr)?;
        let traffic = self.traffic().into_iter().map(|(sender, body)| {
            let body = if self.is_about_ignored_file(&body) { "null" } else { &body };
            let from = if sender == Sender::Client { "client" } else { "server" };
            format!("{{\"from\": \"{from}\", \"message\": {body}}}\n")
        });
        write("traffic.jsonl", &traffic.collect::<String>())?;
        let mut shared = self.documents.open.iter().filter(|(path, _)| !disk.is_generated(path));
        shared.try_for_each(|(path, document)| write(&format!("documents/{path}"), &document.text))
    }

    /// A file that has gone may have been ignored too.
    fn is_about_ignored_file(&self, message: &str) -> bool {
        let mut uris = message.split('"').filter(|text| text.starts_with("file://"));
        let is_tracked = |path: &RelPath| {
            self.documents.view.disk.files().get(path).is_some_and(|entry| !entry.is_generated)
        };
        let has_text = message.contains("\"text\"");
        uris.any(|uri| {
            self.documents.path_of(uri).is_some_and(|path| {
                self.documents.view.disk.is_generated(&path) || (has_text && !is_tracked(&path))
            })
        })
    }
}
