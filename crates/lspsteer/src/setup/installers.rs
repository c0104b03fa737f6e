//! Runs each ecosystem's own installer, so that the user's registries, proxies and logins apply.

use std::io::ErrorKind;
use std::time::Duration;

use anyhow::{Context, bail};
use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_config::Environment;
use lspsteer_core::{Problem, quote};
use lspsteer_os::Command;

use crate::project::Project;

const LONGEST_RUN: Duration = Duration::from_secs(30 * 60);

#[derive(Clone)]
pub(super) struct Installer {
    pub(super) environment: Environment,
    root: Utf8PathBuf,
}

impl Installer {
    pub(super) fn new(project: &Project) -> Self {
        Self { environment: project.environment.clone(), root: project.root.clone() }
    }

    pub(super) fn npm(&self, packages: &[String], folder: &Utf8Path) -> anyhow::Result<()> {
        let options = ["install", "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"];
        // TypeScript 7 has its program in an optional dependency, which a user's config may omit.
        let options = [&options[..], &["--include=optional", "--prefix", folder.as_str()]].concat();
        self.run(folder, "npm", &options, packages).map(drop)
    }

    pub(super) fn pip(&self, packages: &[String], folder: &Utf8Path) -> anyhow::Result<()> {
        let python = || {
            lspsteer_languages::installed_program(folder, "python").context("the environment has no Python")
        };
        // uv comes first since Debian's python3 can make no environment without a further package.
        if self.has("uv") {
            self.run(
                folder,
                "uv",
                &["venv", "--quiet", "--no-project", "--allow-existing", folder.as_str()],
                &[],
            )?;
            return self
                .run(folder, "uv", &["pip", "install", "--quiet", "--python", python()?.as_str()], packages)
                .map(drop);
        }
        // Windows has only the second name.
        let maker = if self.has("python3") || !self.has("python") { "python3" } else { "python" };
        self.run(folder, maker, &["-m", "venv", folder.as_str()], &[])?;
        let options =
            ["-m", "pip", "install", "--quiet", "--no-user", "--no-input", "--disable-pip-version-check"];
        self.run(folder, python()?.as_str(), &options, packages).map(drop)
    }

    pub(super) fn go(&self, packages: &[String], folder: &Utf8Path) -> anyhow::Result<()> {
        let mut installer = self.clone();
        installer.environment.0.insert("GOBIN".into(), folder.join("bin").into());
        installer.run(folder, "go", &["install"], packages).map(drop)
    }

    pub(super) fn gem(&self, packages: &[String], folder: &Utf8Path) -> anyhow::Result<()> {
        let programs = folder.join("bin");
        let options = [
            "install",
            "--no-document",
            "--no-user-install",
            "--install-dir",
            folder.as_str(),
            "--bindir",
            programs.as_str(),
        ];
        self.run(folder, "gem", &options, packages).map(drop)
    }

    /// Runs in the project, which may choose its own toolchain.
    pub(super) fn rustup(&self, components: &[String]) -> anyhow::Result<()> {
        self.run(&self.root, "rustup", &["component", "add"], components).map(drop)
    }

    /// Gives what the program printed. It ends with lspsteer, however lspsteer ends.
    pub(super) fn run(
        &self,
        folder: &Utf8Path,
        program: &str,
        options: &[&str],
        packages: &[String],
    ) -> anyhow::Result<String> {
        let command = Command {
            program: program.into(),
            arguments: options
                .iter()
                .map(|&option| option.to_owned())
                .chain(packages.iter().cloned())
                .collect(),
            environment: self.environment.0.clone(),
            folder: folder.to_owned(),
            ..Command::default()
        };
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let finished = runtime.block_on(async {
            tokio::time::timeout(LONGEST_RUN, lspsteer_os::output(&command, |_| {})).await
        });
        let output = match finished.with_context(|| format!("{program} did not finish"))? {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                let hint = format!("install {program}, and run `lspsteer install` again");
                bail!(Problem::new(format!("`{program}` is not on PATH")).with_hint(hint))
            }
            output => output.with_context(|| format!("cannot run {program}"))?,
        };
        if !output.status.success() {
            let printed = if output.stderr.trim().is_empty() { &output.stdout } else { &output.stderr };
            let lines: Vec<&str> = printed.lines().collect();
            let last = quote(&lines[lines.len().saturating_sub(8)..].join(" "), 1000);
            bail!("{program} failed with {}: {last}", output.status);
        }
        Ok(output.stdout)
    }

    fn has(&self, program: &str) -> bool {
        self.run("/".into(), program, &["--version"], &[]).is_ok()
    }
}
