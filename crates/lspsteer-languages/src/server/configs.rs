//! Configs that a server cannot use. It would go on with its defaults, whose errors are not the project's.

use lspsteer_core::{Diagnostic, Gap, GapKind, RelPath, quote};
use lspsteer_lsp::{Answer, Answers, Signal, all_missing};

use super::Server;
use crate::plan::config;

impl<State> Server<State> {
    /// The answers for these files, if one of the configs in force does not parse.
    pub(crate) fn answer_unparsed<'a>(
        &self,
        mut in_force: impl Iterator<Item = &'a RelPath>,
        sources: &[RelPath],
        configs: &[RelPath],
    ) -> Option<Answers> {
        let (broken, error) = in_force.find_map(|path| {
            Some((path, config::parse(path, self.session.documents.view.text(path)?).err()?))
        })?;
        let error = self.session.config_error(error.position, "config", &error.message);
        Some(self.masked_by(broken, Diagnostic { is_syntax: true, ..error }, sources, configs))
    }

    /// A batch checker stops at an unusable config, and reports only that.
    pub(crate) fn masked_by(
        &self,
        broken: &RelPath,
        error: Diagnostic,
        sources: &[RelPath],
        configs: &[RelPath],
    ) -> Answers {
        let reason =
            format!("an error in {} keeps {} from checking", quote(broken.as_str(), 200), self.profile.name);
        let mut answers = all_missing(
            sources.iter().chain(configs),
            &Gap::new(GapKind::Masked, reason, "correct that file"),
        );
        answers.insert(broken.clone(), Answer::Found(vec![error]));
        answers
    }

    pub(crate) fn signal(&self) -> Signal {
        self.profile.signal.unwrap_or(Signal::Pull)
    }

    /// For a server that says nothing about its configs: all that we can tell is whether they parse.
    pub(crate) async fn answer_with_silent_configs(
        &mut self,
        sources: &[RelPath],
        configs: &[RelPath],
    ) -> Result<Answers, Gap> {
        let parsable = self.layout.configs.iter().filter(|path| config::is_known_format(path));
        if let Some(answers) = self.answer_unparsed(parsable, sources, configs) {
            return Ok(answers);
        }
        let mut answers = self.session.answer_by(self.signal(), sources).await?;
        answers.extend(configs.iter().map(|config| (config.clone(), Answer::Found(Vec::new()))));
        Ok(answers)
    }
}
