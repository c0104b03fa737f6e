//! Decides, from one checker's observations before and after a change, where each diagnostic came from.

use std::cell::LazyCell;
use std::collections::{BTreeSet, HashMap};

use crate::matching::{Diagnostics, Pairing, lines_of, match_diagnostics};
use crate::{
    Diagnostic, Difference, Doubt, Finding, Gap, GapKind, Lines, Observation, Observations, Origin, Reach,
    RelPath, Severity, finding,
};

const SOURCE_LINE_BYTES: usize = 160;
const LEAD_CHARACTERS: u32 = SOURCE_LINE_BYTES as u32 / 3;

/// What one checker is known to have said, before and after.
pub struct Evidence<'a> {
    pub difference: &'a Difference,
    /// The files that the checker answers for now.
    pub files: &'a [RelPath],
    /// The other places where it found errors, such as a package's file. They are in every reach, and in no count.
    pub other_places: &'a [RelPath],
    pub reach: &'a Reach,
    pub current: &'a Observations,
    /// By old path. Files outside `reach` need none.
    pub baseline: &'a Observations,
    /// Stand-ins for `baseline`, made with other installed packages than it had. They excuse nothing.
    pub approximate: &'a Observations,
    /// The old paths for which `approximate` is exact all the same.
    pub unaffected_by_packages: &'a BTreeSet<RelPath>,
    pub has_baseline: bool,
    pub counts_warnings: bool,
    /// Whether the checker finds a diagnostic only once certain other errors are gone.
    pub is_found_late: &'a dyn Fn(&Diagnostic) -> bool,
    /// The gap of a file that has no current observation.
    pub pending: &'a Gap,
}

pub(crate) struct Comparison {
    pub(crate) findings: Vec<Finding>,
    pub(crate) fixed: usize,
}

impl<'a> Evidence<'a> {
    pub(crate) fn compare(&self) -> Comparison {
        let new = self.new_diagnostics();
        let pairing = match_diagnostics(self.difference, self.old_diagnostics(&new), &new);
        let exact = pairing.unused.iter().filter(|(path, _)| self.baseline.contains_key(**path));
        Comparison {
            fixed: exact.map(|(_, unused)| unused.len()).sum(),
            findings: self.findings(&new, &pairing),
        }
    }

    /// Of the files that have any, and of those in the reach whose lack of any can be trusted.
    fn new_diagnostics(&self) -> Diagnostics<'a> {
        let mut new = Diagnostics::new();
        for path in self.files.iter().chain(self.other_places) {
            let Some(observation) = self.current.get(path) else { continue };
            let is_whole = observation.gap().is_none_or(|gap| gap.kind == GapKind::Unprovable);
            if (self.is_reached(path) && is_whole) || !observation.diagnostics().is_empty() {
                new.insert(path, self.counted(observation));
            }
        }
        new
    }

    /// Of the files that those of `new` in the reach continue, and of deleted files.
    fn old_diagnostics(&self, new: &Diagnostics<'a>) -> Diagnostics<'a> {
        let difference = self.difference;
        let reached = new.keys().filter(|path| self.is_reached(path));
        let origins = reached.filter_map(|path| difference.origin(path));
        let changed = difference.changes.iter().map(|change| &change.path);
        let deleted = changed.filter(|path| !difference.new.contains(path));
        let observed = origins.chain(deleted).filter_map(|origin| self.old(origin));
        observed.map(|(origin, observation)| (origin, self.counted(observation))).collect()
    }

    fn findings(&self, new: &Diagnostics<'a>, pairing: &Pairing<'a>) -> Vec<Finding> {
        let difference = self.difference;
        let has_fixed_error =
            pairing.unused.values().flatten().any(|fixed| fixed.severity == Severity::Error);
        let (mut findings, mut old_lines) = (Vec::new(), HashMap::new());
        for (&path, diagnostics) in new.iter().filter(|(_, diagnostics)| !diagnostics.is_empty()) {
            let lines = lines_of(&difference.new, path);
            let unused = difference.origin(path).and_then(|origin| pairing.unused.get(origin));
            let doubt = self.doubt(path, unused.map_or(&[], Vec::as_slice));
            let mapping = LazyCell::new(|| difference.mapping(path));
            let (is_in_changed_file, is_reached) = (difference.is_changed(path), self.is_reached(path));
            for (&diagnostic, &partner) in diagnostics.iter().zip(&pairing.partners[path]) {
                let (start, is_paired) = (diagnostic.range.start, partner.is_some());
                let drifted =
                    partner.filter(|(_, old)| is_in_changed_file || old.message != diagnostic.message);
                let may_be_revealed = has_fixed_error && (self.is_found_late)(diagnostic);
                let origin = if !is_reached || (is_paired && self.is_exact(path)) {
                    Origin::Existing
                } else if is_paired {
                    Origin::Unattributed(Doubt::PackagesChanged)
                } else {
                    match doubt.or(may_be_revealed.then_some(Doubt::Masked)) {
                        Some(Doubt::Masked) if !mapping.is_new_line_kept(start.line) => Origin::Introduced,
                        Some(doubt) => Origin::Unattributed(doubt),
                        None => Origin::Introduced,
                    }
                };
                findings.push(Finding {
                    path: path.clone(),
                    diagnostic: diagnostic.clone(),
                    origin,
                    source_line: source_line(&lines, diagnostic),
                    is_in_changed_file,
                    former_key: drifted.map(|(path, old)| {
                        let lines = old_lines.entry(path).or_insert_with(|| lines_of(&difference.old, path));
                        finding::key(path, old, &source_line(lines, old))
                    }),
                    cause: None,
                    types: Vec::new(),
                });
            }
        }
        findings
    }

    fn counted(&self, observation: &'a Observation) -> Vec<&'a Diagnostic> {
        let counts =
            |diagnostic: &&Diagnostic| self.counts_warnings || diagnostic.severity == Severity::Error;
        observation.diagnostics().iter().filter(counts).collect()
    }

    fn old(&self, origin: &RelPath) -> Option<(&'a RelPath, &'a Observation)> {
        self.baseline.get_key_value(origin).or_else(|| self.approximate.get_key_value(origin))
    }

    fn is_exact(&self, path: &RelPath) -> bool {
        self.approximate.is_empty()
            || self.difference.origin(path).is_some_and(|origin| {
                self.baseline.contains_key(origin) || self.unaffected_by_packages.contains(origin)
            })
    }

    fn is_reached(&self, path: &RelPath) -> bool {
        self.reach.contains(path) || self.other_places.contains(path)
    }

    /// Why a diagnostic in this file that nothing excuses may be old all the same.
    fn doubt(&self, path: &RelPath, fixed: &[&Diagnostic]) -> Option<Doubt> {
        if !self.has_baseline {
            return Some(Doubt::NoBaseline);
        }
        let Some(origin) = self.difference.origin(path) else {
            // A build may have copied a file, old errors and all, into an ignored folder.
            return self.difference.new.is_generated(path).then_some(Doubt::Generated);
        };
        match self.old(origin).map(|(_, observation)| observation) {
            None => Some(Doubt::Pending),
            Some(Observation::Missing(_)) => Some(Doubt::BaselineFailed),
            Some(Observation::Partial(_, gap)) if gap.kind != GapKind::Unprovable => Some(Doubt::Masked),
            Some(_) => fixed.iter().any(|diagnostic| diagnostic.is_syntax).then_some(Doubt::Masked),
        }
    }
}

fn source_line(lines: &Lines, diagnostic: &Diagnostic) -> String {
    lines.excerpt(diagnostic.range.start, LEAD_CHARACTERS, SOURCE_LINE_BYTES)
}
