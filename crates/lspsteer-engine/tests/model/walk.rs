//! Seeded walks through edits, moves, commits, branches, unscanned inputs, faults, restarts and turns.
//! After each step, the warm engine must say what the oracle does. `LSPSTEER_MODEL_SEEDS` runs more walks.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use fastrand::Rng;
use lspsteer_core::Verdict;

use crate::bench::{Bench, FILES_IN_A_UNIT};
use crate::oracle::{Files, describe, new_errors};

const SEEDS: u64 = 10;
const STEPS: usize = 200;
const UNSCANNED: [&str; 4] = ["made/one.data", "made/two.data", "../beside/one.data", "../beside/two.data"];

struct Walk {
    random: Rng,
    files: Files,
    unscanned: Files,
    branch: &'static str,
    /// The tree of each branch's last commit.
    heads: BTreeMap<&'static str, Files>,
    /// Makes each new line and file unlike all others.
    serial: u32,
    log: Vec<String>,
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn every_warm_answer_equals_two_cold_runs_with_even_seeds() {
    walk_every_other_seed(0).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn every_warm_answer_equals_two_cold_runs_with_odd_seeds() {
    walk_every_other_seed(1).await;
}

async fn walk_every_other_seed(first: u64) {
    let count = std::env::var("LSPSTEER_MODEL_SEEDS").map_or(SEEDS, |count| count.parse().unwrap());
    let seeds: Vec<_> = (first..count).step_by(2).collect();
    let (mut verdicts, mut by_server_alone) = (BTreeMap::<String, usize>::new(), 0);
    for &seed in &seeds {
        let mut bench = Bench::new();
        let mut walk = Walk::begin(&bench, seed);
        for _ in 0..STEPS {
            let may_fail = walk.step(&mut bench).await;
            let count = |bench: &Bench| {
                let controls = bench.toy.controls();
                (
                    controls.server_answers,
                    controls.starts.iter().filter(|start| start.starts_with("toyc")).count(),
                )
            };
            let (before, verdict) = (count(&bench), walk.compare(&bench, may_fail).await);
            *verdicts.entry(format!("{verdict:?}")).or_default() += 1;
            by_server_alone += usize::from(count(&bench).0 > before.0 && count(&bench).1 == before.1);
            bench.toy.controls().starts.clear();
        }
        bench.restart().await;
    }
    println!("{verdicts:?}, {by_server_alone} by the server alone");
    let common = seeds.len() * STEPS / 10;
    assert!(verdicts["Clean"] > common && verdicts["Errors"] > common && by_server_alone > common);
}

impl Walk {
    fn begin(bench: &Bench, seed: u64) -> Self {
        let paths = ["a", "b"]
            .into_iter()
            .flat_map(|unit| (0..FILES_IN_A_UNIT).map(move |n| format!("{unit}/{n}.toy")));
        let mut walk = Self {
            random: Rng::with_seed(seed),
            files: paths
                .map(|path| (path.clone(), fs::read_to_string(bench.root.join(path)).unwrap()))
                .collect(),
            unscanned: Files::new(),
            branch: "main",
            heads: BTreeMap::new(),
            serial: 0,
            log: vec![format!("seed {seed}")],
        };
        (0..4).for_each(|_| walk.change_unscanned(bench));
        (0..2 * FILES_IN_A_UNIT).for_each(|_| walk.add_use(bench));
        walk.commit(bench);
        bench.git(&["branch", "other"]);
        walk.heads.insert("other", walk.files.clone());
        walk
    }

    /// Tells whether a fault is set that leaves nobody to answer.
    async fn step(&mut self, bench: &mut Bench) -> bool {
        match self.random.u32(0..100) {
            0..52 => self.edit(bench),
            52..60 => self.change_unscanned(bench),
            60..80 => self.commit(bench),
            80..84 => self.switch_branch(bench),
            84..87 => {
                self.log.push("restart the engine".into());
                bench.restart().await;
            }
            87..88 => {
                self.log.push("restart the checkers".into());
                bench.client().restart(None).await.unwrap();
            }
            88..94 => self.take_turn(bench).await,
            fault => {
                self.log.push(format!("fault {fault}"));
                self.edit(bench);
                let mut controls = bench.toy.controls();
                match fault {
                    94 => controls.server_crashes = 1,
                    95 | 96 => controls.server_skips = 1,
                    97 => controls.is_server_missing = true,
                    _ => controls.judge_crashes = 2,
                }
                return fault > 97;
            }
        }
        false
    }

    async fn compare(&mut self, bench: &Bench, may_fail: bool) -> Verdict {
        let (report, expected) =
            (bench.check().await, new_errors(&self.heads[self.branch], &self.files, &self.unscanned));
        let found: BTreeSet<_> = report.introduced.iter().map(describe).collect();
        let is_whole = report.coverage.gaps.is_empty() && report.unattributed.is_empty();
        let is_right =
            if is_whole { found == expected } else { may_fail && report.verdict != Verdict::Clean };
        let starts = bench.toy.controls().starts.clone();
        assert!(
            is_right,
            "{}\nexpected {expected:?}\nbut {starts:?} gave {found:?}\n{}",
            self.recent_steps(),
            report.note
        );
        let mut controls = bench.toy.controls();
        (controls.server_skips, controls.judge_crashes, controls.is_server_missing) = (0, 0, false);
        report.verdict
    }

    /// The stop blocks for just the errors that the agent's edits brought, whatever was uncommitted before.
    async fn take_turn(&mut self, bench: &Bench) {
        self.log.push("a turn begins".into());
        let before = self.files.clone();
        bench.prompt().await;
        for _ in 0..self.random.u32(1..4) {
            bench.tool(|| self.edit(bench)).await;
        }
        let (reply, expected) = (bench.stop().await, new_errors(&before, &self.files, &self.unscanned));
        let is_right = match &reply.model {
            Some(reason) => reason.contains(&format!(" {} new error", expected.len())),
            None => expected.is_empty(),
        };
        assert!(is_right, "{}\nexpected {expected:?}\nbut the stop gave {reply:?}", self.recent_steps());
    }

    fn edit(&mut self, bench: &Bench) {
        let (path, serial) = (self.any_file(), self.next_serial());
        let mut lines: Vec<_> = self.files[&path].lines().map(str::to_owned).collect();
        let (at, is_crowded) =
            (self.random.usize(0..=lines.len()), self.files.len() > 2 * FILES_IN_A_UNIT - 4);
        match self.random.u32(0..100) {
            0..40 => {
                lines.retain(|line| !line.starts_with("def x"));
                lines.insert(0, format!("def x {} {serial}", self.any_type()));
            }
            40..58 => lines.insert(at, format!("# {serial}")),
            58..62 => lines.insert(at, format!("todo {serial}")),
            62..64 if lines.contains(&"global".to_owned()) => lines.retain(|line| line != "global"),
            62..64 => lines.push("global".into()),
            64..76 if at < lines.len() => drop(lines.remove(at)),
            76..82 => {
                let to = format!("{}/{serial}.toy", self.random.choice(["a", "b"]).unwrap());
                self.put(bench, &to, Some(self.files[&path].clone()));
                return self.put(bench, &path, None);
            }
            82..85 if is_crowded => return self.put(bench, &path, None),
            85..88 => {
                return self.put(
                    bench,
                    &format!("{}/{serial}.toy", &path[..1]),
                    Some(format!("def x int {serial}\n")),
                );
            }
            _ => return self.add_use(bench),
        }
        self.put(bench, &path, Some(lines.iter().map(|line| format!("{line}\n")).collect()));
    }

    fn add_use(&mut self, bench: &Bench) {
        let (path, other, unscanned) =
            (self.any_file(), self.any_file(), self.random.choice(UNSCANNED).unwrap());
        let target = if self.random.u32(0..5) == 0 { unscanned } else { &other };
        let line = format!("use {target} x {} {}\n", self.any_type(), self.next_serial());
        self.put(bench, &path, Some(format!("{}{line}", self.files[&path])));
    }

    fn change_unscanned(&mut self, bench: &Bench) {
        let (path, text) = (self.random.choice(UNSCANNED).unwrap(), format!("def x {}\n", self.any_type()));
        if self.random.u32(0..5) == 0 && self.unscanned.remove(path).is_some() {
            self.log.push(format!("delete {path}"));
            return fs::remove_file(bench.root.join(path)).unwrap();
        }
        self.log.push(format!("write {path}: {text:?}"));
        bench.write(path, &text);
        self.unscanned.insert(path.to_owned(), text);
    }

    fn commit(&mut self, bench: &Bench) {
        self.log.push("commit".into());
        bench.commit();
        self.heads.insert(self.branch, self.files.clone());
    }

    fn switch_branch(&mut self, bench: &Bench) {
        self.commit(bench);
        self.branch = if self.branch == "main" { "other" } else { "main" };
        self.log.push(format!("switch to {}", self.branch));
        bench.git(&["checkout", "-q", self.branch]);
        self.files = self.heads[self.branch].clone();
    }

    fn put(&mut self, bench: &Bench, path: &str, text: Option<String>) {
        self.log.push(format!("{path}: {text:?}"));
        match text {
            Some(text) => {
                bench.write(path, &text);
                self.files.insert(path.to_owned(), text);
            }
            None => {
                fs::remove_file(bench.root.join(path)).unwrap();
                self.files.remove(path);
            }
        }
    }

    fn any_file(&mut self) -> String {
        self.random.choice(self.files.keys()).unwrap().clone()
    }

    fn any_type(&mut self) -> &'static str {
        self.random.choice(["int", "int", "text"]).unwrap()
    }

    fn next_serial(&mut self) -> String {
        self.serial += 1;
        format!("n{}", self.serial)
    }

    fn recent_steps(&self) -> String {
        format!("{}, last steps:\n{}", self.log[0], self.log[self.log.len().saturating_sub(15)..].join("\n"))
    }
}
