//! Chooses the TypeScript backend by the compiler that the project would run: its own, or the first on `PATH`.

use std::env::consts;
use std::iter::once_with;
use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_checker::{Host, Launch, Unit};
use lspsteer_core::{ContentHash, Gap, GapKind, quote};
use lspsteer_os::{Command, NODE_PLATFORM, RealPath, program_at, real_program};
use serde::Deserialize;

use super::TypeScriptProject;
use super::frameworks::{Framework, vue};
use super::judge::Tsc;
use super::plan::Setup;
use super::server::{Flavor, Plugin, RUN_MAPPERS, Tools, TypeScriptStarter};
use super::tsserver::pnp::{LOADER, Packed};
use crate::catalog::Profile;
use crate::discover::{Found, Place, Search};
use crate::generic::batch;
use crate::plan::config;

/// The first version whose compiler is also a language server.
const NATIVE_MAJOR: u32 = 7;
const VUE_COMPILER: &str = "vue-tsc";
const MAPPERS: &str = "contentMappers";

struct Compiler {
    program: Utf8PathBuf,
    version: String,
    /// The npm package, unless a shim or wrapper hides it.
    package: Option<Utf8PathBuf>,
}

impl Compiler {
    fn is_native(&self) -> bool {
        is_native(&self.version)
    }
}

pub(super) struct Discovery<'a> {
    search: Search<'a>,
    setup: &'a Arc<Setup>,
}

impl<'a> Discovery<'a> {
    pub(super) fn new(project: &'a TypeScriptProject, host: &Host<'a>) -> Self {
        let mut search = Search::new(&project.layout, host);
        // The package that asks for TypeScript may lie below the unit's folder, and its programs with it.
        if let Some((folder, _)) = &project.setup.dependency {
            search.package_folder = folder.to_absolute(host.root);
        }
        Self { search, setup: &project.setup }
    }

    pub(super) fn launch(&self) -> Result<Launch, Gap> {
        let (mut found, tools) = self.typescript_server()?;
        let (setup, tools) = (self.setup, self.with_vue_compiler(tools)?);
        if !setup.has_config() {
            let remark = "With no tsconfig.json, `strict` is off, and in JavaScript only what is certain to fail counts.";
            found.remarks.push(remark.to_owned());
        }
        // Only the user's choice of a server can pass over the project's own compiler.
        let own = if self.search.language.choice.is_some() { self.own_compiler() } else { None };
        let own = own.map(|compiler| compiler.version);
        let wanted = own.as_ref().or(setup.dependency.as_ref().map(|(_, range)| range));
        if let (Some(wanted), Some(version)) = (wanted, &tools.version)
            && major(wanted).is_some_and(|wanted| Some(wanted) != major(version))
        {
            let (wanted, version) = (quote(wanted, 40), quote(version, 40));
            found.remarks.push(format!("The project asks for TypeScript {wanted}, but {version} is used."));
        }
        let is_built_in = Flavor::of(&found.profile).is_some();
        found.version.clone_from(&tools.version);
        found.installed.push(tools.compiler.clone());
        let sees_unsaved_text = !tools.has_virtual_workspace();
        let mut launch = self.search.launch(found, TypeScriptStarter { setup: setup.clone(), tools })?;
        launch.capabilities.takes_unsaved_text &= sees_unsaved_text;
        launch.capabilities.remembers_answers = is_built_in;
        let checker = if self.is_vue() { VUE_COMPILER.to_owned() } else { launch.checker };
        Ok(Launch { identity: self.with_named_configs(launch.identity), checker, ..launch })
    }

    fn is_vue(&self) -> bool {
        self.setup.framework == Some(Framework::Vue)
    }

    /// Plain tsc would find none of a Vue project's components.
    fn with_vue_compiler(&self, tools: Tools) -> Result<Tools, Gap> {
        if !self.is_vue() {
            return Ok(tools);
        }
        let profile = Profile { program: VUE_COMPILER.to_owned(), ..Profile::default() };
        let compiler = self
            .search
            .find(&profile)
            .filter(|_| tools.plugin.is_some() && tools.packed.is_none())
            .ok_or_else(|| {
                let reason = "Vue needs vue-tsc and TypeScript 5 or 6 in `node_modules`";
                Gap::new(GapKind::NotInstalled, reason, "install the project's packages")
            })?;
        Ok(Tools { compiler, ..tools })
    }

    /// Scripts are no input of a checker, yet they say which configs it answers for.
    fn with_named_configs(&self, mut identity: ContentHash) -> ContentHash {
        self.setup.named.iter().for_each(|config| identity.toggle(config.as_str(), ContentHash::default()));
        identity
    }

    /// The compiler that the server uses, or would. `None` with no config, or with a server of the user's own,
    /// whose idea of TypeScript may not be tsc's.
    pub(super) fn judge(&self, unit: &Unit) -> Option<Result<Launch, Gap>> {
        if self.setup.projects.is_empty()
            || self.choice().is_some_and(|profile| Flavor::of(profile).is_none())
        {
            return None;
        }
        let native = self.profile_of(Flavor::Native)?;
        let tools = match self.typescript_server() {
            Ok((_, tools)) if tools.version.is_some() => tools,
            Ok((_, tools)) => self.tools(self.compiler_at(tools.compiler)?),
            Err(gap) if self.loader().is_some() => return Some(Err(gap)),
            Err(gap) => match self.compilers(native).next() {
                Some(compiler) => self.tools(compiler),
                None => return Some(Err(gap)),
            },
        };
        let Tools { compiler, arguments, version, packed, .. } = match self.with_vue_compiler(tools) {
            Ok(tools) => tools,
            Err(gap) => return Some(Err(gap)),
        };
        let name = if self.is_vue() { VUE_COMPILER } else { "tsc" };
        let installed = Vec::from_iter(packed.map(|packed| packed.loader));
        let version = version?;
        let profile = if is_native(&version) { native } else { self.profile_of(Flavor::Tsserver)? };
        let found = Found { version: Some(version.clone()), installed, ..Found::new(profile, compiler) };
        let values = vec![("compiler_arguments", arguments.clone().into())];
        Some(self.search.command_and_identity(&found, &values).map(|(command, mut identity)| {
            identity.toggle(name, ContentHash::default());
            let mut command = Command { arguments, ..command };
            if is_native(&version) {
                // Nearly all that the compiler allocates stays in use, so collecting often frees little.
                command.environment.entry("GOGC".to_owned()).or_insert_with(|| "800".to_owned());
            }
            let judge = Tsc {
                command: command.clone(),
                version,
                setup: self.setup.clone(),
                syntax_codes: native.habits.syntax_codes.clone(),
            };
            batch::launch(name, unit, command, self.with_named_configs(identity), judge)
        }))
    }

    /// What tsserver needs to read the unit's sources.
    fn plugin(&self) -> Option<Plugin> {
        Some(vue::PLUGIN).filter(|plugin| self.search.language.extensions.contains_key(plugin.extension))
    }

    fn tools(&self, compiler: Compiler) -> Tools {
        let is_native = compiler.is_native();
        let mut tools =
            Tools { compiler: compiler.program, version: Some(compiler.version), ..Tools::default() };
        if !is_native {
            tools.plugin = self.plugin();
        } else if tools.is_at_least([7, 1, 0]) && self.has_content_mappers() {
            tools.arguments.push(RUN_MAPPERS.to_owned());
        }
        tools
    }

    fn has_content_mappers(&self) -> bool {
        self.search.layout.configs.iter().any(|path| {
            let text = std::fs::read_to_string(path.to_absolute(self.search.root)).unwrap_or_default();
            text.contains(MAPPERS)
                && config::parse(path, &text).is_ok_and(|config| config.get(MAPPERS).is_some())
        })
    }

    fn choice(&self) -> Option<&Arc<Profile>> {
        self.search.language.choice.as_ref().map(|name| &self.search.catalog.profiles[name])
    }

    fn profile_of(&self, flavor: Flavor) -> Option<&Arc<Profile>> {
        let mut profiles =
            self.search.language.servers.iter().map(|name| &self.search.catalog.profiles[name]);
        profiles.find(|profile| Flavor::of(profile) == Some(flavor))
    }

    /// Best first.
    fn compilers(&self, native: &Profile) -> impl Iterator<Item = Compiler> {
        let own = once_with(|| self.own_compiler());
        let on_path = once_with(|| self.compiler_at(self.search.on_path("tsc")?));
        let cached = once_with(|| self.compiler_at(self.search.find_in(&Place::Cache, native)?));
        own.chain(on_path).chain(cached).flatten()
    }

    fn typescript_server(&self) -> Result<(Found, Tools), Gap> {
        let (language, choice) = (self.search.language, self.choice());
        if choice.is_none_or(|profile| follows_compiler(profile))
            && let Some(native) = self.profile_of(Flavor::Native)
            && let Some(classic) = self.profile_of(Flavor::Tsserver)
        {
            return match self.loader() {
                Some(loader) => self.packed_server(classic, loader),
                None => self.server_of_compiler(choice, native, classic),
            };
        }
        let found = self.search.first_of(language.candidates())?;
        let tools = Tools { compiler: found.program.clone(), ..Tools::default() };
        Ok((found, tools))
    }

    /// Yarn's loader, if it stands in for `node_modules`, or if the user named it as the server.
    fn loader(&self) -> Option<Utf8PathBuf> {
        if let Some(named) = self.choice().filter(|profile| profile.path.is_some()) {
            return self.search.find(named).filter(|program| program.ends_with(LOADER));
        }
        let mut loaders = self.search.package_folder.ancestors().map(|above| above.join(LOADER));
        let loader = loaders.find(|loader| self.search.is_trusted(loader))?;
        // A package below can have an installation of its own.
        let is_nearer = |own: Compiler| loader.parent().is_some_and(|top| own.program.starts_with(top));
        (!self.own_compiler().is_some_and(is_nearer)).then_some(loader)
    }

    /// Any other TypeScript would find none of the project's packages.
    fn packed_server(&self, profile: &Arc<Profile>, loader: Utf8PathBuf) -> Result<(Found, Tools), Gap> {
        let packed =
            Packed::find(&self.search, &loader).filter(|packed| !is_native(&packed.installed.version));
        let packed = packed.ok_or_else(|| {
            let reason =
                "Yarn Plug'n'Play needs the project's own TypeScript 5 or 6, and Node could not load one";
            let hint = "run `yarn install`, after `yarn add --dev typescript@6` if the project has none";
            Gap::new(GapKind::NotInstalled, reason, hint)
        })?;
        let tools = Tools {
            compiler: packed.node.clone(),
            arguments: packed.arguments("tsc"),
            version: Some(packed.installed.version.clone()),
            plugin: self.plugin(),
            packed: Some(packed),
        };
        Ok((Found::new(profile, loader), tools))
    }

    /// Finds a compiler that suits the user's choice, and the backend for its version.
    fn server_of_compiler(
        &self,
        choice: Option<&Arc<Profile>>,
        native: &Arc<Profile>,
        classic: &Arc<Profile>,
    ) -> Result<(Found, Tools), Gap> {
        let suits = |compiler: &Compiler| {
            choice.is_none_or(|profile| (Flavor::of(profile) == Some(Flavor::Native)) == compiler.is_native())
        };
        let is_named = choice.is_some_and(|profile| Arc::ptr_eq(profile, classic) && profile.path.is_some());
        let beside_tsserver = || compiler_beside(&self.search.find(classic)?);
        let compiler = (is_named.then(beside_tsserver).flatten())
            .or_else(|| self.compilers(native).find(suits))
            .or_else(|| beside_tsserver().filter(suits))
            .ok_or_else(|| self.search.missing(choice.unwrap_or(native)))?;
        let found = if compiler.is_native() {
            Found::new(native, compiler.program.clone())
        } else {
            Found::new(classic, self.tsserver_of(classic, &compiler)?)
        };
        Ok((found, self.tools(compiler)))
    }

    /// No other version of TypeScript may stand in: its errors would not be the project's.
    fn tsserver_of(&self, profile: &Profile, compiler: &Compiler) -> Result<Utf8PathBuf, Gap> {
        if profile.path.is_some() {
            return self.search.find(profile).ok_or_else(|| self.search.missing(profile));
        }
        let program = compiler.package.as_ref().map(|package| package.join("bin/tsserver"));
        program.and_then(|program| program_at(&program)).ok_or_else(|| {
            let reason = format!("no tsserver was found beside TypeScript {}", quote(&compiler.version, 40));
            let hint = "install TypeScript in the project with `npm install --save-dev typescript`";
            Gap::new(GapKind::NotInstalled, reason, hint)
        })
    }

    fn own_compiler(&self) -> Option<Compiler> {
        let start = &self.search.package_folder;
        let mut folders = start
            .ancestors()
            .map(|above| above.join("node_modules"))
            .filter(|modules| self.search.is_trusted(modules));
        folders.find_map(|modules| {
            // `tsc` may belong to another package than the one named `typescript`, which is the one that vue-tsc loads.
            let program = modules.join(".bin/tsc");
            package_of(&program)
                .filter(|_| !self.is_vue())
                .or_else(|| package_at(&modules.join("typescript")))
                .or_else(|| self.compiler_at(program))
        })
    }

    fn compiler_at(&self, program: Utf8PathBuf) -> Option<Compiler> {
        let program = program_at(&program)?;
        package_of(&program).or_else(|| {
            let printed = self.search.ask(&program, &["--version"], &[])?;
            let version = printed.lines().find_map(|line| line.strip_prefix("Version "))?.trim().to_owned();
            let package = self.package_behind(&program, &version);
            Some(Compiler { program, version, package })
        })
    }

    /// Finds the package behind a wrapper by the library that its compiler loads.
    fn package_behind(&self, program: &Utf8Path, version: &str) -> Option<Utf8PathBuf> {
        let mut arguments = vec!["--listFilesOnly", "--lib", "es5", "no-such-file.ts"];
        match major(version)? {
            NATIVE_MAJOR.. => return None,
            6 => arguments.push("--ignoreConfig"),
            _ => {}
        }
        let printed = self.search.ask(program, &arguments, &[])?;
        printed.lines().find_map(|line| line.strip_suffix("/lib/lib.es5.d.ts")).map(lspsteer_os::on_disk)
    }
}

/// Whether the server runs the compiler that we find. A native one that the user named is its own compiler.
fn follows_compiler(profile: &Profile) -> bool {
    Flavor::of(profile) == Some(Flavor::Tsserver)
        || (Flavor::of(profile) == Some(Flavor::Native) && profile.path.is_none())
}

/// The compiler whose `bin/tsserver` this program is, or links to.
fn compiler_beside(tsserver: &Utf8Path) -> Option<Compiler> {
    let real = real_program(tsserver).filter(|real| real.ends_with("bin/tsserver"))?;
    package_at(real.parent()?.parent()?)
}

/// The compiler whose `bin/tsc` this program is, or links to.
fn package_of(program: &Utf8Path) -> Option<Compiler> {
    let real = real_program(program).filter(|real| real.ends_with("bin/tsc"))?;
    package_at(real.parent()?.parent()?)
}

fn package_at(package: &Utf8Path) -> Option<Compiler> {
    #[derive(Deserialize)]
    struct Manifest {
        name: String,
        version: String,
    }
    let manifest: Manifest =
        serde_json::from_slice(&std::fs::read(package.join("package.json")).ok()?).ok()?;
    let is_launcher = manifest.name == "typescript" && is_native(&manifest.version);
    let program =
        is_launcher.then(|| binary_of(package)).flatten().unwrap_or_else(|| package.join("bin/tsc"));
    program_at(&program).filter(|_| manifest.name.contains("typescript")).map(|program| Compiler {
        program,
        version: manifest.version,
        package: Some(package.to_owned()),
    })
}

/// The program that the package's script starts, where it is installed with the package. Starting Node first would
/// take longer than many a run of it.
fn binary_of(package: &Utf8Path) -> Option<Utf8PathBuf> {
    let processor = consts::ARCH.replace("x86_64", "x64").replace("aarch64", "arm64");
    let real = package.real().ok()?;
    let beside = real.parent().filter(|folder| folder.ends_with("node_modules")).map(Utf8Path::to_owned);
    let mut programs = [real.join("node_modules")]
        .into_iter()
        .chain(beside)
        .map(|modules| modules.join(format!("@typescript/typescript-{NODE_PLATFORM}-{processor}/lib/tsc")));
    programs.find_map(|program| program_at(&program))
}

fn is_native(version: &str) -> bool {
    major(version) >= Some(NATIVE_MAJOR)
}

/// Of a version, or of a range that allows one major version.
fn major(version: &str) -> Option<u32> {
    if version.contains('|') {
        return None;
    }
    version.trim_start_matches(['^', '~', '=']).split('.').next()?.parse().ok()
}
