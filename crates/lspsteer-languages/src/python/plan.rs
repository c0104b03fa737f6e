//! For each checker, a subproject in each folder with its config or with an environment of its own.

use std::collections::{BTreeMap, BTreeSet};

use lspsteer_core::{RelPath, Snapshot};
use serde_json::Value;

use super::keys::ConfigFormat;
use super::requirements::{self, Requirements};
use super::scope::is_notebook;
use super::unserved::targets;
use crate::plan::commands::{Invocation, invocations};
use crate::plan::{Draft, Drafts, Members, config, folder_of};

pub(super) const DEFAULT_BASELINE: &str = ".basedpyright/baseline.json";

/// The checkers that can judge one folder side by side.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Family {
    /// pyright or basedpyright; ty if the project has neither; or whichever is installed if it has no checker.
    #[default]
    Served,
    /// ty, beside pyright.
    Ty,
    Mypy,
    Pyrefly,
}

pub(super) const FAMILIES: [(Family, &str); 4] =
    [(Family::Served, "python"), (Family::Ty, "ty"), (Family::Mypy, "mypy"), (Family::Pyrefly, "pyrefly")];

#[derive(Clone, Default)]
pub(crate) struct Setup {
    pub(crate) family: Family,
    /// The checkers with a server that the project uses, the most specific first.
    pub(crate) checkers: Vec<&'static str>,
    /// The checkers with no server that the project uses, each with its config if it has one.
    pub(crate) commands: BTreeMap<&'static str, Option<RelPath>>,
    /// How the project's scripts run the checker.
    pub(crate) runs: Vec<Invocation>,
    /// Set if nothing says what mypy checks: the files and folders that it is sure to be meant for.
    pub(crate) guessed_targets: Option<Vec<RelPath>>,
    /// For another checker, if the project only ever runs it on some files and folders.
    pub(crate) named_targets: Option<Vec<RelPath>>,
    /// Those of each folder that has some, at or around the subproject.
    pub(crate) requirements: Vec<(RelPath, Requirements)>,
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

/// The configs of the checkers with no server, in the order in which each looks, with what they must hold.
const OTHER_CONFIGS: [(&str, &str, &str); 6] = [
    ("mypy", "mypy.ini", ""),
    ("mypy", ".mypy.ini", ""),
    ("mypy", "pyproject.toml", "[tool.mypy"),
    ("mypy", "setup.cfg", "[mypy"),
    ("pyrefly", "pyrefly.toml", ""),
    ("pyrefly", "pyproject.toml", "[tool.pyrefly"),
];

impl Setup {
    pub(crate) fn has_checker(&self) -> bool {
        !self.checkers.is_empty() || !self.commands.is_empty()
    }

    pub(crate) fn configures(&self, family: Family) -> bool {
        match family {
            Family::Served => !self.checkers.is_empty(),
            Family::Ty => self.checkers.len() > 1 && self.checkers.contains(&"ty"),
            Family::Mypy => self.commands.contains_key("mypy"),
            Family::Pyrefly => self.commands.contains_key("pyrefly"),
        }
    }

    /// Set for a family with no server.
    pub(crate) fn command_name(&self) -> Option<&'static str> {
        FAMILIES[2..].iter().find(|(family, _)| *family == self.family).map(|(_, name)| *name)
    }

    pub(crate) fn command_config(&self) -> Option<RelPath> {
        self.commands.get(self.command_name()?)?.clone()
    }

    /// A checker among the requirements counts only where none is configured: an editor may be all that it is for.
    fn add_declared_checkers(&mut self, requirements: &Requirements) {
        let declared =
            |names: &'static [&'static str]| names.iter().copied().filter(|name| requirements.names(name));
        if !self.has_checker() {
            self.checkers.extend(declared(&["basedpyright", "pyright", "ty"]));
            self.commands.extend(declared(&["mypy", "pyrefly"]).map(|name| (name, None)));
        } else if self.checkers.first() == Some(&"pyright")
            && requirements.names("basedpyright")
            && !requirements.names("pyright")
        {
            self.checkers.insert(0, "basedpyright");
        }
    }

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

/// The folders that have something to say about Python.
pub(super) struct Survey<'a> {
    snapshot: &'a Snapshot,
    configured: BTreeMap<RelPath, Setup>,
    environments: BTreeSet<RelPath>,
    requirements: BTreeMap<RelPath, Requirements>,
}

impl<'a> Survey<'a> {
    /// Also takes out of `members` what is no source of the project.
    pub(super) fn take(snapshot: &'a Snapshot, members: &mut Members<'_>) -> Self {
        let tracked =
            members.others.iter().filter(|path| path.file_name() == "pyvenv.cfg").map(|path| folder_of(path));
        let installed =
            snapshot.packages().keys().filter(|folder| folder.file_name() != "node_modules").cloned();
        let environments: BTreeSet<_> = tracked.chain(installed).filter(|folder| !folder.is_root()).collect();
        members.sources.retain(|source| !environments.iter().any(|environment| source.is_in(environment)));

        let manifests: Vec<_> =
            members.others.iter().copied().filter(|path| requirements::is_manifest(path)).collect();
        let homes: BTreeSet<_> = manifests.iter().map(|path| requirements::home_of(path)).collect();
        let read = |folder: RelPath| (folder.clone(), Requirements::read(snapshot, &manifests, &folder));
        let requirements: BTreeMap<_, _> = homes.into_iter().map(read).collect();

        let is_config = |path: &&&RelPath| OTHER_CONFIGS.iter().any(|(_, name, _)| path.file_name() == *name);
        let configs = members.landmarks.iter().chain(members.others.iter().filter(is_config));
        let folders: BTreeSet<_> = configs.map(|path| folder_of(path)).chain([RelPath::root()]).collect();
        let mut configured = BTreeMap::new();
        for folder in folders {
            let mut setup = read_setup(snapshot, &folder);
            if let Some(declared) = requirements
                .get(&folder)
                .filter(|_| !folder.ancestors().any(|above| configured.contains_key(&above)))
            {
                setup.add_declared_checkers(declared);
            }
            configured.extend(setup.has_checker().then_some((folder, setup)));
        }
        // Outputs make notebooks large. One that cannot be read is a gap only where a checker of notebooks is configured.
        let reads_notebooks = configured.values().any(|setup| {
            setup.checkers.iter().any(|name| *name != "pyright") || setup.commands.contains_key("pyrefly")
        });
        members.sources.retain(|source| {
            reads_notebooks || !is_notebook(source.as_str()) || snapshot.text(source).is_some()
        });
        Self { snapshot, configured, environments, requirements }
    }

    /// A draft that is no unit of this family only keeps its files from the one around it.
    pub(super) fn subprojects(&self, family: Family) -> Drafts<Setup> {
        let own =
            self.configured.iter().filter(|(_, setup)| family == Family::Served || setup.configures(family));
        let folders: Vec<_> = own.map(|(folder, _)| folder.clone()).collect();
        if folders.is_empty() && family != Family::Served {
            return Drafts::new();
        }
        let folders =
            folders.into_iter().chain(self.environments.iter().map(folder_of)).chain([RelPath::root()]);
        folders.map(|folder| (folder.clone(), self.subproject(&folder, family))).collect()
    }

    /// The batch checker looks upward for its config, so a folder without one runs where the nearest is.
    fn subproject(&self, folder: &RelPath, family: Family) -> Draft<Setup> {
        let above = || folder.ancestors().filter_map(|above| self.configured.get_key_value(&above));
        let nearest = above().find(|(_, setup)| setup.configures(family));
        let mut setup = nearest.or(above().next()).map(|(_, setup)| setup.clone()).unwrap_or_default();
        setup.family = family;
        setup.every_environment = self.environments.iter().cloned().collect();
        setup.environments.extend(setup.configured_environment().and_then(|(from, path)| from.join(&path)));
        for above in folder.ancestors() {
            let mut here: Vec<_> =
                self.environments.iter().filter(|found| folder_of(found) == above).cloned().collect();
            here.sort_by_key(|found| !matches!(found.file_name(), ".venv" | "venv"));
            setup.environments.extend(here);
        }
        let related = self.requirements.iter().filter(|(home, _)| home.is_in(folder) || folder.is_in(home));
        setup.requirements =
            related.map(|(home, requirements)| (home.clone(), requirements.clone())).collect();
        let is_used = nearest.is_some();
        let configs: BTreeSet<_> = match family {
            Family::Served => setup.pyright.iter().chain(&setup.ty).map(|(path, _)| path.clone()).collect(),
            Family::Ty => setup.ty.iter().map(|(path, _)| path.clone()).collect(),
            Family::Mypy | Family::Pyrefly => setup.command_config().into_iter().collect(),
        };
        if let Some((home, _)) = nearest {
            let served = if family == Family::Ty { setup.checkers.last() } else { setup.checkers.first() };
            let program = setup.command_name().or(served.copied()).unwrap_or_default();
            setup.runs = invocations(self.snapshot, home, program);
            if family == Family::Mypy {
                let config = setup.command_config().and_then(|path| self.snapshot.text(&path));
                setup.guessed_targets =
                    targets::guess(self.snapshot, home, config.map_or("", |text| text), &setup.runs);
            } else if !targets::may_run_unseen(self.snapshot, home, program) {
                setup.named_targets = targets::named(self.snapshot, &configs, &setup.runs);
            }
        }
        Draft {
            workspace: nearest.map(|(home, _)| home.clone()),
            skips_hidden: !is_used,
            configs,
            setup,
            ..Draft::default()
        }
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
    for (checker, name, sign) in OTHER_CONFIGS {
        if let Some(path) =
            existing(name).filter(|path| snapshot.text(path).is_some_and(|text| text.contains(sign)))
        {
            setup.commands.entry(checker).or_insert(Some(path));
        }
    }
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
