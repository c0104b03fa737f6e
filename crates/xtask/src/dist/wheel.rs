//! A wheel that holds the bare program, which pip puts among an environment's scripts.

use std::fs;
use std::process::Command;

use anyhow::Result;

use super::{DESCRIPTION, REPOSITORY, Release, VERSION, copy};
use crate::run::{Run, workspace_root};

pub(super) fn pack(release: &Release) -> Result<()> {
    let about = release.folder(&format!("wheel/lspsteer-{VERSION}.dist-info"))?;
    let contents = release.stage.join("wheel");
    let scripts = contents.join(format!("lspsteer-{VERSION}.data/scripts"));
    copy(&release.program, &scripts.join(release.platform.program_name()))?;

    let tag = release.platform.wheel_tag(&fs::read(&release.program)?)?;
    let wheel =
        format!("Wheel-Version: 1.0\nGenerator: xtask\nRoot-Is-Purelib: false\nTag: py3-none-{tag}\n");
    fs::write(about.join("WHEEL"), wheel)?;
    let address = if REPOSITORY.is_empty() {
        String::new()
    } else {
        format!("Project-URL: Repository, {REPOSITORY}\n")
    };
    let readme = fs::read_to_string(workspace_root().join("README.md"))?;
    let metadata = format!(
        "Metadata-Version: 2.1\nName: lspsteer\nVersion: {VERSION}\nSummary: {DESCRIPTION}\nLicense: MIT\n{address}\
         Description-Content-Type: text/markdown\n\n{readme}"
    );
    fs::write(about.join("METADATA"), metadata)?;
    Command::new(release.packers.join("wheel"))
        .arg("pack")
        .arg(contents)
        .arg("--dest-dir")
        .arg(&release.dist)
        .run()
}
