//! Finds whose each new error is: the owner of the step with which it first appeared.

use std::collections::{BTreeSet, HashMap};

use lspsteer_core::{Cause, ContentHash, Doubt, Finding, Origin, Owner, RelPath};
use tokio::time::{Instant, timeout_at};

use super::view::TurnView;
use crate::check::{Check, Findings};

impl TurnView {
    /// The agents that changed the finding's cause or its file. `None` is the parent.
    pub(super) fn authors(&self, finding: &Finding, causes: &[Cause]) -> BTreeSet<Option<&str>> {
        let writers = |path: &RelPath| self.work.writers.get(path.as_str());
        let of_cause = finding.cause.and_then(|cause| writers(&causes[cause].path));
        of_cause.into_iter().chain(writers(&finding.path)).flatten().map(Option::as_deref).collect()
    }

    /// Whether only subagents that have not reported their end have a part in the finding.
    pub(super) fn is_unfinished(&self, finding: &Finding, causes: &[Cause]) -> bool {
        let mut authors = self.authors(finding, causes);
        if authors.is_empty() {
            authors.extend(self.work.writers.values().flatten().map(Option::as_deref));
        }
        let is_running = |author: &Option<&str>| author.is_some_and(|name| self.subagents.contains(name));
        finding.origin == Origin::Introduced && !authors.is_empty() && authors.iter().all(is_running)
    }

    /// Leaves as introduced only what is the session's own. What cannot be traced in time is unattributed.
    /// Returns the owners by finding, for a later check to start from.
    pub(crate) async fn attribute(
        &self,
        check: &Check,
        findings: &mut Findings,
        deadline: Instant,
    ) -> HashMap<ContentHash, Vec<Owner>> {
        let all = &mut findings.assessment.findings;
        let mut by_key: HashMap<ContentHash, Vec<usize>> = HashMap::new();
        for (index, finding) in all.iter().enumerate() {
            if finding.origin == Origin::Introduced {
                by_key.entry(finding.key()).or_default().push(index);
            }
        }
        let mut owners = self.known_owners(all, &by_key);
        let untraced =
            by_key.values().flatten().copied().filter(|index| !owners.contains_key(index)).collect();
        let _ = timeout_at(deadline.max(Instant::now()), self.trace(check, all, untraced, &mut owners)).await;

        for &index in by_key.values().flatten() {
            all[index].origin = match owners.get(&index) {
                Some(Owner::Session) => continue,
                Some(Owner::Other) => Origin::Foreign,
                Some(Owner::Unknown) => Origin::Unattributed(Doubt::MixedChange),
                None => Origin::Unattributed(Doubt::Pending),
            };
            all[index].cause = None;
        }
        by_key
            .into_iter()
            .filter_map(|(key, indexes)| {
                Some((key, indexes.iter().map(|index| owners.get(index).copied()).collect::<Option<_>>()?))
            })
            .collect()
    }

    /// By index, the owners that need no tracing: those found before, and `Unknown` on the lines of a conflict.
    fn known_owners(
        &self,
        findings: &[Finding],
        by_key: &HashMap<ContentHash, Vec<usize>>,
    ) -> HashMap<usize, Owner> {
        let mut owners = HashMap::new();
        for (key, indexes) in by_key {
            if let Some(known) = self.owners.get(key).filter(|known| known.len() == indexes.len()) {
                owners.extend(indexes.iter().copied().zip(known.iter().copied()));
                continue;
            }
            for &index in indexes {
                if self
                    .history
                    .is_disputed(&findings[index].path, findings[index].diagnostic.range.start.line)
                {
                    owners.insert(index, Owner::Unknown);
                }
            }
        }
        owners
    }

    /// Walks back through the steps, asking of each error whether it was there before the step.
    async fn trace(
        &self,
        check: &Check,
        findings: &[Finding],
        mut untraced: Vec<usize>,
        owners: &mut HashMap<usize, Owner>,
    ) {
        for (step, owner) in self.history.steps.iter().map(|step| step.owner).enumerate().rev() {
            if step == 0 || untraced.is_empty() {
                return owners.extend(untraced.into_iter().map(|index| (index, owner)));
            }
            let asked: Vec<_> = untraced.iter().map(|&index| &findings[index]).collect();
            let origins = check.origins_against(&self.history.before_step(step), &asked).await;
            for (index, origin) in std::mem::take(&mut untraced).into_iter().zip(origins) {
                match origin {
                    Some(Origin::Existing) => untraced.push(index),
                    Some(Origin::Introduced) => drop(owners.insert(index, owner)),
                    Some(_) => drop(owners.insert(index, Owner::Unknown)),
                    None => {}
                }
            }
        }
    }
}
