//! Seeded turns of two sessions with subagents, beside a user and a colleague, through git and unreliable events.
//! The model knows who wrote each error. Every stop must hold the session to its own, and to no other.

use std::collections::BTreeMap;
use std::fs;

use fastrand::Rng;
use lspsteer_engine::{AgentReply, EventKind, ToolCall};

use crate::bench::Bench;

const SEEDS: u64 = 8;
const STEPS: usize = 70;
const SESSIONS: [&str; 2] = ["one", "two"];
const FILES: usize = 4;

struct Play {
    bench: Bench,
    random: Rng,
    /// Each error's line, with its file, and the session that is still to answer for it.
    errors: BTreeMap<String, (String, Option<&'static str>)>,
    /// A change that no event has seen yet. A command whose start is lost would take it for its own.
    has_unseen_change: bool,
    ended_calls: Vec<(&'static str, ToolCall)>,
    /// How many of their own errors the sessions were blocked for, and how many were only told as of unknown origin.
    blamed: usize,
    doubted: usize,
    log: Vec<String>,
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn no_stop_blocks_wrongly_and_no_error_escapes() {
    let count = std::env::var("LSPSTEER_MODEL_SEEDS").map_or(SEEDS, |count| count.parse().unwrap());
    let (mut blamed, mut doubted) = (0, 0);
    for seed in 0..count {
        let mut play = Play::begin(seed).await;
        for _ in 0..STEPS {
            play.step().await;
        }
        for session in SESSIONS {
            play.end_turn(session).await;
        }
        (blamed, doubted) = (blamed + play.blamed, doubted + play.doubted);
        play.bench.restart().await;
    }
    println!("{blamed} blocked, {doubted} of unknown origin");
    assert!(blamed as u64 > count * 8 && doubted * 10 < blamed);
}

impl Play {
    async fn begin(seed: u64) -> Self {
        let mut bench = Bench::new();
        // Git cannot merge changes to neighbouring lines.
        (0..FILES).for_each(|n| bench.write(&format!("a/{n}.toy"), &format!("def x int {n}\n1\n2\n3\n4\n")));
        bench.commit_and_warm().await;
        let (errors, ended_calls, log) = (BTreeMap::new(), Vec::new(), vec![format!("seed {seed}")]);
        let random = Rng::with_seed(seed);
        let mut play =
            Self { bench, random, errors, has_unseen_change: false, ended_calls, blamed: 0, doubted: 0, log };
        for session in SESSIONS {
            play.prompt(session).await;
        }
        play
    }

    async fn step(&mut self) {
        let (session, choice) = (SESSIONS[self.random.usize(..2)], self.random.usize(..20));
        let (file, branch) =
            (format!("a/{}.toy", self.random.usize(..FILES)), format!("b{}", self.bench.next_id()));
        self.log.push(format!("{session}: {choice} in {file}"));
        match choice {
            0..=3 => self.write(session, None, &file).await,
            4 => {
                self.send(session, Some(&branch), EventKind::SubagentStart).await;
                self.write(session, Some(&branch), &file).await;
                if self.random.bool() {
                    self.send(session, Some(&branch), EventKind::SubagentStop).await;
                }
            }
            5 | 6 => {
                let line = self.new_error(&file, None);
                append(&self.bench, &file, &line);
                self.has_unseen_change = true;
            }
            7 | 8 => self.fix(session).await,
            9 => {
                self.git(session, &["stash -q"]).await;
                if self.bench.root.join(".git/logs/refs/stash").exists() {
                    self.git(session, &["stash pop -q"]).await;
                }
            }
            10 | 11 => self.through_branch(session, &branch).await,
            12 => self.through_worktree(session, &branch, &file).await,
            13 => self.take_colleagues_branch(session, &branch, &file).await,
            14 => self.prompt(session).await,
            15 => self.bench.restart().await,
            16 if !self.ended_calls.is_empty() => {
                let (session, late) = self.ended_calls[self.ended_calls.len() - 1].clone();
                self.send(session, None, EventKind::AfterTool(late)).await;
            }
            _ => self.end_turn(session).await,
        }
    }

    /// An edit or a command, one of whose events may be lost or doubled.
    async fn write(&mut self, session: &'static str, subagent: Option<&str>, file: &str) {
        let files = Vec::from_iter(self.random.bool().then(|| file.to_owned()));
        let call =
            ToolCall { id: self.bench.next_id(), files, outlives_its_end: false, takes_from_git: false };
        let fault = self.random.usize(..8);
        self.log.push(format!("  {call:?}, fault {fault}"));
        for _ in 0..usize::from(fault != 0 || self.has_unseen_change) + usize::from(fault == 1) {
            self.send(session, subagent, EventKind::BeforeTool(call.clone())).await;
        }
        let line = self.new_error(file, Some(session));
        append(&self.bench, file, &line);
        match fault {
            2 => drop(self.send(session, subagent, EventKind::BatchEnd { unreported: Vec::new() }).await),
            3 => self.prompt(session).await,
            _ => drop(self.send(session, subagent, EventKind::AfterTool(call.clone())).await),
        }
        self.ended_calls.push((session, call));
    }

    async fn fix(&mut self, session: &'static str) {
        let Some(line) = self.random.choice(self.errors.keys()).cloned() else { return };
        let (file, _) = self.errors.remove(&line).unwrap();
        let fixed = fs::read_to_string(self.bench.root.join(&file)).unwrap().replace(&line, "");
        self.command(session, |bench| bench.write(&file, &fixed)).await;
    }

    async fn through_branch(&mut self, session: &'static str, branch: &str) {
        let commands = [
            &format!("checkout -qb {branch}"),
            "commit -qam work --allow-empty",
            "checkout -q main",
            &self.taking(branch),
            "commit -qm taken --allow-empty",
        ];
        self.git(session, &commands).await;
    }

    async fn through_worktree(&mut self, session: &'static str, branch: &str, file: &str) {
        let line = self.new_error(file, Some(session));
        let work = |bench: &Bench| commit_beside(bench, branch, file, &line);
        self.git(session, &["commit -qam before --allow-empty"]).await;
        self.command(session, work).await;
        let taking = self.taking(branch);
        self.git(session, &[&taking, "commit -qm taken --allow-empty"]).await;
    }

    async fn take_colleagues_branch(&mut self, session: &'static str, branch: &str, file: &str) {
        self.git(session, &["commit -qam before --allow-empty"]).await;
        let line = self.new_error(file, None);
        commit_beside(&self.bench, branch, file, &line);
        self.has_unseen_change = true;
        self.write(session, None, file).await;
        let taking = self.taking(branch);
        self.git(session, &["commit -qam own", &taking, "commit -qm taken --allow-empty"]).await;
    }

    fn taking(&mut self, branch: &str) -> String {
        let ways = [
            "merge -q --no-edit",
            "merge -q --no-ff --no-edit",
            "merge -q --squash",
            "rebase -q",
            "cherry-pick -n",
        ];
        format!("{} {branch}", ways[self.random.usize(..ways.len())])
    }

    /// As one command, or as one each.
    async fn git(&mut self, session: &'static str, commands: &[&str]) {
        for commands in commands.chunks(if self.random.bool() { 1 } else { commands.len() }) {
            self.log.push(format!("  {commands:?}"));
            let run = |bench: &Bench| {
                commands.iter().for_each(|words| bench.git(&Vec::from_iter(words.split(' '))))
            };
            self.command(session, run).await;
        }
    }

    async fn command(&mut self, session: &'static str, work: impl FnOnce(&Bench)) {
        let call = ToolCall {
            id: self.bench.next_id(),
            files: Vec::new(),
            outlives_its_end: false,
            takes_from_git: true,
        };
        self.send(session, None, EventKind::BeforeTool(call.clone())).await;
        work(&self.bench);
        self.send(session, None, EventKind::AfterTool(call)).await;
    }

    async fn end_turn(&mut self, session: &'static str) {
        let stop = EventKind::Stop { running_subagents: Some(0) };
        let reply = self.send(session, None, stop.clone()).await;
        let said = reply.model.clone().or(reply.user.clone()).unwrap_or_default();
        let (blamed, doubted) = said.split_once(" of unknown origin").unwrap_or((&said, ""));
        let doubted = doubted.split("Not from").next().unwrap().split("Still there").next().unwrap();
        for (line, (file, owner)) in &self.errors {
            let text = fs::read_to_string(self.bench.root.join(file)).unwrap();
            let number = text.lines().position(|own| own == line.trim_end()).unwrap() + 1;
            let (is_own, is_blamed) =
                (*owner == Some(session), blamed.contains(&format!("{file}:{number}:1 ")));
            let is_told = is_own && !is_blamed && names_place(doubted, file, number);
            assert!(
                is_own == is_blamed || is_told,
                "{}\n{reply:#?}\n{line}{owner:?}\n{text}",
                self.log.join("\n")
            );
            assert!(!is_blamed || reply.model.is_some());
            (self.blamed, self.doubted) =
                (self.blamed + usize::from(is_blamed), self.doubted + usize::from(is_told));
        }
        if reply.model.is_some() {
            assert!(self.errors.values().any(|(_, owner)| *owner == Some(session)));
            let reply = self.send(session, None, stop).await;
            assert!(reply.model.is_none() && reply.user.unwrap().contains("new error"));
        }
        self.errors.values_mut().for_each(|(_, owner)| *owner = owner.filter(|owner| *owner != session));
        self.prompt(session).await;
    }

    async fn prompt(&mut self, session: &str) {
        self.send(session, None, EventKind::Prompt { id: self.bench.next_id() }).await;
    }

    async fn send(&mut self, session: &str, subagent: Option<&str>, kind: EventKind) -> AgentReply {
        self.has_unseen_change = false;
        self.bench.send_as(session, subagent, kind).await
    }

    fn new_error(&mut self, file: &str, owner: Option<&'static str>) -> String {
        let id = self.bench.next_id();
        let line = format!("use missing{id} x int\n");
        self.log.push(format!("  {owner:?} writes {line:?}"));
        self.errors.insert(line.clone(), (file.to_owned(), owner));
        // An error that stands near where another was fixed would pass for that one, so each has lines of its own around it.
        let padding = |side: &str| String::from_iter((0..4).map(|n| format!("{side}{id}_{n}\n")));
        format!("{}{line}{}", padding("before"), padding("after"))
    }
}

/// A place is `file:1:1`, or `file:1,2`.
fn names_place(text: &str, file: &str, line: usize) -> bool {
    let start = format!("{file}:");
    let mut lists = text.split(&start).skip(1).map(|rest| rest.split([' ', ':', '.']).next().unwrap());
    lists.any(|list| list.split(',').any(|own| own == line.to_string()))
}

fn append(bench: &Bench, file: &str, line: &str) {
    bench.write(file, &(fs::read_to_string(bench.root.join(file)).unwrap() + line));
}

/// Commits `line` at the top of the file, on a new branch, in a worktree that is then removed.
fn commit_beside(bench: &Bench, branch: &str, file: &str, line: &str) {
    bench.git(&["worktree", "add", "-q", "../beside", "-b", branch]);
    let path = format!("../beside/{file}");
    bench.write(&path, &(line.to_owned() + &fs::read_to_string(bench.root.join(&path)).unwrap()));
    bench.git(&["-C", "../beside", "commit", "-qam", "beside"]);
    bench.git(&["worktree", "remove", "../beside"]);
}
