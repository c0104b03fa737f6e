//! Chooses the Python checker, and the interpreter whose packages it sees.

use std::collections::BTreeSet;
use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_checker::{Host, Launch, Unit};
use lspsteer_core::{ContentHash, Gap, quote};
use lspsteer_os::{RealPath, program_at};

use super::judge::PythonJudge;
use super::keys::{ConfigFormat, Keys};
use super::plan::{Family, Setup};
use super::scope::ScopeRules;
use super::shadow::editable_paths;
use super::start::PythonStarter;
use super::version::pyright_release;
use super::{PythonProject, environments, missing};
use crate::catalog::Profile;
use crate::discover::{Found, Search, installed_program, setup_gap};
use crate::generic::batch;
use crate::plan::config;
use crate::server::Starter;

/// The last release of pyright that drops its default excludes if a config has its own.
const LAST_TO_DROP_EXCLUDES: u32 = 413;

pub(super) struct Discovery<'a> {
    pub(super) search: Search<'a>,
    pub(super) setup: &'a Arc<Setup>,
    environment: Option<Utf8PathBuf>,
}

/// The environment that a checker is given.
#[derive(Clone)]
pub(super) struct Tools {
    pub(super) interpreter: Option<Utf8PathBuf>,
    pub(super) virtual_environment: Option<Utf8PathBuf>,
    /// The folders of packages that no scan watches.
    pub(super) site_packages: Vec<Utf8PathBuf>,
}

impl<'a> Discovery<'a> {
    pub(super) fn new(project: &'a PythonProject, host: &Host<'a>) -> Self {
        let (mut search, setup) = (Search::new(&project.layout, host), &project.setup);
        let environment = environments::nearest(&search, setup);
        let known = setup.environments.iter().map(|environment| environment.to_absolute(host.root));
        search.first_places =
            environment.iter().cloned().chain(known).flat_map(environments::program_folders).collect();
        Self { search, setup, environment }
    }

    /// The environment, for a checker that reads no setting about it.
    pub(super) fn tools(&self) -> Tools {
        self.python_tools(self.environment.clone())
    }

    /// The names of the distributions and modules that the checker can see.
    pub(super) fn installed(&self) -> BTreeSet<String> {
        missing::installed(&self.search_path())
    }

    /// Where the checker finds modules that are not the project's.
    pub(super) fn library_folders(&self) -> Vec<Utf8PathBuf> {
        let mut folders = self.search_path();
        let editable: Vec<_> = folders
            .iter()
            .flat_map(|folder| editable_paths(folder))
            .filter(|path| path.is_absolute())
            .collect();
        let configured = self.setup.pyright_setting("extraPaths").into_iter().flat_map(|(from, paths)| {
            config::strings(paths).map(move |path| from.to_absolute(self.search.root).join(path))
        });
        folders.extend(editable.into_iter().chain(configured));
        let is_installed =
            |folder: &Utf8PathBuf| folder.file_name().is_some_and(|name| name.ends_with("-packages"));
        // The checker has stubs for the standard library.
        let is_outside = |folder: &Utf8PathBuf| {
            !folder.starts_with(self.search.root)
                && !self.search.root.starts_with(folder)
                && !folder.join("os.py").exists()
        };
        let real = folders.iter().filter_map(|folder| folder.real().ok());
        BTreeSet::from_iter(real.filter(|folder| is_installed(folder) || is_outside(folder)))
            .into_iter()
            .collect()
    }

    /// The minor version of Python that pyright is sure to assume.
    pub(super) fn assumed_version(&self) -> Option<u8> {
        let setting = |key| self.setup.pyright_setting(key).map(|(_, value)| value);
        let found = self.choose(|names| self.search.first_of(names)).ok()?;
        if found.profile.own_keys::<Keys>().reads != Some(ConfigFormat::Pyright)
            || setting("executionEnvironments").is_some()
        {
            return None;
        }
        if let Some(version) = setting("pythonVersion") {
            return version.as_str()?.strip_prefix("3.")?.parse().ok();
        }
        let folders = self.package_folders();
        let [folder] = &folders[..] else { return None };
        folder
            .parent()?
            .file_name()?
            .strip_prefix("python3.")?
            .parse()
            .ok()
            .filter(|_| setting("venv").is_none())
    }

    fn search_path(&self) -> Vec<Utf8PathBuf> {
        let keys = Keys { reads: Some(ConfigFormat::Pyright), ..Keys::default() };
        let environment =
            self.configured_environment(&keys).ok().flatten().or_else(|| self.environment.clone());
        let mut folders = environment.as_deref().map(site_packages).unwrap_or_default();
        let shares = |folder: &Utf8PathBuf| {
            std::fs::read_to_string(folder.join("pyvenv.cfg"))
                .is_ok_and(|text| text.contains("include-system-site-packages = true"))
        };
        // Only the interpreter knows its folders: the one on `PATH` may be a shim.
        if let Some(python) = self
            .python_tools(environment.clone())
            .interpreter
            .filter(|_| environment.as_ref().is_none_or(shares))
        {
            let printed =
                self.search.ask(&python, &["-B", "-c", "import sys; print('\\n'.join(sys.path))"], &[]);
            folders.extend(
                printed
                    .iter()
                    .flat_map(|text| text.lines())
                    .map(Utf8PathBuf::from)
                    .filter(|path| path.is_absolute()),
            );
        }
        let listed =
            self.search.environment.get("PYTHONPATH").into_iter().flat_map(lspsteer_os::split_path_list);
        folders.extend(listed.map(|entry| self.search.folder().join(entry)));
        folders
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
        found.program = program_at(&found.program.with_file_name(&judge.program))?;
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
        let Found { profile, interpreter, remarks, .. } = found;
        let checker = profile.name.clone();
        let (layout, memory_mb) = (self.search.layout.clone(), profile.memory_mb);
        let judge = PythonJudge { format, profile, layout, starter, command: command.clone() };
        // ty is its own server.
        let identity = ContentHash::of(format!("{name} {identity}").as_bytes());
        let interpreter = interpreter.map(Utf8PathBuf::into_string);
        Ok(Launch {
            interpreter,
            memory_mb,
            checker,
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
        let environment = self.configured_environment(&keys)?.or_else(|| self.environment.clone());
        let tools = self.python_tools(environment);
        found.interpreter.clone_from(&tools.interpreter);
        found.installed.clone_from(&tools.site_packages);
        if self.fails_on_warnings(found) {
            Arc::make_mut(&mut found.profile).habits.error_codes.push("*".to_owned());
        }
        found.remarks.extend(self.remark_on_defaults(&found.profile.name, &keys));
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

    /// By the rule of the checker's own command, where the project uses that checker.
    fn fails_on_warnings(&self, found: &Found) -> bool {
        let (setup, name) = (self.setup, found.profile.name.as_str());
        let setting = |key| setup.pyright_setting(key).map(|(_, value)| value);
        let is_asked = |option| setup.runs.iter().any(|run| run.has(option));
        match name {
            _ if !setup.checkers.contains(&name) => false,
            "basedpyright" => {
                let by_mode =
                    setting("typeCheckingMode").is_none_or(|mode| mode == "recommended" || mode == "all");
                is_asked("--warnings") || setting("failOnWarnings").map_or(by_mode, |set| set == true)
            }
            "ty" => {
                let set = setup
                    .ty
                    .as_ref()
                    .and_then(|(_, values)| values["terminal"]["error-on-warning"].as_bool());
                let by_version = || {
                    self.search
                        .ask(&found.program, &["--version"], &[])
                        .is_some_and(|printed| !printed.starts_with("ty 0."))
                };
                is_asked("--error-on-warning") || set.unwrap_or_else(by_version)
            }
            _ => is_asked("--warnings"),
        }
    }

    /// For a server that would read a config, and finds none.
    fn remark_on_defaults(&self, name: &str, keys: &Keys) -> Option<String> {
        let setup = self.setup;
        let is_configured =
            keys.configured_by.iter().any(|checker| setup.checkers.contains(&checker.as_str()));
        if is_configured || keys.reads.is_none() {
            return None;
        }
        Some(match setup.checkers.first() {
            Some(checker) => {
                format!("The project configures {checker}, but {name} is used, with its defaults.")
            }
            None if self.search.language.choice.is_some() => {
                format!("The project has no config for {name}, so its defaults are used.")
            }
            None => "Where the project has no type checker, only what is certain to fail counts.".to_owned(),
        })
    }

    /// The user's choice; or else the checker that the project configures, one that reads its config, or any.
    fn choose(&self, first_of: impl Fn(&[String]) -> Result<Found, Gap>) -> Result<Found, Gap> {
        let language = self.search.language;
        if self.setup.family == Family::Ty {
            return first_of(&["ty".to_owned()]);
        }
        if language.choice.is_some() {
            return first_of(language.candidates());
        }
        let mut first_lack = None;
        // Where ty has a unit of its own, it cannot stand in for pyright.
        let has_own_unit = |checker: &&str| *checker == "ty" && self.setup.configures(Family::Ty);
        for checker in self.setup.checkers.iter().filter(|checker| !has_own_unit(checker)) {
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
        self.environment.as_deref().map(site_packages).unwrap_or_default()
    }

    fn python_tools(&self, environment: Option<Utf8PathBuf>) -> Tools {
        let own = environment.as_ref().and_then(|folder| installed_program(folder, "python"));
        let interpreter =
            own.or_else(|| self.search.on_path("python3")).or_else(|| self.search.on_path("python"));
        let mut prefixes: Vec<_> = environment.iter().cloned().collect();
        if environment.is_none() {
            prefixes.extend(interpreter.as_deref().and_then(environments::prefix_of));
            // Where pip puts the packages of a system interpreter.
            prefixes.extend(prefixes.first().map(|prefix| prefix.join("local")));
            prefixes.extend(self.search.environment.home().map(|home| Utf8Path::new(home).join(".local")));
        }
        prefixes.retain(|prefix| {
            !self.setup.every_environment.iter().any(|known| known.to_absolute(self.search.root) == *prefix)
        });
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
}

pub(super) fn site_packages(prefix: &Utf8Path) -> Vec<Utf8PathBuf> {
    // `lib` itself can hold thousands of files, so the versions are tried by name.
    let versions = (8..=20).map(|minor| format!("python3.{minor}")).chain(["python3".to_owned()]);
    let libraries =
        versions.map(|version| prefix.join("lib").join(version)).filter(|library| library.is_dir());
    libraries
        .flat_map(|library| ["site-packages", "dist-packages"].map(|name| library.join(name)))
        .chain([prefix.join("Lib").join("site-packages")])
        .filter(|folder| folder.is_dir())
        .collect()
}
