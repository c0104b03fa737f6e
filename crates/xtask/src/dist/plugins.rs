//! The plugins that are not installed from the repository itself.

use std::fs;
use std::process::Command;

use anyhow::Result;

use super::{Release, copy, npm};
use crate::run::{Run, workspace_root};

pub(super) fn pack(release: &Release) -> Result<()> {
    let staged = |name: &str| {
        let folder = release.folder(name)?;
        copy(&workspace_root().join("plugins").join(name), &folder).map(|()| folder)
    };
    let into = release.dist.join("plugins");
    fs::create_dir(&into)?;
    npm::pack_folder(&staged("pi")?, &into)?;

    // Gemini picks a release's file by this name.
    let (gemini, platform) = (staged("gemini")?, release.platform);
    copy(&release.program, &gemini.join("libexec/lspsteer"))?;
    let archive = into.join(format!("{}.{}.lspsteer.tar.gz", platform.system, platform.processor));
    Command::new("tar").args(["-czf", archive.as_str(), "."]).current_dir(gemini).run()
}
