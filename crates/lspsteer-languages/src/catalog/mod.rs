//! The languages and profiles in force. It touches no disk.

mod checker;
mod language;
pub(crate) mod linguist;
mod profile;
mod settings;

use std::collections::{BTreeMap, HashSet};
use std::sync::{Arc, LazyLock};

use lspsteer_config::{CheckerSettings, LinterMode, Settings};
use lspsteer_core::{Gap, GapKind, Problem, RelPath, Snapshot};
use lspsteer_lsp::Signal;
use serde::Deserialize;
use serde_json::{Map, Value};

pub(crate) use checker::CommandChecker;
pub(crate) use language::Language;
pub use language::Probe;
pub use profile::Install;
pub(crate) use profile::{Profile, SourceEvent, merge};

use crate::discover::Replies;

/// The languages and profiles in force: `servers.toml` with the user's settings applied.
pub struct Catalog {
    /// Without those that the user turned off.
    pub(crate) languages: Vec<Arc<Language>>,
    /// The source extensions of those languages.
    pub(crate) extensions: HashSet<String>,
    pub(crate) profiles: BTreeMap<String, Arc<Profile>>,
    pub(crate) checkers: Vec<Arc<CommandChecker>>,
    /// The catalog's languages that the user turned off.
    pub(crate) disabled: Vec<Language>,
    /// The names of those, and of any others that the user turned off.
    pub(crate) disabled_names: HashSet<String>,
    pub(crate) has_linters: bool,
    pub(crate) pass_environment: Vec<String>,
    pub(crate) message_bytes: usize,
    pub(crate) replies: Replies,
}

/// One language, with the catalog that holds its servers. Cheap to clone.
#[derive(Clone)]
pub(crate) struct Definition {
    pub(crate) catalog: Arc<Catalog>,
    pub(crate) language: Arc<Language>,
}

#[derive(Clone)]
struct Entries {
    languages: BTreeMap<String, Language>,
    profiles: BTreeMap<String, Profile>,
    /// What a server of the user's own starts from.
    every_server: Profile,
    checkers: BTreeMap<String, CheckerSettings>,
}

static BUILT_IN: LazyLock<Entries> = LazyLock::new(|| {
    parse(concat!(include_str!("../../servers.toml"), include_str!("../typescript/servers.toml")))
        .expect("servers.toml is checked by this crate's tests")
});

impl Catalog {
    /// Fails for settings that name no known language, server, signal or option.
    pub fn new(settings: &Settings) -> Result<Self, Problem> {
        let mut entries = BUILT_IN.clone();
        settings::apply(&mut entries, settings)?;
        let is_enabled = |name: &str| settings.languages.get(name).is_none_or(|language| language.enabled);
        let languages: Vec<_> = (entries.languages.values())
            .filter(|language| is_enabled(&language.name))
            .map(|language| Arc::new(with_imports(language, &entries.languages)))
            .collect();
        let extensions = languages.iter().flat_map(|language| language.extensions.keys().cloned());
        entries.checkers.extend(settings.checkers.clone());
        let mut checkers = Vec::new();
        for (name, checker) in &entries.checkers {
            let checker = CommandChecker::new(name, checker, &entries.languages)?;
            checkers.extend(is_enabled(&checker.language.name).then(|| Arc::new(checker)));
        }
        Ok(Self {
            checkers,
            disabled: entries
                .languages
                .into_values()
                .filter(|language| !is_enabled(&language.name))
                .collect(),
            disabled_names: settings.languages.keys().filter(|name| !is_enabled(name)).cloned().collect(),
            extensions: extensions.collect(),
            languages,
            profiles: entries.profiles.into_iter().map(|(name, profile)| (name, Arc::new(profile))).collect(),
            has_linters: settings.linters != LinterMode::Off,
            pass_environment: settings.pass_environment.clone(),
            message_bytes: settings.limits.message_bytes,
            replies: Replies::default(),
        })
    }

    /// The server whose installation would end this gap in finding a checker.
    pub fn server_to_install(&self, gap: &Gap) -> Option<&str> {
        let mut installable = self.profiles.values().filter(|profile| profile.install.is_some());
        let advised = installable
            .find(|profile| gap.kind == GapKind::NotInstalled && gap.hint == profile.install_hint());
        advised.map(|profile| profile.name.as_str())
    }

    /// The languages that have a server.
    pub fn language_names(&self) -> impl Iterator<Item = &str> {
        self.checked_languages().map(|language| language.name.as_str())
    }

    pub fn server_names(&self) -> impl Iterator<Item = &str> {
        self.profiles.keys().map(String::as_str)
    }

    /// The language's checkers, best first.
    pub fn servers_of(&self, language: &str) -> &[String] {
        self.language(language).map_or(&[], |language| &language.servers)
    }

    pub fn install_recipe(&self, server: &str) -> Option<&Install> {
        self.profiles.get(server)?.install.as_ref()
    }

    /// The name of the program that the server's profile runs.
    pub fn program_of(&self, server: &str) -> Option<&str> {
        self.profiles.get(server).map(|profile| profile.program.as_str())
    }

    /// The language whose probe the server has to pass.
    pub fn language_checked_by(&self, server: &str) -> Option<&str> {
        let mut languages = self.languages.iter();
        Some(&languages.find(|language| language.servers.iter().any(|own| own == server))?.name)
    }

    /// Whether a check by the server can end without a gap.
    pub fn can_prove(&self, server: &str) -> bool {
        let proves = |profile: &Arc<Profile>| {
            profile.habits.unprovable.is_none() && profile.signal != Some(Signal::None)
        };
        self.profiles.get(server).is_some_and(proves)
    }

    pub fn probe(&self, language: &str) -> Option<&Probe> {
        self.language(language)?.probe.as_ref()
    }

    /// Tells whether a checker of the `checkers` table checks a file of this snapshot.
    pub(crate) fn coverage_by_commands(&self, snapshot: &Snapshot) -> impl Fn(&RelPath) -> bool + use<'_> {
        let coverages: Vec<_> = self.checkers.iter().map(|checker| checker.coverage(snapshot)).collect();
        move |path| coverages.iter().any(|is_covered| is_covered(path))
    }

    /// `None` for a language that is turned off.
    pub(crate) fn definition(self: &Arc<Self>, name: &str) -> Option<Definition> {
        let language = self.languages.iter().find(|language| language.name == name)?.clone();
        Some(Definition { catalog: self.clone(), language })
    }

    fn language(&self, name: &str) -> Option<&Language> {
        self.languages.iter().find(|language| language.name == name).map(Arc::as_ref)
    }

    fn checked_languages(&self) -> impl Iterator<Item = &Arc<Language>> {
        self.languages.iter().filter(|language| !language.servers.is_empty())
    }
}

/// The languages as they are under no settings.
pub(crate) fn built_in_languages() -> impl Iterator<Item = &'static Language> {
    BUILT_IN.languages.values()
}

fn parse(text: &str) -> anyhow::Result<Entries> {
    #[derive(Deserialize)]
    struct File {
        languages: BTreeMap<String, Language>,
        servers: BTreeMap<String, Map<String, Value>>,
        every_server: Map<String, Value>,
        #[serde(default)]
        checkers: BTreeMap<String, CheckerSettings>,
    }
    let File { mut languages, servers, every_server, checkers } = toml::from_str(text)?;
    languages.iter_mut().for_each(|(name, language)| language.name.clone_from(name));
    let mut profiles = BTreeMap::new();
    for (name, entry) in &servers {
        // `like` names an entry to start from.
        let like = entry.get("like").and_then(|like| servers.get(like.as_str()?));
        let mut fields = every_server.clone();
        profile::merge(&mut fields, like.cloned().unwrap_or_default());
        profile::merge(&mut fields, entry.clone());
        fields.remove("like");
        profiles
            .insert(name.clone(), Profile { name: name.clone(), ..serde_json::from_value(fields.into())? });
    }
    Ok(Entries { languages, profiles, checkers, every_server: serde_json::from_value(every_server.into())? })
}

/// The language, with the files of the one that it imports among its inputs.
fn with_imports(language: &Language, languages: &BTreeMap<String, Language>) -> Language {
    let mut language = language.clone();
    if let Some(imported) = language.imports.as_ref().and_then(|name| languages.get(name)) {
        language.inputs.0.extend(imported.extensions.keys().map(|extension| format!("*.{extension}")));
        // With no server, every input is a gap, so only what can change types counts.
        if !language.servers.is_empty() {
            language.inputs.0.extend(imported.inputs.0.iter().cloned());
            language.lockfiles.0.extend(imported.lockfiles.0.iter().cloned());
        }
    }
    language
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Those of Python's servers are read, and so checked, when one is found.
    #[test]
    fn no_other_server_has_a_key_that_nothing_reads() {
        let Entries { languages, profiles, .. } = &*BUILT_IN;
        for profile in
            profiles.values().filter(|profile| !languages["python"].servers.contains(&profile.name))
        {
            assert_eq!(profile.own, Map::new(), "{}", profile.name);
        }
    }
}
