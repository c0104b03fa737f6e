//! Eight clients against real servers, while the tree changes and processes are killed and stopped.
//!
//! `LSPSTEER_SOAK_STEPS` and `LSPSTEER_SOAK_SEED` choose the run. The seed fixes the steps, not their timing.

mod census;
mod oracle;
mod round;
mod tree;

use std::collections::BTreeMap;
use std::time::Instant;

use lspsteer_testkit::project::{Project, wait_until};
use lspsteer_testkit::tools::Tool;

use self::census::{Census, Usage};
use self::oracle::{Oracle, reported};
use self::round::{Player, Round};

/// The log and the servers' last traffic, for whoever looks into a failure.
const EVIDENCE: &str = concat!(env!("CARGO_TARGET_TMPDIR"), "/soak-report");
/// What one short-lived server for a baseline takes.
const DESCRIPTORS_OF_A_SERVER: u64 = 8;

struct Dice(u64);

impl Dice {
    fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % limit
    }
}

#[test]
fn no_wrong_answer_hang_orphan_or_growth() {
    let (Some(typescript), Some(pyright)) = (Tool::TypeScript7.find(), Tool::Pyright.find()) else { return };
    let number = |name, default| std::env::var(name).map_or(default, |text| text.parse().unwrap());
    let (steps, seed) = (number("LSPSTEER_SOAK_STEPS", 120), number("LSPSTEER_SOAK_SEED", 1));
    let project = Project::new(crate::PROGRAM).with_tool(&typescript).with_tool(&pyright);
    project.write_user_config("[timeouts]\nafter_edit = 30\nstop = 100\nhang = 5\n");

    let (started, count) = (Instant::now(), steps as usize / round::STEPS);
    let mut player = Player::new(&project, Dice(seed));
    let (mut census, mut rounds, mut usage) = (Census::default(), Vec::new(), Vec::new());
    let mut last_daemon = None;
    for number in 0..count {
        let status = project.status();
        let daemon = status["daemon"]["pid"].as_u64().unwrap() as u32;
        census.watch(daemon);
        // Growth shows only in a daemon that lives long, so after the first third it is spared.
        if number > count / 3 {
            assert_eq!(*last_daemon.get_or_insert(daemon), daemon, "the daemon died by itself");
            let resident_bytes = status["daemon"]["rss_bytes"].as_u64().unwrap();
            usage.push(Usage { resident_bytes, descriptors: census::descriptors(daemon) });
        }
        rounds.push(player.play(&status, number < count / 3));
    }
    project.shell(&format!("rm -rf '{EVIDENCE}'; lspsteer report --output '{EVIDENCE}'"));
    let log = project.lspsteer(&["logs"]).stdout;
    assert!(!log.contains("panic"), "{log}");
    assert!(!census.processes(&project).is_empty());
    project.lspsteer(&["stop"]).succeeded();
    wait_until("no process of the project is left", || census.processes(&project).is_empty());

    let trees = rounds.iter().flat_map(|round| round.trees.iter().chain([&round.head, &round.at_prompt]));
    let oracle = Oracle::new(&project, trees);
    let mut tally = BTreeMap::<String, usize>::new();
    for (number, round) in rounds.iter().enumerate() {
        let outcomes =
            judge(round, &oracle, &format!("in round {number} of seed {seed}, after {:?}", round.steps));
        for name in outcomes.into_iter().chain(round.steps.iter().map(|step| format!("steps: {step}"))) {
            *tally.entry(name).or_default() += 1;
        }
    }
    let slowest = rounds.iter().map(|round| round.time).max().unwrap();
    println!("seed {seed}, {steps} steps in {:.0?}; the slowest round took {slowest:.1?}", started.elapsed());
    println!("the batch checkers judged {} states\n{tally:#?}", oracle.states());
    let total = |start| {
        tally.iter().filter(|(name, _)| name.starts_with(start)).map(|(_, count)| count).sum::<usize>()
    };
    assert!(total("checks: incomplete") * 10 <= total("checks"), "saying nothing is not being right");
    assert_level(&usage);
}

/// Fails for a wrong answer, and otherwise names each answer's kind.
fn judge(round: &Round, oracle: &Oracle, when: &str) -> Vec<String> {
    let mut outcomes = Vec::new();
    let possible: Vec<_> = round.trees.iter().map(|tree| oracle.introduced(&round.head, tree)).collect();
    for report in &round.reports {
        let (introduced, unattributed) = (reported(report, "introduced"), reported(report, "unattributed"));
        let has_gaps = !report["coverage"]["gaps"][0].is_null();
        let is_right = possible.iter().any(|expected| {
            introduced.is_subset(&expected.allowed)
                && (has_gaps || expected.certain.is_subset(&(&introduced | &unattributed)))
        });
        assert!(
            is_right,
            "a wrong answer {when}; see {EVIDENCE}\n{possible:?}\n{introduced:?}\n{}\n{:?}\n{:?}",
            report["note"], round.head, round.trees
        );
        assert!(!report["coverage"].to_string().contains(" time"), "a hang {when}: {report:#}");
        let is_whole = !has_gaps && unattributed.is_empty();
        outcomes.push(format!(
            "checks: {}",
            if is_whole { report["verdict"].as_str().unwrap() } else { "incomplete" }
        ));
    }
    if let Some(stop) = &round.stop {
        let expected = oracle.introduced(&round.at_prompt, &round.trees[0]);
        let outcome = match () {
            () if stop.blocks => ("blocked", !expected.allowed.is_empty()),
            () if stop.user.contains("not verified") => ("not verified", !stop.user.contains(" time")),
            () => ("let go", expected.certain.is_empty()),
        };
        assert!(outcome.1, "a wrong stop {when}\n{expected:#?}\n{stop:#?}");
        outcomes.push(format!("stops: {}", outcome.0));
    }
    outcomes
}

/// The first quarter of the daemon's life fills its caches. The last may use little more than the second.
fn assert_level(usage: &[Usage]) {
    let median = |part: &[Usage], measure: fn(&Usage) -> u64| {
        let mut values: Vec<_> = part.iter().map(measure).collect();
        values.sort_unstable();
        values[values.len() / 2]
    };
    let quarters: Vec<_> = usage.chunks(usage.len().div_ceil(4)).collect();
    let medians = |measure| quarters.iter().map(|part| median(part, measure)).collect::<Vec<_>>();
    let (kilobytes, descriptors) =
        (medians(|used| used.resident_bytes >> 10), medians(|used| used.descriptors));
    println!("the last daemon, by quarters of its life: {kilobytes:?} KiB and {descriptors:?} descriptors");
    assert!(kilobytes[3] <= kilobytes[1] + kilobytes[1] / 7, "its memory grows");
    assert!(descriptors[3] <= descriptors[1] + 2 * DESCRIPTORS_OF_A_SERVER, "its descriptors grow");
}
