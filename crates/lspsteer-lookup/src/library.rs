//! Finds a library's member by its name, such as `httpx.Client.stream`, whether or not the project uses it.
//!
//! A server is shown a draft of some source with a line added that uses the member.

use std::collections::BTreeMap;
use std::sync::Arc;

use lspsteer_core::lookup::names::{self, Name};
use lspsteer_core::lookup::words::{self, Receiver};
use lspsteer_core::{Lines, RelPath, View, quote};
use lspsteer_ipc::lookup::{Outcome, Question};

use crate::answer::{Answer, NoAnswer};
use crate::declarations::files_with;
use crate::lookup::Lookup;
use crate::page::Row;
use crate::position::FilePosition;

const MOST_FILES: usize = 3;
const NEAREST: usize = 12;

struct Draft {
    place: FilePosition,
    text: Arc<str>,
}

/// The member's place in `lookup`'s draft. If only its owner is found, the answer is that one's nearest members.
pub(crate) async fn find(lookup: &Lookup<'_>, name: &Name) -> Result<Option<FilePosition>, NoAnswer> {
    if matches!(lookup.request.question, Question::Rename { .. } | Question::CodeAction { .. }) {
        return Ok(None);
    }
    let drafts = drafts(lookup, name);
    for draft in &drafts {
        let (file, place) = (std::slice::from_ref(&draft.place.path), std::slice::from_ref(&draft.place));
        let found = lookup.definitions_in(draft.view(lookup), file, place).await.unwrap_or_default();
        if found.iter().flatten().any(|found| words::mentions(found.spelling(), name.last())) {
            let _ = lookup.draft.set((draft.place.path.clone(), draft.text.clone()));
            return Ok(Some(draft.place.clone()));
        }
    }
    if let Some(owner) = name.qualifier().filter(|owner| !is_declared(lookup, owner)) {
        for draft in &drafts {
            let rows = draft.nearest_members(lookup, name).await.unwrap_or_default();
            if !rows.is_empty() {
                let title = format!(
                    "No `{name}` was found. The members of `{}` that are most like it:",
                    quote(owner, 120)
                );
                return Err(Answer::new(title, rows).with_outcome(Outcome::NotFound).into());
            }
        }
    }
    Ok(None)
}

impl Draft {
    fn view(&self, lookup: &Lookup<'_>) -> View {
        View { overlays: [(self.place.path.clone(), self.text.clone())].into(), ..lookup.view() }
    }

    async fn nearest_members(&self, lookup: &Lookup<'_>, name: &Name) -> Option<Vec<Row>> {
        let FilePosition { path, position } = &self.place;
        let navigator =
            lookup.navigator_in(self.view(lookup), lookup.deadline, std::slice::from_ref(path)).ok()?;
        let mut members = navigator.complete(path, *position, "", 0..0).await.ok()?;
        members.retain(|member| !member.name.starts_with('_') && member.kind != "keyword");
        names::sort_nearest_first(&mut members, name.last(), |member| &member.name);
        let rows = members
            .into_iter()
            .take(NEAREST)
            .map(|member| Row::plain(member.declaration).named(&member.name, member.kind));
        Some(rows.collect())
    }
}

/// In files that spell the name's first part, as they spell it. Then by an import, in one file of each kind.
fn drafts(lookup: &Lookup<'_>, name: &Name) -> Vec<Draft> {
    let Some(first) = name.owner().first() else { return Vec::new() };
    let users = files_with(lookup, &RelPath::root(), &[first]);
    let in_scope = users.iter().take(MOST_FILES).filter_map(|path| {
        let owner = [qualifiers(lookup.text(path), first)?, name.owner().to_vec()].concat();
        Some((path, owner, true))
    });
    let others = lookup.all_sources().filter(|path| users.is_empty() && !lookup.snapshot.is_generated(path));
    let by_kind: BTreeMap<_, _> =
        users.iter().rev().chain(others).map(|path| (path.extension(), path)).collect();
    let imported = by_kind.into_values().take(MOST_FILES).map(|path| (path, name.owner().to_vec(), false));
    let mut drafts = Vec::new();
    for (path, owner, is_in_scope) in in_scope.chain(imported) {
        for code in lookup.codebase.ecosystems().uses_of_member(path, &owner, name.last(), is_in_scope) {
            let text = format!("{}\n{code}\n", lookup.text(path));
            let position =
                Lines::new(&text).position(words::occurrences(&text, name.last()).last().unwrap_or_default());
            drafts.push(Draft { place: FilePosition { path: path.clone(), position }, text: text.into() });
        }
    }
    drafts
}

/// The names before the last use of `word` in code: `wires` in `wires.Client()`. `None` if it has none.
fn qualifiers(text: &str, word: &str) -> Option<Vec<String>> {
    let mut offset = words::occurrences(text, word).filter(|&at| words::is_code(text, at)).last()?;
    let mut names = Vec::new();
    while let Some(Receiver::Name(before)) = words::receiver(text, offset) {
        names.insert(0, before.text.to_owned());
        offset = before.offset;
    }
    Some(names)
}

fn is_declared(lookup: &Lookup<'_>, word: &str) -> bool {
    let declares = |path: &RelPath| {
        let ecosystems = lookup.codebase.ecosystems();
        let found = lookup
            .codebase
            .declarations(&lookup.snapshot, path)
            .or_else(|| ecosystems.outline(&lookup.snapshot, path));
        found.is_some_and(|found| found.iter().any(|declaration| declaration.short_name() == word))
    };
    files_with(lookup, &RelPath::root(), &[word]).iter().any(declares)
}
