//! Pyright reports errors that a change has fixed, and some errors twice.

use std::collections::{BTreeSet, HashMap};

use lspsteer_core::lookup::words::words;
use lspsteer_core::{Diagnostic, Gap, RelPath};
use lspsteer_lsp::{Answer, Answers, Signal};
use serde_json::Value;

use super::scope::is_notebook;
use super::server::PythonServer;
use crate::server::Server;

/// Each new version makes pyright drop every type that it has inferred. Past this many files since a
/// change, the rest get theirs together, so that a sweep pays for that once and not for each batch.
const MOST_RENEWED_SINGLY: usize = 32;

#[derive(Default)]
pub(super) struct Renewals {
    /// The files that have had a new version since the latest change. `None` before any change.
    renewed: Option<BTreeSet<RelPath>>,
    /// The files whose last pull was empty.
    spotless: BTreeSet<RelPath>,
}

impl Renewals {
    pub(super) fn note_change(&mut self) {
        self.renewed = Some(BTreeSet::new());
    }
}

impl Server<PythonServer> {
    /// Pyright 1.1.414 collects errors in a file whenever it evaluates code there, as for a hover, and reports
    /// them after a change elsewhere has fixed them. A new version clears them, but costs a new check, so a
    /// file that had no errors gets one only if it now has some.
    pub(super) async fn answer_by_fresh_pull(&mut self, files: &[RelPath]) -> Result<Answers, Gap> {
        let suspects: Vec<_> =
            files.iter().filter(|file| !self.state.renewals.spotless.contains(*file)).cloned().collect();
        let is_sweep = self.state.renewals.renewed.as_ref().is_some_and(|renewed| {
            renewed.len() >= MOST_RENEWED_SINGLY && suspects.iter().any(|file| !renewed.contains(file))
        });
        self.clear_stale_errors(if is_sweep { self.every_suspect(suspects) } else { suspects });
        let mut answers = self.session.answer_by(Signal::Pull, files).await?;
        let is_spotless =
            |answer: &Answer| matches!(answer, Answer::Sent(Value::Array(items)) if items.is_empty());
        let spotted = answers.iter().filter(|(_, answer)| !is_spotless(answer)).map(|(file, _)| file.clone());
        let doubtful = self.clear_stale_errors(spotted.collect());
        if !doubtful.is_empty() {
            answers.extend(self.session.answer_by(Signal::Pull, &doubtful).await?);
        }
        self.state.renewals.spotless.extend(files.iter().cloned());
        for (file, _) in answers.iter().filter(|(_, answer)| !is_spotless(answer)) {
            self.state.renewals.spotless.remove(file);
        }
        Ok(answers)
    }

    /// `suspects`, and every other file that a sweep would go on to renew.
    fn every_suspect(&self, suspects: Vec<RelPath>) -> Vec<RelPath> {
        let is_suspect = |file: &&RelPath| {
            self.layout.is_source(file)
                && !self.state.renewals.spotless.contains(*file)
                && !is_notebook(file.as_str())
                && self
                    .state
                    .scope
                    .as_ref()
                    .is_some_and(|scope| scope.reports(file, &self.session.documents.view.disk))
        };
        self.session.documents.view.disk.files().keys().filter(is_suspect).cloned().chain(suspects).collect()
    }

    /// Gives a new version to those of the files that have had none since the latest change, and names them.
    fn clear_stale_errors(&mut self, mut files: Vec<RelPath>) -> Vec<RelPath> {
        files.retain(|file| {
            self.state.renewals.renewed.as_mut().is_some_and(|renewed| renewed.insert(file.clone()))
        });
        for file in &files {
            self.session.documents.open(file);
            self.session.documents.touch(file);
        }
        files
    }
}

/// Pyright 1.1.414 reports an error twice if it evaluated that code twice, and met the members of a union in
/// another order. The copy would count as a new error.
pub(super) fn drop_reworded_copies(diagnostics: &mut Vec<Diagnostic>) {
    let mut wordings = HashMap::new();
    diagnostics.retain(|diagnostic| {
        let headline = diagnostic.message.lines().next().unwrap_or_default();
        if !headline.contains(" | ") {
            return true;
        }
        let quotations = headline.split('"').map(|quoted| {
            let mut names: Vec<_> = words(quoted).map(|word| word.text.to_owned()).collect();
            names.sort();
            names
        });
        let key = (diagnostic.range, diagnostic.code.clone(), quotations.collect::<Vec<_>>());
        *wordings.entry(key).or_insert_with(|| headline.to_owned()) == headline
    });
}

#[cfg(test)]
mod tests {
    use lspsteer_core::{Position, Range, Severity};

    use super::*;

    #[test]
    fn an_error_that_is_sent_again_with_its_union_in_another_order_is_one() {
        let messages = [
            r#"No "+=" for "Any | str" and "int""#,
            r#"No "+=" for "int" and "Any | str""#,
            r#"No "x" in "tuple[int, str]""#,
            r#"No "x" in "tuple[str, int]""#,
            r#"No "+=" for "str | Any" and "int""#,
        ];
        let mut found = Vec::from(messages.map(|message| Diagnostic {
            range: Range { start: Position::START, end: Position::START },
            severity: Severity::Error,
            source: "pyright".into(),
            code: "operator".into(),
            message: message.into(),
            is_syntax: false,
        }));
        drop_reworded_copies(&mut found);
        assert_eq!(Vec::from_iter(found.iter().map(|found| found.message.as_str())), messages[..4]);
    }
}
