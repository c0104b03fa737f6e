//! The hook events of a Claude Code turn, each timed as a whole process.

use std::time::Instant;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use crate::process::{output, printed};
use crate::project::{Files, Project};

pub(super) struct Reply {
    pub(super) milliseconds: f64,
    pub(super) for_model: String,
    pub(super) for_user: String,
}

/// The result of `work`, and the milliseconds that it took.
pub(super) fn timed<T>(work: impl FnOnce() -> Result<T>) -> Result<(T, f64)> {
    let start = Instant::now();
    Ok((work()?, start.elapsed().as_secs_f64() * 1000.0))
}

pub(super) fn begin(project: &Project<'_>) -> Result<Reply> {
    hook(project, json!({"hook_event_name": "UserPromptSubmit", "prompt": "Make the change."}))
}

/// A shell command, so that lspsteer has to find out by itself what changed. Gives the after-edit note.
pub(super) fn edit(project: &mut Project<'_>, files: &Files) -> Result<Reply> {
    let event = |name| {
        json!({
            "hook_event_name": name, "tool_name": "Bash", "tool_use_id": "1",
            "tool_input": {"command": "sh edit.sh"}, "tool_response": {},
        })
    };
    hook(project, event("PreToolUse"))?;
    project.set(files)?;
    hook(project, event("PostToolUse"))
}

pub(super) fn stop(project: &Project<'_>) -> Result<Reply> {
    hook(project, json!({"hook_event_name": "Stop", "stop_hook_active": false}))
}

fn hook(project: &Project<'_>, mut payload: Value) -> Result<Reply> {
    payload["session_id"] = "speed".into();
    payload["transcript_path"] = "".into();
    payload["cwd"] = json!(project.root);
    let (mut command, payload) = (project.lspsteer("hook"), payload.to_string());
    let (output, milliseconds) = timed(|| output(&mut command, &payload))?;
    ensure!(output.status.success(), "the hook failed: {}", printed(&output));
    let reply: Value = serde_json::from_slice(&output.stdout).unwrap_or_default();
    let for_model = reply["reason"].as_str().or(reply["hookSpecificOutput"]["additionalContext"].as_str());
    let for_user = reply["systemMessage"].as_str().unwrap_or_default().to_owned();
    Ok(Reply { milliseconds, for_model: for_model.unwrap_or_default().to_owned(), for_user })
}

/// Whether a note has `path:12`, or `path:8,12`.
pub(super) fn mentions(note: &str, path: &str, line: u64) -> bool {
    note.split(&format!("{path}:")).skip(1).any(|rest| {
        let numbers = rest.split(|c: char| !c.is_ascii_digit() && c != ',').next().unwrap_or_default();
        numbers.split(',').any(|number| number.parse() == Ok(line))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_column_is_not_a_line() {
        let found =
            [3, 21, 8, 40, 4].map(|line| mentions("a.ts:3:21 ts1\n also at a.ts:8,40, b.ts:4", "a.ts", line));
        assert_eq!(found, [true, false, true, true, false]);
    }
}
