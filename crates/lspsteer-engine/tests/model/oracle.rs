//! What a check must say: the difference between two cold runs of the toy's checkers, with no cache and no cutoff.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use lspsteer_checker::fake::language;
use lspsteer_core::{
    Assessment, Diagnostic, Difference, Evidence, Finding, Gap, GapKind, Observation, Observations, Reach,
    RelPath, Snapshot,
};

/// Texts by their path from the root.
pub(crate) type Files = BTreeMap<String, String>;

/// Both runs see today's `unscanned` files, as they would in two checkouts on this machine.
pub(crate) fn new_errors(old: &Files, new: &Files, unscanned: &Files) -> BTreeSet<String> {
    let snapshot =
        |files: &Files| Arc::new(Snapshot::of_texts(files.iter().map(|(path, text)| (&**path, &**text))));
    let difference = Difference::new(snapshot(old), snapshot(new));
    let mut assessment = Assessment::default();
    for is_linter in [false, true] {
        let (baseline, current) = (run(old, unscanned, is_linter), run(new, unscanned, is_linter));
        for folder in folders() {
            let files: Vec<_> =
                difference.new.files().keys().filter(|path| path.is_in(&folder)).cloned().collect();
            assessment.add(&Evidence {
                difference: &difference,
                files: &files,
                other_places: &[folder],
                reach: &Reach::Everything,
                current: &current,
                baseline: &baseline,
                approximate: &Observations::new(),
                unaffected_by_packages: &BTreeSet::new(),
                has_baseline: true,
                counts_warnings: false,
                is_found_late: &|_| false,
                pending: &Gap::new(GapKind::Deadline, "", ""),
            });
        }
    }
    assessment.introduced().map(describe).collect()
}

pub(crate) fn describe(finding: &Finding) -> String {
    format!("{}:{} {}", finding.path, finding.diagnostic.range.start.line, finding.diagnostic.code)
}

fn run(files: &Files, unscanned: &Files, is_linter: bool) -> Observations {
    let answer = |path: RelPath, errors: Vec<Diagnostic>| (path, Observation::Final(errors.into()));
    let of_files = files.iter().map(|(path, text)| {
        let read = |path: &str| files.get(path).or(unscanned.get(path)).cloned();
        answer(
            RelPath::new(path).unwrap(),
            if is_linter { language::lint(text) } else { language::check(text, read) },
        )
    });
    let of_units = folders().map(|folder| {
        let own = files.iter().filter(|(path, _)| !is_linter && RelPath::new(path).unwrap().is_in(&folder));
        let errors = language::check_project(own.map(|(_, text)| text.as_str()));
        answer(folder, errors)
    });
    of_files.chain(of_units).collect()
}

fn folders() -> [RelPath; 2] {
    ["a", "b"].map(|folder| RelPath::new(folder).unwrap())
}
