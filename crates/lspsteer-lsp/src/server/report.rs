//! A server's part of a bug report. It holds source code, and the names but not the values of variables.

use camino::Utf8Path;
use lspsteer_config::write_private;
use serde_json::json;

use super::Server;
use crate::transport::Sender;

impl Server {
    /// Writes the command, stderr, recent traffic and open documents into `folder`. Works after an exit.
    pub fn write_report(&self, folder: &Utf8Path) -> std::io::Result<()> {
        let write = |name: &str, text: &str| write_private(&folder.join(name), text.as_bytes());
        let (messages, stderr, end) = {
            let state = self.connection.state();
            let end = state.closed.as_ref().map(|gap| gap.reason.clone());
            (state.record.messages().cloned().collect::<Vec<_>>(), state.record.stderr(), end)
        };
        let command = json!({
            "server": self.profile.name,
            "program": self.command.program,
            "arguments": self.command.arguments,
            "folder": self.command.folder,
            "variables": self.command.environment.keys().collect::<Vec<_>>(),
            "interpreter": self.tools.interpreter,
            "end": end,
        });
        write("command.json", &format!("{command:#}\n"))?;
        write("stderr.log", &stderr)?;
        // A line end in JSON is never inside a string, so a space can stand for it.
        let one_line = |body: &str| body.replace(['\r', '\n'], " ");
        let traffic = messages.iter().map(|(sender, body)| {
            let from = if *sender == Sender::Client { "client" } else { "server" };
            format!("{{\"from\": \"{from}\", \"message\": {}}}\n", one_line(body))
        });
        write("traffic.jsonl", &traffic.collect::<String>())?;
        if let Some(name) = &self.profile.replay_log {
            // The replay scripts skip the second line of an entry, where the server's own log has a time.
            let entries = messages.iter().enumerate().map(|(number, (sender, body))| {
                let heading = if *sender == Sender::Client { "read-message" } else { "send-message" };
                format!("{heading}\n{number}\n{}\n", one_line(body))
            });
            write(name, &entries.collect::<String>())?;
        }
        self.documents
            .open
            .iter()
            .try_for_each(|(path, document)| write(&format!("documents/{path}"), &document.text))
    }
}
