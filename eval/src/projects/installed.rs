//! A project with its dependencies, fetched once and kept. It is only ever copied.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::catalog::{Catalog, Recipe};
use crate::checker::Checker;
use crate::process::{digest, output, printed, stdout, write};
use crate::project::Project;
use crate::{Places, corpus};

/// The text files that git does not ignore, by path.
pub(super) type Texts = BTreeMap<String, String>;

/// No tool reports its use, looks for updates or fetches an interpreter.
const QUIET_TOOLS: [(&str, &str); 9] = [
    ("DO_NOT_TRACK", "1"),
    ("NEXT_TELEMETRY_DISABLED", "1"),
    ("ASTRO_TELEMETRY_DISABLED", "1"),
    ("CHECKPOINT_DISABLE", "1"),
    ("PRISMA_HIDE_UPDATE_MESSAGE", "1"),
    ("PYRIGHT_PYTHON_IGNORE_WARNINGS", "1"),
    ("PIP_DISABLE_PIP_VERSION_CHECK", "1"),
    ("npm_config_update_notifier", "false"),
    ("UV_PYTHON_DOWNLOADS", "never"),
];

/// What a user would have on PATH. A project's own checkers are not among them.
const PINNED_TOOLS: [&str; 4] =
    ["node/bin", "pyright/node_modules/.bin", "svelte/node_modules/.bin", "rust-analyzer/launch"];

pub(super) struct Installed<'a> {
    pub(super) places: &'a Places,
    pub(super) catalog: &'a Catalog,
    pub(super) recipe: &'a Recipe,
    /// With the files that the benchmark adds.
    pub(super) committed: Texts,
    pub(super) next_release: Option<Texts>,
    folder: PathBuf,
}

impl<'a> Installed<'a> {
    pub(super) fn find(places: &'a Places, catalog: &'a Catalog, recipe: &'a Recipe) -> Result<Self> {
        let Recipe { release, fetch, install, .. } = recipe;
        let key = digest(format!("{} {release} {fetch} {install}", catalog.published_before));
        let folder = saved(places, &recipe.name).join(key);
        let mut installed =
            Self { places, catalog, recipe, committed: Texts::new(), next_release: None, folder };
        installed.committed = installed.cached_texts(release, || installed.install())?;
        installed.committed.extend(recipe.files.clone());
        if let Some(next) = &recipe.next_release {
            let texts = installed.cached_texts(next, || texts(&installed.fetch(next)?.root))?;
            installed.next_release = Some(texts);
        }
        Ok(installed)
    }

    /// A git repository with one commit, as a developer has it after a first build.
    pub(super) fn copy(&self) -> Result<Project<'a>> {
        let project = self.empty()?;
        stdout(Command::new("cp").arg("-RPp").arg(self.folder.join("tree")).arg(&project.root))?;
        for (path, text) in &self.recipe.files {
            write(&project.root.join(path), text)?;
        }
        succeed(&mut self.shell(&project, &self.recipe.setup)?).context("cannot set up a copy")?;
        corpus::commit(&project.root)?;
        Ok(project)
    }

    /// `script`, with the project's own programs first on PATH, as its package manager would run it.
    pub(super) fn shell(&self, project: &Project<'_>, script: &str) -> Result<Command> {
        let own = ["node_modules/.bin", ".venv/bin"].map(|folder| project.root.join(folder));
        let mut command = project.program(Path::new("sh"));
        command.args(["-ec", script]).env("PATH", self.path(&own)?).env("TOOLS", self.folder.join("tools"));
        let day = &self.catalog.published_before;
        command.env("npm_config_before", day).env("UV_EXCLUDE_NEWER", day);
        command.env("NO_COLOR", "1").env("PYTHONDONTWRITEBYTECODE", "1");
        Ok(command)
    }

    fn cached_texts(&self, release: &str, make: impl FnOnce() -> Result<Texts>) -> Result<Texts> {
        let path = self.folder.join(format!("{}.json", digest(release)));
        if let Some(texts) = fs::read(&path).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok()) {
            return Ok(texts);
        }
        println!("{}: fetching {release}", self.recipe.name);
        let texts = make().with_context(|| format!("cannot fetch {release}"))?;
        write(&path, serde_json::to_vec(&texts)?)?;
        Ok(texts)
    }

    fn install(&self) -> Result<Texts> {
        if self.folder.exists() {
            fs::remove_dir_all(&self.folder)?;
        }
        fs::create_dir_all(self.folder.join("tools"))?;
        let project = self.fetch(&self.recipe.release)?;
        succeed(&mut self.shell(&project, &self.recipe.install)?)?;
        let texts = texts(&project.root)?;
        stdout(Command::new("mv").arg(&project.root).arg(self.folder.join("tree")))?;
        Ok(texts)
    }

    /// Outside this repository, whose Cargo workspace and ruff config would claim the project.
    fn fetch(&self, release: &str) -> Result<Project<'a>> {
        let project = self.empty()?;
        fs::create_dir(&project.root)?;
        succeed(self.shell(&project, &self.recipe.fetch)?.env("RELEASE", release))?;
        Ok(project)
    }

    fn empty(&self) -> Result<Project<'a>> {
        let mut project = Project::empty(self.places, Checker::Pyright)?;
        project.environment.extend(QUIET_TOOLS.map(|(name, value)| (name, value.into())));
        project.environment.push(("PATH", self.path(&[])?));
        Ok(project)
    }

    fn path(&self, first: &[PathBuf]) -> Result<OsString> {
        let fetched = ["tools/bin", "tools/node_modules/.bin"].map(|folder| self.folder.join(folder));
        let pinned = PINNED_TOOLS.map(|folder| self.places.tools.join(folder));
        let inherited = std::env::var_os("PATH").unwrap_or_default();
        let folders = first.iter().cloned().chain(fetched).chain(pinned);
        Ok(std::env::join_paths(folders.chain(std::env::split_paths(&inherited)))?)
    }
}

/// The folder for all that is kept about a project.
pub(super) fn saved(places: &Places, name: &str) -> PathBuf {
    places.results.join("projects").join(name)
}

fn succeed(script: &mut Command) -> Result<()> {
    let output = output(script, "")?;
    ensure!(output.status.success(), "the script failed:\n{}", printed(&output));
    Ok(())
}

fn texts(root: &Path) -> Result<Texts> {
    let git = |words: &str| stdout(Command::new("git").args(words.split(' ')).current_dir(root));
    git("init -q")?;
    let paths = git("ls-files -z --others --exclude-standard")?;
    fs::remove_dir_all(root.join(".git"))?;
    let read = |path: &str| Some((path.to_owned(), fs::read_to_string(root.join(path)).ok()?));
    Ok(paths.split('\0').filter_map(read).collect())
}
