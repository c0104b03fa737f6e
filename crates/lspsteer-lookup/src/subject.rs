//! Works out which symbol a question is about, from as little as its name.

use lspsteer_core::lookup::names::Name;
use lspsteer_core::lookup::{File, words};
use lspsteer_core::{Position, Problem, RelPath, quote};
use lspsteer_ipc::lookup::{Outcome, Target};

use crate::answer::{Answer, NoAnswer};
use crate::lookup::{BATCH, Lookup};
use crate::page::Row;
use crate::position::FilePosition;
use crate::{by_name, declarations};

/// Models miscount lines by a little.
const LINE_SLACK: u32 = 3;

pub(crate) struct Subject {
    pub(crate) place: FilePosition,
    /// The name as it is spelled there.
    pub(crate) word: String,
}

impl Subject {
    pub(crate) fn name(&self) -> String {
        format!("`{}`", quote(&self.word, 120))
    }

    pub(crate) fn file(&self) -> &[RelPath] {
        std::slice::from_ref(&self.place.path)
    }
}

pub(crate) async fn resolve(lookup: &Lookup<'_>) -> Result<Subject, NoAnswer> {
    let Target { symbol, line, column, .. } = &lookup.request.target;
    let name = symbol.as_deref().and_then(Name::parse);
    let place = match (&name, line) {
        (None, None) => return Err(Problem::new("name a symbol, or a file and a line").into()),
        (Some(name), None) => by_name::find(lookup, name).await?,
        (Some(name), Some(_)) => match near_line(lookup, name, &given_place(lookup)?) {
            Some(place) => place,
            None => by_name::find(lookup, name).await?,
        },
        (None, Some(_)) if column.is_some() => given_place(lookup)?,
        (None, Some(_)) => on_line(lookup, given_place(lookup)?).await?,
    };
    if let Some(name) = name {
        return Ok(Subject { place, word: name.last().to_owned() });
    }
    let lines = lookup.lines(&place.path);
    Ok(match words::word_at(lookup.text(&place.path), lines.offset(place.position)) {
        Some(word) => Subject {
            place: FilePosition { position: lines.position(word.offset), ..place },
            word: word.text.to_owned(),
        },
        None => Subject { place, word: String::new() },
    })
}

/// The file, line and column of the question. Without a column, the line's start.
pub(crate) fn given_place(lookup: &Lookup<'_>) -> Result<FilePosition, NoAnswer> {
    let Target { line, column, .. } = lookup.request.target;
    let Some(line) = line.filter(|_| lookup.request.target.file.is_some()) else {
        return Err(NoAnswer::problem(
            "this question needs a file and a line",
            "give both: its answer depends on the place",
        ));
    };
    let path = lookup.file()?;
    let lines = lookup.lines(&path);
    if line == 0 || line > lines.count() {
        let last = lines.count() - u32::from(lines.line(lines.count()).is_empty());
        let message = format!("{} has no line {line}", quote(path.as_str(), 300));
        return Err(NoAnswer::problem(message, format!("its lines are 1 to {last}")));
    }
    let position = lines.position(lines.offset(Position { line, column: column.unwrap_or(1) }));
    Ok(FilePosition { path, position })
}

fn near_line(lookup: &Lookup<'_>, name: &Name, given: &FilePosition) -> Option<FilePosition> {
    let (text, lines) = (lookup.text(&given.path), lookup.lines(&given.path));
    let Position { line, column } = given.position;
    let found = words::occurrences(text, name.last()).map(|offset| (offset, lines.position(offset)));
    let (_, position) = found.filter(|(_, position)| position.line.abs_diff(line) <= LINE_SLACK).min_by_key(
        |(offset, position)| {
            (
                position.line.abs_diff(line),
                !words::is_code(text, *offset),
                !name.is_qualified_at(text, *offset),
                position.column.abs_diff(column),
            )
        },
    )?;
    let place = FilePosition { path: given.path.clone(), position };
    if position.line != line {
        lookup.remark(format!(
            "Line {line} has no `{name}`, so this is about the one on line {}.",
            position.line
        ));
    }
    Some(place)
}

/// The declaration on a line, or its only name.
async fn on_line(lookup: &Lookup<'_>, given: FilePosition) -> Result<FilePosition, NoAnswer> {
    let declared = declarations::in_files(lookup, std::slice::from_ref(&given.path)).await;
    if let Some(declared) =
        declared.iter().find(|declared| declared.symbol.position.line == given.position.line)
    {
        return Ok(declared.place());
    }
    let lines = lookup.lines(&given.path);
    let (start, line) = (lines.offset(given.position), lines.line(given.position.line));
    let names: Vec<_> =
        words::words(line).filter(|word| words::is_code(line, word.offset)).take(BATCH).collect();
    let place = |word: &words::Word<'_>| FilePosition {
        path: given.path.clone(),
        position: lines.position(start + word.offset),
    };
    let places: Vec<_> = names.iter().map(place).collect();
    let found = lookup.definitions(std::slice::from_ref(&given.path), &places).await?;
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
