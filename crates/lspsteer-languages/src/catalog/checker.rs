//! A batch checker that is only data: a `[checkers.NAME]` table, of the user's or in `servers.toml`.

use std::collections::BTreeMap;

use lspsteer_config::{CheckerSettings, OutputFormat};
use lspsteer_core::{Problem, RelPath, Snapshot, quote};

use super::language::{Language, Names};
use super::linguist;
use super::settings::plain_extensions;
use crate::generic::Pattern;

pub(crate) struct CommandChecker {
    pub(crate) name: String,
    pub(crate) settings: CheckerSettings,
    /// `None` for SARIF.
    pub(crate) pattern: Option<Pattern>,
    /// The files that it reads, under the name of its first extension's language.
    pub(crate) language: Language,
}

impl CommandChecker {
    pub(super) fn new(
        name: &str,
        settings: &CheckerSettings,
        languages: &BTreeMap<String, Language>,
    ) -> Result<Self, Problem> {
        let key = quote(&format!("checkers.{name}"), 120);
        if languages.get(name).is_some_and(|language| !language.servers.is_empty()) {
            return Err(Problem::new(format!("`{key}`: that is the name of a language's own checker"))
                .with_hint("name yours after its program"));
        }
        if settings.command.first().is_none_or(String::is_empty) {
            return Err(Problem::new(format!("`{key}.command` is empty"))
                .with_hint("give the program and its arguments, such as [\"shellcheck\", \"{files}\"]"));
        }
        let extensions = plain_extensions(&key, &settings.extensions)?;
        let Some(first) = extensions.first() else {
            return Err(Problem::new(format!("`{key}.extensions` is empty"))
                .with_hint("name the files that it checks, such as [\"sh\"]"));
        };
        if settings.needs_marker && settings.markers.is_empty() {
            return Err(Problem::new(format!("`{key}.needs_marker` is set, but `markers` is empty")));
        }
        let pattern = match (settings.format, settings.pattern.as_deref()) {
            (OutputFormat::Sarif, None) => Ok(None),
            (OutputFormat::Sarif, Some(_)) => Err("SARIF is read without one".to_owned()),
            (OutputFormat::Text, written) => Pattern::new(written).map(Some),
        };
        let pattern = pattern.map_err(|reason| {
            Problem::new(format!("`{key}.pattern` cannot be used: {reason}")).with_hint(
                r"write it between single quotes, such as '^(?<file>[^:]+):(?<line>\d+): (?<message>.+)$'",
            )
        })?;

        // It reads what its language's own checker would, such as the configs and lockfiles.
        let mut language = match languages.values().find(|language| language.extensions.contains_key(*first))
        {
            Some(language) => super::with_imports(language, languages),
            None => {
                let name = linguist::language_of(first).map_or(name, |language| &language.name).to_owned();
                Language { title: name.clone(), name, ..Language::default() }
            }
        };
        let siblings = std::mem::take(&mut language.extensions).into_keys();
        language.inputs.0.extend(siblings.map(|extension| format!("*.{extension}")));
        language.extensions =
            extensions.iter().map(|&extension| (extension.to_owned(), String::new())).collect();
        language
            .settings
            .0
            .extend(std::mem::take(&mut language.configs.0).into_iter().chain(settings.markers.clone()));
        language.markers = Names(settings.markers.clone());
        language.servers = vec![name.to_owned()];
        Ok(Self { name: name.to_owned(), settings: settings.clone(), pattern, language })
    }

    /// The folders that have a marker.
    pub(crate) fn marked_folders(&self, snapshot: &Snapshot) -> Vec<RelPath> {
        snapshot
            .files()
            .keys()
            .filter_map(|path| RelPath::new(self.language.markers.folder_of(path)?))
            .collect()
    }

    /// Tells whether it checks a file of this snapshot.
    pub(crate) fn coverage(&self, snapshot: &Snapshot) -> impl Fn(&RelPath) -> bool + use<'_> {
        let folders =
            if self.settings.needs_marker { self.marked_folders(snapshot) } else { vec![RelPath::root()] };
        move |path| self.language.is_source(path) && folders.iter().any(|folder| path.is_in(folder))
    }
}
