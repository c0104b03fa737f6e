//! The findings and the coverage of all of a check's checkers, and the verdict. Clean needs proof.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use crate::{Difference, Evidence, Finding, Gap, GapKind, Observation, Origin, RelPath};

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
    /// Those that have answered.
    pub checkers: Vec<CheckerShare>,
    /// Whether some file has not been observed, so that it may hold more old errors.
    pub has_unobserved: bool,
    pub gaps: BTreeMap<Gap, Vec<RelPath>>,
    /// Changed files that are outside their checker's program.
    pub outside: Vec<RelPath>,
    /// Unchanged files that the change took out of their checker's program.
    pub dropped: Vec<RelPath>,
    /// Whether each file counts as checked. One that several checkers answer for does if none has a gap.
    counted: HashMap<RelPath, bool>,
}

/// One checker's part in an assessment.
#[derive(Clone, Debug)]
pub struct CheckerShare {
    pub name: String,
    pub folder: RelPath,
    /// How many old errors it has found.
    pub existing: usize,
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
        let comparison = evidence.compare();
        self.findings.extend(comparison.findings);
        self.fixed += comparison.fixed;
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

    /// Puts the findings in the order of a note. What two checkers say in the same words is told once.
    pub fn sort(&mut self) {
        self.findings.sort_by(|first, second| order(first).cmp(&order(second)));
        self.findings
            .dedup_by(|later, first| later.path == first.path && later.diagnostic == first.diagnostic);
        for paths in [&mut self.coverage.outside, &mut self.coverage.dropped] {
            paths.sort();
            paths.dedup();
        }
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

fn order(finding: &Finding) -> impl Ord + '_ {
    (!finding.is_in_changed_file, &finding.path, &finding.diagnostic, finding.origin != Origin::Introduced)
}

impl Coverage {
    pub fn total(&self) -> usize {
        self.checked + self.gaps.values().flatten().collect::<HashSet<_>>().len()
    }

    /// Whether some checker has answered for the file, or has a gap there.
    pub fn has(&self, path: &RelPath) -> bool {
        self.counted.contains_key(path)
    }

    pub fn add_gap(&mut self, gap: &Gap, path: &RelPath) {
        let earlier = self.counted.insert(path.clone(), false);
        self.checked -= usize::from(earlier == Some(true));
        match self.gaps.get_mut(gap) {
            Some(paths) if earlier == Some(false) && paths.contains(path) => {}
            Some(paths) => paths.push(path.clone()),
            None => drop(self.gaps.insert(gap.clone(), vec![path.clone()])),
        }
    }

    /// Makes `gap` the only one of these files, since their others may follow from it.
    pub fn replace_gaps(&mut self, gap: &Gap, paths: &BTreeSet<&RelPath>) {
        self.gaps.retain(|other, own| {
            let was_empty = own.is_empty();
            own.retain(|path| other.kind.has_command() || !paths.contains(path));
            was_empty || !own.is_empty()
        });
        paths.iter().for_each(|path| self.add_gap(gap, path));
    }

    fn add_checked(&mut self, path: &RelPath) {
        self.counted.entry(path.clone()).or_insert_with(|| {
            self.checked += 1;
            true
        });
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
                Some(Observation::Partial(_, Gap { kind: GapKind::Unbuilt, .. }))
                    if !evidence.difference.is_changed(path) => {}
                Some(Observation::Final(_)) => self.add_checked(path),
                _ if !evidence.reach.contains(path) => self.add_checked(path),
                Some(Observation::Partial(_, gap) | Observation::Missing(gap)) => self.add_gap(gap, path),
                None => self.add_gap(evidence.pending, path),
            }
        }
    }
}

#[cfg(test)]
mod tests;
