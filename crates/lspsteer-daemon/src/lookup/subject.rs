//! Works out which symbol a question is about, from as little as its name.

use std::collections::BTreeMap;

use futures_util::future::join_all;
use lspsteer_core::lookup::names::{Fit, Name};
use lspsteer_core::lookup::page::Row;
use lspsteer_core::lookup::words::{self, Receiver};
use lspsteer_core::lookup::{File, Location};
use lspsteer_core::{Position, Problem, RelPath, quote};
use lspsteer_ipc::lookup::{Outcome, Question, Target};
use lspsteer_lsp::{AskError, Asked, Relation};

use super::answer::{Answer, Halt};
use super::built;
use super::declarations::{self, Declared};
use super::inquiry::{BATCH, Inquiry, Place};

/// Models miscount lines by a little.
const LINE_SLACK: u32 = 3;
/// How many places are tried for a name that has no declaration in an outline.
const USES_TRIED: usize = 2 * BATCH;

pub(super) struct Subject {
    pub(super) place: Place,
    /// The name as it is spelled there.
    pub(super) word: String,
}

impl Subject {
    pub(super) fn name(&self) -> String {
        format!("`{}`", quote(&self.word, 120))
    }

    pub(super) fn file(&self) -> &[RelPath] {
        std::slice::from_ref(&self.place.path)
    }
}

pub(super) async fn resolve(inquiry: &Inquiry<'_>) -> Result<Subject, Halt> {
    let Target { symbol, line, column, .. } = &inquiry.request.target;
    let name = symbol.as_deref().and_then(Name::parse);
    let place = match (&name, line) {
        (None, None) => return Err(Problem::new("name a symbol, or a file and a line").into()),
        (Some(name), None) => by_name(inquiry, name).await?,
        (Some(name), Some(_)) => match near_line(inquiry, name, &given_place(inquiry)?) {
            Some(place) => place,
            None => by_name(inquiry, name).await?,
        },
        (None, Some(_)) if column.is_some() => given_place(inquiry)?,
        (None, Some(_)) => on_line(inquiry, given_place(inquiry)?).await?,
    };
    if let Some(name) = name {
        return Ok(Subject { place, word: name.last().to_owned() });
    }
    let lines = inquiry.lines(&place.path);
    Ok(match words::word_at(inquiry.text(&place.path), lines.offset(place.position)) {
        Some(word) => Subject {
            place: Place { position: lines.position(word.offset), ..place },
            word: word.text.to_owned(),
        },
        None => Subject { place, word: String::new() },
    })
}

/// The file, line and column of the question. Without a column, the line's start.
pub(super) fn given_place(inquiry: &Inquiry<'_>) -> Result<Place, Halt> {
    let Target { line, column, .. } = inquiry.request.target;
    let path = inquiry.file()?;
    let line = line.ok_or_else(|| Problem::new("this question needs a line"))?;
    let lines = inquiry.lines(&path);
    if line == 0 || line > lines.count() {
        let last = lines.count() - u32::from(lines.line(lines.count()).is_empty());
        let message = format!("{} has no line {line}", quote(path.as_str(), 300));
        return Err(Halt::problem(message, format!("its lines are 1 to {last}")));
    }
    let position = lines.position(lines.offset(Position { line, column: column.unwrap_or(1) }));
    Ok(Place { path, position })
}

/// Where the thing at each of `places` is defined. They are all in the files of `batch`.
pub(super) async fn definitions(
    inquiry: &Inquiry<'_>,
    batch: &[RelPath],
    places: &[Place],
) -> Asked<Vec<Vec<Location>>> {
    let asked = inquiry.ask(batch, places.to_vec(), |asker, places| {
        Box::pin(async move {
            let mut found = Vec::new();
            for places in places.chunks(BATCH) {
                let asked = places
                    .iter()
                    .map(|place| asker.places(Relation::Definition, &place.path, place.position));
                found.extend(join_all(asked).await);
            }
            // gopls refuses a place that has no symbol, such as a comment.
            let lenient = |found: Asked<Vec<Location>>| match found {
                Err(AskError::Refused(_)) => Ok(Vec::new()),
                found => found,
            };
            found.into_iter().map(lenient).collect::<Asked<Vec<_>>>()
        })
    });
    let to_source = |found: Vec<Location>| {
        found.into_iter().map(|location| built::to_source(inquiry, location)).collect()
    };
    Ok(asked.await?.into_iter().map(to_source).collect())
}

fn near_line(inquiry: &Inquiry<'_>, name: &Name, given: &Place) -> Option<Place> {
    let (text, lines) = (inquiry.text(&given.path), inquiry.lines(&given.path));
    let Position { line, column } = given.position;
    let found = words::occurrences(text, name.last()).map(|offset| (offset, lines.position(offset)));
    let (_, position) = found.filter(|(_, position)| position.line.abs_diff(line) <= LINE_SLACK).min_by_key(
        |(offset, position)| {
            (
                position.line.abs_diff(line),
                !words::is_code(text, *offset),
                !is_qualified(text, *offset, name),
                position.column.abs_diff(column),
            )
        },
    )?;
    let place = Place { path: given.path.clone(), position };
    if position.line != line {
        inquiry.remark(format!(
            "Line {line} has no `{name}`, so this is about the one on line {}.",
            position.line
        ));
    }
    Some(place)
}

/// The declaration on a line, or its only name.
async fn on_line(inquiry: &Inquiry<'_>, given: Place) -> Result<Place, Halt> {
    let declared = declarations::in_files(inquiry, std::slice::from_ref(&given.path)).await;
    if let Some(declared) =
        declared.iter().find(|declared| declared.symbol.position.line == given.position.line)
    {
        return Ok(declared.place());
    }
    let lines = inquiry.lines(&given.path);
    let (start, line) = (lines.offset(given.position), lines.line(given.position.line));
    let names: Vec<_> =
        words::words(line).filter(|word| words::is_code(line, word.offset)).take(BATCH).collect();
    let place = |word: &words::Word<'_>| Place {
        path: given.path.clone(),
        position: lines.position(start + word.offset),
    };
    let places: Vec<_> = names.iter().map(place).collect();
    let found = definitions(inquiry, std::slice::from_ref(&given.path), &places).await?;
    // A keyword may lead somewhere too, but not to its own spelling.
    let mut symbols: Vec<_> = names
        .iter()
        .zip(found)
        .filter(|(word, found)| found.iter().any(|found| words::mentions(found.spelling(), word.text)))
        .map(|(word, _)| word)
        .collect();
    symbols.dedup_by_key(|word| word.text);
    let file = File::Project(given.path.clone());
    let rows = symbols
        .iter()
        .map(|word| Row::in_file(&file, place(word).position, "", word.text).named(word.text, ""));
    match symbols[..] {
        [only] => Ok(place(only)),
        [] => Err(Answer::new(
            format!("There is no symbol on line {}: {}", given.position.line, quote(line, 200)),
            Vec::new(),
        )
        .into()),
        _ => Err(Answer::new("That line has several symbols. Name one:".to_owned(), rows.collect())
            .with_outcome(Outcome::Ambiguous)
            .into()),
    }
}

async fn by_name(inquiry: &Inquiry<'_>, name: &Name) -> Result<Place, Halt> {
    let scope = inquiry.scope()?;
    if inquiry.snapshot.contains(&scope) {
        inquiry.file()?;
    }
    let files = declarations::files_with(inquiry, &scope, &[name.last()]);
    let mut found = declarations::in_files(inquiry, &files).await;
    let fit = |declared: &Declared| name.fit(&declared.path, &declared.symbol.names);
    found.retain(|declared| fit(declared).is_some());
    if found.iter().any(|declared| !inquiry.snapshot.is_generated(&declared.path)) {
        found.retain(|declared| !inquiry.snapshot.is_generated(&declared.path));
    }
    drop_aliases(inquiry, &mut found).await;
    // `total` is the function's whole name and only the end of `Cart.total`. An edit needs more than that.
    let may_prefer = !scope.is_root()
        || !matches!(inquiry.request.question, Question::Rename { .. } | Question::CodeAction { .. });
    let (whole, others): (Vec<_>, Vec<_>) =
        found.iter().partition(|declared| fit(declared) == Some(Fit::Whole));
    match (&found[..], &whole[..]) {
        ([], _) => by_use(inquiry, name, &scope, &files).await,
        ([only], _) => Ok(only.place()),
        (_, [only]) if may_prefer => {
            let names: Vec<_> = others.iter().take(3).map(|other| quote(&other.name(), 80)).collect();
            let more = if others.len() > names.len() {
                format!(" and {} more", others.len() - names.len())
            } else {
                String::new()
            };
            inquiry.remark(format!(
                "This is about the one at {}, not {}{more}.",
                only.place(),
                names.join(", ")
            ));
            Ok(only.place())
        }
        _ => Err(ambiguous(name, found.iter().map(|declared| declared.row(inquiry)).collect())),
    }
}

/// Drops each declaration that only leads to a namesake: a C prototype, or `const { tide } = require(…)`.
async fn drop_aliases(inquiry: &Inquiry<'_>, found: &mut Vec<Declared>) {
    let is_namesake = |left: &Declared, right: &Declared| {
        left.path != right.path && left.symbol.names == right.symbol.names
    };
    let twins = found.iter().filter(|declared| found.iter().any(|other| is_namesake(declared, other)));
    let twins: Vec<_> = twins.take(BATCH).cloned().collect();
    for twin in twins.iter().rev() {
        let leads = definitions(inquiry, std::slice::from_ref(&twin.path), &[twin.place()]).await;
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
    inquiry: &Inquiry<'_>,
    name: &Name,
    scope: &RelPath,
    files: &[RelPath],
) -> Result<Place, Halt> {
    let per_file = (USES_TRIED / files.len().max(1)).max(2);
    let uses = files.iter().flat_map(|path| {
        let (text, lines) = (inquiry.text(path), inquiry.lines(path));
        let offsets = words::occurrences(text, name.last())
            .filter(|&offset| words::is_code(text, offset) && is_qualified(text, offset, name));
        offsets
            .take(per_file)
            .map(move |offset| Place { path: path.clone(), position: lines.position(offset) })
    });
    let uses: Vec<_> = uses.take(USES_TRIED).collect();
    let mut used_in: Vec<_> = uses.iter().map(|place| place.path.clone()).collect();
    used_in.dedup();
    let mut meanings = BTreeMap::new();
    for batch in inquiry.batches(&used_in) {
        let places: Vec<_> = uses.iter().filter(|place| batch.contains(&place.path)).cloned().collect();
        let found = match definitions(inquiry, &batch, &places).await {
            Ok(found) => found,
            Err(error) if batch.len() == used_in.len() => return Err(error.into()),
            Err(error) => {
                inquiry.remark_unsearched(&batch, &error);
                continue;
            }
        };
        for (place, definition) in places
            .into_iter()
            .zip(found)
            .filter_map(|(place, found)| Some((place, found.into_iter().next()?)))
        {
            // A library's overloads are one symbol, though each call leads to its own.
            let position = definition.path().map(|_| definition.range.start);
            meanings.entry((definition.file, position)).or_insert(place);
        }
    }
    let places: Vec<_> = meanings.into_values().collect();
    match (&places[..], uses.first()) {
        ([only], _) => Ok(only.clone()),
        // An undefined name is still where its quick fix is.
        ([], Some(first)) if matches!(inquiry.request.question, Question::CodeAction { .. }) => {
            Ok(first.clone())
        }
        ([], _) => Err(declarations::unknown(inquiry, name, scope).await.into()),
        _ => {
            let row = |place: &Place| {
                let line = inquiry.lines(&place.path).line(place.position.line);
                Row::in_file(&File::Project(place.path.clone()), place.position, "", line)
                    .named(name.last(), "")
            };
            Err(ambiguous(name, places.iter().map(row).collect()))
        }
    }
}

/// Whether the name at `offset` follows the qualifier that `name` has, if it has one.
fn is_qualified(text: &str, offset: usize, name: &Name) -> bool {
    name.qualifier().is_none_or(|qualifier| matches!(words::receiver(text, offset), Some(Receiver::Name(word)) if word.text == qualifier))
}

fn ambiguous(name: &Name, rows: Vec<Row>) -> Halt {
    let title =
        format!("{} symbols are named `{name}`. Ask again with the file and line of one:", rows.len());
    Answer::new(title, rows).with_outcome(Outcome::Ambiguous).into()
}
