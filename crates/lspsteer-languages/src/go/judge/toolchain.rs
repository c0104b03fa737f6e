//! Runs the `go` program so that it downloads nothing and writes nothing to the project.

use std::collections::BTreeMap;
use std::{fs, io};

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_core::{Gap, GapKind};
use lspsteer_os::{Command, Output};
use serde::Deserialize;

use super::load_errors;
use crate::generic::batch::{Run, without_dots};
use crate::go::module_file::named_folders;

pub(super) struct Toolchain<'a> {
    run: &'a Run<'a>,
    command: Command,
    build_flags: Vec<String>,
    /// The packages of the unit's modules.
    pub(super) patterns: Vec<String>,
    /// The 26 of `go1.26.3`.
    pub(super) release: u32,
    module_cache: Utf8PathBuf,
    /// The project's `go.work`, if one is in force.
    pub(super) work_file: Option<Utf8PathBuf>,
}

#[derive(Deserialize)]
#[serde(rename_all = "UPPERCASE")]
struct Variables {
    goversion: String,
    goflags: String,
    gomod: Utf8PathBuf,
    gowork: Utf8PathBuf,
    gocache: Utf8PathBuf,
    gomodcache: Utf8PathBuf,
}

impl<'a> Toolchain<'a> {
    pub(super) async fn open(go: &Command, run: &'a Run<'a>) -> Result<Self, Gap> {
        let mut command = offline_command(go, run).map_err(disk_gap)?;
        let variables = variables(&command, run).await?;
        if variables.gocache.starts_with(&run.workspace.live_root) {
            command.environment.insert("GOCACHE".into(), run.workspace.private.join("cache").into());
        }
        let release = variables.goversion.split_once("go1.").and_then(|(_, rest)| {
            rest.split(|character: char| !character.is_ascii_digit()).next()?.parse().ok()
        });
        let release = release.unwrap_or(u32::MAX);

        // Stamping a binary runs `git status`, which can write the index.
        let mut build_flags =
            [go.arguments.clone(), vec!["-gcflags=-e".into(), "-buildvcs=false".into()]].concat();
        if go.arguments.iter().chain([&variables.goflags]).any(|flags| flags.contains("-mod=mod")) {
            build_flags.push("-mod=readonly".into());
        }
        // A profile changes no error, and has every dependency compiled again.
        build_flags.extend((release >= 21).then(|| "-pgo=off".into()));

        let (patterns, module_cache) = (vec!["./...".into()], variables.gomodcache);
        let mut toolchain =
            Self { run, command, build_flags, patterns, release, module_cache, work_file: None };
        if variables.gowork.is_absolute() {
            toolchain.enter_workspace(variables.gowork, &variables.gomod).map_err(disk_gap)?;
        }
        Ok(toolchain)
    }

    /// The folder that go runs in, and that the paths which it prints start from.
    pub(super) fn folder(&self) -> &Utf8Path {
        &self.command.folder
    }

    pub(super) fn is_in_module_cache(&self, path: &Utf8Path) -> bool {
        self.module_cache.is_absolute() && path.starts_with(&self.module_cache)
    }

    pub(super) async fn run(&self, verb: &str, options: &[&str], packages: &[String]) -> Result<Output, Gap> {
        let mut arguments = vec![verb.to_owned()];
        arguments.extend(self.build_flags.iter().cloned());
        arguments.extend(options.iter().map(|&option| option.to_owned()).chain(packages.iter().cloned()));
        self.run.output(&Command { arguments, ..self.command.clone() }).await
    }

    /// From now on, go reads each value in the place of its key.
    pub(super) fn lay_over(&mut self, files: &BTreeMap<Utf8PathBuf, Utf8PathBuf>) -> Result<(), Gap> {
        let overlay = self.run.workspace.private.join("overlay.json");
        self.build_flags.push(format!("-overlay={overlay}"));
        fs::write(overlay, serde_json::json!({"Replace": files}).to_string()).map_err(disk_gap)
    }

    /// Go writes `go.work.sum` whenever it lacks a sum, and no flag stops that. So it is given a copy of
    /// `go.work` in the private folder.
    fn enter_workspace(&mut self, work_file: Utf8PathBuf, module_file: &Utf8Path) -> io::Result<()> {
        let Ok(bytes) = fs::read(&work_file) else { return Ok(()) };
        let mut text = String::from_utf8_lossy(&bytes).into_owned();
        let base = work_file.parent().unwrap_or(&work_file);
        let mut used = Vec::new();
        for named in named_folders(&text).into_iter().rev() {
            let folder = without_dots(&base.join(&named.path));
            text.replace_range(named.span, &serde_json::to_string(&folder)?);
            used.extend(named.is_used.then_some(folder));
        }
        let is_own = base == self.folder();
        if !is_own && !used.iter().any(|folder| Some(&**folder) == module_file.parent()) {
            self.command.environment.insert("GOWORK".into(), "off".into());
            return Ok(());
        }
        let inside: Vec<_> =
            used.iter().filter_map(|folder| folder.strip_prefix(self.folder()).ok()).collect();
        if !inside.is_empty() {
            self.patterns = inside.iter().map(|folder| format!("./{}", folder.join("..."))).collect();
        }
        // Vendored packages need no sums, and are looked for beside `go.work`.
        let vendored = fs::read(base.join("vendor/modules.txt")).unwrap_or_default();
        if !vendored.starts_with(b"## workspace") {
            let copy = self.run.workspace.private.join("go.work");
            fs::write(&copy, text)?;
            fs::write(format!("{copy}.sum"), fs::read(format!("{work_file}.sum")).unwrap_or_default())?;
            self.command.environment.insert("GOWORK".into(), copy.into());
        }
        self.work_file = Some(work_file);
        Ok(())
    }
}

fn offline_command(go: &Command, run: &Run<'_>) -> io::Result<Command> {
    let workspace = run.workspace;
    let mut command = Command { folder: run.unit.folder.to_absolute(&workspace.root), ..go.clone() };
    // A run that is killed leaves its work folder behind.
    let temporary = workspace.private.join("temporary");
    if temporary.exists() {
        fs::remove_dir_all(&temporary)?;
    }
    fs::create_dir_all(&temporary)?;

    let environment = &mut command.environment;
    environment.insert("GOTMPDIR".into(), temporary.into());
    environment.insert("PWD".into(), command.folder.to_string());
    if let Some(named) = environment.get_mut("GOWORK")
        && let Ok(below) = Utf8Path::new(named).strip_prefix(&workspace.live_root)
    {
        *named = workspace.root.join(below).into();
    }
    Ok(command)
}

async fn variables(command: &Command, run: &Run<'_>) -> Result<Variables, Gap> {
    let arguments = ["env", "-json", "GOVERSION", "GOFLAGS", "GOMOD", "GOWORK", "GOCACHE", "GOMODCACHE"];
    let output =
        run.output(&Command { arguments: arguments.map(String::from).into(), ..command.clone() }).await?;
    serde_json::from_str(&output.stdout)
        .map_err(|_| load_errors::download_gap(&output.stderr).unwrap_or_else(|| run.failure(&output)))
}

fn disk_gap(error: io::Error) -> Gap {
    let reason = format!("go's private folder cannot be used: {error}");
    Gap::new(GapKind::Failed, reason, "check the free space, then run `lspsteer clean`")
}
