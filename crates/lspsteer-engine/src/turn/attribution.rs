//! Finds whose each new error is: the owner of the step with which it first appeared.

use std::collections::HashMap;

use lspsteer_core::{ContentHash, Doubt, Finding, Origin, Owner};
use tokio::time::{Instant, timeout_at};

use super::view::TurnView;
use crate::check::{Check, Findings};

impl TurnView {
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

    /// By index, the owners that need no tracing: those found before, and `Unknown` where commits conflicted.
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
                if self.history.conflicted.contains(&findings[index].path) {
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
