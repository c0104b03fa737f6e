//! The archive, named and laid out as cargo-binstall expects, and the shell script that installs it.

use std::fs;
use std::process::Command;

use anyhow::Result;

use super::{REPOSITORY, Release, VERSION, copy};
use crate::run::{Run, workspace_root};

const COMPLETIONS: [(&str, &str); 3] =
    [("bash", "lspsteer.bash"), ("fish", "lspsteer.fish"), ("zsh", "_lspsteer")];

pub(super) fn pack(release: &Release) -> Result<()> {
    let name = format!("lspsteer-{}", release.platform.target);
    let contents = release.folder(&name)?;
    copy(&release.program, &contents.join("lspsteer"))?;
    copy(&workspace_root().join("README.md"), &contents.join("README.md"))?;
    fs::write(contents.join("lspsteer.1"), release.output_of(&["man"])?)?;
    fs::create_dir(contents.join("completions"))?;
    for (shell, file) in COMPLETIONS {
        fs::write(contents.join("completions").join(file), release.output_of(&["completions", shell])?)?;
    }
    let archive = release.dist.join(format!("{name}.tar.gz"));
    Command::new("tar").args(["-czf", archive.as_str(), &name]).current_dir(&release.stage).run()?;

    let address = if REPOSITORY.is_empty() {
        String::new()
    } else {
        format!("{REPOSITORY}/releases/download/v{VERSION}")
    };
    let installer = include_str!("install.sh").replacen("release=''", &format!("release='{address}'"), 1);
    Ok(fs::write(release.dist.join("install.sh"), installer)?)
}

pub(super) fn pack_zip(release: &Release) -> Result<()> {
    let name = format!("lspsteer-{}", release.platform.target);
    let contents = release.folder(&name)?;
    copy(&release.program, &contents.join(release.platform.program_name()))?;
    copy(&workspace_root().join("README.md"), &contents.join("README.md"))?;
    let archive = release.dist.join(format!("{name}.zip"));
    Command::new(release.packers.join("python"))
        .args(["-m", "zipfile", "--create"])
        .args([archive, contents])
        .run()
}
