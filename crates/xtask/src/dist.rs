//! Packs a release build with its licence, README, man page and completions.

use std::fs;
use std::process::Command;

use anyhow::Result;

use crate::run::{Run, release_program, target_folder, workspace_root};

const COMPLETIONS: [(&str, &str); 3] =
    [("bash", "lspsteer.bash"), ("fish", "lspsteer.fish"), ("zsh", "_lspsteer")];

pub(crate) fn build_archive() -> Result<()> {
    let program = release_program()?;
    let platform = Command::new("rustc").args(["--print", "host-tuple"]).read()?;
    let name = format!("lspsteer-{}-{}", env!("CARGO_PKG_VERSION"), platform.trim());

    let dist = target_folder().join("dist");
    let contents = dist.join(&name);
    if contents.exists() {
        fs::remove_dir_all(&contents)?;
    }
    fs::create_dir_all(contents.join("completions"))?;
    fs::copy(&program, contents.join("lspsteer"))?;
    for file in ["LICENSE", "README.md"] {
        fs::copy(workspace_root().join(file), contents.join(file))?;
    }
    fs::write(contents.join("lspsteer.1"), Command::new(&program).arg("man").read()?)?;
    for (shell, file) in COMPLETIONS {
        let script = Command::new(&program).args(["completions", shell]).read()?;
        fs::write(contents.join("completions").join(file), script)?;
    }

    let archive = format!("{name}.tar.gz");
    Command::new("tar").args(["-czf", &archive, &name]).current_dir(&dist).run()?;
    eprintln!("xtask: wrote {}", dist.join(archive));
    Ok(())
}
