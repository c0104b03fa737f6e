//! The descriptions in `eval/projects`: how to get each project, check it and edit it.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::checker::Language;
use crate::in_repository;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct Catalog {
    /// Slowest first, so that parallel jobs end together.
    pub(super) projects: Vec<String>,
    /// The edits of `--slice`, by project.
    pub(super) slice: BTreeMap<String, Vec<String>>,
    /// Dependencies are resolved as they were on this day.
    pub(super) published_before: String,
    pub(super) formats: BTreeMap<String, Format>,
    /// TypeScript modules for the templates that have too little code to edit.
    shop: BTreeMap<String, String>,
}

/// How to read a command's output, a line at a time.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Format {
    /// Matches a failure, with the groups `line` and `message`, and perhaps `folder`, `path` and `code`.
    pub(super) failure: String,
    /// Matches a line that gives the `path` of the failures below it.
    pub(super) heading: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct Recipe {
    #[serde(skip)]
    pub(super) name: String,
    /// Where it comes from, for the table.
    pub(super) title: String,
    /// The release that is edited, and the one whose changes are replayed on it.
    pub(super) release: String,
    pub(super) next_release: Option<String>,
    /// A script that writes `$RELEASE` into an empty folder. `$TOOLS` is a folder for programs.
    pub(super) fetch: String,
    /// A script that is run once, and whose result is cached.
    pub(super) install: String,
    /// A script that is run in each copy, for what is generated or cannot be moved.
    #[serde(default)]
    pub(super) setup: String,
    /// Files that the benchmark adds.
    #[serde(default)]
    pub(super) files: BTreeMap<String, String>,
    /// The folder to which it also adds the catalog's `shop`.
    shop: Option<String>,
    pub(super) checks: Vec<Check>,
    pub(super) language: SourceLanguage,
    /// How the paths start that seeded edits and the authors' changes are taken from.
    pub(super) sources: Vec<String>,
    /// Parts of paths that get no seeded edit.
    #[serde(default)]
    pub(super) unseeded: Vec<String>,
    pub(super) seeded: usize,
    #[serde(default)]
    pub(super) edits: Vec<ListedEdit>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Check {
    pub(super) name: String,
    pub(super) run: String,
    /// A file in `eval/projects`, which `run` gets as `$SCRIPT`.
    pub(super) script: Option<String>,
    pub(super) format: String,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum SourceLanguage {
    TypeScript,
    Python,
    Rust,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ListedEdit {
    pub(super) name: String,
    /// A path, a text in that file, and what its first occurrence becomes.
    #[serde(default)]
    pub(super) replace: Vec<[String; 3]>,
    #[serde(default)]
    pub(super) create: BTreeMap<String, String>,
    #[serde(default, rename = "move")]
    pub(super) moves: BTreeMap<String, String>,
    /// Whether the note after it is timed as well.
    #[serde(default)]
    pub(super) timed: bool,
}

impl Catalog {
    pub(super) fn load() -> Result<Self> {
        read("catalog")
    }

    pub(super) fn recipe(&self, name: &str) -> Result<Recipe> {
        ensure!(self.projects.iter().any(|known| known == name), "the projects are {:?}", self.projects);
        let mut recipe = Recipe { name: name.to_owned(), ..read(name)? };
        if let Some(folder) = &recipe.shop {
            let modules = self.shop.iter().map(|(file, text)| (format!("{folder}/{file}"), text.clone()));
            recipe.files.extend(modules);
        }
        Ok(recipe)
    }
}

impl Recipe {
    pub(super) fn is_source(&self, path: &str) -> bool {
        self.sources.iter().any(|start| path.starts_with(start))
    }
}

impl From<SourceLanguage> for Language {
    fn from(language: SourceLanguage) -> Self {
        match language {
            SourceLanguage::TypeScript => Self::TypeScript,
            SourceLanguage::Python => Self::Python,
            SourceLanguage::Rust => Self::Rust,
        }
    }
}

pub(super) fn file(name: &str) -> PathBuf {
    Path::new(in_repository("eval/projects")).join(name)
}

fn read<T: DeserializeOwned>(name: &str) -> Result<T> {
    let path = file(&format!("{name}.toml"));
    let parse = || anyhow::Ok(toml::from_str(&fs::read_to_string(&path)?)?);
    parse().with_context(|| format!("cannot read {}", path.display()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_project_is_described_and_names_known_formats() {
        let catalog = Catalog::load().unwrap();
        for name in catalog.projects.iter().chain(catalog.slice.keys()) {
            for check in catalog.recipe(name).unwrap().checks {
                assert!(catalog.formats.contains_key(&check.format), "{name}: {}", check.format);
            }
        }
    }
}
