//! The parts of a change that can break other code, and which of them an error follows from.
//! Causes order and word the findings. They never decide whether something is reported.

use std::collections::HashMap;
use std::sync::Arc;

use crate::lookup::words::mentions;
use crate::matching::lines_of;
use crate::{
    Change, ChangeKind, Declaration, Difference, Finding, Lines, Origin, Position, RelPath, Snapshot, quote,
    shorten,
};

/// A change with more files than this is not explained declaration by declaration.
const MOST_FILES: usize = 200;
const SIGNATURE_BYTES: usize = 220;
/// How much of an error's own text is searched for a cause's name.
const HEAD_CHARACTERS: u32 = 400;
/// What checkers say of a member that a type has to have.
const LACKING: [&str; 5] = ["missing", "implement", "abstract", "not present", "incompatible with protocol"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cause {
    pub path: RelPath,
    /// The word by which other code names it: a declaration's, or a module's.
    pub word: String,
    pub kind: CauseKind,
}

/// In the order in which an error is tried against them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum CauseKind {
    Signature {
        name: String,
        line: u32,
        was: String,
        now: String,
    },
    Renamed {
        name: String,
        line: u32,
        was: String,
        now: String,
    },
    Removed {
        name: String,
        was: String,
    },
    /// A new member of a type that was there, which its implementations lack.
    Added {
        name: String,
        line: u32,
        now: String,
    },
    FileDeleted,
    FileMoved {
        to: RelPath,
    },
    /// The signature reads the same, but what is inferred from the body may not.
    Body {
        name: String,
        line: u32,
    },
    /// Another version of the dependency that `word` names.
    Upgraded {
        was: String,
        now: String,
    },
}

/// Gives a file's declarations, if its language has a parser.
pub type Declarations<'a> = &'a dyn Fn(&Snapshot, &RelPath) -> Option<Arc<[Declaration]>>;

pub fn find_causes(
    difference: &Difference,
    is_source: impl Fn(&RelPath) -> bool,
    declarations: Declarations,
) -> Vec<Cause> {
    let mut causes = Vec::new();
    let is_cause = |change: &&Change| match change.kind {
        ChangeKind::Created => false,
        ChangeKind::Modified => is_source(&change.path) && difference.new.original(&change.path).is_none(),
        ChangeKind::Deleted => is_source(&change.path),
    };
    let changes = difference.changes.iter().filter(is_cause);
    for change in changes.take(MOST_FILES) {
        let path = &change.path;
        if change.kind == ChangeKind::Deleted {
            let kind = difference
                .destination(path)
                .map_or(CauseKind::FileDeleted, |to| CauseKind::FileMoved { to: to.clone() });
            causes.push(Cause { path: path.clone(), word: module_word(path).to_owned(), kind });
        } else if let Some((old, new)) =
            declarations(&difference.old, path).zip(declarations(&difference.new, path))
        {
            let mut own = changed_declarations(difference, path, &old, &new);
            // What git ignores may hold a secret, in its old version too.
            own.retain(|cause| !difference.new.is_generated(path) || !cause.has_value());
            causes.extend(own);
        }
    }
    causes.sort_by_key(Cause::rank);
    causes
}

/// Points each new finding at the cause that its text mentions, if any.
pub fn link_causes(findings: &mut [Finding], causes: &[Cause], current: &Snapshot) {
    let is_broad =
        |index: &usize| !matches!(causes[*index].kind, CauseKind::Added { .. } | CauseKind::Upgraded { .. });
    let mut broad = (0..causes.len()).filter(is_broad);
    let only = broad.next().filter(|_| broad.next().is_none());
    for file in findings.chunk_by_mut(|first, second| first.path == second.path) {
        if file.iter().all(|finding| finding.origin != Origin::Introduced) {
            continue;
        }
        let lines = lines_of(current, &file[0].path);
        let upgrade = causes.iter().position(|cause| {
            let is_named = |text: &Arc<str>| {
                mentions(text, &cause.word) || mentions(text, &cause.word.replace('-', "_"))
            };
            matches!(cause.kind, CauseKind::Upgraded { .. })
                && current.text(&file[0].path).is_some_and(is_named)
        });
        for finding in file
            .iter_mut()
            .filter(|finding| finding.origin == Origin::Introduced && !finding.diagnostic.is_syntax)
        {
            let range = finding.diagnostic.range;
            let end = range
                .end
                .min(Position { column: range.start.column.saturating_add(HEAD_CHARACTERS), ..range.start });
            let message = &finding.diagnostic.message;
            let texts = [lines.slice(crate::Range { end, ..range }), message, &finding.source_line];
            let can_explain = |cause: &Cause| match cause.kind {
                CauseKind::Added { .. } => {
                    mentions(message, &cause.word) && LACKING.iter().any(|word| message.contains(word))
                }
                CauseKind::Upgraded { .. } => false,
                _ => cause.path != finding.path || !cause.is_declared_on(range.start.line),
            };
            let mentioned = |text: &&str| {
                causes.iter().position(|cause| can_explain(cause) && mentions(text, &cause.word))
            };
            let likely = upgrade.or(only).filter(|_| !finding.is_in_changed_file);
            finding.cause =
                texts.iter().filter_map(mentioned).min_by_key(|&index| causes[index].rank()).or(likely);
        }
    }
}

impl Cause {
    /// "tideAt changed in src/tides.ts:1"
    pub fn title(&self) -> String {
        let path = quote(self.path.as_str(), 200);
        match &self.kind {
            CauseKind::Signature { name, line, .. } => {
                format!("{} changed in {path}:{line}", quote(name, 80))
            }
            CauseKind::Renamed { name, line, .. } => {
                format!("{} was renamed in {path}:{line}", quote(name, 80))
            }
            CauseKind::Removed { name, .. } => format!("{} was removed from {path}", quote(name, 80)),
            CauseKind::Added { name, line, .. } => format!("{} was added in {path}:{line}", quote(name, 80)),
            CauseKind::Upgraded { was, now } => {
                format!(
                    "{} went from {} to {} in {path}",
                    quote(&self.word, 120),
                    quote(was, 40),
                    quote(now, 40)
                )
            }
            CauseKind::FileDeleted => format!("the file {path} was deleted"),
            CauseKind::FileMoved { to } => {
                format!("the file {path} was moved to {}", quote(to.as_str(), 200))
            }
            CauseKind::Body { name, line } => {
                format!("the body of {} changed in {path}:{line}", quote(name, 80))
            }
        }
    }

    /// The old and the new signature, quoted. Long ones lose what they share.
    pub fn signatures(&self) -> (Option<String>, Option<String>) {
        match &self.kind {
            CauseKind::Signature { was, now, .. } | CauseKind::Renamed { was, now, .. } => {
                let [was, now] = shorten::difference(was, now, SIGNATURE_BYTES);
                (Some(was), Some(now))
            }
            CauseKind::Removed { was, .. } => (Some(quote(was, SIGNATURE_BYTES)), None),
            CauseKind::Added { now, .. } => (None, Some(quote(now, SIGNATURE_BYTES))),
            _ => (None, None),
        }
    }

    fn has_value(&self) -> bool {
        let (was, now) = self.signatures();
        was.iter()
            .chain(&now)
            .any(|signature| signature.contains(['"', '\'', '`']) || signature.contains(" = "))
    }

    fn rank(&self) -> u8 {
        match self.kind {
            CauseKind::Signature { .. } | CauseKind::Renamed { .. } | CauseKind::Removed { .. } => 0,
            CauseKind::Added { .. } | CauseKind::FileDeleted | CauseKind::FileMoved { .. } => 1,
            CauseKind::Body { .. } | CauseKind::Upgraded { .. } => 2,
        }
    }

    /// An error on a declaration's own line mentions its name without being a use of it.
    fn is_declared_on(&self, error_line: u32) -> bool {
        matches!(self.kind, CauseKind::Signature { line, .. } | CauseKind::Renamed { line, .. } | CauseKind::Body { line, .. } if line == error_line)
    }
}

/// The word by which importers name a file.
pub(crate) fn module_word(path: &RelPath) -> &str {
    let mut names = path.as_str().rsplit('/');
    let stem = names.next().and_then(|name| name.split('.').next()).unwrap_or("");
    if matches!(stem, "index" | "__init__" | "mod" | "init") { names.next().unwrap_or(stem) } else { stem }
}

fn changed_declarations(
    difference: &Difference,
    path: &RelPath,
    old: &[Declaration],
    new: &[Declaration],
) -> Vec<Cause> {
    let (old_lines, new_lines) = (lines_of(&difference.old, path), lines_of(&difference.new, path));
    let mut unclaimed: HashMap<&str, Vec<&Declaration>> = HashMap::new();
    new.iter().for_each(|declaration| unclaimed.entry(&declaration.name).or_default().push(declaration));
    let mut claim = |old: &Declaration, test: &dyn Fn(&Declaration) -> bool| {
        let namesakes = unclaimed.get_mut(old.name.as_str())?;
        Some(namesakes.remove(namesakes.iter().position(|new| test(new))?))
    };
    // Overloads share a name, so the ones that did not change are set aside first.
    let mut pairs: Vec<_> =
        old.iter().map(|old| (old, claim(old, &|new| new.signature == old.signature))).collect();
    pairs.iter_mut().filter(|(_, new)| new.is_none()).for_each(|(old, new)| *new = claim(old, &|_| true));
    let mut added: Vec<_> = unclaimed.into_values().flatten().collect();
    added.sort_by_key(|declaration| declaration.position);

    let source = |lines: &Lines<'_>, declaration: &Declaration| {
        quote(lines.slice(crate::Range { start: declaration.position, ..declaration.range }), usize::MAX)
    };
    let mut changed: Vec<(&Declaration, CauseKind)> = Vec::new();
    for (old, new) in pairs {
        let (name, was) = (old.name.clone(), old.signature.clone());
        let is_renamed_to = |new: &Declaration| {
            new.short_name() != old.short_name()
                && was.replacen(old.short_name(), new.short_name(), 1) == new.signature
        };
        let kind = match new {
            // A long value is cut short in a signature, perhaps before what changed.
            Some(new)
                if !old.is_function
                    && was.ends_with('…')
                    && source(&old_lines, old) != source(&new_lines, new) =>
            {
                let (was, now) = (source(&old_lines, old), source(&new_lines, new));
                CauseKind::Signature { name, line: new.position.line, was, now }
            }
            Some(new) if new.signature != was => {
                CauseKind::Signature { name, line: new.position.line, was, now: new.signature.clone() }
            }
            Some(new)
                if old_lines
                    .slice(old.range)
                    .split_whitespace()
                    .eq(new_lines.slice(new.range).split_whitespace()) =>
            {
                continue;
            }
            Some(new) => CauseKind::Body { name, line: new.position.line },
            None => match added.iter().position(|new| is_renamed_to(new)).map(|index| added.remove(index)) {
                Some(new) => {
                    CauseKind::Renamed { name, line: new.position.line, was, now: new.signature.clone() }
                }
                None => CauseKind::Removed { name, was },
            },
        };
        changed.push((old, kind));
    }
    // A class whose method changed is not a second cause.
    let holds_another = |outer: &Declaration| {
        changed.iter().any(|(inner, _)| inner.range != outer.range && outer.range.contains(inner.range.start))
    };
    let causes =
        changed.iter().filter(|(old, kind)| !matches!(kind, CauseKind::Body { .. }) || !holds_another(old));
    let is_member = |new: &&Declaration| {
        new.name.rsplit_once('.').is_some_and(|(container, _)| old.iter().any(|old| old.name == container))
    };
    let members = added.into_iter().filter(is_member).map(|new| {
        (
            new,
            CauseKind::Added { name: new.name.clone(), line: new.position.line, now: new.signature.clone() },
        )
    });
    let causes = causes.cloned().chain(members);
    causes.map(|(named, kind)| Cause { path: path.clone(), word: word_of(named).to_owned(), kind }).collect()
}

/// A constructor is used by its class's name.
fn word_of(declaration: &Declaration) -> &str {
    let mut names = declaration.name.rsplit('.');
    let last = names.next().unwrap_or("");
    if matches!(last, "constructor" | "__init__" | "__new__") { names.next().unwrap_or(last) } else { last }
}
