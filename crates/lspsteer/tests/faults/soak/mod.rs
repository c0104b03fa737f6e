//! Eight clients against real servers, while the tree changes and processes are killed and stopped.
//!
//! `LSPSTEER_SOAK_STEPS` and `LSPSTEER_SOAK_SEED` choose the run. The seed fixes the steps, not their timing.

mod census;
mod oracle;
mod round;
mod tree;

use std::collections::BTreeMap;
use std::time::Instant;

use lspsteer_testkit::needs;
use lspsteer_testkit::project::{Project, wait_until};
use lspsteer_testkit::tools::Tool;
use serde_json::Value;

use self::census::{Census, Usage};
use self::oracle::{Expected, Oracle, reported};
use self::round::{Player, Round};
use crate::session::Reply;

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

#[needs(Pyright, TypeScript7)]
#[test]
fn no_wrong_answer_hang_orphan_or_growth() {
    let (typescript, pyright) = (Tool::TypeScript7.installed(), Tool::Pyright.installed());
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
        for outcome in judge(round, &oracle) {
            let name = outcome.unwrap_or_else(|wrong| {
                println!("round {number}, after {:?}: {wrong}", round.steps);
                "wrong".to_owned()
            });
            *tally.entry(name).or_default() += 1;
        }
        round.steps.iter().for_each(|step| *tally.entry(format!("steps: {step}")).or_default() += 1);
    }
    let slowest = rounds.iter().map(|round| round.time).max().unwrap();
    println!("seed {seed}, {steps} steps in {:.0?}; the slowest round took {slowest:.1?}", started.elapsed());
    println!("the batch checkers judged {} states\n{tally:#?}", oracle.states());
    let total = |start| {
        tally.iter().filter(|(name, _)| name.starts_with(start)).map(|(_, count)| count).sum::<usize>()
    };
    assert_level(&usage);
    assert_eq!(total("wrong"), 0, "the log and the servers' last traffic are in {EVIDENCE}");
    assert!(total("checks: incomplete") * 10 <= total("checks"), "saying nothing is not being right");
}

/// The kind of each answer, or what is wrong with it.
fn judge(round: &Round, oracle: &Oracle) -> Vec<Result<String, String>> {
    let possible: Vec<_> = round.trees.iter().map(|tree| oracle.introduced(&round.head, tree)).collect();
    let judge_check = |report: &Value| {
        let (introduced, unattributed) = (reported(report, "introduced"), reported(report, "unattributed"));
        let (gaps, told) = (&report["coverage"]["gaps"], &introduced | &unattributed);
        let mistakes = |expected: &Expected| {
            let missed = if gaps[0].is_null() { &expected.certain - &told } else { [].into() };
            let invented = &introduced - &expected.allowed;
            (missed.len() + invented.len() > 0)
                .then(|| format!("missed {missed:?} and invented {invented:?}"))
        };
        match possible.iter().map(mistakes).collect::<Option<Vec<_>>>() {
            Some(mistakes) => Err(format!("a check {}", mistakes.join(", or else "))),
            None if gaps.to_string().contains(" time") => Err(format!("a check hung: {gaps}")),
            None if gaps[0].is_null() && unattributed.is_empty() => {
                Ok(format!("checks: {}", report["verdict"].as_str().unwrap()))
            }
            None => Ok("checks: incomplete".to_owned()),
        }
    };
    let judge_stop = |stop: &Reply| {
        let expected = oracle.introduced(&round.at_prompt, &round.trees[0]);
        let (kind, is_right) = if stop.blocks {
            ("blocked", !expected.allowed.is_empty())
        } else if stop.user.contains("not verified") {
            ("not verified", !stop.user.contains(" time"))
        } else {
            ("let go", expected.certain.is_empty())
        };
        is_right.then(|| format!("stops: {kind}")).ok_or_else(|| format!("{expected:?}, but {stop:?}"))
    };
    round.reports.iter().map(judge_check).chain(round.stop.iter().map(judge_stop)).collect()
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
