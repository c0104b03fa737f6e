//! Writes all that is released for one platform into `target/dist`.

mod archive;
mod npm;
mod platform;
mod plugins;
pub(crate) mod trial;
mod wheel;

use std::fs;
use std::process::Command;

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};
use sha2::{Digest, Sha256};

use self::platform::{OLDEST_GLIBC, Platform};
use crate::cross;
use crate::run::{Run, cargo, release_program, target_folder, workspace_root};
use crate::tools::{self, Set};

const VERSION: &str = env!("CARGO_PKG_VERSION");
/// Empty while there is none.
const REPOSITORY: &str = env!("CARGO_PKG_REPOSITORY");
const DESCRIPTION: &str = "Tells a coding agent exactly what its change broke, from warm language servers";

struct Release {
    platform: &'static Platform,
    program: Utf8PathBuf,
    /// Where the results go.
    dist: Utf8PathBuf,
    /// Where they are laid out before they are packed.
    stage: Utf8PathBuf,
    /// The folder of the programs that pack and link.
    packers: Utf8PathBuf,
}

pub(crate) fn build() -> Result<()> {
    let platform = Platform::of_this_machine()?;
    pack(platform, |packers| build_program(platform, packers))
}

pub(crate) fn build_for_windows() -> Result<()> {
    pack(Platform::of(cross::WINDOWS)?, |_| cross::windows_release())
}

fn pack(platform: &'static Platform, build: impl FnOnce(&Utf8Path) -> Result<Utf8PathBuf>) -> Result<()> {
    let packers = tools::install(Set::Packers)?.join("packers/bin");
    let program = build(&packers)?;
    let [dist, stage] = ["dist", "dist-stage"].map(|name| target_folder().join(name));
    for folder in [&dist, &stage] {
        if folder.exists() {
            fs::remove_dir_all(folder)?;
        }
        fs::create_dir_all(folder)?;
    }
    let release = Release { platform, program, dist, stage, packers };
    if platform.is_windows() {
        archive::pack_zip(&release)?;
    } else {
        archive::pack(&release)?;
        plugins::pack(&release)?;
    }
    wheel::pack(&release)?;
    npm::pack(&release)?;
    write_checksums(&release.dist)?;
    eprintln!("xtask: wrote {}", release.dist);
    Ok(())
}

/// On Linux, Zig links it against an old glibc, whatever this machine has.
fn build_program(platform: &Platform, packers: &Utf8Path) -> Result<Utf8PathBuf> {
    if !platform.is_linux() || std::env::var_os("LSPSTEER_BIN").is_some() {
        return release_program();
    }
    let target = format!("{}.2.{OLDEST_GLIBC}", platform.target);
    cargo(&["zigbuild", "--locked", "--release", "--package", "lspsteer", "--target", &target])
        .env("PATH", format!("{packers}:{}", std::env::var("PATH")?))
        .env("CARGO_ZIGBUILD_PYTHON_PATH", packers.join("python"))
        .run()?;
    Ok(target_folder().join(platform.target).join("release/lspsteer"))
}

impl Release {
    /// A new folder on the stage, with the licence.
    fn folder(&self, name: &str) -> Result<Utf8PathBuf> {
        let folder = self.stage.join(name);
        copy(&workspace_root().join("LICENSE"), &folder.join("LICENSE")).map(|()| folder)
    }

    fn output_of(&self, arguments: &[&str]) -> Result<String> {
        Command::new(&self.program).args(arguments).read()
    }
}

fn write_checksums(dist: &Utf8Path) -> Result<()> {
    let mut lines = Vec::new();
    for entry in dist.read_dir_utf8()? {
        let entry = entry?;
        if entry.path().is_file() {
            lines.push(format!("{:x}  {}\n", Sha256::digest(fs::read(entry.path())?), entry.file_name()));
        }
    }
    Ok(fs::write(dist.join("SHA256SUMS"), lines.concat())?)
}

/// Copies a file or a folder, and makes the folders on the way.
fn copy(from: &Utf8Path, to: &Utf8Path) -> Result<()> {
    if from.is_dir() {
        return from.read_dir_utf8()?.try_for_each(|entry| {
            let entry = entry?;
            copy(entry.path(), &to.join(entry.file_name()))
        });
    }
    fs::create_dir_all(to.parent().unwrap_or(to))?;
    Ok(fs::copy(from, to).map(drop)?)
}
