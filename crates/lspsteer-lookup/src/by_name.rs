//! Finds the one place that a name means: by its declarations, or else by where its uses lead.

use std::collections::BTreeMap;

use lspsteer_core::lookup::names::{Fit, Name};
use lspsteer_core::lookup::{File, Location, words};
use lspsteer_core::{RelPath, quote};
use lspsteer_ipc::lookup::{Outcome, Question};

use crate::answer::{Answer, NoAnswer};
use crate::declarations::{self, Declared};
use crate::library;
use crate::lookup::{BATCH, Lookup};
use crate::page::Row;
use crate::position::FilePosition;

/// How many places are tried for a name that has no declaration in an outline.
const USES_TRIED: usize = 2 * BATCH;

pub(crate) async fn find(lookup: &Lookup<'_>, name: &Name) -> Result<FilePosition, NoAnswer> {
    let scope = lookup.scope()?;
    if lookup.snapshot.contains(&scope) {
        lookup.file()?;
    }
    let files = declarations::files_with(lookup, &scope, &[name.last()]);
    let mut found = declarations::in_files(lookup, &files).await;
    let fit = |declared: &Declared| name.fit(&declared.path, &declared.symbol.names);
    found.retain(|declared| fit(declared).is_some());
    if found.iter().any(|declared| !lookup.snapshot.is_generated(&declared.path)) {
        found.retain(|declared| !lookup.snapshot.is_generated(&declared.path));
    }
    drop_aliases(lookup, &mut found).await;
    // `total` is the function's whole name and only the end of `Cart.total`. An edit needs more than that.
    let may_prefer = !scope.is_root()
        || !matches!(lookup.request.question, Question::Rename { .. } | Question::CodeAction { .. });
    let (whole, others): (Vec<_>, Vec<_>) =
        found.iter().partition(|declared| fit(declared) == Some(Fit::Whole));
    match (&found[..], &whole[..]) {
        ([], _) => by_use(lookup, name, &scope, &files).await,
        ([only], _) => Ok(only.place()),
        (_, [only]) if may_prefer => {
            let names: Vec<_> = others.iter().take(3).map(|other| quote(&other.name(), 80)).collect();
            let more = if others.len() > names.len() {
                format!(" and {} more", others.len() - names.len())
            } else {
                String::new()
            };
            lookup.remark(format!(
                "This is about the one at {}, not {}{more}.",
                only.place(),
                names.join(", ")
            ));
            Ok(only.place())
        }
        _ => Err(ambiguous(name, found.iter().map(|declared| declared.row(lookup)).collect())),
    }
}

/// Drops each declaration that only leads to a namesake: a C prototype, or `const { tide } = require(…)`.
async fn drop_aliases(lookup: &Lookup<'_>, found: &mut Vec<Declared>) {
    let is_namesake = |left: &Declared, right: &Declared| {
        left.path != right.path && left.symbol.names == right.symbol.names
    };
    let twins = found.iter().filter(|declared| found.iter().any(|other| is_namesake(declared, other)));
    let twins: Vec<_> = twins.take(BATCH).cloned().collect();
    for twin in twins.iter().rev() {
        let leads = lookup.definitions(std::slice::from_ref(&twin.path), &[twin.place()]).await;
        // With no answer, the candidates are all shown.
        let Ok(leads) = leads.map(|leads| leads.concat()) else { return };
        let is_to_namesake = |lead: &Location| {
            found.iter().any(|other| is_namesake(twin, other) && lead.path() == Some(&other.path))
        };
        if leads.iter().any(is_to_namesake) {
            found.retain(|declared| declared.place() != twin.place());
        }
    }
}

/// A local, a parameter or a library's symbol: its uses lead to its definition.
async fn by_use(
    lookup: &Lookup<'_>,
    name: &Name,
    scope: &RelPath,
    files: &[RelPath],
) -> Result<FilePosition, NoAnswer> {
    let uses = some_uses(lookup, name, files);
    let mut used_in: Vec<_> = uses.iter().map(|place| place.path.clone()).collect();
    used_in.dedup();
    let mut meanings = BTreeMap::new();
    for batch in lookup.batches(&used_in) {
        let places: Vec<_> = uses.iter().filter(|place| batch.contains(&place.path)).cloned().collect();
        let found = match lookup.definitions(&batch, &places).await {
            Ok(found) => found,
            Err(error) if batch.len() == used_in.len() => return Err(error.into()),
            Err(error) => {
                lookup.remark_unsearched(&batch, &error);
                continue;
            }
        };
        for (place, definitions) in places.into_iter().zip(found) {
            let Some(definition) = definitions.into_iter().next() else { continue };
            // A library's overloads are one symbol, though each call leads to its own.
            let position = definition.path().map(|_| definition.range.start);
            meanings.entry((definition.file, position)).or_insert(place);
        }
    }
    let places: Vec<_> = meanings.into_values().collect();
    match (&places[..], uses.first()) {
        ([only], _) => Ok(only.clone()),
        // An undefined name is still where its quick fix is.
        ([], Some(first)) if matches!(lookup.request.question, Question::CodeAction { .. }) => {
            Ok(first.clone())
        }
        ([], _) => match library::find(lookup, name).await? {
            Some(place) => Ok(place),
            None => Err(declarations::unknown(lookup, name, scope).await.into()),
        },
        _ => {
            let row = |place: &FilePosition| {
                let line = lookup.lines(&place.path).line(place.position.line);
                Row::in_file(&File::Project(place.path.clone()), place.position, "", line)
                    .named(name.last(), "")
            };
            Err(ambiguous(name, places.iter().map(row).collect()))
        }
    }
}

/// A bounded number of the name's uses in code, spread over `files`.
fn some_uses(lookup: &Lookup<'_>, name: &Name, files: &[RelPath]) -> Vec<FilePosition> {
    let per_file = (USES_TRIED / files.len().max(1)).max(2);
    let uses = files.iter().flat_map(|path| {
        let (text, lines) = (lookup.text(path), lookup.lines(path));
        let offsets = words::occurrences(text, name.last())
            .filter(|&offset| words::is_code(text, offset) && name.is_qualified_at(text, offset));
        offsets
            .take(per_file)
            .map(move |offset| FilePosition { path: path.clone(), position: lines.position(offset) })
    });
    uses.take(USES_TRIED).collect()
}

fn ambiguous(name: &Name, rows: Vec<Row>) -> NoAnswer {
    let title =
        format!("{} symbols are named `{name}`. Ask again with the file and line of one:", rows.len());
    Answer::new(title, rows).with_outcome(Outcome::Ambiguous).into()
}
