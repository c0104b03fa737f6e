//! Turns a server's edit into the new text of each file, and into a diff. Nothing here writes.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use similar::TextDiff;

use crate::{Lines, Problem, Range, RelPath, Snapshot};

const CONTEXT_LINES: usize = 1;

/// Changes to a project. Every path and range is as it was before any of them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Edit {
    pub texts: BTreeMap<RelPath, Vec<TextEdit>>,
    /// Files or folders, each with its new path.
    pub moves: Vec<(RelPath, RelPath)>,
    pub created: BTreeSet<RelPath>,
    pub deleted: BTreeSet<RelPath>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TextEdit {
    pub range: Range,
    pub text: String,
}

/// Two edits change the same text of this file in different ways.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Clash(pub RelPath);

/// What happens to one file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileChange {
    /// `None` for a new file.
    pub from: Option<RelPath>,
    /// `None` for a deleted file.
    pub to: Option<RelPath>,
    /// What the file must still hold. `None` for a new file, or one whose text is not kept.
    pub old: Option<Arc<str>>,
    /// `None` if the content stays or goes as it is.
    pub new: Option<String>,
}

impl Edit {
    /// Adds the text edits of `other` that are not here yet, or none if one of them contradicts this edit.
    pub fn merge(&mut self, other: Self) -> Result<(), Clash> {
        let clash = other.texts.iter().find(|(path, edits)| {
            let mut known = self.texts.get(*path).into_iter().flatten();
            known.any(|known| edits.iter().any(|edit| edit != known && overlap(edit.range, known.range)))
        });
        if let Some((path, _)) = clash {
            return Err(Clash(path.clone()));
        }
        for (path, mut edits) in other.texts {
            let known = self.texts.entry(path).or_default();
            edits.retain(|edit| !known.contains(edit));
            known.append(&mut edits);
        }
        Ok(())
    }

    /// Where `path` is after the moves.
    pub fn destination(&self, path: &RelPath) -> RelPath {
        follow(self.moves.iter().map(|(from, to)| (from, to)), path)
    }

    /// Where the file that ends up at `path` is now.
    pub fn origin(&self, path: &RelPath) -> RelPath {
        follow(self.moves.iter().rev().map(|(from, to)| (to, from)), path)
    }

    /// The files that would differ, in path order.
    pub fn changes(&self, snapshot: &Snapshot) -> Result<Vec<FileChange>, Problem> {
        let folders = self.moves.iter().map(|(from, _)| from).chain(&self.deleted);
        let displaced = folders.flat_map(|folder| snapshot.files().keys().filter(|path| path.is_in(folder)));
        let paths: BTreeSet<_> = self.texts.keys().chain(&self.created).chain(displaced).collect();
        let mut changes = Vec::new();
        for path in paths {
            let from = snapshot.contains(path).then(|| path.clone());
            let old = snapshot.text(path).cloned();
            let is_new = from.is_none() && self.created.contains(path);
            let edits = self.texts.get(path).map_or(&[][..], Vec::as_slice);
            let new = match &old {
                Some(old) => Some(apply(path, old, edits)?).filter(|new| **new != **old),
                None if is_new => Some(apply(path, "", edits)?),
                None if edits.is_empty() => None,
                None => return Err(untracked(path)),
            };
            let is_deleted = self.deleted.iter().any(|deleted| path.is_in(deleted));
            let to = (!is_deleted).then(|| self.destination(path));
            if new.is_some() || from != to {
                changes.push(FileChange { from, to, old, new });
            }
        }
        Ok(changes)
    }
}

impl FileChange {
    /// Where the file is afterwards, or where it was.
    pub fn path(&self) -> RelPath {
        self.to.clone().or_else(|| self.from.clone()).unwrap_or_else(RelPath::root)
    }

    /// The header of the file's unified diff, then each hunk. `git apply` takes them.
    pub fn diff(&self) -> (String, Vec<String>) {
        let old = self.old.as_deref().unwrap_or_default();
        let new = if self.to.is_some() { self.new.as_deref().unwrap_or(old) } else { "" };
        let diff = TextDiff::from_lines(old, new);
        let hunks: Vec<_> = diff
            .unified_diff()
            .context_radius(CONTEXT_LINES)
            .iter_hunks()
            .map(|hunk| hunk.to_string())
            .collect();
        let mut header = String::new();
        if let (Some(from), Some(to)) = (&self.from, &self.to) {
            header += &format!("diff --git a/{from} b/{to}\n");
            if from != to {
                header += &format!("rename from {from}\nrename to {to}\n");
            }
        }
        if !hunks.is_empty() || header.is_empty() {
            let side = |side, path: &Option<RelPath>| {
                path.as_ref().map_or("/dev/null".to_owned(), |path| format!("{side}/{path}"))
            };
            header += &format!("--- {}\n+++ {}\n", side("a", &self.from), side("b", &self.to));
        }
        (header, hunks)
    }
}

pub fn untracked(path: &RelPath) -> Problem {
    Problem::new(format!("the edit would change {path}, which git ignores or lspsteer cannot read as text"))
        .with_hint("nothing was written; make this change by hand")
}

/// `text` after the edits. New lines end as most of the text's lines do, and its BOM stays.
fn apply(path: &RelPath, text: &str, edits: &[TextEdit]) -> Result<String, Problem> {
    let lines = Lines::new(text);
    let line_end = if 2 * text.matches("\r\n").count() > text.matches('\n').count() { "\r\n" } else { "\n" };
    let mut edits: Vec<_> = edits.iter().collect();
    // Stable, because insertions at one place go in the order they were given.
    edits.sort_by_key(|edit| edit.range);
    let (mut edited, mut done) = (String::with_capacity(text.len()), 0);
    for edit in edits {
        let (start, end) = (lines.offset(edit.range.start), lines.offset(edit.range.end));
        if start < done || end < start {
            return Err(Problem::new(format!("the language server's edits to {path} overlap"))
                .with_hint("nothing was written; make this change by hand"));
        }
        edited += &text[done..start];
        edited += &edit.text.replace("\r\n", "\n").replace('\n', line_end);
        done = end;
    }
    Ok(edited + &text[done..])
}

fn overlap(left: Range, right: Range) -> bool {
    left.start == right.start || (left.start < right.end && right.start < left.end)
}

fn follow<'a>(moves: impl Iterator<Item = (&'a RelPath, &'a RelPath)>, path: &RelPath) -> RelPath {
    moves.fold(path.clone(), |path, (from, to)| {
        let below = path.is_in(from).then(|| path.as_str()[from.as_str().len()..].trim_start_matches('/'));
        below.and_then(|below| to.join(below)).unwrap_or(path)
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Position;

    fn path(text: &str) -> RelPath {
        RelPath::new(text).unwrap()
    }

    fn replace(line: u32, columns: std::ops::Range<u32>, text: &str) -> TextEdit {
        let at = |column| Position { line, column };
        TextEdit { range: Range { start: at(columns.start), end: at(columns.end) }, text: text.to_owned() }
    }

    fn edit(edits: Vec<TextEdit>) -> Edit {
        Edit { texts: [(path("a"), edits)].into(), ..Edit::default() }
    }

    #[test]
    fn line_ends_and_a_bom_are_kept() {
        let edits = [replace(2, 3..4, "y"), replace(1, 1..1, "one\n"), replace(1, 1..1, "two\r\n")];
        let edited = apply(&path("a"), "\u{feff}é\r\n🍜 x\r\n", &edits).unwrap();
        assert_eq!(edited, "\u{feff}one\r\ntwo\r\né\r\n🍜 y\r\n");
    }

    #[test]
    fn overlapping_edits_are_refused() {
        assert!(apply(&path("a"), "abcd", &[replace(1, 1..4, "x"), replace(1, 2..3, "y")]).is_err());
    }

    #[test]
    fn merging_drops_repeats_and_refuses_an_edit_that_contradicts() {
        let mut merged = edit(vec![replace(1, 1..2, "x")]);
        merged.merge(edit(vec![replace(1, 1..2, "x"), replace(2, 1..2, "x")])).unwrap();
        let refused = merged.merge(edit(vec![replace(1, 1..2, "y"), replace(3, 1..2, "y")]));
        assert_eq!(refused, Err(Clash(path("a"))));
        assert_eq!(merged, edit(vec![replace(1, 1..2, "x"), replace(2, 1..2, "x")]));
    }

    #[test]
    fn a_moved_folder_is_diffed_file_by_file() {
        let snapshot = Snapshot::of_texts([("a", "use b\n"), ("b/c", "1\n"), ("bb", "2\n")]);
        let edit = Edit { moves: vec![(path("b"), path("d/e"))], ..edit(vec![replace(1, 5..6, "e")]) };
        let diffs = edit.changes(&snapshot).unwrap().iter().map(FileChange::diff).collect::<Vec<_>>();
        assert_eq!(
            diffs.iter().map(|(header, hunks)| format!("{header}{}", hunks.concat())).collect::<String>(),
            "diff --git a/a b/a\n--- a/a\n+++ b/a\n@@ -1 +1 @@\n-use b\n+use e\n\
             diff --git a/b/c b/d/e/c\nrename from b/c\nrename to d/e/c\n"
        );
    }

    #[test]
    fn a_file_that_is_not_tracked_is_not_edited() {
        assert_eq!(
            edit(vec![replace(1, 1..1, "x")]).changes(&Snapshot::default()),
            Err(untracked(&path("a")))
        );
    }
}
