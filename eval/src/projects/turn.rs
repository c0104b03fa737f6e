//! One Claude Code session with one turn, which makes one edit.

use std::time::Instant;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::edits::Edit;
use super::installed::Installed;
use crate::process::{digest, output, printed};
use crate::project::{Files, Project};

pub(super) struct Turn {
    pub(super) note: String,
    pub(super) note_seconds: f64,
    pub(super) ending: Ending,
    /// What the stop told the model and the user.
    pub(super) said: String,
    pub(super) stop_seconds: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Ending {
    Blocked,
    Unverified,
    Passed,
}

/// A copy whose daemon has checked it once, whatever the verdict was.
pub(super) fn warm_copy<'a>(installed: &Installed<'a>) -> Result<Project<'a>> {
    let project = installed.copy()?;
    let first = output(&mut project.lspsteer("check --all"), "")?;
    let summary = printed(&first).lines().next().unwrap_or_default().to_owned();
    println!("{}: first check: {summary}", installed.recipe.name);
    Ok(project)
}

/// The session is a new one, since a standing gap is told only once in each. The edit is undone after it.
pub(super) fn take(project: &mut Project<'_>, edit: &Edit) -> Result<Turn> {
    let send = |project: &Project<'_>, event, fields| hook(project, &edit.name, event, fields);
    send(project, "SessionStart", json!({"source": "startup"}))?;
    send(project, "UserPromptSubmit", json!({"prompt": "Make the change."}))?;
    let call = tool_call(project, &edit.files);
    send(project, "PreToolUse", call.clone())?;
    project.set(&edit.files)?;
    let (after_edit, note_seconds) = send(project, "PostToolUse", call)?;
    let (stop, stop_seconds) = send(project, "Stop", json!({"stop_hook_active": false}))?;
    send(project, "SessionEnd", json!({"reason": "other"}))?;
    project.set(&Files::new())?;
    let note = after_edit["hookSpecificOutput"]["additionalContext"].as_str().unwrap_or_default().to_owned();
    let said = ["reason", "systemMessage"].iter().filter_map(|field| stop[field].as_str());
    let said = said.collect::<Vec<_>>().join("\n");
    Ok(Turn { note, note_seconds, ending: ending(&stop), said, stop_seconds })
}

fn ending(stop: &Value) -> Ending {
    if stop["decision"] == "block" {
        Ending::Blocked
    } else if stop["systemMessage"].as_str().is_some_and(|message| message.contains("not verified")) {
        Ending::Unverified
    } else {
        Ending::Passed
    }
}

/// One file is written with the Write tool. Anything else takes a shell command.
fn tool_call(project: &Project<'_>, files: &Files) -> Value {
    let (name, input) = match files.first_key_value() {
        Some((path, Some(text))) if files.len() == 1 => {
            ("Write", json!({"file_path": project.root.join(path), "content": text}))
        }
        _ => ("Bash", json!({"command": "sh edit.sh"})),
    };
    json!({"tool_name": name, "tool_use_id": "1", "tool_input": input, "tool_response": {}})
}

/// The reply, and the seconds that it took.
fn hook(project: &Project<'_>, edit: &str, event: &str, mut payload: Value) -> Result<(Value, f64)> {
    payload["hook_event_name"] = event.into();
    payload["session_id"] = digest(edit).into();
    payload["transcript_path"] = "".into();
    payload["cwd"] = json!(project.root);
    let start = Instant::now();
    let output = output(&mut project.lspsteer("hook"), &payload.to_string())?;
    let seconds = start.elapsed().as_secs_f64();
    ensure!(output.status.success(), "the {event} hook failed: {}", printed(&output));
    let is_silent = output.stdout.trim_ascii().is_empty();
    Ok((if is_silent { Value::Null } else { serde_json::from_slice(&output.stdout)? }, seconds))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_block_or_an_admitted_gap_is_not_a_pass() {
        let endings = [
            json!({"decision": "block", "reason": "1 new error"}),
            json!({"systemMessage": "lspsteer: this turn's work was not verified."}),
            json!({"systemMessage": "The turn ended with these errors."}),
            Value::Null,
        ];
        assert_eq!(
            endings.map(|stop| ending(&stop)),
            [Ending::Blocked, Ending::Unverified, Ending::Passed, Ending::Passed]
        );
    }
}
