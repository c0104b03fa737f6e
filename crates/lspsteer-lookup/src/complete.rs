//! Lists what could be written at a place, or after text that is not written yet.

use lspsteer_core::lookup::words;
use lspsteer_core::{Lines, Position, View, counted, quote};
use lspsteer_ipc::lookup::{Reader, Target};

use crate::answer::{Answer, NoAnswer};
use crate::lookup::Lookup;
use crate::page::Row;
use crate::position::FilePosition;
use crate::subject;

/// Each completion on a page may cost a request for its type.
const COMPLETIONS_ON_A_PAGE: usize = 50;

pub(crate) async fn complete(lookup: &Lookup<'_>) -> Result<Answer, NoAnswer> {
    let given = subject::given_place(lookup)?;
    let number = given.position.line;
    let line_start = lookup.lines(&given.path).offset(Position { line: number, column: 1 });
    let (view, offset) = cursor(lookup, &given);
    let seen = view.text(&given.path).map_or("", |text| text);
    let before = &seen[..offset];
    let prefix = before[before.trim_end_matches(words::is_word_character).len()..].to_owned();
    let place = FilePosition { position: Lines::new(seen).position(offset), ..given };
    let typed = quote(&seen[line_start..offset], 120);
    let page = lookup.request.offset..lookup.request.offset.saturating_add(COMPLETIONS_ON_A_PAGE);
    let navigator = lookup.navigator_in(view, lookup.deadline, std::slice::from_ref(&place.path))?;
    let found = navigator.complete(&place.path, place.position, &prefix, page).await?;
    let rows: Vec<_> =
        found.into_iter().map(|found| Row::plain(found.declaration).named(&found.name, found.kind)).collect();
    let at = if typed.is_empty() { format!("on line {number}") } else { format!("after `{typed}`") };
    let page_rows = if lookup.request.reader == Reader::Program { usize::MAX } else { COMPLETIONS_ON_A_PAGE };
    Ok(Answer { page_rows, ..Answer::new(format!("{} {at}", counted(rows.len(), "completion")), rows) })
}

/// The text that the server is to see, and the cursor's offset in it.
fn cursor(lookup: &Lookup<'_>, given: &FilePosition) -> (View, usize) {
    let Target { symbol, column, .. } = &lookup.request.target;
    let (text, lines) = (lookup.text(&given.path), lookup.lines(&given.path));
    let number = given.position.line;
    let (line, line_start) = (lines.line(number), lines.offset(Position { line: number, column: 1 }));
    let mut view = lookup.view();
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
