//! Turns observations into findings, coverage and a verdict. Clean needs proof.

use std::collections::{BTreeMap, HashMap, HashSet};

use crate::matching::{Diagnostics, lines_of, match_diagnostics};
use crate::{
    ContentHash, Diagnostic, Difference, Gap, GapKind, Observation, Reach, RelPath, Severity, TypeFact, quote,
};

const SOURCE_LINE_BYTES: usize = 160;

/// Some files' observations, all of one snapshot.
pub type Observations = HashMap<RelPath, Observation>;

/// What one checker is known to have said, before and after.
pub struct Evidence<'a> {
    pub difference: &'a Difference,
    /// The files that the checker answers for now.
    pub files: &'a [RelPath],
    pub reach: &'a Reach,
    pub current: &'a Observations,
    /// By old path. Files outside `reach` need none.
    pub baseline: &'a Observations,
    /// Stand-ins for `baseline`, made with other installed packages than it had. They excuse nothing.
    pub approximate: &'a Observations,
    pub has_baseline: bool,
    pub counts_warnings: bool,
    /// Whether the checker finds a diagnostic only once certain other errors are gone.
    pub is_found_late: fn(&Diagnostic) -> bool,
    /// The gap of a file that has no current observation.
    pub pending: &'a Gap,
}

/// A current diagnostic, and where it came from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    pub path: RelPath,
    pub diagnostic: Diagnostic,
    pub origin: Origin,
    /// Quoted, and cut to a bounded length around the diagnostic.
    pub source_line: String,
    pub is_in_changed_file: bool,
    /// An index into the causes of the same note.
    pub cause: Option<usize>,
    pub types: Vec<TypeFact>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    Introduced,
    Existing,
    /// Never called new or old, and never blocking.
    Unattributed(Doubt),
    /// New, but it came with a change by the user or another session.
    Foreign,
}

/// Why a finding is unattributed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Doubt {
    NoBaseline,
    /// The baseline has not been observed yet.
    Pending,
    BaselineFailed,
    Masked,
    PackagesChanged,
    Generated,
    /// Changes by several parties overlapped, or a git operation conflicted.
    MixedChange,
}

#[derive(Clone, Debug, Default)]
pub struct Assessment {
    /// Existing ones too.
    pub findings: Vec<Finding>,
    pub fixed: usize,
    pub coverage: Coverage,
    /// Sentences about what the verdict does and does not cover.
    pub remarks: Vec<String>,
}

#[derive(Clone, Debug, Default)]
pub struct Coverage {
    /// Files with a final observation, and files that provably cannot have changed.
    pub checked: usize,
    /// Whether some file has not been observed, so that it may hold more old errors.
    pub has_unobserved: bool,
    pub gaps: BTreeMap<Gap, Vec<RelPath>>,
    /// Changed files that are outside their checker's program.
    pub outside: Vec<RelPath>,
    /// Unchanged files that the change took out of their checker's program.
    pub dropped: Vec<RelPath>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Errors,
    Incomplete,
    Clean,
}

impl Assessment {
    /// Adds one checker's files.
    pub fn add(&mut self, evidence: &Evidence) {
        self.coverage.add(evidence);
        let Evidence { difference, reach, current, .. } = *evidence;
        let (mut old, mut new) = (Diagnostics::new(), Diagnostics::new());
        for path in evidence.files {
            let Some(observation) = current.get(path) else { continue };
            if reach.contains(path) && observation.gap().is_none_or(|gap| gap.kind == GapKind::Unprovable)
                || !observation.diagnostics().is_empty()
            {
                let origin = difference.origin(path).filter(|_| reach.contains(path));
                old.extend(
                    origin.and_then(|origin| evidence.old(origin)).map(|entry| evidence.counted(entry)),
                );
                new.extend([evidence.counted((path, observation))]);
            }
        }
        let deleted = difference.changes.iter().filter(|change| !difference.new.contains(&change.path));
        old.extend(
            deleted.filter_map(|change| evidence.old(&change.path)).map(|entry| evidence.counted(entry)),
        );

        let pairing = match_diagnostics(difference, old, &new);
        let exact = pairing.unused.iter().filter(|(path, _)| evidence.baseline.contains_key(**path));
        self.fixed += exact.map(|(_, unused)| unused.len()).sum::<usize>();
        let has_fixed_error =
            pairing.unused.values().flatten().any(|fixed| fixed.severity == Severity::Error);
        for (&path, diagnostics) in new.iter().filter(|(_, diagnostics)| !diagnostics.is_empty()) {
            let lines = lines_of(&difference.new, path);
            let unused = difference.origin(path).and_then(|origin| pairing.unused.get(origin));
            let doubt = evidence.doubt(path, unused.map_or(&[], Vec::as_slice));
            let mapping = std::cell::LazyCell::new(|| difference.mapping(path));
            for (&diagnostic, &is_paired) in diagnostics.iter().zip(&pairing.is_paired[path]) {
                let start = diagnostic.range.start;
                let may_be_revealed = has_fixed_error && (evidence.is_found_late)(diagnostic);
                let origin = match doubt.or(may_be_revealed.then_some(Doubt::Masked)) {
                    _ if !reach.contains(path) => Origin::Existing,
                    _ if is_paired && evidence.is_exact(path) => Origin::Existing,
                    _ if is_paired => Origin::Unattributed(Doubt::PackagesChanged),
                    Some(Doubt::Masked) if !mapping.is_new_line_kept(start.line) => Origin::Introduced,
                    Some(doubt) => Origin::Unattributed(doubt),
                    None => Origin::Introduced,
                };
                self.findings.push(Finding {
                    path: path.clone(),
                    diagnostic: diagnostic.clone(),
                    origin,
                    source_line: excerpt(lines.line(start.line), start.column),
                    is_in_changed_file: difference.is_changed(path),
                    cause: None,
                    types: Vec::new(),
                });
            }
        }
    }

    /// A file that a link to a folder gives a second path is told of once, under its own path if both were checked.
    pub fn merge_linked_files(&mut self, difference: &Difference) {
        let original = |path: &RelPath| difference.new.original(path);
        let linked: HashSet<_> = self.findings.iter().filter_map(|finding| original(&finding.path)).collect();
        let originals = self.findings.iter().filter(|finding| linked.contains(&finding.path));
        let told: HashSet<_> = originals
            .map(|finding| (finding.path.clone(), finding.diagnostic.range, finding.diagnostic.code.clone()))
            .collect();
        self.findings.retain(|finding| {
            told.is_empty()
                || original(&finding.path).is_none_or(|path| {
                    !told.contains(&(path, finding.diagnostic.range, finding.diagnostic.code.clone()))
                })
        });
        let outside: HashSet<_> = self.coverage.outside.iter().cloned().collect();
        let changed = difference.changes.iter().map(|change| &change.path);
        let checked_through_link: HashSet<_> =
            changed.filter(|path| !outside.contains(*path)).filter_map(original).collect();
        self.coverage.outside.retain(|path| original(path).is_none() && !checked_through_link.contains(path));
    }

    pub fn verdict(&self) -> Verdict {
        if self.count(|origin| origin == Origin::Introduced) > 0 {
            Verdict::Errors
        } else if self.count(Origin::is_unattributed) > 0 || !self.coverage.gaps.is_empty() {
            Verdict::Incomplete
        } else {
            Verdict::Clean
        }
    }

    pub fn count(&self, is_counted: impl Fn(Origin) -> bool) -> usize {
        self.findings.iter().filter(|finding| is_counted(finding.origin)).count()
    }

    pub fn introduced(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| finding.origin == Origin::Introduced)
    }

    pub fn remark(&mut self, remark: String) {
        if !self.remarks.contains(&remark) {
            self.remarks.push(remark);
        }
    }
}

impl Coverage {
    pub fn total(&self) -> usize {
        self.checked + self.gaps.values().map(Vec::len).sum::<usize>()
    }

    pub fn add_gap(&mut self, gap: &Gap, path: &RelPath) {
        match self.gaps.get_mut(gap) {
            Some(paths) => paths.push(path.clone()),
            None => drop(self.gaps.insert(gap.clone(), vec![path.clone()])),
        }
    }

    fn add(&mut self, evidence: &Evidence) {
        for path in evidence.files {
            let observation = evidence.current.get(path);
            self.has_unobserved |= matches!(observation, None | Some(Observation::Missing(_)));
            match observation {
                Some(Observation::Outside) if evidence.difference.new.is_generated(path) => {}
                Some(Observation::Outside) if evidence.difference.is_changed(path) => {
                    self.outside.push(path.clone())
                }
                Some(Observation::Outside) => {
                    if matches!(evidence.baseline.get(path), Some(Observation::Final(_))) {
                        self.dropped.push(path.clone());
                    }
                }
                Some(Observation::Final(_)) => self.checked += 1,
                _ if !evidence.reach.contains(path) => self.checked += 1,
                Some(Observation::Partial(_, gap) | Observation::Missing(gap)) => self.add_gap(gap, path),
                None => self.add_gap(evidence.pending, path),
            }
        }
    }
}

impl<'a> Evidence<'a> {
    fn counted(
        &self,
        (path, observation): (&'a RelPath, &'a Observation),
    ) -> (&'a RelPath, Vec<&'a Diagnostic>) {
        let counts =
            |diagnostic: &&Diagnostic| self.counts_warnings || diagnostic.severity == Severity::Error;
        (path, observation.diagnostics().iter().filter(counts).collect())
    }

    fn old(&self, origin: &RelPath) -> Option<(&'a RelPath, &'a Observation)> {
        self.baseline.get_key_value(origin).or_else(|| self.approximate.get_key_value(origin))
    }

    fn is_exact(&self, path: &RelPath) -> bool {
        self.approximate.is_empty()
            || self.difference.origin(path).is_some_and(|origin| self.baseline.contains_key(origin))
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

impl Origin {
    pub fn is_unattributed(self) -> bool {
        matches!(self, Self::Unattributed(_))
    }
}

impl Finding {
    /// Stays the same while lines move, so that a finding can be recognised in a later check.
    pub fn key(&self) -> ContentHash {
        let Diagnostic { code, message, .. } = &self.diagnostic;
        ContentHash::of(format!("{}\0{code}\0{message}\0{}", self.path, self.source_line).as_bytes())
    }
}

/// The line, or of a long one the part that holds `column`.
fn excerpt(line: &str, column: u32) -> String {
    let start = line
        .char_indices()
        .nth((column as usize).saturating_sub(SOURCE_LINE_BYTES / 3))
        .map_or(0, |(at, _)| at);
    if line.trim().len() <= SOURCE_LINE_BYTES || line[..start].trim().is_empty() {
        return quote(line, SOURCE_LINE_BYTES);
    }
    format!("…{}", quote(&line[start..], SOURCE_LINE_BYTES))
}

#[cfg(test)]
mod tests;
