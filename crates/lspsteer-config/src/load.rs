//! Layers the sources of settings: variables, the project's file, the user's file, defaults.
//! Flags come before all of them, and travel in the request that they belong to.

use std::collections::BTreeMap;
use std::fmt;

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_core::{Problem, quote};
use serde::Deserialize;
use toml::Table;

use crate::{Environment, Folders, Settings, file, trust, variables};

pub const PROJECT_FILE: &str = "lspsteer.toml";

/// Keys whose effect reaches beyond one project.
const USER_ONLY: &[&[&str]] = &[&["auto_install"], &["limits", "total_memory_mb"]];

pub struct Loaded {
    /// Always usable: a layer with an error, and the keys that wait for trust, are left out.
    pub settings: Settings,
    /// A layer that could not be used. Commands fail with it; hooks tell the user once and never block.
    pub error: Option<Problem>,
    /// The project's file sets keys that need `lspsteer trust`, or the record of that trust is damaged.
    pub untrusted: Option<Problem>,
    merged: Table,
    origins: BTreeMap<Vec<String>, Origin>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Origin {
    Default,
    File(Utf8PathBuf),
    Variable(String),
}

/// One setting in force.
#[derive(Debug)]
pub struct Value {
    /// Dotted, as TOML writes it.
    pub key: String,
    pub value: serde_json::Value,
    pub origin: Origin,
}

/// Settings that come from no file.
impl From<Settings> for Loaded {
    fn from(settings: Settings) -> Self {
        Self { settings, error: None, untrusted: None, merged: Table::new(), origins: BTreeMap::new() }
    }
}

/// Runs for every request, so it stays cheap.
pub fn load(root: &Utf8Path, folders: &Folders, environment: &Environment) -> Loaded {
    let mut loaded = Loaded::from(Settings::default());
    loaded.apply(file::read(&folders.config), &Origin::File(folders.config.clone()));

    let mut project = read_project_file(root, folders);
    if let Ok(table) = &mut project {
        let (free, guarded) = trust::split(table);
        if let Err(problem) = trust::check(root, folders, &guarded) {
            loaded.untrusted = Some(problem);
            *table = free;
        }
    }
    loaded.apply(project, &Origin::File(root.join(PROJECT_FILE)));

    for (name, text) in environment.0.iter().filter(|(_, text)| !text.is_empty()) {
        if let Some(layer) = variables::layer(name, text, &loaded.merged) {
            loaded.apply(layer, &Origin::Variable(name.clone()));
        }
    }

    for path in loaded.settings.servers.values_mut().filter_map(|server| server.path.as_mut()) {
        if let Some((home, rest)) = environment.home().zip(path.strip_prefix("~/")) {
            *path = Utf8Path::new(home).join(rest).into_string();
        }
    }
    loaded
}

impl Loaded {
    /// Every setting in force. Of a language, server or checker, only what was set.
    pub fn values(&self) -> Vec<Value> {
        let describe = |(key, value): (Vec<String>, _)| {
            let origin = self.origins.get(&key).cloned();
            let is_listed =
                origin.is_some() || !matches!(key[0].as_str(), "languages" | "servers" | "checkers");
            is_listed.then(|| Value { key: dotted(&key), value, origin: origin.unwrap_or(Origin::Default) })
        };
        leaves(&self.settings).into_iter().filter_map(describe).collect()
    }

    fn apply(&mut self, layer: Result<Table, Problem>, origin: &Origin) {
        if let Err(problem) = layer.and_then(|layer| self.merge(layer, origin)) {
            self.error.get_or_insert(problem);
        }
    }

    fn merge(&mut self, layer: Table, origin: &Origin) -> Result<(), Problem> {
        let keys = leaves(&layer);
        // JSON has no `nan` or `inf`, and both servers and stored turns get these values as JSON.
        if let Some((key, _)) = keys.iter().find(|(_, value)| toml::Value::deserialize(value).is_err()) {
            return Err(Problem::new(format!("{origin}: `{}` is not a finite number", dotted(key))));
        }
        let mut merged = self.merged.clone();
        merge_tables(&mut merged, layer);
        let settings = merged.clone().try_into();
        self.settings = settings.map_err(|error| Problem::new(format!("{origin}: {}", error.message())))?;
        self.merged = merged;
        self.origins.extend(keys.into_iter().map(|(key, _)| (key, origin.clone())));
        Ok(())
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Default => "default",
            Self::File(path) => path.as_str(),
            Self::Variable(name) => name,
        })
    }
}

pub(crate) fn read_project_file(root: &Utf8Path, folders: &Folders) -> Result<Table, Problem> {
    let path = root.join(PROJECT_FILE);
    let table = file::read(&path)?;
    match leaves(&table).iter().find(|(key, _)| USER_ONLY.iter().any(|user_only| key == user_only)) {
        Some((key, _)) => Err(Problem::new(format!("{path}: a project cannot set `{}`", dotted(key)))
            .with_hint(format!("move it to your own config, {}", folders.config))),
        None => Ok(table),
    }
}

/// Each value that is not a table with keys of its own, with the keys that lead to it.
pub(crate) fn leaves(table: &impl serde::Serialize) -> Vec<(Vec<String>, serde_json::Value)> {
    let mut leaves = Vec::new();
    let mut pending = vec![(Vec::new(), serde_json::json!(table))];
    while let Some((key, value)) = pending.pop() {
        match value {
            serde_json::Value::Object(fields) if !fields.is_empty() || key.is_empty() => {
                let below = |(name, value)| ([key.clone(), vec![name]].concat(), value);
                pending.extend(fields.into_iter().rev().map(below));
            }
            value => leaves.push((key, value)),
        }
    }
    leaves
}

pub(crate) fn dotted(key: &[String]) -> String {
    let is_bare =
        |name: &str| name.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_".contains(letter));
    let spell = |name: &String| if is_bare(name) { name.clone() } else { format!("{name:?}") };
    quote(&key.iter().map(spell).collect::<Vec<_>>().join("."), 200)
}

/// Tables merge key by key. Any other value, a list included, replaces the one below.
fn merge_tables(below: &mut Table, above: Table) {
    for (name, value) in above {
        match (below.get_mut(&name), value) {
            (Some(toml::Value::Table(below)), toml::Value::Table(above)) => merge_tables(below, above),
            (_, value) => drop(below.insert(name, value)),
        }
    }
}
