//! The platforms that are released, and what each packaging calls them.

use std::process::Command;

use anyhow::{Context, Result};

use crate::run::Run;

/// The minor version: that of CentOS 7, and the oldest that Rust supports.
pub(super) const OLDEST_GLIBC: u32 = 17;

pub(super) struct Platform {
    /// Rust's.
    pub(super) target: &'static str,
    /// Node's.
    pub(super) system: &'static str,
    pub(super) processor: &'static str,
}

pub(super) const PLATFORMS: [Platform; 5] = [
    Platform { target: "aarch64-apple-darwin", system: "darwin", processor: "arm64" },
    Platform { target: "x86_64-apple-darwin", system: "darwin", processor: "x64" },
    Platform { target: "aarch64-unknown-linux-gnu", system: "linux", processor: "arm64" },
    Platform { target: "x86_64-unknown-linux-gnu", system: "linux", processor: "x64" },
    Platform { target: crate::cross::WINDOWS, system: "win32", processor: "x64" },
];

impl Platform {
    pub(super) fn of_this_machine() -> Result<&'static Self> {
        Self::of(Command::new("rustc").args(["--print", "host-tuple"]).read()?.trim())
    }

    pub(super) fn of(target: &str) -> Result<&'static Self> {
        let known = PLATFORMS.iter().find(|platform| platform.target == target);
        known.with_context(|| format!("lspsteer is not packaged for {target}"))
    }

    pub(super) fn is_windows(&self) -> bool {
        self.system == "win32"
    }

    pub(super) fn program_name(&self) -> &str {
        if self.is_windows() { "lspsteer.exe" } else { "lspsteer" }
    }

    pub(super) fn is_linux(&self) -> bool {
        self.system == "linux"
    }

    pub(super) fn npm_package(&self) -> String {
        format!("@lspsteer/{}-{}", self.system, self.processor)
    }

    /// On Linux it names the glibc that `program` really needs.
    pub(super) fn wheel_tag(&self, program: &[u8]) -> Result<String> {
        Ok(match (self.system, self.processor) {
            ("win32", _) => "win_amd64".to_owned(),
            ("linux", _) => {
                let processor = self.target.split('-').next().unwrap_or_default();
                format!("manylinux_2_{}_{processor}", glibc_needed(program)?.max(OLDEST_GLIBC))
            }
            (_, "arm64") => "macosx_11_0_arm64".to_owned(),
            _ => "macosx_10_12_x86_64".to_owned(),
        })
    }
}

/// The latest minor version among those that the program's symbols name.
fn glibc_needed(program: &[u8]) -> Result<u32> {
    let version = regex::bytes::Regex::new(r"\x00GLIBC_2\.([0-9]+)")?;
    let minors =
        version.captures_iter(program).filter_map(|found| str::from_utf8(&found[1]).ok()?.parse().ok());
    minors.max().context("the program names no version of glibc")
}
