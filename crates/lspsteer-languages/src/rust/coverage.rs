//! Decides which files a run of cargo accounts for.

use std::collections::{BTreeMap, BTreeSet};

use lspsteer_core::{Diagnostic, Gap, GapKind, Observation, RelPath};

use crate::rust::masking;
use crate::rust::messages::Messages;
use crate::rust::paths::Paths;
use crate::rust::target_folder::Compilation;
use crate::rust::workspace::{Target, Workspace};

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
        workspace: &Workspace,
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

    pub(crate) fn observation(&self, file: &RelPath, diagnostics: Vec<Diagnostic>) -> Observation {
        let gap = match self.read.get(file) {
            Some(gap) => gap.as_ref(),
            // Cargo itself reads the manifests, and it accepted them.
            None if file.extension() != "rs" => None,
            None => match self.gap_of_unread(file) {
                None if diagnostics.is_empty() => return Observation::Outside,
                gap => gap,
            },
        };
        match gap {
            Some(gap) => Observation::Partial(diagnostics.into(), gap.clone()),
            None => Observation::Final(diagnostics.into()),
        }
    }

    /// An unfinished target may have any file of its package, or by `#[path]` one that is in none.
    fn gap_of_unread(&self, file: &RelPath) -> Option<&Gap> {
        match file.ancestors().find_map(|folder| self.packages.get(&folder)) {
            Some(gap) => gap.as_ref(),
            None => self.packages.values().flatten().next(),
        }
    }
}

impl Progress {
    fn gap(&self, target: &Target, package: &str) -> Option<Gap> {
        let missing = target.modes().iter().filter(|mode| !self.compiled_modes.contains(mode)).count();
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
    for report in messages.reports.iter().filter(|report| report.is_error()) {
        let target = progress.entry(paths.place(&report.target.src_path)).or_default();
        target.has_errors = true;
        target.is_cut_short |= report.cuts_checking_short();
    }
    for compilation in compilations.iter().filter(|compilation| compilation.has_failed) {
        progress.entry(compilation.files.first().cloned()).or_default().failures += 1;
    }
    progress
}
