//! The one quick fix that a note names, where there is little doubt that it is what was meant.

use futures_util::future::BoxFuture;
use lspsteer_core::lookup::words;
use lspsteer_core::{Diagnostic, RelPath};

use super::{Asker, edits};
use crate::Session;

/// What the title of such a fix says.
const CLEAR_FIXES: &[&str] = &["import", "include", "spelling", "similar name", "did you mean", "await"];
const UNWANTED_FIXES: &[&str] = &["ignore", "disable", "suppress", "remove", "delete", "organize", "all"];

/// Gives the quick fixes for a diagnostic.
pub type FixSource = for<'a> fn(&'a Session, &'a RelPath, &'a Diagnostic) -> BoxFuture<'a, Option<Vec<Fix>>>;

pub struct Fix {
    pub title: String,
    pub inserted_text: String,
    pub is_preferred: bool,
}

impl Asker<'_> {
    /// The fix's title. Two modules that export the name are a choice, and a choice is not ours to make.
    pub(super) async fn clear_fix(&self, path: &RelPath, diagnostic: &Diagnostic) -> Option<String> {
        if diagnostic.is_syntax || diagnostic.range.start.line != diagnostic.range.end.line {
            return None;
        }
        let mut fixes = match self.session.fix_source {
            Some(source) => source(self.session, path, diagnostic).await?,
            None => self.fixes_from_actions(path, diagnostic).await?,
        };
        fixes.retain(|fix| fix.is_clear(&self.session.habits.suppression_marks));
        if fixes.len() > 1 {
            fixes.retain(|fix| fix.is_preferred);
        }
        let [fix] = <[Fix; 1]>::try_from(fixes).ok()?;
        Some(fix.title)
    }

    async fn fixes_from_actions(&self, path: &RelPath, diagnostic: &Diagnostic) -> Option<Vec<Fix>> {
        let actions = self.fixes(path, diagnostic).await.ok()?.into_iter();
        let fixes = actions.map(|action| Fix {
            inserted_text: edits::inserted_text(&action),
            is_preferred: action.is_preferred,
            title: action.title,
        });
        Some(fixes.collect())
    }
}

impl Fix {
    fn is_clear(&self, suppression_marks: &[String]) -> bool {
        let title = self.title.to_lowercase();
        let opening = title.split(['\'', '"', '`']).next().unwrap_or_default();
        CLEAR_FIXES.iter().any(|phrase| words::mentions(&title, phrase))
            && !UNWANTED_FIXES.iter().any(|word| words::mentions(opening, word))
            && !suppression_marks.iter().any(|mark| self.inserted_text.contains(mark))
    }
}
