//! Decides which files a run of cargo accounts for.

use std::collections::{BTreeMap, BTreeSet};

use cargo_metadata::{Metadata, Target};
use lspsteer_core::{Gap, GapKind, RelPath};

use crate::rust::masking;
use crate::rust::messages::{Messages, code, is_error};
use crate::rust::paths::Paths;
use crate::rust::target_folder::Compilation;

pub(crate) struct Coverage {
    /// The files that rustc read. Those of an unfinished target have its gap.
    read: BTreeMap<RelPath, Option<Gap>>,
    /// The folder of each package. One with an unfinished target has its gap.
    packages: BTreeMap<RelPath, Option<Gap>>,
}

/// What became of one target in all its modes, known by its root file.
#[derive(Default)]
struct Progress {
    compiled_modes: BTreeSet<bool>,
    failures: usize,
    has_errors: bool,
    is_cut_short: bool,
}

impl Coverage {
    pub(crate) fn new(
        workspace: &Metadata,
        messages: &Messages,
        compilations: &[Compilation],
        paths: &Paths,
    ) -> Self {
        let mut progress = progress_of_targets(messages, compilations, paths);
        let (mut unfinished, mut packages) = (BTreeMap::new(), BTreeMap::new());
        for package in &workspace.packages {
            let Some(folder) = paths.place(&package.manifest_path).and_then(|path| path.parent()) else {
                continue;
            };
            let package_gap: &mut Option<Gap> = packages.entry(folder).or_default();
            // After a success, a target that was left out lacks its required features.
            if messages.is_success {
                continue;
            }
            for target in &package.targets {
                let root = paths.place(&target.src_path);
                if let Some(gap) = progress.entry(root.clone()).or_default().gap(target, &package.name) {
                    package_gap.get_or_insert_with(|| gap.clone());
                    unfinished.insert(root, gap);
                }
            }
        }

        let mut read = BTreeMap::<RelPath, Option<Gap>>::new();
        for compilation in compilations {
            let gap = unfinished.get(&compilation.files.first().cloned());
            for file in &compilation.files {
                let file_gap = read.entry(file.clone()).or_default();
                *file_gap = file_gap.take().or_else(|| gap.cloned());
            }
        }
        Self { read, packages }
    }

    /// Why the file may have more errors than were reported.
    pub(crate) fn gap(&self, file: &RelPath) -> Option<&Gap> {
        match (self.read.get(file), self.package_of(file)) {
            (Some(gap), _) => gap.as_ref(),
            _ if file.extension() != "rs" => None,
            // An unfinished target may have any file of its package, or by `#[path]` one that is in none.
            (None, Some(folder)) => self.packages[&folder].as_ref(),
            (None, None) => self.packages.values().flatten().next(),
        }
    }

    /// Cargo itself reads the manifests, and it accepted them.
    pub(crate) fn has_checked(&self, file: &RelPath) -> bool {
        self.read.get(file).map_or(file.extension() != "rs", Option::is_none)
    }

    pub(crate) fn package_of(&self, file: &RelPath) -> Option<RelPath> {
        file.ancestors().find(|folder| self.packages.contains_key(folder))
    }

    pub(crate) fn masks_more_than(&self, other: &Self) -> bool {
        let is_whole_in_other = |folder| other.packages.get(folder).is_none_or(Option::is_none);
        self.packages.iter().any(|(folder, gap)| gap.is_some() && is_whole_in_other(folder))
    }
}

impl Progress {
    fn gap(&self, target: &Target, package: &str) -> Option<Gap> {
        let missing = modes(target).iter().filter(|mode| !self.compiled_modes.contains(mode)).count();
        // A rustc that crashed or was killed leaves a dependency file too, but reports no error.
        let failures = if self.has_errors { self.failures } else { 0 };
        let reason = if self.is_cut_short {
            format!("errors in {package} stopped rustc before it had checked all of it")
        } else if missing > failures {
            format!("cargo did not reach all of {package}, because code that it needs does not build")
        } else {
            return None;
        };
        Some(Gap::new(GapKind::Masked, reason, masking::HINT))
    }
}

/// For each time that cargo compiles the target, whether it does so with `cfg(test)`.
fn modes(target: &Target) -> &'static [bool] {
    if target.is_test() || target.is_bench() {
        &[true]
    } else if target.test {
        &[false, true]
    } else {
        &[false]
    }
}

fn progress_of_targets(
    messages: &Messages,
    compilations: &[Compilation],
    paths: &Paths,
) -> BTreeMap<Option<RelPath>, Progress> {
    let mut progress = BTreeMap::<Option<RelPath>, Progress>::new();
    for artifact in &messages.artifacts {
        let target = progress.entry(paths.place(&artifact.target.src_path)).or_default();
        target.compiled_modes.insert(artifact.profile.test);
    }
    for report in messages.reports.iter().filter(|report| is_error(report)) {
        let target = progress.entry(paths.place(&report.target.src_path)).or_default();
        target.has_errors = true;
        target.is_cut_short |= masking::cuts_checking_short(code(report), &report.message.message);
    }
    for compilation in compilations.iter().filter(|compilation| compilation.has_failed) {
        progress.entry(compilation.files.first().cloned()).or_default().failures += 1;
    }
    progress
}
