//! Asks the engine for a known error, from the very server that a project would use.
//!
//! The error is in a scratch project with scratch state, so the user's project is not touched.

use std::fs;
use std::time::Duration;

use anyhow::{Context, bail};
use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_checker::{Launch, Unit};
use lspsteer_config::{Folders, Settings};
use lspsteer_core::{Problem, RelPath};
use lspsteer_ipc::{CheckRequest, Request};
use lspsteer_languages::{Catalog, Probe};
use lspsteer_os::RealPath;
use tempfile::TempDir;

use super::survey::Survey;
use crate::project::Project;

/// The probe is a few lines long, so a server that takes longer is not working, unless the user has
/// set a time of their own.
const LONGEST_WAIT: Duration = Duration::from_secs(180);
const MISSED: &str = "it missed a known error";

/// A project with state and config of its own.
struct Scratch {
    project: Project,
    settings: Settings,
    _folder: TempDir,
}

/// Succeeds if the error came back, with what the server still cannot do.
pub(super) fn run(
    survey: &Survey,
    unit: &Unit,
    launch: &Launch,
    probe: &Probe,
) -> anyhow::Result<Vec<Problem>> {
    let mut scratch = Scratch::beside(survey.project, &survey.settings)?;
    scratch.choose(&unit.language, &launch.name, &launch.command.program);
    let folder = write_project(survey, unit, launch, probe, &scratch.project.root)?;
    scratch.ask(probe, &folder)?.map_err(|gap| why_missed(gap, launch).into())
}

/// For a release in `folder` that nothing uses yet. It has to do all that the pinned one does.
pub(super) fn prove_release(
    project: &Project,
    catalog: &Catalog,
    server: &str,
    folder: &Utf8Path,
) -> anyhow::Result<()> {
    let language = catalog.language_checked_by(server).context("it checks no language")?;
    let probe = catalog.probe(language).context("its language has no probe")?;
    let mut scratch = Scratch::beside(project, &Settings::default())?;
    // A server may be run otherwise when it is in the cache.
    let cache = scratch.project.root.with_file_name("servers");
    fs::create_dir(&cache)?;
    lspsteer_tree::stand_in(folder, &cache.join(server))?;
    let program = catalog
        .program_of(server)
        .and_then(|program| lspsteer_languages::installed_program(&cache.join(server), program));
    scratch.choose(language, server, &program.context("its installer made no program")?);
    scratch.project.folders.servers = cache;
    write_files(probe, &scratch.project.root)?;
    match scratch.ask(probe, &RelPath::root())? {
        Ok(limits) if limits.is_empty() || !catalog.can_prove(server) => Ok(()),
        Ok(limits) => bail!("{}", limits[0].message),
        Err(gap) => bail!("{}", gap.map_or_else(|| MISSED.to_owned(), |gap| gap.message)),
    }
}

impl Scratch {
    fn beside(project: &Project, settings: &Settings) -> anyhow::Result<Self> {
        let folder = tempfile::Builder::new().prefix("lspsteer-doctor-").tempdir()?;
        let scratch = Utf8PathBuf::try_from(folder.path().to_owned())?.real()?;
        let folders = Folders {
            config: scratch.join("config.toml"),
            data: scratch.join("data"),
            state: scratch.join("state"),
            ..project.folders.clone()
        };
        let mut project =
            Project { root: scratch.join("probe"), folders, environment: project.environment.clone() };
        // The settings that these variables made are in the scratch config.
        project.environment.0.retain(|name, _| !name.starts_with("LSPSTEER_"));
        // A judge would answer for a project this small, and hide a broken server.
        let mut settings =
            Settings { exclude: Vec::new(), auto_install: false, judges: false, ..settings.clone() };
        // Their programs and inputs are in the project, not beside the probe.
        settings.checkers.clear();
        settings.generators.clear();
        Ok(Self { project, settings, _folder: folder })
    }

    fn choose(&mut self, language: &str, server: &str, program: &Utf8Path) {
        self.settings.languages.entry(language.to_owned()).or_default().server = Some(server.to_owned());
        self.settings.servers.entry(server.to_owned()).or_default().path = Some(program.to_string());
    }

    /// The gaps if the error in `folder` came back, or else the first gap.
    fn ask(&self, probe: &Probe, folder: &RelPath) -> anyhow::Result<Result<Vec<Problem>, Option<Problem>>> {
        fs::write(&self.project.folders.config, toml::to_string(&self.settings)?)?;
        let timeout =
            (self.settings.timeouts.check == Settings::default().timeouts.check).then_some(LONGEST_WAIT);
        let request = Request::Check(CheckRequest { all: true, timeout, ..CheckRequest::default() });
        let report = crate::check::report(self.project.answer_in_process(request))?;

        let path = folder.join(&probe.error_path).map(|path| path.to_string());
        let mut findings = report
            .introduced
            .iter()
            .chain(&report.unattributed)
            .chain(report.existing_errors.iter().flatten());
        let is_found =
            findings.any(|found| Some(&found.path) == path.as_ref() && found.line == probe.error_line);
        let mut gaps =
            report.coverage.gaps.into_iter().map(|gap| Problem::new(gap.reason).with_hint(gap.hint));
        Ok(if is_found { Ok(gaps.collect()) } else { Err(gaps.next()) })
    }
}

fn why_missed(gap: Option<Problem>, launch: &Launch) -> Problem {
    let (name, program) = (&launch.name, &launch.command.program);
    match gap {
        // After a crash, the engine's hint sends the user here.
        Some(gap) if gap.hint.as_ref().is_some_and(|hint| hint.contains("lspsteer doctor")) => gap.with_hint(
            format!("repair or remove {program}; `lspsteer install {name}` gets a version that works"),
        ),
        Some(gap) => gap,
        None => Problem::new(MISSED).with_hint(format!(
            "`lspsteer config` shows whether a setting of `servers.{name}` turns errors off"
        )),
    }
}

/// The probe stands beside links to the packages that the unit uses, so it gets the project's own
/// compiler and interpreter. Gives its folder.
fn write_project(
    survey: &Survey,
    unit: &Unit,
    launch: &Launch,
    probe: &Probe,
    root: &Utf8Path,
) -> std::io::Result<RelPath> {
    let with_parents = |path: Utf8PathBuf| fs::create_dir_all(path.parent().unwrap_or(root)).map(|()| path);
    let real = |packages: &RelPath| packages.to_absolute(&survey.project.root);
    let used: Vec<&RelPath> = survey
        .snapshot
        .packages()
        .keys()
        .filter(|packages| unit.subproject.uses_packages(packages))
        .collect();
    for packages in &used {
        // One inside another is there already, and a link made there would land in the project.
        if !used.iter().any(|outer| outer != packages && packages.is_in(outer)) {
            lspsteer_tree::stand_in(&real(packages), &with_parents(packages.to_absolute(root))?)?;
        }
    }

    // One package of a workspace may have installed the tools for all of it.
    let with_server = used.iter().find(|packages| launch.command.program.starts_with(real(packages)));
    let nearest = with_server.or_else(|| used.iter().min_by_key(|packages| packages.ancestors().count()));
    let folder = nearest.and_then(|packages| packages.parent()).filter(|folder| folder.is_in(&unit.folder));
    let folder = folder
        .filter(|folder| !used.iter().any(|packages| folder.is_in(packages)))
        .unwrap_or_else(|| unit.folder.clone());
    write_files(probe, &folder.to_absolute(root)).map(|()| folder)
}

fn write_files(probe: &Probe, folder: &Utf8Path) -> std::io::Result<()> {
    for (name, text) in &probe.files {
        let path = folder.join(name);
        fs::create_dir_all(path.parent().unwrap_or(folder))?;
        fs::write(path, text)?;
    }
    Ok(())
}
