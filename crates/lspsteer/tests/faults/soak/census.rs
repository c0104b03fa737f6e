//! Finds the processes that belong to a project, whoever their parent now is.

use std::collections::BTreeSet;
use std::fs;

use lspsteer_testkit::project::Project;

/// A daemon and all that it starts are in a session of their own.
#[derive(Default)]
pub(super) struct Census {
    sessions: BTreeSet<u32>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Usage {
    pub(super) resident_bytes: u64,
    pub(super) descriptors: u64,
}

impl Census {
    pub(super) fn watch(&mut self, daemon: u32) {
        self.sessions.extend(session_of(daemon));
    }

    /// Those in the session of a daemon that was watched, and any other that has the project's `HOME`.
    pub(super) fn processes(&self, project: &Project) -> BTreeSet<u32> {
        let home = format!("HOME={}\0", project.home);
        let has_home = |pid: u32| {
            fs::read_to_string(format!("/proc/{pid}/environ")).is_ok_and(|all| all.contains(&home))
        };
        let pids = fs::read_dir("/proc")
            .unwrap()
            .flatten()
            .filter_map(|entry| entry.file_name().to_str()?.parse().ok());
        pids.filter(|pid| {
            session_of(*pid).is_some_and(|session| self.sessions.contains(&session) || has_home(*pid))
        })
        .collect()
    }
}

pub(super) fn descriptors(pid: u32) -> u64 {
    fs::read_dir(format!("/proc/{pid}/fd")).unwrap().count() as u64
}

/// `None` for a process that has exited.
fn session_of(pid: u32) -> Option<u32> {
    let facts = fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    let facts: Vec<_> = facts.rsplit_once(") ")?.1.split(' ').collect();
    facts[3].parse().ok().filter(|_| facts[0] != "Z")
}
