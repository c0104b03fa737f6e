//! The npm packages: `lspsteer` has a launcher, and depends on one for each platform, which has the program.
//! None has an install script.

use std::fs;
use std::process::Command;

use anyhow::Result;
use camino::Utf8Path;
use serde_json::{Value, json};

use super::platform::PLATFORMS;
use super::{DESCRIPTION, REPOSITORY, Release, VERSION, copy};
use crate::run::{Run, workspace_root};

pub(super) fn pack(release: &Release) -> Result<()> {
    let (platform, own) = (release.platform, release.folder("npm-platform")?);
    copy(&release.program, &own.join("bin").join(platform.program_name()))?;
    let mut fields = manifest(&platform.npm_package());
    fields["os"] = json!([platform.system]);
    fields["cpu"] = json!([platform.processor]);
    if platform.is_linux() {
        fields["libc"] = json!(["glibc"]);
    }
    // Yarn would otherwise keep it in a zip file.
    fields["preferUnplugged"] = json!(true);
    fs::write(own.join("package.json"), format!("{fields:#}\n"))?;
    pack_folder(&own, &release.dist)?;

    let main = release.folder("npm-main")?;
    copy(&workspace_root().join("README.md"), &main.join("README.md"))?;
    copy(&workspace_root().join("crates/xtask/src/dist/launcher.js"), &main.join("launcher.js"))?;
    let mut fields = manifest("lspsteer");
    fields["bin"] = json!({"lspsteer": "launcher.js"});
    fields["optionalDependencies"] =
        PLATFORMS.iter().map(|platform| (platform.npm_package(), VERSION)).collect();
    fs::write(main.join("package.json"), format!("{fields:#}\n"))?;
    pack_folder(&main, &release.dist)
}

pub(super) fn pack_folder(folder: &Utf8Path, into: &Utf8Path) -> Result<()> {
    Command::new("npm")
        .args(["pack", "--loglevel=error", "--pack-destination", into.as_str()])
        .current_dir(folder)
        .run()
}

fn manifest(name: &str) -> Value {
    let mut fields = json!({"name": name, "version": VERSION, "description": DESCRIPTION, "license": "MIT"});
    if !REPOSITORY.is_empty() {
        fields["repository"] = json!({"type": "git", "url": format!("git+{REPOSITORY}.git")});
    }
    fields
}
