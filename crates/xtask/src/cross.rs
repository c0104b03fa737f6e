//! Builds for Windows and macOS on Linux. Zig compiles the C and links, so neither system's SDK is needed.

use std::process::Command;

use anyhow::{Result, ensure};
use camino::Utf8PathBuf;

use crate::run::{Run, target_folder, workspace_root};
use crate::tools::{self, Set};

pub(crate) const WINDOWS: &str = "x86_64-pc-windows-gnu";
const MACOS: &str = "aarch64-apple-darwin";
/// What `sysinfo` takes from Apple's frameworks. Any other symbol that Zig's C library lacks fails the link.
const FRAMEWORKS: [(&str, &str); 2] = [
    (
        "CoreFoundation",
        "CFDataGetBytes CFDataGetLength CFDataGetTypeID CFGetTypeID CFRelease CFRetain \
         CFStringCreateWithBytesNoCopy kCFAllocatorDefault kCFAllocatorNull",
    ),
    (
        "IOKit",
        "IOIteratorNext IOObjectRelease IORegistryEntryCreateCFProperty IORegistryEntryGetName \
         IOServiceGetMatchingServices IOServiceMatching kIOMasterPortDefault",
    ),
];
/// A 64-bit Mach-O file, for arm64.
const MACH_O_START: [u8; 8] = [0xcf, 0xfa, 0xed, 0xfe, 0x0c, 0, 0, 1];

/// A command of cargo-zigbuild, such as `zigbuild`, `clippy` or `test`.
pub(crate) fn cargo(command: &str, target: &str) -> Result<Command> {
    let tools = tools::install(Set::Cross)?;
    let (rust, packers) = (tools.join("cross-rust/bin"), tools.join("packers/bin"));
    let mut cargo = Command::new(packers.join("cargo-zigbuild"));
    cargo.args([command, "--locked", "--target", target]).current_dir(workspace_root());
    cargo.env("PATH", format!("{rust}:{packers}:{}", std::env::var("PATH")?));
    cargo.env("CARGO", rust.join("cargo")).env("CARGO_TARGET_DIR", folder());
    cargo.env("CARGO_ZIGBUILD_PYTHON_PATH", packers.join("python"));
    if target == WINDOWS {
        cargo.env("RUSTC_BOOTSTRAP", "1").env("CARGO_UNSTABLE_BUILD_STD", "std,panic_unwind");
    }
    Ok(cargo)
}

/// Its own, since it is another version of Rust.
pub(crate) fn folder() -> Utf8PathBuf {
    target_folder().join("cross")
}

pub(crate) fn windows_release() -> Result<Utf8PathBuf> {
    cargo("zigbuild", WINDOWS)?.args(["--release", "--package", "lspsteer"]).run()?;
    Ok(folder().join(WINDOWS).join("release/lspsteer.exe"))
}

pub(crate) fn macos() -> Result<()> {
    let search = format!("framework={}", describe_frameworks()?);
    cargo("rustc", MACOS)?.args(["--package", "lspsteer", "--", "-L", &search]).run()?;
    let program = folder().join(MACOS).join("debug/lspsteer");
    ensure!(
        std::fs::read(&program)?.starts_with(&MACH_O_START),
        "{program} is no program for macOS on arm64"
    );
    eprintln!("xtask: built and linked {program}. It has not been run");
    Ok(())
}

/// Writes the text that a linker takes in place of each framework, and gives their folder.
fn describe_frameworks() -> Result<Utf8PathBuf> {
    let frameworks = folder().join("frameworks");
    for (name, symbols) in FRAMEWORKS {
        let symbols =
            Vec::from_iter(symbols.split_whitespace().map(|symbol| format!("_{symbol}"))).join(", ");
        let text = format!(
            "--- !tapi-tbd\ntbd-version: 4\ntargets: [ arm64-macos ]\n\
             install-name: '/System/Library/Frameworks/{name}.framework/Versions/A/{name}'\n\
             exports:\n  - targets: [ arm64-macos ]\n    symbols: [ {symbols} ]\n...\n"
        );
        let own = frameworks.join(format!("{name}.framework"));
        std::fs::create_dir_all(&own)?;
        std::fs::write(own.join(format!("{name}.tbd")), text)?;
    }
    Ok(frameworks)
}
