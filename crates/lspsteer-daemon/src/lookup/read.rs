//! The questions that one server answers from one place.

use std::sync::Arc;

use lspsteer_core::lookup::page::Row;
use lspsteer_core::lookup::{File, Location, signatures, words};
use lspsteer_core::{Lines, Position, View, counted, quote};
use lspsteer_ipc::lookup::{Reader, Target};
use lspsteer_lsp::Relation;

use super::answer::{Answer, Halt};
use super::built;
use super::inquiry::{Inquiry, Place};
use super::subject::{self, Subject};

const MOST_WITH_SOURCE: usize = 4;
/// Each completion on a page may cost a request for its type.
const COMPLETIONS_ON_A_PAGE: usize = 50;

pub(super) async fn hover(inquiry: &Inquiry<'_>) -> Result<Answer, Halt> {
    describe(inquiry, &subject::resolve(inquiry).await?).await
}

pub(super) async fn definition(inquiry: &Inquiry<'_>, relation: Relation) -> Result<Answer, Halt> {
    let subject = subject::resolve(inquiry).await?;
    let found = inquiry.ask(subject.file(), (relation, subject.place.clone()), |asker, (relation, place)| {
        Box::pin(async move { asker.places(relation, &place.path, place.position).await })
    });
    let noun = if relation == Relation::Definition { "definition" } else { "type definition" };
    Ok(definitions(
        &subject,
        noun,
        found.await?.into_iter().map(|found| built::to_source(inquiry, found)).collect(),
    ))
}

/// The project's own come first, with their source if they are few. A library's overloads get a line each.
pub(super) fn definitions(subject: &Subject, noun: &str, mut found: Vec<Location>) -> Answer {
    found.sort_by_key(Location::key);
    found.dedup_by_key(|location| location.key());
    let own = found.partition_point(|location| location.path().is_some());
    let (sourced, brief) =
        found.split_at(if own > MOST_WITH_SOURCE { 0 } else { own.max(1).min(found.len()) });
    let brief = Row::uses(brief.iter().map(|location| (location, String::new())));
    let title = format!("{} of {}", counted(found.len(), noun), subject.name());
    Answer::new(title, sourced.iter().map(Row::definition).chain(brief).collect())
}

pub(super) async fn callees(inquiry: &Inquiry<'_>) -> Result<Answer, Halt> {
    let subject = subject::resolve(inquiry).await?;
    let calls = inquiry.ask(subject.file(), subject.place.clone(), |asker, place| {
        Box::pin(async move { asker.callees(&place.path, place.position).await })
    });
    let mut calls = calls.await?;
    calls.sort_by_key(|call| call.function.key());
    calls.dedup_by_key(|call| call.function.key());
    let rows = Row::uses(calls.iter().map(|call| (&call.function, String::new())));
    let rows = rows.into_iter().zip(&calls).map(|(row, call)| row.named(&call.name, ""));
    Ok(Answer::new(format!("{} calls {}", subject.name(), counted(calls.len(), "function")), rows.collect()))
}

pub(super) async fn signature(inquiry: &Inquiry<'_>) -> Result<Answer, Halt> {
    let Target { symbol, line, column, .. } = &inquiry.request.target;
    let start = match (symbol, line) {
        (None, Some(_)) => subject::given_place(inquiry)?,
        _ => subject::resolve(inquiry).await?.place,
    };
    let (text, lines) = (inquiry.text(&start.path), inquiry.lines(&start.path));
    let offset = lines.offset(start.position);
    let call_at = |offset| words::call_of(text, words::word_at(text, offset)?);
    let named = match (symbol, column) {
        (None, None) => {
            words::words(lines.line(start.position.line)).find_map(|word| call_at(offset + word.offset))
        }
        _ => call_at(offset),
    };
    let line_end = lines.offset(Position { column: u32::MAX, ..start.position });
    let inside = match named {
        // A call that is still being typed is about its last argument.
        Some(call)
            if symbol.is_none()
                && column.is_none()
                && words::enclosing_call(text, line_end) == Some(call) =>
        {
            line_end
        }
        Some(call) => call.arguments,
        None => offset,
    };
    let call = named.or_else(|| words::enclosing_call(text, inside));
    let place = Place { path: start.path.clone(), position: lines.position(inside) };
    let overloads = inquiry.ask(std::slice::from_ref(&start.path), place, |asker, place| {
        Box::pin(async move { asker.signatures(&place.path, place.position).await })
    });
    let (overloads, Some(call)) = (overloads.await, call) else { return hover(inquiry).await };
    let subject = Subject {
        place: Place { position: lines.position(call.name.offset), ..start },
        word: call.name.text.to_owned(),
    };
    // A declaration is no call, and some servers refuse it; what it declares is the signature.
    let overloads = overloads.unwrap_or_default();
    if overloads.is_empty() {
        return declared_signatures(inquiry, &subject).await;
    }
    let rows = overloads.iter().map(|overload| {
        let name = if overload.label.starts_with('(') { call.name.text } else { "" };
        let mut text = format!("{name}{}", quote(&overload.label, 600));
        if overload.is_active {
            text.extend(
                overload
                    .active_parameter
                    .iter()
                    .map(|parameter| format!("\n  active parameter: {parameter}")),
            );
            text.extend(overload.documentation.lines().take(20).map(|line| format!("\n  {line}")));
        }
        Row::plain(text).named(call.name.text, if overload.is_active { "active" } else { "" })
    });
    Ok(Answer::new(
        format!("{} of {}", counted(overloads.len(), "signature"), subject.name()),
        rows.collect(),
    ))
}

pub(super) async fn complete(inquiry: &Inquiry<'_>) -> Result<Answer, Halt> {
    let Target { symbol, column, .. } = &inquiry.request.target;
    let given = subject::given_place(inquiry)?;
    let (text, lines) = (inquiry.text(&given.path), inquiry.lines(&given.path));
    let number = given.position.line;
    let (line, line_start) = (lines.line(number), lines.offset(Position { line: number, column: 1 }));
    let mut view = View::of(Arc::clone(&inquiry.snapshot));
    let offset = match (symbol.as_deref().map(str::trim), column) {
        (_, Some(_)) => lines.offset(given.position),
        (None, None) => line_start + line.len(),
        (Some(typed), None) => match words::occurrences(line, typed).next() {
            Some(at) => line_start + at + typed.len(),
            // It is not written yet, so the server alone sees it, on a line of its own.
            None => {
                let filled =
                    (1..=number).rev().map(|number| lines.line(number)).find(|line| !line.trim().is_empty());
                let indent = filled.map_or("", |line| &line[..line.len() - line.trim_start().len()]);
                let draft = format!("{}{indent}{typed}\n{}", &text[..line_start], &text[line_start..]);
                view.overlays.insert(given.path.clone(), draft.into());
                line_start + indent.len() + typed.len()
            }
        },
    };
    // Servers narrow their offers to what follows: before `fee(`, rust-analyzer offers no fields.
    let line_end = line_start + line.len();
    if view.overlays.is_empty() && text[offset..line_end].starts_with(words::is_word_character) {
        let kept = words::unpaired_brackets(&text[offset..line_end]);
        view.overlays
            .insert(given.path.clone(), format!("{}{kept}{}", &text[..offset], &text[line_end..]).into());
    }
    let seen = view.text(&given.path).map_or("", |text| text);
    let before = &seen[..offset];
    let prefix = before[before.trim_end_matches(words::is_word_character).len()..].to_owned();
    let place = Place { position: Lines::new(seen).position(offset), ..given };
    let typed = quote(&seen[line_start..offset], 120);
    let page = inquiry.request.offset..inquiry.request.offset.saturating_add(COMPLETIONS_ON_A_PAGE);
    let open = [place.path.clone()];
    let found = inquiry.ask_in(
        view,
        inquiry.deadline,
        &open,
        (place, prefix, page),
        |asker, (place, prefix, page)| {
            Box::pin(async move { asker.complete(&place.path, place.position, &prefix, page).await })
        },
    );
    let rows: Vec<_> = found
        .await?
        .into_iter()
        .map(|found| Row::plain(found.declaration).named(&found.name, found.kind))
        .collect();
    let at = if typed.is_empty() { format!("on line {number}") } else { format!("after `{typed}`") };
    let page_rows =
        if inquiry.request.reader == Reader::Program { usize::MAX } else { COMPLETIONS_ON_A_PAGE };
    Ok(Answer { page_rows, ..Answer::new(format!("{} {at}", counted(rows.len(), "completion")), rows) })
}

/// A hover shows one overload only, so where there are several, each is read from its declaration.
async fn declared_signatures(inquiry: &Inquiry<'_>, subject: &Subject) -> Result<Answer, Halt> {
    let found = subject::definitions(inquiry, subject.file(), std::slice::from_ref(&subject.place)).await;
    let found = found.unwrap_or_default().concat();
    if found.len() < 2 {
        return describe(inquiry, subject).await;
    }
    let rows = found.iter().map(|Location { range, text, .. }| {
        Row::plain(signatures::header(&Lines::new(text), range.start, range.start)).named(&subject.word, "")
    });
    Ok(Answer::new(format!("{} of {}", counted(found.len(), "signature"), subject.name()), rows.collect()))
}

async fn describe(inquiry: &Inquiry<'_>, subject: &Subject) -> Result<Answer, Halt> {
    const LINES_IN_A_ROW: usize = 20;
    let Subject { place, word } = subject;
    let hover = inquiry.ask(subject.file(), place.clone(), |asker, place| {
        Box::pin(async move { asker.hover(&place.path, place.position).await })
    });
    let Some(hover) = hover.await? else {
        let line = quote(inquiry.lines(&place.path).line(place.position.line), 200);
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
    Ok(Answer::new(
        format!("{} at {place}", subject.name()),
        [declaration].into_iter().chain(documentation).collect(),
    ))
}
