//! One round: a few steps, of which the last may happen while eight clients are at work.

use std::time::{Duration, Instant};

use lspsteer_testkit::project::{Output, Project};
use serde_json::{Value, json};

use super::Dice;
use super::tree::{self, Module, Tree};
use crate::processes::{Client, descendants, signal};
use crate::session::{Reply, Session};

pub(super) const STEPS: usize = 5;
const BRANCHES: [&str; 3] = ["main", "second", "third"];
const CHECKS: usize = 4;

/// What happened in a round, to be judged once the oracle has seen its trees.
pub(super) struct Round {
    pub(super) steps: Vec<&'static str>,
    pub(super) head: Tree,
    pub(super) at_prompt: Tree,
    /// The tree when the clients started and, if a change raced with them, the one after that.
    pub(super) trees: Vec<Tree>,
    pub(super) reports: Vec<Value>,
    /// The editing agent's stop, unless git or a racing change has blurred what is the agent's.
    pub(super) stop: Option<Reply>,
    pub(super) time: Duration,
}

pub(super) struct Player<'a> {
    project: &'a Project,
    dice: Dice,
    strikes: usize,
    head: Tree,
    editor: Session<'a>,
    reader: Session<'a>,
}

impl<'a> Player<'a> {
    pub(super) fn new(project: &'a Project, dice: Dice) -> Self {
        tree::create(project);
        project.commit();
        project.shell("git branch second; git branch third");
        let [editor, reader] = ["editor", "reader"].map(|name| Session::begin(project, name));
        Self { project, dice, strikes: 0, head: tree::read(project), editor, reader }
    }

    /// `status` is from the end of the last round.
    pub(super) fn play(&mut self, status: &Value, may_kill_daemon: bool) -> Round {
        let (project, started) = (self.project, Instant::now());
        let at_prompt = tree::read(project);
        self.editor.prompt().lets_go();
        self.reader.prompt().lets_go();
        let call = self.editor.shell_call("work");
        self.editor.send("PreToolUse", &call).lets_go();
        let mut steps: Vec<_> = (1..STEPS).map(|_| self.change()).collect();

        // The last step comes before the clients, or is a change or a fault that races with them.
        let kind = self.dice.below(10);
        steps.extend((kind < 4).then(|| self.change()));
        let mut trees = vec![tree::read(project)];
        let mut clients = self.start_clients();
        let after_tool = Client::start(project, &["hook"], &self.editor.payload("PostToolUse", &call));
        let reader = Client::start(project, &["hook"], &self.reader.payload("Stop", &json!({})));
        std::thread::sleep(Duration::from_millis(self.dice.below(150) as u64));
        let mut frozen = None;
        match kind {
            0..4 => {}
            4..7 => {
                Module::pick(project, &mut self.dice).edit(&mut self.dice);
                trees.push(tree::read(project));
                steps.push("racing edits");
            }
            _ => steps.push(self.strike(status, &clients, may_kill_daemon, &mut frozen)),
        }

        assert!(!Reply::of(after_tool.finish()).blocks);
        let stop = self.editor.stop();
        Reply::of(reader.finish()).lets_go();
        // A client that was stopped goes on only when all others have their answers.
        clients.sort_by_key(|client| Some(client.pid()) == frozen);
        let finish = |client: Client| {
            if let Some(pid) = frozen.take_if(|pid| *pid == client.pid()) {
                signal("CONT", pid);
            }
            client.finish()
        };
        let outputs: Vec<_> = clients.into_iter().map(finish).collect();
        frozen.map(|pid| signal("CONT", pid));

        let is_blurred =
            trees.len() > 1 || steps.iter().any(|step| ["branch switches", "resets"].contains(step));
        let reports = outputs.iter().filter_map(|output| report(output, &steps)).collect();
        let (head, stop) = (self.head.clone(), (!is_blurred).then_some(stop));
        Round { steps, head, at_prompt, trees, reports, stop, time: started.elapsed() }
    }

    fn change(&mut self) -> &'static str {
        let module = Module::pick(self.project, &mut self.dice);
        let (name, script) = match self.dice.below(100) {
            0..4 => {
                module.rename(&mut self.dice);
                return "moves";
            }
            4..7 => {
                module.delete(&mut self.dice);
                return "deletions";
            }
            7..13 => ("commits", String::new()),
            13..16 => {
                ("branch switches", format!("git switch -q {}", BRANCHES[self.dice.below(BRANCHES.len())]))
            }
            16..18 => ("resets", "git reset -q --hard $(git rev-list --max-parents=0 HEAD)".to_owned()),
            _ => {
                module.edit(&mut self.dice);
                return "edits";
            }
        };
        self.project.commit();
        self.project.shell(&script);
        self.head = tree::read(self.project);
        name
    }

    /// With the two agents' hooks, these make eight.
    fn start_clients(&mut self) -> Vec<Client> {
        let start = |arguments: &[&str]| Client::start(self.project, arguments, "");
        let check =
            |number| start(&["check", "--json", "--timeout", "150", "--all"][..4 + usize::from(number == 0)]);
        let mut clients: Vec<_> = (0..CHECKS).map(check).collect();
        for command in ["hover", "references"] {
            clients.push(start(&[command, "take0", "--file", ["ts/a0.ts", "py/a0.py"][self.dice.below(2)]]));
        }
        clients
    }

    /// Kills or stops one process. One that is left stopped is put in `frozen`.
    fn strike(
        &mut self,
        status: &Value,
        clients: &[Client],
        may_kill_daemon: bool,
        frozen: &mut Option<u32>,
    ) -> &'static str {
        let pid = |party: &Value| party["pid"].as_u64().map(|pid| pid as u32);
        let ready = status["servers"].as_array().unwrap().iter().filter(|server| server["state"] == "ready");
        let (daemon, client) =
            (pid(&status["daemon"]).unwrap(), clients[self.dice.below(clients.len())].pid());
        // The id of a server that has ended since may be somebody else's.
        let own = descendants(daemon);
        let servers: Vec<_> = ready.filter_map(pid).filter(|server| own.contains(server)).collect();
        let server = servers.get(self.dice.below(servers.len().max(1))).copied();
        // In turn and not at random, so that a short run has every kind.
        self.strikes += 1;
        let (name, how, victim) = match (self.strikes % 10, server) {
            (1 | 7, _) if may_kill_daemon => ("daemons killed", "KILL", daemon),
            (1 | 2 | 7 | 8, Some(server)) => ("servers killed", "KILL", server),
            (3, Some(server)) => ("servers stopped", "STOP", server),
            (4, _) => ("daemons stopped", "STOP", daemon),
            (5 | 9, _) => ("clients stopped", "STOP", client),
            _ => ("clients killed", "KILL", client),
        };
        signal(how, victim);
        *frozen = (how == "STOP").then_some(victim);
        if let Some(daemon) = frozen.take_if(|pid| *pid == daemon) {
            std::thread::sleep(Duration::from_millis(300));
            signal("CONT", daemon);
        }
        name
    }
}

/// A check's report. A look-up must give the right answer, unless the daemon died under it.
fn report(output: &Output, steps: &[&str]) -> Option<Value> {
    if output.stdout.starts_with('{') && output.status != -1 {
        return Some(output.json());
    }
    let is_excused = (output.status == -1 && steps.contains(&"clients killed"))
        || (output.stderr.contains("the daemon ended") && steps.contains(&"daemons killed"));
    assert!(is_excused || output.stdout.contains("take0"), "after {steps:?}: {output:#?}");
    None
}
