//! What was measured, and whether it is good enough.

use serde::{Deserialize, Serialize};

use super::edits::Origin;
use super::turn::Ending;

/// The results in one project.
#[derive(Serialize, Deserialize)]
pub(super) struct Scores {
    pub(super) project: String,
    pub(super) title: String,
    pub(super) checks: Vec<String>,
    /// Identifies the lspsteer binary.
    pub(super) build: String,
    pub(super) old_failures: usize,
    pub(super) outcomes: Vec<Outcome>,
    pub(super) notes: Vec<TimedNote>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Outcome {
    pub(super) origin: Origin,
    /// Whether the project's own commands have a new failure.
    pub(super) breaks: bool,
    pub(super) ending: Ending,
    pub(super) stop_seconds: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Fault {
    FalseClean,
    FalseBlock,
    Incomplete,
}

#[derive(Serialize, Deserialize)]
pub(super) struct TimedNote {
    pub(super) edit: String,
    pub(super) has_error: bool,
    pub(super) seconds: f64,
}

impl Outcome {
    pub(super) fn fault(&self) -> Option<Fault> {
        match (self.ending, self.breaks) {
            (Ending::Unverified, _) => Some(Fault::Incomplete),
            (Ending::Passed, true) => Some(Fault::FalseClean),
            (Ending::Blocked, false) => Some(Fault::FalseBlock),
            (Ending::Passed, false) | (Ending::Blocked, true) => None,
        }
    }
}

pub(super) fn count(outcomes: &[&Outcome], fault: Fault) -> usize {
    outcomes.iter().filter(|outcome| outcome.fault() == Some(fault)).count()
}

/// No false clean, no false block, and under 2% incomplete.
pub(super) fn holds(outcomes: &[&Outcome]) -> bool {
    count(outcomes, Fault::FalseClean) + count(outcomes, Fault::FalseBlock) == 0
        && count(outcomes, Fault::Incomplete) * 50 < outcomes.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn holds_among(right: usize, ending: Ending, breaks: bool) -> bool {
        let outcome = |ending, breaks| Outcome { origin: Origin::Seeded, breaks, ending, stop_seconds: 0.0 };
        let (sound, odd) = (outcome(Ending::Passed, false), outcome(ending, breaks));
        holds(&[vec![&sound; right], vec![&odd]].concat())
    }

    #[test]
    fn one_wrong_answer_fails_and_so_do_two_incompletes_in_a_hundred() {
        assert!(holds_among(500, Ending::Blocked, true));
        assert!(!holds_among(500, Ending::Blocked, false));
        assert!(!holds_among(500, Ending::Passed, true));
        assert!(holds_among(50, Ending::Unverified, true));
        assert!(!holds_among(49, Ending::Unverified, true));
    }
}
