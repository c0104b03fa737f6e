//! The questions that one server answers about one symbol.

use lspsteer_checker::Relation;
use lspsteer_core::lookup::{File, Location};
use lspsteer_core::{counted, quote};

use crate::answer::{Answer, NoAnswer};
use crate::lookup::Lookup;
use crate::page::Row;
use crate::subject::{self, Subject};

const MOST_WITH_SOURCE: usize = 4;

pub(crate) async fn hover(lookup: &Lookup<'_>) -> Result<Answer, NoAnswer> {
    describe(lookup, &subject::resolve(lookup).await?).await
}

pub(crate) async fn definition(lookup: &Lookup<'_>, relation: Relation) -> Result<Answer, NoAnswer> {
    let subject = subject::resolve(lookup).await?;
    let Subject { place, .. } = &subject;
    let found = lookup.navigator(subject.file())?.places(relation, &place.path, place.position).await?;
    let sources = found.into_iter().map(|found| lookup.at_source(found)).collect();
    let noun = if relation == Relation::Definition { "definition" } else { "type definition" };
    Ok(list_definitions(&subject, noun, sources))
}

/// The project's own come first, with their source if they are few. A library's overloads get a line each.
pub(crate) fn list_definitions(subject: &Subject, noun: &str, mut found: Vec<Location>) -> Answer {
    found.sort_by_key(Location::key);
    found.dedup_by_key(|location| location.key());
    let own = found.partition_point(|location| location.path().is_some());
    let (sourced, brief) =
        found.split_at(if own > MOST_WITH_SOURCE { 0 } else { own.max(1).min(found.len()) });
    let brief = Row::uses(brief.iter().map(|location| (location, String::new())));
    let title = format!("{} of {}", counted(found.len(), noun), subject.name());
    Answer::new(title, sourced.iter().map(Row::definition).chain(brief).collect())
}

pub(crate) async fn callees(lookup: &Lookup<'_>) -> Result<Answer, NoAnswer> {
    let subject = subject::resolve(lookup).await?;
    let Subject { place, .. } = &subject;
    let mut calls = lookup.navigator(subject.file())?.callees(&place.path, place.position).await?;
    calls.sort_by_key(|call| call.function.key());
    calls.dedup_by_key(|call| call.function.key());
    let rows = Row::uses(calls.iter().map(|call| (&call.function, String::new())));
    let rows = rows.into_iter().zip(&calls).map(|(row, call)| row.named(&call.name, ""));
    Ok(Answer::new(format!("{} calls {}", subject.name(), counted(calls.len(), "function")), rows.collect()))
}

pub(crate) async fn describe(lookup: &Lookup<'_>, subject: &Subject) -> Result<Answer, NoAnswer> {
    const LINES_IN_A_ROW: usize = 20;
    let Subject { place, word } = subject;
    let Some(hover) = lookup.navigator(subject.file())?.hover(&place.path, place.position).await? else {
        let line = quote(lookup.lines(&place.path).line(place.position.line), 200);
        return Ok(Answer::new(
            format!("The server knows nothing at {place}, on this line: {line}"),
            Vec::new(),
        ));
    };
    let documentation: Vec<_> = hover.documentation.lines().collect();
    let documentation = documentation
        .chunks(LINES_IN_A_ROW)
        .map(|lines| Row::plain(lines.join("\n")).named(word, "documentation"));
    let declaration = Row::plain(hover.declaration.clone()).named(word, "declaration");
    let declaration = Row { place: Some((File::Project(place.path.clone()), place.position)), ..declaration };
    let (title, declaration) = if lookup.is_drafted(&place.path, place.position) {
        (subject.name(), Row { place: None, ..declaration })
    } else {
        (format!("{} at {place}", subject.name()), declaration)
    };
    Ok(Answer::new(title, [declaration].into_iter().chain(documentation).collect()))
}
