//! Gives the signatures of what is called at a place.

use lspsteer_core::lookup::words::{self, CallSite};
use lspsteer_core::lookup::{Location, Signature, signatures};
use lspsteer_core::{Lines, Position, counted, quote};
use lspsteer_ipc::lookup::Target;

use crate::answer::{Answer, NoAnswer};
use crate::lookup::Lookup;
use crate::page::Row;
use crate::position::FilePosition;
use crate::read::{describe, hover};
use crate::subject::{self, Subject};

pub(crate) async fn signature(lookup: &Lookup<'_>) -> Result<Answer, NoAnswer> {
    let Target { symbol, line, .. } = &lookup.request.target;
    let start = match (symbol, line) {
        (None, Some(_)) => subject::given_place(lookup)?,
        _ => subject::resolve(lookup).await?.place,
    };
    let lines = lookup.lines(&start.path);
    let (call, inside) = find_call(lookup, &start);
    let Some(call) = call else { return hover(lookup).await };
    let navigator = lookup.navigator(std::slice::from_ref(&start.path))?;
    // A declaration is no call, and some servers refuse it; what it declares is the signature.
    let overloads = navigator.signatures(&start.path, lines.position(inside)).await.unwrap_or_default();
    let subject = Subject {
        place: FilePosition { position: lines.position(call.name.offset), ..start },
        word: call.name.text.to_owned(),
    };
    if overloads.is_empty() {
        return declared_signatures(lookup, &subject).await;
    }
    let rows = overloads.iter().map(|overload| row(overload, call.name.text));
    Ok(Answer::new(
        format!("{} of {}", counted(overloads.len(), "signature"), subject.name()),
        rows.collect(),
    ))
}

/// The call that is meant by `start`, and the offset at which a server is to be asked about it.
fn find_call<'a>(lookup: &'a Lookup<'_>, start: &FilePosition) -> (Option<CallSite<'a>>, usize) {
    let target = &lookup.request.target;
    let is_whole_line = target.symbol.is_none() && target.column.is_none();
    let (text, lines) = (lookup.text(&start.path), lookup.lines(&start.path));
    let offset = lines.offset(start.position);
    let call_at = |offset| words::call_of(text, words::word_at(text, offset)?);
    let named = if is_whole_line {
        words::words(lines.line(start.position.line)).find_map(|word| call_at(offset + word.offset))
    } else {
        call_at(offset)
    };
    let Some(call) = named else { return (words::enclosing_call(text, offset), offset) };
    // A call that is still being typed is about its last argument.
    let line_end = lines.offset(Position { column: u32::MAX, ..start.position });
    let is_unfinished = is_whole_line && words::enclosing_call(text, line_end) == Some(call);
    (Some(call), if is_unfinished { line_end } else { call.arguments })
}

fn row(overload: &Signature, name: &str) -> Row {
    let missing_name = if overload.label.starts_with('(') { name } else { "" };
    let mut text = format!("{missing_name}{}", quote(&overload.label, 600));
    if overload.is_active {
        if let Some(parameter) = &overload.active_parameter {
            text += &format!("\n  active parameter: {parameter}");
        }
        text.extend(overload.documentation.lines().take(20).map(|line| format!("\n  {line}")));
    }
    Row::plain(text).named(name, if overload.is_active { "active" } else { "" })
}

/// A hover shows one overload only, so where there are several, each is read from its declaration.
async fn declared_signatures(lookup: &Lookup<'_>, subject: &Subject) -> Result<Answer, NoAnswer> {
    let found = lookup.definitions(subject.file(), std::slice::from_ref(&subject.place)).await;
    let found = found.unwrap_or_default().concat();
    if found.len() < 2 {
        return describe(lookup, subject).await;
    }
    let rows = found.iter().map(|Location { range, text, .. }| {
        Row::plain(signatures::header(&Lines::new(text), range.start, range.start)).named(&subject.word, "")
    });
    Ok(Answer::new(format!("{} of {}", counted(found.len(), "signature"), subject.name()), rows.collect()))
}
