//! Asks the engine for a known error, from the very server that a project would use.
//!
//! The error is in a scratch project with scratch state, so the user's project is not touched.

use std::fs;
use std::time::Duration;

use anyhow::bail;
use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_config::{Folders, Settings};
use lspsteer_core::Problem;
use lspsteer_ipc::{CheckRequest, Request};
use lspsteer_lsp::{Launch, Probe, Unit};

use super::survey::Survey;
use crate::project::Project;

/// The probe is a few lines long, so a server that takes longer is not working.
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
    write_project(survey, unit, probe, &project.root)?;

    let timeout = Some(survey.settings.timeouts.check.min(LONGEST_WAIT));
    let request = Request::Check(CheckRequest { all: true, timeout, ..CheckRequest::default() });
    let report = crate::check::report(project.answer_in_process(request))?;

    let path = unit.folder.join(&probe.error_path).map(|path| path.to_string());
    let mut findings =
        report.introduced.iter().chain(&report.unattributed).chain(report.existing_errors.iter().flatten());
    let is_found = findings.any(|found| Some(&found.path) == path.as_ref() && found.line == probe.error_line);
    let mut gaps = report.coverage.gaps.into_iter().map(|gap| Problem::new(gap.reason).with_hint(gap.hint));
    if !is_found {
        let hint = format!(
            "`lspsteer config` shows whether a setting of `servers.{}` turns errors off",
            launch.name
        );
        bail!(gaps.next().unwrap_or_else(|| Problem::new("it missed a known error").with_hint(hint)));
    }
    Ok(gaps.collect())
}

/// The project's settings, with the server that was found for the project made an explicit choice.
fn settings_for(settings: &Settings, unit: &Unit, launch: &Launch) -> Settings {
    let mut settings = Settings { exclude: Vec::new(), auto_install: false, ..settings.clone() };
    settings.languages.entry(unit.language.clone()).or_default().server = Some(launch.name.clone());
    settings.servers.entry(launch.name.clone()).or_default().path = Some(launch.command.program.to_string());
    settings
}

/// The probe stands where the unit does, with links to the packages that the unit uses.
fn write_project(survey: &Survey, unit: &Unit, probe: &Probe, root: &Utf8Path) -> std::io::Result<()> {
    let with_parents = |path: Utf8PathBuf| fs::create_dir_all(path.parent().unwrap_or(root)).map(|()| path);
    for (name, text) in &probe.files {
        fs::write(with_parents(unit.folder.to_absolute(root).join(name))?, text)?;
    }
    for packages in survey.snapshot.packages().keys() {
        if unit.uses_packages(packages) && packages.parent().is_some_and(|folder| unit.folder.is_in(&folder))
        {
            let link = with_parents(packages.to_absolute(root))?;
            std::os::unix::fs::symlink(packages.to_absolute(&survey.project.root), link)?;
        }
    }
    Ok(())
}
