//! Signals and counts the processes that a test has started.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{Read, Seek};
use std::process::{Child, Command};

use lspsteer_testkit::project::{Output, Project, is_running, run, wait_until};

/// A client that runs while the test goes on. Dropping it kills it.
pub(crate) struct Client {
    child: Child,
    streams: [File; 2],
}

impl Client {
    pub(crate) fn start(project: &Project, arguments: &[&str], input: &str) -> Self {
        let [mut stdin, stdout, stderr] = [(); 3].map(|()| tempfile::tempfile().unwrap());
        std::io::Write::write_all(&mut stdin, input.as_bytes()).and_then(|()| stdin.rewind()).unwrap();
        let mut command = project.command(&project.program);
        command.args(arguments).stdin(stdin);
        command.stdout(stdout.try_clone().unwrap()).stderr(stderr.try_clone().unwrap());
        Self { child: command.spawn().unwrap(), streams: [stdout, stderr] }
    }

    pub(crate) fn check(project: &Project) -> Self {
        Self::start(project, &["check", "--json"], "")
    }

    pub(crate) fn pid(&self) -> u32 {
        self.child.id()
    }

    #[track_caller]
    pub(crate) fn finish(mut self) -> Output {
        wait_until("a client has ended", || self.child.try_wait().unwrap().is_some());
        let [stdout, stderr] = self.streams.each_mut().map(|stream| {
            let mut text = String::new();
            stream.rewind().and_then(|()| stream.read_to_string(&mut text)).unwrap();
            text
        });
        Output { status: self.child.wait().unwrap().code().unwrap_or(-1), stdout, stderr }
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// Tells whether the process was still there.
pub(crate) fn signal(name: &str, pid: u32) -> bool {
    run(Command::new("/bin/sh").args(["-c", &format!("kill -s {name} {pid}")]), "").status == 0
}

/// A process's live children, their children, and so on.
pub(crate) fn descendants(pid: u32) -> BTreeSet<u32> {
    let table = run(Command::new("ps").args(["-A", "-o", "pid=", "-o", "ppid=", "-o", "stat="]), "").stdout;
    let rows = table.lines().map(|line| line.split_whitespace().collect::<Vec<_>>());
    let parents: Vec<(u32, u32)> = rows
        .filter(|row| !row[2].starts_with('Z'))
        .map(|row| (row[0].parse().unwrap(), row[1].parse().unwrap()))
        .collect();
    let (mut found, mut pending) = (BTreeSet::new(), vec![pid]);
    while let Some(next) = pending.pop() {
        let children = parents.iter().filter(|(_, parent)| *parent == next).map(|(child, _)| *child);
        pending.extend(children.filter(|child| found.insert(*child)));
    }
    found
}

#[track_caller]
pub(crate) fn wait_for_end(pids: impl IntoIterator<Item = u32>) {
    for pid in pids {
        wait_until(&format!("process {pid} has ended"), || !is_running(pid));
    }
}
