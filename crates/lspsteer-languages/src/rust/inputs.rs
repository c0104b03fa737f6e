//! What rustc and build scripts read, apart from downloaded packages and our own target folder.

use std::collections::BTreeSet;
use std::fs;

use camino::{Utf8Path, Utf8PathBuf};
use cargo_metadata::{BuildScript, PackageId};
use lspsteer_checker::Inputs;

use super::builder::{Build, Builder};

/// Of the folders that build scripts name. Each is looked at in every scan.
const MOST_ENTRIES: usize = 2_000;

pub(super) fn of<'a>(builds: impl Iterator<Item = &'a Build>, builder: &Builder<'_>) -> Inputs {
    let paths = builder.paths;
    let (mut files, mut watched) = (BTreeSet::new(), BTreeSet::new());
    for Build { compilations, messages, .. } in builds {
        files.extend(compilations.iter().flat_map(|compilation| compilation.inputs.iter().cloned()));
        let artifacts = || messages.artifacts.iter().filter(|artifact| is_by_path(&artifact.package_id));
        files.extend(artifacts().map(|artifact| paths.absolute(&artifact.manifest_path)));
        let missing = messages.reports.iter().filter_map(|report| unreadable_file(&report.message.message));
        files.extend(missing.map(|file| paths.absolute(file)));
        for script in &messages.scripts {
            let compiled = artifacts().find(|artifact| artifact.package_id == script.package_id);
            if let Some(folder) = compiled.and_then(|artifact| artifact.manifest_path.parent()) {
                watched.extend(named_by(script).iter().map(|path| paths.absolute(&folder.join(path))));
            }
        }
    }
    files.extend(with_entries(watched));
    // A script that stamps the commit watches `.git`, which would make every commit a change.
    files.retain(|file| {
        !file.starts_with(builder.target.path())
            && !file.iter().any(|name| name == ".git")
            && !["/registry/src/", "/git/checkouts/"]
                .iter()
                .any(|cache| lspsteer_os::with_slashes(file.as_str()).contains(cache))
    });
    Inputs { files, folders: BTreeSet::new() }
}

/// Cargo before 1.77 puts the source last, in parentheses.
pub(super) fn is_by_path(package: &PackageId) -> bool {
    package.repr.contains("path+file:")
}

/// What `include_str!` and its like looked for in vain is in no dependency file.
fn unreadable_file(message: &str) -> Option<&Utf8Path> {
    let (file, _) = message.strip_prefix("couldn't read ")?.rsplit_once(": ")?;
    Some(file.trim_matches('`').as_ref())
}

/// Cargo keeps what a script printed beside its `OUT_DIR`.
fn named_by(script: &BuildScript) -> Vec<Utf8PathBuf> {
    let printed = fs::read(script.out_dir.with_file_name("output")).unwrap_or_default();
    let printed = String::from_utf8_lossy(&printed);
    let instructions = printed.lines().filter_map(|line| line.strip_prefix("cargo:"));
    let paths =
        instructions.filter_map(|line| line.trim_start_matches(':').strip_prefix("rerun-if-changed="));
    paths.map(|path| path.trim().into()).collect()
}

/// Cargo watches all that is below a folder, whatever its name.
fn with_entries(paths: BTreeSet<Utf8PathBuf>) -> Vec<Utf8PathBuf> {
    let (mut all, mut next) = (Vec::from_iter(paths), 0);
    while next < all.len() && all.len() < MOST_ENTRIES {
        let entries = all[next].read_dir_utf8().into_iter().flatten().flatten();
        let entries =
            entries.filter(|entry| !matches!(entry.file_name(), ".git" | "target" | "node_modules"));
        all.extend(entries.map(|entry| entry.into_path()));
        next += 1;
    }
    all
}
