//! A committed project in the scripted server's toy language, with one old error.

use std::ops::Deref;

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_config::{Environment, Folders};
use lspsteer_testkit::project::{Project, findings, wait_until};
use lspsteer_testkit::scripted::{self, Action, Fault, Script, ScriptedServer};
use serde_json::Value;

use crate::PROGRAM;
use crate::processes::Client;

pub(crate) const GIVER: &str = "giver.toy";
/// Right in itself, and wrong for the file at `BROKEN`.
pub(crate) const BAD_GIVER: &str = "give chain\n";
pub(crate) const BROKEN: &str = "needer.toy:1:1";

pub(crate) struct Bench {
    pub(crate) project: Project,
    pub(crate) server: ScriptedServer,
}

impl Deref for Bench {
    type Target = Project;

    fn deref(&self) -> &Project {
        &self.project
    }
}

impl Bench {
    pub(crate) fn new(script: &Script) -> Self {
        let bench = Self::uncommitted(script);
        bench.commit();
        bench
    }

    pub(crate) fn healthy() -> Self {
        Self::new(&Script::default())
    }

    pub(crate) fn with_fault(fault: Fault) -> Self {
        Self::new(&Script::with_faults([fault]))
    }

    pub(crate) fn uncommitted(script: &Script) -> Self {
        let project = Project::new(PROGRAM).with_variable("LSPSTEER_TIMEOUTS_AFTER_EDIT", "30");
        let server = ScriptedServer::new(script);
        project.write_user_config(&server.config());
        project.write(GIVER, "give anchor\n").write("needer.toy", "need anchor\n");
        project.write("old.toy", "an old ERROR\n");
        Self { project, server }
    }

    /// Sets the variable `LSPSTEER_{key}` for later commands.
    pub(crate) fn set(&mut self, key: &str, value: &str) {
        self.project.variables.insert(format!("LSPSTEER_{key}"), value.to_owned());
    }

    /// Has a shell run `script`, and then become the server. More keys of the server can follow.
    pub(crate) fn wrap_server(&self, script: &str, keys: &str) {
        let program = scripted::program().as_str();
        let arguments = Value::from(["-c", &format!("{script}\nexec \"$0\""), program]);
        let config = self.server.config().replace(program, "/bin/sh");
        self.write_user_config(&format!("{config}args = {arguments}\n{keys}"));
    }

    /// Loads the server and records the baseline. Gives the server's process.
    #[track_caller]
    pub(crate) fn warm_up(&self) -> u32 {
        let report = self.check(&[]);
        assert!(report["verdict"] == "clean" && report["existing"] == 1, "{report:#}");
        self.server.starts()[0].pid
    }

    /// In a project of a few files, the quick stage is the whole proof.
    pub(crate) fn add_many_files(&self) -> &Self {
        for number in 0..20 {
            self.write(format!("filler-{number}.toy"), "");
        }
        self
    }

    /// From now on.
    pub(crate) fn set_fault(&self, fault: Fault) {
        self.server.set_script(&Script::with_faults([fault]));
    }

    pub(crate) fn break_it(&self) -> &Self {
        self.write(GIVER, BAD_GIVER);
        self
    }

    /// A check that is waiting for the server, which holds its first question until `release`.
    pub(crate) fn held_check(&self) -> Client {
        self.set_fault(Fault::on_pull(Action::Hold).times(1));
        let client = Client::check(self);
        self.server.wait_until_held();
        client
    }

    pub(crate) fn server_status(&self) -> Value {
        self.status()["servers"][0].take()
    }

    #[track_caller]
    pub(crate) fn wait_for_state(&self, state: &str) -> Value {
        wait_until(&format!("the server is {state}"), || self.server_status()["state"] == state);
        self.server_status()
    }

    /// How many messages with this method the servers have read.
    pub(crate) fn count(&self, method: &str) -> usize {
        self.server.received().iter().filter(|message| message["method"] == method).count()
    }

    pub(crate) fn folders(&self) -> Folders {
        Folders::locate(&Environment(self.variables.clone())).unwrap()
    }

    pub(crate) fn state(&self) -> Utf8PathBuf {
        self.folders().project_state(&self.root)
    }

    pub(crate) fn log(&self) -> String {
        self.lspsteer(&["logs"]).succeeded().stdout
    }
}

/// The report has exactly what `break_it` breaks, and is complete.
#[track_caller]
pub(crate) fn assert_broken(report: &Value) {
    assert_eq!(findings(report, "introduced"), [format!("{BROKEN} need")], "{report:#}");
    assert!(report["coverage"]["gaps"][0].is_null() && report["unattributed"][0].is_null(), "{report:#}");
}

#[track_caller]
pub(crate) fn assert_incomplete(report: &Value, reason: &str) {
    assert_eq!(report["verdict"], "incomplete", "{report:#}");
    assert_has(report["coverage"]["gaps"].to_string(), reason);
}

#[track_caller]
pub(crate) fn assert_has(text: impl ToString, part: &str) {
    let text = text.to_string();
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}

/// Everything below a folder, without following links.
pub(crate) fn walk(folder: &Utf8Path) -> Vec<Utf8PathBuf> {
    let entries = folder.read_dir_utf8().into_iter().flatten().flatten();
    let with_children = |path: Utf8PathBuf| {
        let below = if path.is_symlink() { Vec::new() } else { walk(&path) };
        [path].into_iter().chain(below)
    };
    entries.flat_map(|entry| with_children(entry.into_path())).collect()
}
