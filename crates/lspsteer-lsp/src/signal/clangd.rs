//! clangd builds a file when it is opened, and pushes with that version. It guesses the flags of a
//! file that the compilation database does not name, so such a file is left out.

use std::collections::BTreeSet;

use camino::Utf8PathBuf;
use lspsteer_core::{Gap, GapKind, RelPath, without_bom};
use serde::Deserialize;
use serde_json::Value;

use super::{Answer, Answers, BATCH, all_missing};
use crate::{Server, uri};

impl Server {
    pub(super) async fn answer_clangd(&mut self, sources: &[RelPath]) -> Result<Answers, Gap> {
        if let Err(gap) = self.read_database() {
            return Ok(all_missing(sources, &gap));
        }
        let is_built = |file: &&RelPath| {
            file.extension().starts_with('h')
                || self.memory.compiled.as_ref().is_none_or(|compiled| compiled.contains(*file))
        };
        let built: Vec<_> = sources.iter().filter(is_built).cloned().collect();
        let mut answers = self.rebuild(&built).await?;

        // Each includer repeats the first error of a header. The compiler gives that error one place.
        let headers: BTreeSet<_> =
            answers.values().flat_map(items).filter_map(|item| Some(self.origin(item)?.0)).collect();
        let unasked: Vec<_> =
            headers.iter().filter(|header| !answers.contains_key(*header)).cloned().collect();
        answers.extend(self.rebuild(&unasked).await?);
        let own_errors = headers.iter().flat_map(|header| {
            let errors = items(&answers[header]).iter().filter(|item| item["severity"] == 1);
            errors.map(|item| (header.clone(), item["range"]["start"]["line"].as_u64()))
        });
        let own_errors: BTreeSet<_> = own_errors.collect();
        for answer in answers.values_mut() {
            if let Answer::Sent(Value::Array(items)) = answer {
                items.retain(|item| self.origin(item).is_none_or(|origin| !own_errors.contains(&origin)));
            }
        }
        Ok(answers)
    }

    async fn rebuild(&mut self, files: &[RelPath]) -> Result<Answers, Gap> {
        let mut answers = Answers::new();
        for batch in files.chunks(BATCH) {
            // After a change, even one with `forceRebuild`, clangd 22 first pushes with the old headers.
            self.documents.reopen(batch);
            answers.extend(self.await_versions(batch).await?);
        }
        Ok(answers)
    }

    /// The project's header, and the line in it, that a diagnostic on an `#include` comes from.
    fn origin(&self, item: &Value) -> Option<(RelPath, Option<u64>)> {
        let message = item["message"].as_str()?;
        let location = &item["relatedInformation"][0]["location"];
        let header = RelPath::below(&self.root, &uri::to_path(location["uri"].as_str()?)?)?;
        let is_readable = self.unit.is_source(&header) && self.documents.view.text(&header).is_some();
        (message.starts_with("In included file") && is_readable)
            .then(|| (header, location["range"]["start"]["line"].as_u64()))
    }

    fn read_database(&mut self) -> Result<(), Gap> {
        #[derive(Deserialize)]
        struct Entry {
            directory: Utf8PathBuf,
            file: Utf8PathBuf,
        }
        let unread = self
            .tools
            .database
            .as_ref()
            .filter(|path| path.extension() == Some("json") && self.memory.compiled.is_none());
        let Some(path) = unread else { return Ok(()) };
        let unusable = |cause: String| {
            Gap::new(
                GapKind::Setup,
                format!("compile_commands.json {cause}"),
                "have the build system write it again",
            )
        };
        let text =
            std::fs::read_to_string(path).map_err(|error| unusable(format!("cannot be read: {error}")))?;
        let entries: Vec<Entry> = serde_json::from_str(without_bom(&text))
            .map_err(|error| unusable(format!("is not valid at line {}", error.line())))?;
        let in_project = |entry: &Entry| {
            let file = path.parent()?.join(&entry.directory).join(&entry.file);
            RelPath::below(&self.root, &file)
                .or_else(|| RelPath::below(&self.root, &file.canonicalize_utf8().ok()?))
        };
        let compiled: BTreeSet<_> = entries.iter().filter_map(in_project).collect();
        if compiled.is_empty() {
            return Err(unusable("names no file of this project".to_owned()));
        }
        self.memory.compiled = Some(compiled);
        Ok(())
    }
}

fn items(answer: &Answer) -> &[Value] {
    match answer {
        Answer::Sent(Value::Array(items)) => items,
        _ => &[],
    }
}
