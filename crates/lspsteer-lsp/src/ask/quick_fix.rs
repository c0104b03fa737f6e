//! The one quick fix that a note names, where there is little doubt that it is what was meant.

use lspsteer_core::lookup::words;
use lspsteer_core::{Diagnostic, RelPath};

use super::{Action, Asker, edits};

/// What the title of such a fix says.
const CLEAR_FIXES: &[&str] = &["import", "include", "spelling", "similar name", "did you mean", "await"];
const UNWANTED_FIXES: &[&str] = &["ignore", "disable", "suppress", "remove", "delete", "organize", "all"];

impl Asker<'_> {
    /// The fix's title. Two modules that export the name are a choice, and a choice is not ours to make.
    pub(super) async fn clear_fix(&self, path: &RelPath, diagnostic: &Diagnostic) -> Option<String> {
        if diagnostic.is_syntax || diagnostic.range.start.line != diagnostic.range.end.line {
            return None;
        }
        let mut fixes = self.fixes(path, diagnostic).await.ok()?;
        fixes.retain(|fix| is_clear(fix, &self.session.habits.suppression_marks));
        if fixes.len() > 1 {
            fixes.retain(|fix| fix.is_preferred);
        }
        let [fix] = <[Action; 1]>::try_from(fixes).ok()?;
        Some(fix.title)
    }
}

fn is_clear(fix: &Action, suppression_marks: &[String]) -> bool {
    let (title, inserted) = (fix.title.to_lowercase(), edits::inserted_text(fix));
    let opening = title.split(['\'', '"', '`']).next().unwrap_or_default();
    CLEAR_FIXES.iter().any(|phrase| words::mentions(&title, phrase))
        && !UNWANTED_FIXES.iter().any(|word| words::mentions(opening, word))
        && !suppression_marks.iter().any(|mark| inserted.contains(mark))
}
