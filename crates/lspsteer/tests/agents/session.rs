//! A small TypeScript project, and a Claude Code session that works in it through the hook.

use std::cell::Cell;

use camino::Utf8PathBuf;
use lspsteer_testkit::project::{Output, Project, is_running, run, wait_until};
use lspsteer_testkit::tools::Tool;
use serde_json::{Value, json};

pub(crate) const TIDES: &str = "src/tides.ts";
pub(crate) const GOOD_TIDES: &str = "export function tideAt(hour: number): number {\n  return hour / 2;\n}\n";
/// Right in itself, and wrong for the caller at `CALLER`.
pub(crate) const BAD_TIDES: &str =
    "export function tideAt(hour: number, port: string): number {\n  return hour / port.length;\n}\n";
pub(crate) const CALLER: &str = "src/chart.ts:2";
/// Only an error that is held against the session is given with its column.
pub(crate) const BLAMED_CALLER: &str = "src/chart.ts:2:21";
pub(crate) const GOOD: &str = "export const depth: number = 1;\n";
pub(crate) const BAD: &str = "export const depth: number = 'deep';\n";

/// Committed, with one old error.
pub(crate) fn harbour() -> Project {
    let project = fill(Project::new(crate::PROGRAM));
    project.commit();
    project
}

pub(crate) fn fill(project: Project) -> Project {
    let project =
        project.with_tool(&Tool::TypeScript7.installed()).with_variable("LSPSTEER_TIMEOUTS_AFTER_EDIT", "30");
    project
        .write(".gitignore", "node_modules\n.claude/worktrees\n")
        .write(
            "tsconfig.json",
            r#"{"compilerOptions": {"strict": true, "noEmit": true}, "include": ["src"]}"#,
        )
        .write(TIDES, GOOD_TIDES)
        .write("src/chart.ts", "import { tideAt } from './tides';\nexport const noon = tideAt(12);\n")
        .write("src/old.ts", "export const name: string = 1;\n");
    project
}

pub(crate) fn kill_daemon(project: &Project) {
    let pid = project.daemon_pid().expect("a daemon runs");
    project.shell(&format!("kill -KILL {pid}"));
    wait_until("the daemon has ended", || !is_running(pid));
}

#[derive(Debug, Default, PartialEq)]
pub(crate) struct Reply {
    pub(crate) model: String,
    pub(crate) user: String,
    pub(crate) blocks: bool,
}

impl Reply {
    #[track_caller]
    pub(crate) fn of(output: Output) -> Self {
        let output = output.succeeded();
        assert_eq!(output.stderr, "");
        let reply = if output.stdout.is_empty() { Value::Null } else { output.json() };
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        Self {
            model: text(&reply["reason"]) + &text(&reply["hookSpecificOutput"]["additionalContext"]),
            user: text(&reply["systemMessage"]),
            blocks: reply["decision"] == "block",
        }
    }

    #[track_caller]
    pub(crate) fn is_silent(&self) {
        assert_eq!(*self, Self::default());
    }

    #[track_caller]
    pub(crate) fn says(&self, text: &str) -> &Self {
        assert!(self.model.contains(text), "the model is not told {text:?}: {self:#?}");
        self
    }

    #[track_caller]
    pub(crate) fn omits(&self, text: &str) -> &Self {
        assert!(!self.model.contains(text), "the model is told {text:?}: {self:#?}");
        self
    }

    #[track_caller]
    pub(crate) fn tells_user(&self, text: &str) -> &Self {
        assert!(self.user.contains(text), "the user is not told {text:?}: {self:#?}");
        self
    }

    #[track_caller]
    pub(crate) fn blocks_for(&self, place: &str) -> &Self {
        assert!(self.blocks, "no block: {self:#?}");
        self.says(place)
    }

    #[track_caller]
    pub(crate) fn lets_go(&self) -> &Self {
        assert!(!self.blocks && self.model.is_empty(), "a block: {self:#?}");
        self
    }
}

pub(crate) struct Session<'a> {
    pub(crate) project: &'a Project,
    pub(crate) folder: Utf8PathBuf,
    /// Fields of every payload.
    pub(crate) common: Value,
    /// Sends each event twice, as Cursor does for a hook in two files, and gives both replies as one.
    pub(crate) stutters: bool,
    count: Cell<u32>,
}

impl<'a> Session<'a> {
    pub(crate) fn unannounced(project: &'a Project, id: &str) -> Self {
        let common = json!({"session_id": id});
        Self { project, folder: project.root.clone(), common, stutters: false, count: Cell::new(0) }
    }

    /// Started and prompted.
    pub(crate) fn begin(project: &'a Project, id: &str) -> Self {
        let session = Self::unannounced(project, id);
        session.start().is_silent();
        session.prompt().is_silent();
        session
    }

    pub(crate) fn subagent(&self, id: &str) -> Self {
        let mut subagent = Self::unannounced(self.project, "");
        subagent.common = merged(self.common.clone(), &json!({"agent_id": id}));
        subagent.count.set(1000);
        subagent.send("SubagentStart", &json!({})).is_silent();
        subagent
    }

    pub(crate) fn payload(&self, event: &str, fields: &Value) -> String {
        merged(merged(json!({"hook_event_name": event, "cwd": self.folder}), &self.common), fields)
            .to_string()
    }

    #[track_caller]
    pub(crate) fn send(&self, event: &str, fields: &Value) -> Reply {
        let payload = self.payload(event, fields);
        let mut reply = Reply::of(self.project.lspsteer_with_input(&["hook"], &payload));
        if self.stutters {
            let second = Reply::of(self.project.lspsteer_with_input(&["hook"], &payload));
            reply.model += &second.model;
            reply.blocks |= second.blocks;
        }
        reply
    }

    pub(crate) fn start(&self) -> Reply {
        self.send("SessionStart", &json!({"source": "startup"}))
    }

    pub(crate) fn prompt(&self) -> Reply {
        self.send("UserPromptSubmit", &json!({"prompt": "Go on.", "prompt_id": self.next_id()}))
    }

    pub(crate) fn stop(&self) -> Reply {
        self.send("Stop", &json!({}))
    }

    pub(crate) fn edit_call(&self, path: &str) -> Value {
        let input = json!({"file_path": self.project.root.join(path)});
        json!({"tool_name": "Write", "tool_use_id": self.next_id(), "tool_input": input})
    }

    pub(crate) fn shell_call(&self, script: &str) -> Value {
        json!({"tool_name": "Bash", "tool_use_id": self.next_id(), "tool_input": {"command": script}})
    }

    pub(crate) fn edit(&self, path: &str, text: &str) -> Reply {
        let call = self.edit_call(path);
        self.send("PreToolUse", &call).lets_go();
        self.project.write(path, text);
        self.send("PostToolUse", &call)
    }

    pub(crate) fn shell(&self, script: &str) -> Reply {
        let call = self.shell_call(script);
        self.send("PreToolUse", &call).lets_go();
        let ran = run(self.project.command("/bin/sh").current_dir(&self.folder).args(["-ec", script]), "");
        assert!(ran.status == 0 || script.ends_with("exit 3"), "{ran:#?}");
        self.send(if ran.status == 0 { "PostToolUse" } else { "PostToolUseFailure" }, &call)
    }

    fn next_id(&self) -> String {
        self.count.set(self.count.get() + 1);
        self.count.get().to_string()
    }
}

pub(crate) fn merged(mut object: Value, fields: &Value) -> Value {
    object.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    object
}
