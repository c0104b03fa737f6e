//! Reads the errors that cargo reports itself, which it prints only as text.

use camino::Utf8Path;
use cargo_metadata::Metadata;
use lspsteer_core::{Diagnostic, Gap, GapKind, Position, Range, RelPath, Severity, quote};
use lspsteer_os::Output;

use crate::rust::paths::Paths;

/// How cargo begins an error that is the fault of a manifest.
const ABOUT_MANIFESTS: [&str; 10] = [
    "failed to parse manifest",
    "failed to load manifest",
    "failed to get `",
    "failed to select a version",
    "no matching package",
    "cyclic package dependency",
    "current package believes",
    "multiple workspace roots",
    "two packages named",
    "package collision",
];

/// The error for which cargo refused to start, if one of the manifests has it.
pub(crate) fn in_manifest(stderr: &str, workspace: &RelPath, paths: &Paths) -> Option<(RelPath, Diagnostic)> {
    let error = errors(stderr).next().filter(|error| !needs_download(error))?;
    let is_manifest = |file: &RelPath| file.file_name() == "Cargo.toml" && paths.is_asked(file);

    let pointer = error.lines().find_map(|line| place(line.trim_start().strip_prefix("--> ")?, paths));
    if let Some((manifest, position)) = pointer.filter(|(file, _)| is_manifest(file)) {
        return Some((manifest, diagnostic(position, error.lines().next()?, paths)));
    }
    if !ABOUT_MANIFESTS.iter().any(|opening| error.starts_with(opening)) {
        return None;
    }
    // Causes go from the workspace inwards. Each names a manifest or a package's folder.
    let causes = error.lines().filter(|line| !line.trim_start().starts_with("referenced "));
    let named =
        causes.flat_map(|line| line.split(['`', '(', ')'])).filter(|part| Utf8Path::new(part).is_absolute());
    let manifests = named.filter_map(|path| paths.place(Utf8Path::new(path)));
    let mut manifests = manifests.flat_map(|path| path.join("Cargo.toml").into_iter().chain([path]));
    let manifest =
        manifests.rfind(is_manifest).or_else(|| workspace.join("Cargo.toml").filter(is_manifest))?;
    Some((manifest, diagnostic(Position::START, cause(error), paths)))
}

/// An error for each of the workspace's build scripts that ran and failed.
pub(crate) fn in_build_scripts(
    stderr: &str,
    workspace: &Metadata,
    paths: &Paths,
) -> Vec<(RelPath, Diagnostic)> {
    let in_script = |error: &str| {
        let (name, _) = error.strip_prefix("failed to run custom build command for `")?.split_once(' ')?;
        let package = workspace.packages.iter().find(|package| package.name == name)?;
        let script = package.targets.iter().find(|target| target.is_custom_build())?;
        let printed = error.split_once("--- stderr").map_or("", |(_, printed)| printed);
        let panic = printed.split_once("panicked at ").and_then(|(_, rest)| rest.split_once(":\n"));
        let (path, position) = match panic.and_then(|(at, _)| place(at, paths)) {
            Some(place) => place,
            None => (paths.asked(&script.src_path)?, Position::START),
        };
        let detail =
            panic.map_or(printed, |(_, rest)| rest).trim().lines().next().unwrap_or("it printed no reason");
        Some((path, diagnostic(position, &format!("the build script of {name} failed: {detail}"), paths)))
    };
    errors(stderr).filter_map(in_script).collect()
}

/// Why a run failed that found nothing wrong in the project's files.
pub(crate) fn gap(output: &Output, paths: &Paths) -> Gap {
    let hint = "run `cargo check --all-targets` to see why";
    let Some(error) = errors(&output.stderr).next() else {
        return Gap::new(GapKind::Failed, format!("cargo ended with {}", output.status), hint);
    };
    let summary = quote(&paths.without_root(error.lines().next().unwrap_or_default()), 200);
    if needs_download(error) {
        let reason = format!("cargo needs packages that are not downloaded ({summary})");
        return Gap::new(GapKind::Uninstalled, reason, "run `cargo fetch`");
    }
    let kind = if error.contains("(signal: ") { GapKind::Failed } else { GapKind::Setup };
    Gap::new(kind, format!("cargo failed: {summary}"), hint)
}

/// Each error with the lines that follow it. Cargo indents what it quotes from other programs.
pub(crate) fn errors(stderr: &str) -> impl Iterator<Item = &str> {
    let mut parts = stderr.split("\nerror: ");
    let first = parts.next().and_then(|part| part.strip_prefix("error: "));
    first.into_iter().chain(parts)
}

/// The package that an error opens with, as in "could not compile `name`" or "failed to download `name v1.0.0`".
pub(crate) fn package_name(error: &str) -> Option<&str> {
    error.lines().next()?.split('`').nth(1)?.split(' ').next()
}

pub(crate) fn needs_download(error: &str) -> bool {
    error.contains("offline mode") || error.contains("--offline")
}

fn cause(error: &str) -> &str {
    error.rsplit_once("Caused by:").map_or(error, |(_, cause)| cause)
}

/// Reads `path:line:column`.
fn place(text: &str, paths: &Paths) -> Option<(RelPath, Position)> {
    let (rest, column) = text.rsplit_once(':')?;
    let (path, line) = rest.rsplit_once(':')?;
    let position = Position { line: line.parse().ok()?, column: column.parse().ok()? };
    Some((paths.asked(Utf8Path::new(path))?, position))
}

fn diagnostic(position: Position, message: &str, paths: &Paths) -> Diagnostic {
    Diagnostic {
        range: Range { start: position, end: position },
        severity: Severity::Error,
        source: "cargo".into(),
        code: String::new(),
        message: quote(&paths.without_root(message), 500),
        is_syntax: false,
    }
}
