//! Lists what could be written at a place, or after text that is not written yet.

use std::sync::Arc;

use lspsteer_core::lookup::page::Row;
use lspsteer_core::lookup::words;
use lspsteer_core::{Lines, Position, View, counted, quote};
use lspsteer_ipc::lookup::{Reader, Target};

use super::answer::{Answer, Halt};
use super::inquiry::{Inquiry, Place};
use super::subject;

/// Each completion on a page may cost a request for its type.
const COMPLETIONS_ON_A_PAGE: usize = 50;

pub(super) async fn complete(inquiry: &Inquiry<'_>) -> Result<Answer, Halt> {
    let given = subject::given_place(inquiry)?;
    let number = given.position.line;
    let line_start = inquiry.lines(&given.path).offset(Position { line: number, column: 1 });
    let (view, offset) = cursor(inquiry, &given);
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

/// The text that the server is to see, and the cursor's offset in it.
fn cursor(inquiry: &Inquiry<'_>, given: &Place) -> (View, usize) {
    let Target { symbol, column, .. } = &inquiry.request.target;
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
    (view, offset)
}
