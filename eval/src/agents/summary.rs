//! Totals for each arm, and McNemar's test between arms.

use clap::ValueEnum;

use super::session::{Arm, Session};
use crate::readme::table;

pub(super) fn render(sessions: &[Session]) -> String {
    let of = |arm: Arm| sessions.iter().filter(move |session| session.arm == arm);
    let arms = || Arm::value_variants().iter().copied().filter(|arm| of(*arm).next().is_some());
    let totals = arms().map(|arm| {
        let count = of(arm).count();
        let share = |test: fn(&Session) -> bool| {
            format!("{} of {count}", of(arm).filter(|session| test(session)).count())
        };
        let mean =
            |part: fn(&Session) -> f64| format!("{:.2}", of(arm).map(part).sum::<f64>() / count as f64);
        vec![
            arm.title().to_owned(),
            share(|session| session.first.is_correct()),
            share(|session| session.last.is_correct()),
            share(|session| session.last.new_errors == 0),
            share(|session| session.last.passes_test),
            mean(|session| session.turns),
            mean(|session| session.seconds),
            mean(|session| session.cost_usd),
        ]
    });
    let comparisons = arms().filter(|arm| *arm != Arm::Lspsteer).map(|arm| {
        let compare = |is_correct: fn(&Session) -> bool| {
            // Trials of one task are not independent, so each task counts once, for the arm that solved it more often.
            let mut leads = std::collections::BTreeMap::<_, i32>::new();
            for ours in of(Arm::Lspsteer) {
                let pair = of(arm).find(|other| (&other.task, other.trial) == (&ours.task, ours.trial));
                *leads.entry(&ours.task).or_default() +=
                    pair.map_or(0, |other| i32::from(is_correct(ours)) - i32::from(is_correct(other)));
            }
            let [wins, losses] =
                [1, -1].map(|sign| leads.values().filter(|lead| lead.signum() == sign).count());
            vec![format!("{wins} to {losses}"), format!("{:.3}", mcnemar(wins, losses))]
        };
        [
            vec![arm.title().to_owned()],
            compare(|session| session.first.is_correct()),
            compare(|session| session.last.is_correct()),
        ]
        .concat()
    });
    format!(
        "{}\n{}",
        table(
            "Arm|>Correct at first stop|>Correct in the end|>No new errors|>Test passes|>Turns|>Seconds|>Dollars",
            totals
        ),
        table("lspsteer against|>Tasks won at first stop|>p|>Tasks won in the end|>p", comparisons)
    )
}

/// The exact two-sided p-value, from the pairs in which only one side was right.
fn mcnemar(wins: usize, losses: usize) -> f64 {
    let pairs = wins + losses;
    let mut term = 0.5_f64.powi(pairs as i32);
    let mut tail = 0.0;
    for count in 0..=wins.min(losses) {
        tail += term;
        term *= (pairs - count) as f64 / (count + 1) as f64;
    }
    (2.0 * tail).min(1.0)
}

#[cfg(test)]
mod tests {
    use super::super::task::Judgement;
    use super::*;

    #[test]
    fn mcnemar_is_the_binomial_tail() {
        assert_eq!(
            [mcnemar(6, 0), mcnemar(1, 9), mcnemar(3, 3), mcnemar(0, 0)],
            [2.0 / 64.0, 22.0 / 1024.0, 1.0, 1.0]
        );
    }

    #[test]
    fn a_task_counts_once_however_often_it_is_tried() {
        let session = |task: &str, trial, arm, passes_test| {
            let judgement = Judgement { new_errors: 0, passes_test };
            Session {
                task: task.into(),
                trial,
                arm,
                first: judgement,
                last: judgement,
                turns: 2.0,
                seconds: 3.0,
                cost_usd: 0.5,
            }
        };
        let pairs = [("a", 0), ("a", 1), ("b", 0)].map(|(task, trial)| {
            [session(task, trial, Arm::Lspsteer, true), session(task, trial, Arm::NoFeedback, false)]
        });
        let text = render(pairs.as_flattened());
        assert!(
            text.contains("| No feedback | 0 of 3 | 0 of 3 | 3 of 3 | 0 of 3 | 2.00 | 3.00 | 0.50 |"),
            "{text}"
        );
        assert!(text.contains("| No feedback | 2 to 0 | 0.500 | 2 to 0 | 0.500 |"), "{text}");
    }
}
