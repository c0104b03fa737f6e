//! One subproject for each folder with a checker's config or an environment of its own.

use std::collections::{BTreeMap, BTreeSet};

use lspsteer_core::{RelPath, Snapshot};
use serde_json::Value;

use super::keys::ConfigFormat;
use super::scope::is_notebook;
use crate::plan::{Draft, Drafts, Members, config, folder_of};

pub(super) const DEFAULT_BASELINE: &str = ".basedpyright/baseline.json";

#[derive(Clone, Default)]
pub(crate) struct Setup {
    /// The checkers that the project configures, the most specific first.
    pub(crate) checkers: Vec<&'static str>,
    pub(crate) configures_mypy: bool,
    /// The config that pyright reads, then each that it extends, with their values.
    pub(crate) pyright: Vec<(RelPath, Value)>,
    pub(crate) ty: Option<(RelPath, Value)>,
    /// The virtual environments that the subproject may use, nearest first.
    pub(crate) environments: Vec<RelPath>,
    /// Those of all subprojects.
    pub(crate) every_environment: Vec<RelPath>,
    /// The files in which a checker may list the errors that it is to keep quiet about.
    pub(crate) baselines: Vec<RelPath>,
}

impl Setup {
    /// The config that a checker of this format reads, then each that it extends.
    pub(crate) fn configs_in(&self, format: ConfigFormat) -> Vec<RelPath> {
        let chain = match format {
            ConfigFormat::Pyright => self.pyright.as_slice(),
            ConfigFormat::Ty => self.ty.as_slice(),
        };
        chain.iter().map(|(path, _)| path.clone()).collect()
    }

    /// A pyright setting, with the folder of the config that gives it.
    pub(crate) fn pyright_setting(&self, key: &str) -> Option<(RelPath, &Value)> {
        self.pyright.iter().find_map(|(path, values)| Some((folder_of(path), values.get(key)?)))
    }

    /// The environment that pyright's config names: a path, and the folder that it starts from.
    pub(crate) fn configured_environment(&self) -> Option<(RelPath, String)> {
        let (folder, path) = self.pyright_setting("venvPath")?;
        Some((folder, format!("{}/{}", path.as_str()?, self.pyright_setting("venv")?.1.as_str()?)))
    }
}

pub(super) fn subprojects(snapshot: &Snapshot, members: &mut Members<'_>) -> Drafts<Setup> {
    let tracked =
        members.others.iter().filter(|path| path.file_name() == "pyvenv.cfg").map(|path| folder_of(path));
    let installed = snapshot.packages().keys().filter(|folder| folder.file_name() != "node_modules").cloned();
    let environments: BTreeSet<_> = tracked.chain(installed).filter(|folder| !folder.is_root()).collect();
    members.sources.retain(|source| !environments.iter().any(|environment| source.is_in(environment)));

    let configured: BTreeMap<_, _> = (members.landmarks.iter().map(|path| folder_of(path)))
        .map(|folder| (folder.clone(), read_setup(snapshot, &folder)))
        .filter(|(_, setup)| !setup.checkers.is_empty())
        .collect();
    // Outputs make notebooks large. One that cannot be read is a gap only where a checker of notebooks is configured.
    let reads_notebooks = configured.values().any(|setup| setup.checkers != ["pyright"]);
    members
        .sources
        .retain(|source| reads_notebooks || !is_notebook(source.as_str()) || snapshot.text(source).is_some());
    let folders =
        (configured.keys().cloned()).chain(environments.iter().map(folder_of)).chain([RelPath::root()]);
    folders
        .map(|folder| (folder.clone(), subproject(snapshot, &folder, &configured, &environments)))
        .collect()
}

/// The batch checker looks upward for its config, so a folder without one runs where the nearest is.
fn subproject(
    snapshot: &Snapshot,
    folder: &RelPath,
    configured: &BTreeMap<RelPath, Setup>,
    environments: &BTreeSet<RelPath>,
) -> Draft<Setup> {
    let nearest = folder.ancestors().find_map(|above| configured.get_key_value(&above));
    let mut python = nearest.map(|(_, setup)| setup.clone()).unwrap_or_default();
    python.every_environment = environments.iter().cloned().collect();
    python.configures_mypy = folder.ancestors().any(|above| configures_mypy(snapshot, &above));
    python.environments.extend(python.configured_environment().and_then(|(from, path)| from.join(&path)));
    for above in folder.ancestors() {
        let mut here: Vec<_> =
            environments.iter().filter(|found| folder_of(found) == above).cloned().collect();
        here.sort_by_key(|found| !matches!(found.file_name(), ".venv" | "venv"));
        python.environments.extend(here);
    }
    let configs = python.pyright.iter().chain(&python.ty).map(|(path, _)| path.clone()).collect();
    Draft {
        workspace: nearest.map(|(folder, _)| folder.clone()),
        skips_hidden: nearest.is_none(),
        configs,
        setup: python,
        ..Draft::default()
    }
}

fn read_setup(snapshot: &Snapshot, folder: &RelPath) -> Setup {
    let existing = |name| folder.join(name).filter(|path| snapshot.contains(path));
    let pyproject = existing("pyproject.toml");
    let tools =
        pyproject.as_ref().map(|path| config::read(snapshot, path)["tool"].clone()).unwrap_or_default();
    // The text is searched too, so that a config keeps its place while it does not parse.
    let with_section = |tool: &str| {
        let headings = [format!("[tool.{tool}]"), format!("[tool.{tool}.")];
        let has_heading =
            |text: &str| headings.iter().any(|heading| text.lines().any(|line| line.starts_with(heading)));
        pyproject.clone().filter(|path| {
            tools[tool].is_object() || snapshot.text(path).is_some_and(|text| has_heading(text))
        })
    };
    let based = with_section("basedpyright");
    let pyright = existing("pyrightconfig.json").or_else(|| with_section("pyright"));
    let ty = existing("ty.toml").or_else(|| with_section("ty"));
    let found = [("basedpyright", &based), ("pyright", &pyright), ("ty", &ty)];
    let mut setup = Setup {
        checkers: found.iter().filter(|(_, path)| path.is_some()).map(|(name, _)| *name).collect(),
        pyright: pyright.or(based).map(|path| pyright_chain(snapshot, path)).unwrap_or_default(),
        ty: ty.map(|path| {
            let values = if path.file_name() == "ty.toml" {
                config::read(snapshot, &path)
            } else {
                tools["ty"].clone()
            };
            (path, values)
        }),
        ..Setup::default()
    };
    let named = setup.pyright_setting("baselineFile").and_then(|(from, path)| from.join(path.as_str()?));
    let of_basedpyright =
        named.or_else(|| folder.join(DEFAULT_BASELINE)).filter(|_| !setup.pyright.is_empty());
    // basedpyright reads pyright's config too, and no other checker has that file.
    if of_basedpyright.as_ref().is_some_and(|path| snapshot.contains(path))
        && !setup.checkers.contains(&"basedpyright")
    {
        setup.checkers.insert(0, "basedpyright");
    }
    let of_ty = setup.ty.as_ref().and_then(|(_, values)| folder.join(values["baseline"].as_str()?));
    setup.baselines = of_basedpyright.into_iter().chain(of_ty).collect();
    setup
}

fn pyright_chain(snapshot: &Snapshot, first: RelPath) -> Vec<(RelPath, Value)> {
    let mut chain: Vec<(RelPath, Value)> = Vec::new();
    let mut next = Some(first);
    while let Some(path) = next.take().filter(|path| chain.iter().all(|(seen, _)| seen != path)) {
        let mut values = config::read(snapshot, &path);
        if path.extension() == "toml" {
            let tools = &values["tool"];
            values = tools.get("basedpyright").unwrap_or(&tools["pyright"]).clone();
        }
        next = values["extends"].as_str().and_then(|base| folder_of(&path).join(base));
        chain.push((path, values));
    }
    chain
}

fn configures_mypy(snapshot: &Snapshot, folder: &RelPath) -> bool {
    let signs =
        [("mypy.ini", ""), (".mypy.ini", ""), ("setup.cfg", "[mypy"), ("pyproject.toml", "[tool.mypy")];
    signs.iter().any(|(name, sign)| {
        folder.join(name).and_then(|path| snapshot.text(&path)).is_some_and(|text| text.contains(sign))
    })
}
