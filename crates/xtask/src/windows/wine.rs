//! A Wine of our own, with Node and Python for Windows. Linux's git stands in for Git for Windows.

use std::fs::{self, File};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use camino::Utf8PathBuf;

use crate::cross::{self, WINDOWS};
use crate::run::{Run, on_path};
use crate::tools::{self, Set};

/// Rust and Go take their random numbers from a library that Wine has only since 8.15.
const RANDOM_NUMBERS: &str = "#include <windows.h>
BOOLEAN NTAPI SystemFunction036(PVOID, ULONG);
__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE bytes, SIZE_T count) { return SystemFunction036(bytes, count); }
";

/// Dropping it ends every program in it.
pub(super) struct Wine {
    prefix: Utf8PathBuf,
    tools: Utf8PathBuf,
}

impl Wine {
    pub(super) fn start() -> Result<Self> {
        if on_path("wine").is_err() {
            let install = ["install", "--yes", "-qq", "--no-install-recommends", "wine", "wine64"];
            let apt = |arguments: &[&str]| {
                Command::new("apt-get").args(arguments).env("DEBIAN_FRONTEND", "noninteractive").run()
            };
            apt(&["update", "-qq"]).and_then(|()| apt(&install)).context("install Wine 8 or later")?;
        }
        let tools = tools::install(Set::Cross).and_then(|_| tools::install(Set::Wine))?;
        let wine = Self { prefix: cross::folder().join("wine"), tools };
        fs::create_dir_all(&wine.prefix)?;
        // Wine's services keep the output of the first program, and must not keep a pipe.
        for (program, arguments) in [
            ("wineserver", &["--persistent"][..]),
            ("wine", &["wineboot"]),
            ("wine", &["winecfg", "-v", "win10"]),
        ] {
            let log = wine.prefix.join("start.log");
            let file = File::create(&log)?;
            let status =
                wine.command(program).args(arguments).stdout(file.try_clone()?).stderr(file).status()?;
            // A server that an interrupted run has left refuses a second, and serves as well.
            ensure!(status.success() || program == "wineserver", "Wine does not start; see {log}");
        }
        wine.add_random_numbers()?;
        wine.add_git()?;
        Ok(wine)
    }

    pub(super) fn cargo_test(&self) -> Result<Command> {
        let mut cargo = cross::cargo("test", WINDOWS)?;
        cargo.envs(self.variables()).env("CARGO_TARGET_X86_64_PC_WINDOWS_GNU_RUNNER", "wine");
        Ok(cargo)
    }

    /// Node cannot write to a pipe of Linux.
    pub(super) fn npm(&self) -> Command {
        let (mut wine, node) = (self.command("wine"), self.tools.join("windows/node"));
        wine.arg(node.join("node.exe")).arg(node.join("node_modules/npm/bin/npm-cli.js"));
        if let Ok((log, same)) =
            File::create(self.prefix.join("npm.log")).and_then(|log| Ok((log.try_clone()?, log)))
        {
            wine.stdout(log).stderr(same);
        }
        wine
    }

    fn add_random_numbers(&self) -> Result<()> {
        let library = self.prefix.join("drive_c/windows/system32/bcryptprimitives.dll");
        if library.exists() {
            return Ok(());
        }
        let source = self.prefix.join("random.c");
        fs::write(&source, RANDOM_NUMBERS)?;
        Command::new(self.tools.join("packers/bin/python"))
            .args([
                "-m",
                "ziglang",
                "cc",
                "-target",
                "x86_64-windows-gnu",
                "-shared",
                "-O2",
                "-ladvapi32",
                "-o",
            ])
            .args([library, source])
            .run()
    }

    fn add_git(&self) -> Result<()> {
        cross::cargo("zigbuild", WINDOWS)?.args(["--package", "xtask", "--example", "git"]).run()?;
        let folder = self.prefix.join("drive_c/git");
        fs::create_dir_all(&folder)?;
        fs::copy(cross::folder().join(WINDOWS).join("debug/examples/git.exe"), folder.join("git.exe"))?;
        let git = on_path("git")?.get_program().display().to_string();
        Ok(fs::write(folder.join("git.txt"), format!("{git}\n{}/dosdevices", self.prefix))?)
    }

    fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.envs(self.variables());
        command
    }

    fn variables(&self) -> [(&'static str, String); 5] {
        let runtime = |name| format!("Z:{}/windows/{name}", self.tools).replace('/', "\\");
        [
            ("WINEPREFIX", self.prefix.to_string()),
            ("WINEPATH", format!(r"C:\git;{};{}", runtime("node"), runtime("python"))),
            // It would offer to download .NET and a browser, write menu entries, and wait in a debugger after a crash.
            ("WINEDLLOVERRIDES", "mscoree,mshtml,winemenubuilder.exe,winedbg.exe=".to_owned()),
            ("WINEDEBUG", "-all".to_owned()),
            // Wine takes the encoding of file names from this.
            ("LC_ALL", "C.UTF-8".to_owned()),
        ]
    }
}

impl Drop for Wine {
    fn drop(&mut self) {
        let _ = self.command("wineserver").arg("--kill").status();
    }
}
