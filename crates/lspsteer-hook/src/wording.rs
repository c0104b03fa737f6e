//! The few sentences that are the hook's own, and how several daemons' notes become one.

use camino::Utf8Path;
use lspsteer_core::quote;
use lspsteer_ipc::hook::HookReply;

use crate::event::Kind;

/// Claude Code, Codex and Cursor cut or drop a note of 10,000.
const LONGEST_NOTE: usize = 9000;
const CUT: &str = "\n(cut short; `lspsteer check` in each folder lists the rest)";

pub(crate) const NO_PROJECT: &str =
    "lspsteer: the agent was not started in a project's folder, so its edits are not checked.";

pub(crate) fn untrusted(harness: &str) -> String {
    format!(
        "lspsteer: its plugin does nothing in this folder until you trust the folder to {harness}, or run `lspsteer init`."
    )
}

pub(crate) fn failure(cause: &str) -> String {
    format!("lspsteer: edits are not being checked: {}. Run `lspsteer doctor` to see why.", quote(cause, 500))
}

pub(crate) fn not_verified(cause: &str) -> String {
    format!("lspsteer: this work was not verified: {}. Run `lspsteer check` to verify it.", quote(cause, 500))
}

/// For a failure that cannot be recorded as told. Rare events stand in for "once".
pub(crate) fn unremembered_failure(kind: &Kind, cause: &str) -> HookReply {
    let text = if kind.is_stop() { not_verified(cause) } else { failure(cause) };
    HookReply { model: None, user: is_rare(kind).then_some(text) }
}

pub(crate) fn is_rare(kind: &Kind) -> bool {
    matches!(kind, Kind::SessionStart | Kind::Stop { .. })
}

pub(crate) fn placed(text: &str, root: Option<&Utf8Path>) -> String {
    match root {
        Some(root) => format!("{}\n(paths are relative to {})", text.trim_end(), quote(root.as_str(), 500)),
        None => text.to_owned(),
    }
}

/// Each text gets an equal share, so that every root's first line, with its totals, is kept.
pub(crate) fn joined(texts: &[String]) -> Option<String> {
    let share = LONGEST_NOTE.checked_div(texts.len())?;
    Some(texts.iter().map(|text| fitted(text, share)).collect::<Vec<_>>().join("\n\n"))
}

/// Drops lines from the end, but not the last, which may name the root. The share includes a blank line.
fn fitted(text: &str, share: usize) -> String {
    if text.len() + 2 <= share {
        return text.to_owned();
    }
    let (body, last) = text.rsplit_once('\n').filter(|(_, last)| last.len() < 600).unwrap_or((text, ""));
    let kept = &body[..body.floor_char_boundary(share.saturating_sub(CUT.len() + last.len() + 3))];
    format!("{}{CUT}\n{last}", kept.rsplit_once('\n').map_or(kept, |(lines, _)| lines))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_notes_from_several_roots_fit_and_keep_their_totals_and_places() {
        let note = |root: &str| {
            placed(&format!("lspsteer: 500 new errors\n{}", "é.ts:1\n".repeat(700)), Some(root.into()))
        };
        let text = joined(&[note("/a"), note("/b"), note("/c")]).unwrap();
        assert!(text.len() <= LONGEST_NOTE);
        assert_eq!(text.matches("500 new errors").count(), 3);
        assert_eq!(text.matches("(paths are relative to /").count(), 3);
        assert_eq!(joined(&[]), None);
    }
}
