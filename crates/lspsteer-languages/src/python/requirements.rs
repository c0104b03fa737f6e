//! The distributions that a project says it needs.

use std::collections::BTreeSet;

use lspsteer_core::{RelPath, Snapshot, without_bom};
use serde_json::Value;

use super::lockfiles::normalized;
use crate::plan::{config, folder_of};

/// Each lockfile or manifest, with the command that installs what it names.
const INSTALLERS: [(&str, &str); 6] = [
    ("uv.lock", "uv sync"),
    ("poetry.lock", "poetry install"),
    ("pdm.lock", "pdm install"),
    ("pixi.lock", "pixi install"),
    ("Pipfile", "pipenv install --dev"),
    ("requirements.txt", "pip install -r requirements.txt"),
];

/// Names are normalized.
#[derive(Clone, Default)]
pub(crate) struct Requirements {
    /// What any environment of the project has.
    pub(crate) required: BTreeSet<String>,
    /// Extras, groups, and what only some platforms need.
    pub(crate) optional: BTreeSet<String>,
    pub(crate) install: &'static str,
}

/// Whether the file can name requirements.
pub(crate) fn is_manifest(path: &RelPath) -> bool {
    matches!(path.file_name(), "pyproject.toml" | "Pipfile" | "environment.yml" | "environment.yaml")
        || is_list(path)
}

fn is_list(path: &RelPath) -> bool {
    matches!(path.extension(), "txt" | "in")
        && path.as_str().rsplit('/').take(2).any(|name| name.contains("requirements"))
}

/// The folder that a manifest speaks for.
pub(super) fn home_of(manifest: &RelPath) -> RelPath {
    let folder = folder_of(manifest);
    if folder.file_name() == "requirements" { folder_of(&folder) } else { folder }
}

impl Requirements {
    /// Of the project in `folder`.
    pub(super) fn read(snapshot: &Snapshot, manifests: &[&RelPath], folder: &RelPath) -> Self {
        let has = |name: &str| {
            folder.ancestors().any(|above| above.join(name).is_some_and(|path| snapshot.contains(&path)))
        };
        let install =
            INSTALLERS.iter().find(|(name, _)| has(name)).map_or("pip install -e .", |(_, command)| command);
        let mut requirements = Self { install, ..Self::default() };
        for &path in manifests.iter().filter(|path| home_of(path) == *folder) {
            let text = snapshot.text(path).map_or("", |text| without_bom(text));
            match path.file_name() {
                "pyproject.toml" => requirements.add_pyproject(&config::read(snapshot, path)),
                "Pipfile" => {
                    let pipfile: Value = toml::from_str(text).unwrap_or_default();
                    requirements.add_table(&pipfile["packages"], true);
                    requirements.add_table(&pipfile["dev-packages"], false);
                }
                name if is_list(path) => {
                    let is_main = matches!(name, "requirements.txt" | "base.txt");
                    text.lines().for_each(|line| requirements.add(line, is_main));
                }
                _ => {}
            }
        }
        requirements
    }

    pub(super) fn names(&self, distribution: &str) -> bool {
        self.required.contains(distribution) || self.optional.contains(distribution)
    }

    fn add_pyproject(&mut self, pyproject: &Value) {
        let (project, tools) = (&pyproject["project"], &pyproject["tool"]);
        let members = |table: &Value| {
            Vec::from_iter(table.as_object().into_iter().flatten().map(|(_, value)| value.clone()))
        };
        config::strings(&project["dependencies"]).for_each(|line| self.add(line, true));
        let environments = members(&tools["hatch"]["envs"])
            .into_iter()
            .map(|environment| environment["dependencies"].clone());
        let groups = [
            &project["optional-dependencies"],
            &pyproject["dependency-groups"],
            &tools["pdm"]["dev-dependencies"],
        ];
        for group in groups
            .into_iter()
            .flat_map(members)
            .chain(environments)
            .chain([tools["uv"]["dev-dependencies"].clone()])
        {
            config::strings(&group).for_each(|line| self.add(line, false));
        }
        self.add_table(&tools["poetry"]["dependencies"], true);
        self.add_table(&tools["poetry"]["dev-dependencies"], false);
        members(&tools["poetry"]["group"])
            .iter()
            .for_each(|group| self.add_table(&group["dependencies"], false));
    }

    fn add_table(&mut self, table: &Value, is_required: bool) {
        for (name, terms) in table.as_object().into_iter().flatten().filter(|(name, _)| *name != "python") {
            let is_conditional =
                ["optional", "markers", "python", "platform"].iter().any(|key| terms.get(key).is_some());
            self.add(name, is_required && !is_conditional);
        }
    }

    /// `line` is a requirement, an option or a comment.
    fn add(&mut self, line: &str, is_required: bool) {
        let line = line.split('#').next().unwrap_or_default().trim();
        let end =
            line.find(|character: char| !character.is_ascii_alphanumeric() && !"-_.".contains(character));
        let (name, rest) = line.split_at(end.unwrap_or(line.len()));
        if name.starts_with(char::is_alphanumeric) && !rest.starts_with(['/', ':', '+']) {
            if is_required && !rest.contains(';') { &mut self.required } else { &mut self.optional }
                .insert(normalized(name));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_every_environment_has_is_told_from_the_rest() {
        let snapshot = Snapshot::of_texts([
            (
                "pyproject.toml",
                "[project]\ndependencies = ['Py-YAML>=6', 'colorama; os_name == \"nt\"']\n[dependency-groups]\ndev = ['mypy']",
            ),
            (
                "requirements.txt",
                "\u{feff}Django==5.1 \\\r\n  --hash=x\r\n-r more.txt\r\n# no\r\ngit+https://x/y\r\n./local\r\n",
            ),
            ("requirements/dev.txt", "pytest"),
            ("docs/requirements.txt", "sphinx"),
            ("uv.lock", ""),
        ]);
        let manifests: Vec<_> = snapshot.files().keys().filter(|path| is_manifest(path)).collect();
        let read = Requirements::read(&snapshot, &manifests, &RelPath::root());
        assert_eq!(Vec::from_iter(read.required), ["django", "py_yaml"]);
        assert_eq!(Vec::from_iter(read.optional), ["colorama", "mypy", "pytest"]);
        assert_eq!(read.install, "uv sync");
    }
}
