//! Chooses which servers to install, and tells the user how each went.

use std::io::{IsTerminal, Write};
use std::time::SystemTime;

use anyhow::{Context, bail};
use camino::Utf8Path;
use lspsteer_config::Settings;
use lspsteer_core::{Problem, counted, quote};
use lspsteer_languages::{Catalog, Install};

use super::cache::Cache;
use super::installers::Installer;
use super::probe;
use super::release::Release;
use super::survey::Survey;
use crate::output::{self, print};
use crate::project::{self, Project};

/// An installer of packages into a folder.
type Fill = fn(&Installer, &[String], &Utf8Path) -> anyhow::Result<()>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Version {
    /// The one that lspsteer is tested with.
    Pinned,
    Latest,
}

/// One server's way into the cache.
struct Order<'a> {
    project: &'a Project,
    catalog: &'a Catalog,
    server: &'a str,
    program: &'a str,
    version: Version,
}

/// Tells whether every server is now installed.
pub(super) fn run(servers: &[String], version: Version) -> anyhow::Result<bool> {
    if servers.is_empty() {
        let project = Project::find(None)?;
        let survey = Survey::take(&project, project.settings()?)?;
        let mut wanted = survey.lacking();
        let is_renewed =
            |server: &&str| version == Version::Latest && project.folders.servers.join(server).is_dir();
        wanted.extend(survey.catalog.server_names().filter(is_renewed).map(str::to_owned));
        if wanted.is_empty() {
            print("This project lacks no server.")?;
        }
        return Ok(install_each(&project, &survey.catalog, &wanted, version));
    }
    let catalog = Catalog::new(&Settings::default())?;
    if let Some(unknown) = servers.iter().find(|server| catalog.install_recipe(server).is_none()) {
        let known = match catalog.servers_of(unknown) {
            [] => catalog.server_names().collect::<Vec<_>>().join(", "),
            of_language => {
                format!("{}; or name none, to install what this project lacks", of_language.join(", "))
            }
        };
        let problem = Problem::new(format!("there is no server `{}` to install", quote(unknown, 80)));
        bail!(problem.with_hint(format!("use one of: {known}")));
    }
    // Named servers are installed from any folder, even one that is no project.
    Ok(install_each(&Project::at(project::absolute(".".into())?)?, &catalog, servers, version))
}

/// Installs what the project lacks, and fails if that cannot be done.
pub(crate) fn install_missing(project: &Project) -> anyhow::Result<()> {
    let survey = Survey::take(project, project.settings()?)?;
    survey.lacking().iter().try_for_each(|server| install(project, &survey.catalog, server, Version::Pinned))
}

/// Installs what the project lacks if the user agrees, then says what is checked and what is not.
pub(crate) fn offer_install(project: &Project) -> anyhow::Result<()> {
    let survey = Survey::take(project, project.settings()?)?;
    install_if_agreed(&survey)?;
    if survey.units.is_empty() {
        print("Found no source files that lspsteer can check.")?;
    }
    for ((language, server), count) in survey.checked_sources() {
        print(format!("Found {language} ({}), checked by {server}", counted(count, "file")))?;
    }
    for server in survey.lacking() {
        let hint = match survey.catalog.install_recipe(&server) {
            Some(Install::Manual { instructions }) => instructions.clone(),
            _ => format!("install it with `lspsteer install {server}`"),
        };
        output::warn(
            &Problem::new(format!("this project needs {server}, which is not installed")).with_hint(hint),
        );
    }
    Ok(())
}

/// The user agrees by the `auto_install` setting, or by answering on a terminal.
pub(super) fn install_if_agreed(survey: &Survey) -> anyhow::Result<()> {
    let mut servers = survey.lacking();
    servers.retain(|server| !matches!(survey.catalog.install_recipe(server), Some(Install::Manual { .. })));
    if !servers.is_empty() && (survey.settings.auto_install || agrees_to_install(&servers)?) {
        install_each(survey.project, &survey.catalog, &servers, Version::Pinned);
    }
    Ok(())
}

fn agrees_to_install(servers: &[String]) -> anyhow::Result<bool> {
    let (stdin, mut stdout) = (std::io::stdin(), std::io::stdout());
    if !stdin.is_terminal() || !stdout.is_terminal() {
        return Ok(false);
    }
    write!(stdout, "This project lacks {}. Install now? [y/N] ", servers.join(", "))?;
    stdout.flush()?;
    let mut answer = String::new();
    stdin.read_line(&mut answer)?;
    Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
}

/// One failure does not stop the rest. Tells whether there was none.
fn install_each(project: &Project, catalog: &Catalog, servers: &[String], version: Version) -> bool {
    let mut is_well = true;
    for server in servers {
        if let Err(error) = install(project, catalog, server, version) {
            output::print_error(&error);
            is_well = false;
        }
    }
    is_well
}

fn install(project: &Project, catalog: &Catalog, server: &str, version: Version) -> anyhow::Result<()> {
    let follow = || {
        let (Some(recipe), Some(program)) = (catalog.install_recipe(server), catalog.program_of(server))
        else {
            bail!("lspsteer knows no way to");
        };
        Order { project, catalog, server, program, version }.follow(recipe)
    };
    follow().with_context(|| format!("cannot install {server}"))
}

impl Order<'_> {
    fn follow(&self, recipe: &Install) -> anyhow::Result<()> {
        let (installer, is_latest) = (Installer::new(self.project), self.version == Version::Latest);
        // The first package is the server. Those that it needs beside it stay as they are pinned.
        let with_packages = |packages: &[String], separator: &str, latest: &str, fill: Fill| {
            let mut packages = packages.to_vec();
            if let Some((name, _)) = packages[0].rsplit_once(separator).filter(|_| is_latest) {
                packages[0] = format!("{name}{latest}");
            }
            self.fill_cache(&packages.join(", "), |folder| fill(&installer, &packages, folder))
        };
        match recipe {
            Install::Npm { packages, .. } => with_packages(packages, "@", "@latest", Installer::npm),
            Install::Pip { packages } => with_packages(packages, "==", "", Installer::pip),
            Install::Go { packages } => with_packages(packages, "@", "@latest", Installer::go),
            Install::Gem { packages } => with_packages(packages, ":", "", Installer::gem),
            Install::Release { repository, version, asset } => {
                let version = (!is_latest).then_some(version.as_str());
                self.fill_cache(&format!("{asset} {}", version.unwrap_or("latest")), |folder| {
                    Release { repository, version, asset }
                        .download(&installer, &folder.join("bin").join(self.program))
                })
            }
            Install::Rustup { .. } if is_latest => {
                bail!(
                    Problem::new("it has the version of your Rust toolchain")
                        .with_hint("run `rustup update`")
                )
            }
            Install::Rustup { components } => {
                print(format!("Adding {} to the Rust toolchain with rustup", components.join(" and ")))?;
                installer.rustup(components)
            }
            Install::Manual { instructions } => {
                bail!(Problem::new("it has no package that lspsteer can use").with_hint(instructions))
            }
        }
    }

    fn fill_cache(
        &self,
        pins: &str,
        fill: impl FnOnce(&Utf8Path) -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        let Self { project, catalog, server, program, version } = *self;
        let folder = &project.folders.servers;
        let cache = Cache::lock(folder).with_context(|| format!("cannot use {folder}"))?;
        if cache.has(server, pins, program) {
            return print(format!("{server} is installed already: {pins}"));
        }
        print(format!("Installing {pins} into {}", folder.join(server)))?;
        if version == Version::Pinned {
            cache.add(server, pins, program, fill)?;
            return print(format!("Installed {server}"));
        }
        let hint = match folder.join(server).is_dir() {
            true => "the version that you had stays in use".to_owned(),
            false => format!("`lspsteer install {server}` gets a version that works"),
        };
        // The same words stand for another release each time.
        cache.add(server, &format!("{pins} {:?}", SystemTime::now()), program, |new| {
            fill(new)?;
            probe::prove_release(project, catalog, server, new).map_err(|error| {
                Problem::new(format!("its newest release failed the probe: {error:#}")).with_hint(hint).into()
            })
        })?;
        print(format!(
            "Installed the newest {server}, which found a known error. `lspsteer doctor` shows its version."
        ))
    }
}
