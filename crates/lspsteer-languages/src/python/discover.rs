//! Chooses the Python checker, and the interpreter whose packages it sees.

use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_checker::{Host, Launch, Unit};
use lspsteer_core::{ContentHash, Gap, quote};

use super::PythonProject;
use super::judge::PythonJudge;
use super::keys::{ConfigFormat, Keys};
use super::plan::Setup;
use super::scope::ScopeRules;
use super::start::PythonStarter;
use super::version::pyright_release;
use crate::catalog::Profile;
use crate::discover::{Found, Search, can_run, setup_gap};
use crate::generic::batch;
use crate::server::Starter;

/// The last release of pyright that drops its default excludes if a config has its own.
const LAST_TO_DROP_EXCLUDES: u32 = 413;

pub(super) struct Discovery<'a> {
    search: Search<'a>,
    setup: &'a Arc<Setup>,
}

/// The environment that a checker is given.
#[derive(Clone)]
pub(super) struct Tools {
    pub(super) interpreter: Option<Utf8PathBuf>,
    pub(super) virtual_environment: Option<Utf8PathBuf>,
    /// The folders of packages outside the project.
    pub(super) site_packages: Vec<Utf8PathBuf>,
}

impl<'a> Discovery<'a> {
    pub(super) fn new(project: &'a PythonProject, host: &Host<'a>) -> Self {
        let environments = project.setup.environments.iter();
        let first_places =
            environments.map(|environment| environment.to_absolute(host.root).join("bin")).collect();
        Self { search: Search { first_places, ..Search::new(&project.layout, host) }, setup: &project.setup }
    }

    pub(super) fn launch(&self) -> Result<Launch, Gap> {
        let mut found = self.choose(|names| self.search.first_of(names))?;
        let starter = self.prepare(&mut found)?;
        let mut launch = self.search.launch(found, starter)?;
        launch.capabilities.depends_on_order = true;
        Ok(launch)
    }

    /// The batch command beside the server; with no server, the nearest. `None` if the two could disagree.
    pub(super) fn judge(&self, unit: &Unit) -> Option<Result<Launch, Gap>> {
        let server = self.choose(|names| self.search.first_of(names));
        let mut found =
            server.or_else(|gap| self.choose(|names| self.first_judge_of(names).ok_or(gap.clone()))).ok()?;
        let keys: Keys = found.profile.own_keys();
        let (judge, format) = keys.judge.zip(keys.reads).filter(|_| !found.profile.is_retuned)?;
        found.program =
            Some(found.program.with_file_name(&judge.program)).filter(|program| can_run(program))?;
        Some(self.judge_launch(unit, &judge.name, format, found))
    }

    fn judge_launch(
        &self,
        unit: &Unit,
        name: &str,
        format: ConfigFormat,
        mut found: Found,
    ) -> Result<Launch, Gap> {
        let starter = self.prepare(&mut found)?;
        let (mut command, identity) = self.search.command_and_identity(&found, &starter.values())?;
        command.arguments.clear();
        let Found { profile, interpreter, is_advisory, remarks, .. } = found;
        let (layout, memory_mb) = (self.search.layout.clone(), profile.memory_mb);
        let judge = PythonJudge { format, profile, layout, starter, command: command.clone() };
        // ty is its own server.
        let identity = ContentHash::of(format!("{name} {identity}").as_bytes());
        let interpreter = interpreter.map(Utf8PathBuf::into_string);
        Ok(Launch {
            interpreter,
            memory_mb,
            is_advisory,
            remarks,
            ..batch::launch(name, unit, command, identity, judge)
        })
    }

    fn first_judge_of(&self, names: &[String]) -> Option<Found> {
        let profiles = names.iter().map(|name| &self.search.catalog.profiles[name]);
        let judges: Vec<_> = (profiles.filter(|profile| profile.path.is_none()))
            .filter_map(|profile| {
                let program = profile.own_keys::<Keys>().judge?.program;
                Some((profile, Profile { name: profile.name.clone(), program, ..Profile::default() }))
            })
            .collect();
        self.search.places().iter().find_map(|place| {
            judges
                .iter()
                .find_map(|(profile, judge)| Some(Found::new(profile, self.search.find_in(place, judge)?)))
        })
    }

    /// Adds the environment and the mode, which a server and its judge share.
    fn prepare(&self, found: &mut Found) -> Result<PythonStarter, Gap> {
        let setup = self.setup;
        let keys: Keys = found.profile.own_keys();
        let environment = self.configured_environment(&keys)?.or_else(|| self.nearest_environment());
        let tools = self.python_tools(environment);
        found.interpreter.clone_from(&tools.interpreter);
        found.installed.clone_from(&tools.site_packages);
        found.is_advisory = setup.checkers.is_empty() && setup.configures_mypy;
        found.remarks.extend(remark_on_defaults(&found.profile.name, &keys, setup));
        let is_own_config = setup.checkers.contains(&found.profile.name.as_str());
        let type_checking_mode = (keys.is_stricter_than_pyright && !is_own_config).then_some("standard");
        let has_excludes =
            keys.reads == Some(ConfigFormat::Pyright) && setup.pyright_setting("exclude").is_some();
        let judge = keys.judge.as_ref().filter(|_| has_excludes);
        let release = judge.and_then(|judge| pyright_release(&self.search, &found.program, &judge.program));
        let scope_rules = ScopeRules {
            reads_notebooks: keys.reads_notebooks,
            drops_default_excludes: release.is_some_and(|release| release <= LAST_TO_DROP_EXCLUDES),
        };
        Ok(PythonStarter { setup: setup.clone(), keys, tools, type_checking_mode, scope_rules })
    }

    /// The user's choice; or else the checker that the project configures, one that reads its config, or any.
    fn choose(&self, first_of: impl Fn(&[String]) -> Result<Found, Gap>) -> Result<Found, Gap> {
        let language = self.search.language;
        if language.choice.is_some() {
            return first_of(language.candidates());
        }
        let mut first_lack = None;
        for checker in &self.setup.checkers {
            let names = self.servers_configured_by(checker);
            if names.is_empty() {
                continue;
            }
            match first_of(&names) {
                Ok(found) => return Ok(found),
                Err(lack) => first_lack = first_lack.or(Some(lack)),
            }
        }
        first_of(&language.servers).map_err(|lack| first_lack.unwrap_or(lack))
    }

    /// The checker's own server comes first.
    fn servers_configured_by(&self, checker: &str) -> Vec<String> {
        let mut names = self.search.language.servers.clone();
        names.retain(|name| {
            self.search.catalog.profiles[name].own_keys::<Keys>().configured_by.iter().any(|by| by == checker)
        });
        names.sort_by_key(|name| name != checker);
        names
    }

    /// Where the packages are, whichever checker is used. Empty if there is no environment.
    pub(super) fn package_folders(&self) -> Vec<Utf8PathBuf> {
        self.nearest_environment().map(|environment| site_packages(&environment)).unwrap_or_default()
    }

    fn python_tools(&self, environment: Option<Utf8PathBuf>) -> Tools {
        let own =
            environment.as_ref().map(|folder| folder.join("bin/python")).filter(|program| can_run(program));
        let interpreter =
            own.or_else(|| self.search.on_path("python3")).or_else(|| self.search.on_path("python"));
        let mut prefixes: Vec<_> = environment.iter().cloned().collect();
        if environment.is_none() {
            prefixes.extend(
                interpreter.as_ref().and_then(|program| Some(program.parent()?.parent()?.to_owned())),
            );
            // Where pip puts the packages of a system interpreter.
            prefixes.extend(prefixes.first().map(|prefix| prefix.join("local")));
            prefixes
                .extend(self.search.environment.get("HOME").map(|home| Utf8Path::new(home).join(".local")));
        }
        prefixes.retain(|prefix| !prefix.starts_with(self.search.root));
        Tools {
            interpreter,
            virtual_environment: environment.filter(|folder| folder.join("pyvenv.cfg").is_file()),
            site_packages: prefixes.iter().flat_map(|prefix| site_packages(prefix)).collect(),
        }
    }

    /// The environment that the server's own config names. It must exist.
    fn configured_environment(&self, keys: &Keys) -> Result<Option<Utf8PathBuf>, Gap> {
        if keys.reads != Some(ConfigFormat::Pyright) {
            return Ok(None);
        }
        let Some((from, path)) = self.setup.configured_environment() else {
            return Ok(None);
        };
        let inside = from.join(&path).map(|inside| inside.to_absolute(self.search.root));
        let folder = inside.unwrap_or_else(|| from.to_absolute(self.search.root).join(&path));
        if folder.is_dir() {
            return Ok(Some(folder));
        }
        let shown = quote(folder.strip_prefix(self.search.root).unwrap_or(&folder).as_str(), 200);
        Err(setup_gap(
            format!("the Python environment `{shown}`, which the config names, does not exist"),
            "create it and install the project's packages, or correct `venvPath` and `venv`",
        ))
    }

    fn nearest_environment(&self) -> Option<Utf8PathBuf> {
        let known = self.setup.environments.iter().map(|folder| folder.to_absolute(self.search.root));
        let usual = self
            .search
            .layout
            .folder
            .ancestors()
            .map(|above| above.to_absolute(self.search.root).join(".venv"));
        let active =
            ["VIRTUAL_ENV", "CONDA_PREFIX"].into_iter().filter_map(|name| self.search.environment.get(name));
        known
            .chain(usual)
            .chain(active.map(Utf8PathBuf::from))
            .find(|folder| can_run(&folder.join("bin/python")))
    }
}

/// For a server that would read a config, and finds none.
fn remark_on_defaults(name: &str, keys: &Keys, setup: &Setup) -> Option<String> {
    let is_configured = keys.configured_by.iter().any(|checker| setup.checkers.contains(&checker.as_str()));
    if is_configured || keys.reads.is_none() {
        return None;
    }
    Some(match setup.checkers.first() {
        Some(checker) => format!("The project configures {checker}, but {name} is used, with its defaults."),
        None if setup.configures_mypy => {
            format!("The project configures only mypy, so what {name} finds does not block.")
        }
        None => format!("The project has no config for {name}, so its defaults are used."),
    })
}

pub(super) fn site_packages(prefix: &Utf8Path) -> Vec<Utf8PathBuf> {
    // `lib` itself can hold thousands of files, so the versions are tried by name.
    let versions = (8..=20).map(|minor| format!("python3.{minor}")).chain(["python3".to_owned()]);
    let libraries =
        versions.map(|version| prefix.join("lib").join(version)).filter(|library| library.is_dir());
    libraries
        .flat_map(|library| ["site-packages", "dist-packages"].map(|name| library.join(name)))
        .filter(|folder| folder.is_dir())
        .collect()
}
