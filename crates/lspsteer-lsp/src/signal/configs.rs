//! Configs that a server cannot use. It would go on with its defaults, whose errors are not the project's.

use lspsteer_core::{Diagnostic, Gap, GapKind, RelPath, quote};

use super::{Answer, Answers, all_missing};
use crate::Server;
use crate::diagnostic::config_error;
use crate::plan::config;

impl Server {
    /// The answers for these files, if one of the configs in force does not parse.
    pub(super) fn answer_unparsed<'a>(
        &self,
        mut in_force: impl Iterator<Item = &'a RelPath>,
        sources: &[RelPath],
        configs: &[RelPath],
    ) -> Option<Answers> {
        let (broken, error) = in_force
            .find_map(|path| Some((path, config::parse(path, self.documents.view.text(path)?).err()?)))?;
        let error = config_error(&self.profile, &self.root, error.position, "config", &error.message);
        Some(self.masked_by(broken, Diagnostic { is_syntax: true, ..error }, sources, configs))
    }

    /// A batch checker stops at an unusable config, and reports only that.
    pub(super) fn masked_by(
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

    /// For a server that says nothing about its configs: all that we can tell is whether they parse.
    pub(super) async fn answer_with_silent_configs(
        &mut self,
        sources: &[RelPath],
        configs: &[RelPath],
    ) -> Result<Answers, Gap> {
        let parsable = self.unit.subproject.configs.iter().filter(|path| config::is_known_format(path));
        if let Some(answers) = self.answer_unparsed(parsable, sources, configs) {
            return Ok(answers);
        }
        let mut answers = self.answer_sources(sources).await?;
        answers.extend(configs.iter().map(|config| (config.clone(), Answer::Found(Vec::new()))));
        Ok(answers)
    }
}
