//! clangd builds a file when it is opened, and pushes with that version. It guesses the flags of a
//! file that the compilation database does not name, so such a file is left out.

use std::collections::BTreeSet;

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_checker::{Checker, async_trait};
use lspsteer_core::{Gap, GapKind, RelPath, without_bom};
use lspsteer_lsp::{Answer, Answers, BATCH, all_missing, all_outside, uri};
use lspsteer_os::RealPath;
use serde::Deserialize;
use serde_json::{Value, json};

use super::shadow::database_for;
use crate::discover::Values;
use crate::server::{Backend, Server, Start, Starter};

/// The line of a header that an error comes from.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Origin {
    header: RelPath,
    line: Option<u64>,
}

pub(super) struct Clangd {
    /// `compile_commands.json` or `compile_flags.txt`.
    database: Option<Utf8PathBuf>,
    /// The sources that the database names.
    compiled: Option<BTreeSet<RelPath>>,
}

impl Clangd {
    pub(super) fn new(database: Option<Utf8PathBuf>) -> Self {
        Self { database, compiled: None }
    }
}

impl Starter for Clangd {
    fn values(&self) -> Values {
        vec![("database_folder", json!(self.database.as_ref().and_then(|file| file.parent())))]
    }

    fn start(&self, mut start: Start<'_>) -> std::io::Result<Box<dyn Checker>> {
        let database = self.database.as_ref().map(|database| database_for(start.workspace, database));
        let state = Self::new(database.transpose()?);
        start.values = state.values();
        Ok(start.spawn(state)?)
    }
}

#[async_trait]
impl Backend for Server<Clangd> {
    async fn answer(&mut self, sources: &[RelPath], configs: &[RelPath]) -> Result<Answers, Gap> {
        if self.profile.signal.is_some() {
            return self.answer_with_silent_configs(sources, configs).await;
        }
        let mut answers = all_outside(configs);
        if let Err(gap) = self.read_database() {
            answers.extend(all_missing(sources, &gap));
            return Ok(answers);
        }
        let (built, unbuilt): (Vec<_>, Vec<_>) =
            sources.iter().cloned().partition(|file| self.is_built(file));
        answers.extend(all_outside(&unbuilt));
        answers.extend(self.rebuild(&built).await?);
        self.drop_repeated_errors(&mut answers).await?;
        Ok(answers)
    }
}

impl Server<Clangd> {
    /// No database names a header, so every header counts.
    fn is_built(&self, source: &RelPath) -> bool {
        source.extension().starts_with('h')
            || self.state.compiled.as_ref().is_none_or(|compiled| compiled.contains(source))
    }

    /// Each includer repeats the first error of a header. The compiler gives that error one place.
    async fn drop_repeated_errors(&mut self, answers: &mut Answers) -> Result<(), Gap> {
        let headers: BTreeSet<_> =
            answers.values().flat_map(items).filter_map(|item| Some(self.origin(item)?.header)).collect();
        let unasked: Vec<_> =
            headers.iter().filter(|header| !answers.contains_key(*header)).cloned().collect();
        answers.extend(self.rebuild(&unasked).await?);
        let mut own_errors = BTreeSet::new();
        for header in &headers {
            for error in items(&answers[header]).iter().filter(|item| item["severity"] == 1) {
                own_errors.insert(Origin { header: header.clone(), line: first_line(error) });
            }
        }
        for answer in answers.values_mut() {
            if let Answer::Sent(Value::Array(items)) = answer {
                items.retain(|item| self.origin(item).is_none_or(|origin| !own_errors.contains(&origin)));
            }
        }
        Ok(())
    }

    async fn rebuild(&mut self, files: &[RelPath]) -> Result<Answers, Gap> {
        let mut answers = Answers::new();
        for batch in files.chunks(BATCH) {
            // After a change, even one with `forceRebuild`, clangd 22 first pushes with the old headers.
            self.session.documents.reopen(batch);
            answers.extend(self.session.await_versions(batch).await?);
        }
        Ok(answers)
    }

    /// Where a diagnostic on an `#include` comes from, if that file has an answer of its own. An included
    /// source that the database does not name has none, so its errors must stay with the includer.
    fn origin(&self, item: &Value) -> Option<Origin> {
        let message = item["message"].as_str()?;
        let location = &item["relatedInformation"][0]["location"];
        let header = RelPath::below(&self.session.root, &uri::to_path(location["uri"].as_str()?)?)?;
        let is_answered = self.layout.is_source(&header)
            && self.is_built(&header)
            && self.session.documents.view.text(&header).is_some();
        (message.starts_with("In included file") && is_answered)
            .then(|| Origin { header, line: first_line(location) })
    }

    fn read_database(&mut self) -> Result<(), Gap> {
        if self.state.compiled.is_none()
            && let Some(database) = &self.state.database
            && database.extension() == Some("json")
        {
            self.state.compiled = Some(compiled_sources(database, &self.session.root)?);
        }
        Ok(())
    }
}

/// The project's files that a `compile_commands.json` names.
fn compiled_sources(database: &Utf8Path, root: &Utf8Path) -> Result<BTreeSet<RelPath>, Gap> {
    #[derive(Deserialize)]
    struct Entry {
        directory: Utf8PathBuf,
        file: Utf8PathBuf,
    }
    let unusable = |cause: String| {
        let reason = format!("compile_commands.json {cause}");
        Gap::new(GapKind::Setup, reason, "have the build system write it again")
    };
    let text =
        std::fs::read_to_string(database).map_err(|error| unusable(format!("cannot be read: {error}")))?;
    let entries: Vec<Entry> = serde_json::from_str(without_bom(&text))
        .map_err(|error| unusable(format!("is not valid at line {}", error.line())))?;
    let in_project = |entry: &Entry| {
        let file = database.parent()?.join(&entry.directory).join(&entry.file);
        RelPath::below(root, &file).or_else(|| RelPath::below(root, &file.real().ok()?))
    };
    let compiled: BTreeSet<_> = entries.iter().filter_map(in_project).collect();
    if compiled.is_empty() {
        return Err(unusable("names no file of this project".to_owned()));
    }
    Ok(compiled)
}

/// Of a diagnostic or a location.
fn first_line(item: &Value) -> Option<u64> {
    item["range"]["start"]["line"].as_u64()
}

fn items(answer: &Answer) -> &[Value] {
    match answer {
        Answer::Sent(Value::Array(items)) => items,
        _ => &[],
    }
}
