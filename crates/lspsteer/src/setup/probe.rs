//! Asks the engine for a known error, from the very server that a project would use.
//!
//! The error is in a scratch project with scratch state, so the user's project is not touched.

use std::fs;
use std::time::Duration;

use anyhow::bail;
use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_checker::{Launch, Unit};
use lspsteer_config::{Folders, Settings};
use lspsteer_core::{Problem, RelPath};
use lspsteer_ipc::{CheckRequest, Request};
use lspsteer_languages::Probe;

use super::survey::Survey;
use crate::project::Project;

/// The probe is a few lines long, so a server that takes longer is not working, unless the user has
/// set a time of their own.
const LONGEST_WAIT: Duration = Duration::from_secs(180);

/// Succeeds if the error came back, with what the server still cannot do.
pub(super) fn run(
    survey: &Survey,
    unit: &Unit,
    launch: &Launch,
    probe: &Probe,
) -> anyhow::Result<Vec<Problem>> {
    let scratch = tempfile::Builder::new().prefix("lspsteer-doctor-").tempdir()?;
    let scratch = Utf8PathBuf::try_from(scratch.path().canonicalize()?)?;
    let mut project = Project {
        root: scratch.join("probe"),
        folders: Folders {
            config: scratch.join("config.toml"),
            data: scratch.join("data"),
            state: scratch.join("state"),
            ..survey.project.folders.clone()
        },
        environment: survey.project.environment.clone(),
    };
    // The settings that these variables made are in the scratch config.
    project.environment.0.retain(|name, _| !name.starts_with("LSPSTEER_"));
    fs::write(&project.folders.config, toml::to_string(&settings_for(&survey.settings, unit, launch))?)?;
    let folder = write_project(survey, unit, launch, probe, &project.root)?;

    let timeout =
        (survey.settings.timeouts.check == Settings::default().timeouts.check).then_some(LONGEST_WAIT);
    let request = Request::Check(CheckRequest { all: true, timeout, ..CheckRequest::default() });
    let report = crate::check::report(project.answer_in_process(request))?;

    let path = folder.join(&probe.error_path).map(|path| path.to_string());
    let mut findings =
        report.introduced.iter().chain(&report.unattributed).chain(report.existing_errors.iter().flatten());
    let is_found = findings.any(|found| Some(&found.path) == path.as_ref() && found.line == probe.error_line);
    let mut gaps = report.coverage.gaps.into_iter().map(|gap| Problem::new(gap.reason).with_hint(gap.hint));
    if !is_found {
        bail!(why_missed(gaps.next(), launch));
    }
    Ok(gaps.collect())
}

fn why_missed(gap: Option<Problem>, launch: &Launch) -> Problem {
    let (name, program) = (&launch.name, &launch.command.program);
    match gap {
        // After a crash, the engine's hint sends the user here.
        Some(gap) if gap.hint.as_ref().is_some_and(|hint| hint.contains("lspsteer doctor")) => gap.with_hint(
            format!("repair or remove {program}; `lspsteer install {name}` gets a version that works"),
        ),
        Some(gap) => gap,
        None => Problem::new("it missed a known error").with_hint(format!(
            "`lspsteer config` shows whether a setting of `servers.{name}` turns errors off"
        )),
    }
}

/// The project's settings, with the server that was found for the project made an explicit choice.
fn settings_for(settings: &Settings, unit: &Unit, launch: &Launch) -> Settings {
    // A judge would answer for a project this small, and hide a broken server.
    let mut settings =
        Settings { exclude: Vec::new(), auto_install: false, judges: false, ..settings.clone() };
    // Their programs and inputs are in the project, not beside the probe.
    settings.checkers.clear();
    settings.generators.clear();
    settings.languages.entry(unit.language.clone()).or_default().server = Some(launch.name.clone());
    settings.servers.entry(launch.name.clone()).or_default().path = Some(launch.command.program.to_string());
    settings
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
            lspsteer_os::link(&real(packages), &with_parents(packages.to_absolute(root))?)?;
        }
    }

    // One package of a workspace may have installed the tools for all of it.
    let with_server = used.iter().find(|packages| launch.command.program.starts_with(real(packages)));
    let nearest = with_server.or_else(|| used.iter().min_by_key(|packages| packages.ancestors().count()));
    let folder = nearest.and_then(|packages| packages.parent()).filter(|folder| folder.is_in(&unit.folder));
    let folder = folder
        .filter(|folder| !used.iter().any(|packages| folder.is_in(packages)))
        .unwrap_or_else(|| unit.folder.clone());
    for (name, text) in &probe.files {
        fs::write(with_parents(folder.to_absolute(root).join(name))?, text)?;
    }
    Ok(folder)
}
