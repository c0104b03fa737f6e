//! Lists the quick fixes and refactorings at a place, and picks the one that was asked for.

use std::collections::BTreeSet;

use lspsteer_checker::{Action, AskError, Asked};
use lspsteer_core::{Diagnostic, Position, Problem, Range, RelPath, counted, quote};
use lspsteer_ipc::lookup::{Outcome, Target};

use crate::answer::{Answer, NoAnswer, spell};
use crate::change::{Proposal, finish};
use crate::lookup::{BATCH, Lookup};
use crate::page::Row;
use crate::position::{FilePosition, word_range};
use crate::subject;

pub(crate) async fn code_action(
    lookup: &Lookup<'_>,
    end_line: Option<u32>,
    wanted: Option<&str>,
    apply: bool,
) -> Result<Answer, NoAnswer> {
    let (path, range) = selection(lookup, end_line).await?;
    let diagnostics = diagnostics(lookup, &path, range).await?;
    let navigator = lookup.navigator(std::slice::from_ref(&path))?;
    let mut actions = Vec::new();
    for diagnostic in &diagnostics {
        actions.extend(navigator.fixes(&path, diagnostic).await?);
    }
    actions.extend(navigator.actions(&path, range).await?);
    let mut titles = BTreeSet::new();
    actions.retain(|action| titles.insert(action.title.clone()));
    let chosen = match wanted {
        Some(wanted) => choose(&actions, wanted),
        None if apply => actions.iter().collect(),
        None => Vec::new(),
    };
    let [action] = chosen[..] else { return Ok(list(lookup, &actions, wanted.is_some() || apply)) };
    let edit = navigator.edit_of(action).await?;
    drop(navigator);
    finish(lookup, Proposal { title: action.title.clone(), edit }, apply).await
}

/// What an editor's user would have selected: a name, a point, some lines or the file.
async fn selection(lookup: &Lookup<'_>, end_line: Option<u32>) -> Result<(RelPath, Range), NoAnswer> {
    let Target { symbol, line, column, .. } = &lookup.request.target;
    let (FilePosition { path, position: start }, end) = match (symbol, line) {
        (Some(_), _) => {
            let subject = subject::resolve(lookup).await?;
            let end = word_range(subject.place.position, &subject.word).end;
            (subject.place, end)
        }
        (None, Some(_)) if column.is_some() => {
            let place = subject::given_place(lookup)?;
            (place.clone(), place.position)
        }
        (None, Some(line)) => {
            let path = subject::given_place(lookup)?.path;
            let indent = lookup
                .lines(&path)
                .line(*line)
                .chars()
                .take_while(|character| character.is_whitespace())
                .count();
            (
                FilePosition { path, position: Position { line: *line, column: indent as u32 + 1 } },
                Position { line: *line, column: u32::MAX },
            )
        }
        (None, None) => (
            FilePosition { path: lookup.file()?, position: Position::START },
            Position { line: u32::MAX, column: 1 },
        ),
    };
    let end = end_line.map_or(end, |line| Position { line, column: u32::MAX });
    if end < start {
        return Err(Problem::new("the last line comes before the first").into());
    }
    Ok((path, Range { start, end }))
}

/// The server's own diagnostics that touch `range`, which quick fixes are asked for by.
async fn diagnostics(lookup: &Lookup<'_>, path: &RelPath, range: Range) -> Asked<Vec<Diagnostic>> {
    let Some(unit) = lookup.unit_of(path) else { return Ok(Vec::new()) };
    let all = lookup.codebase.diagnostics(unit, lookup.view(), path, lookup.deadline).await;
    let touches = |found: &Diagnostic| found.range.start <= range.end && range.start <= found.range.end;
    Ok(all.map_err(AskError::Gap)?.into_iter().filter(touches).take(BATCH).collect())
}

/// The actions that `wanted` names: by number, by title, or else by a part of the title.
fn choose<'a>(actions: &'a [Action], wanted: &str) -> Vec<&'a Action> {
    if let Ok(number) = wanted.trim().parse::<usize>() {
        return actions.get(number.wrapping_sub(1)).into_iter().collect();
    }
    let wanted = quote(wanted, 200).to_lowercase();
    let title = |action: &Action| action.title.to_lowercase();
    let exact: Vec<_> = actions.iter().filter(|action| title(action) == wanted).collect();
    if !exact.is_empty() {
        return exact;
    }
    actions.iter().filter(|action| title(action).contains(&wanted)).collect()
}

fn list(lookup: &Lookup<'_>, actions: &[Action], was_choice: bool) -> Answer {
    if actions.is_empty() {
        return Answer::new(
            "The server offers no quick fix or refactoring there. Make the edit yourself.".to_owned(),
            Vec::new(),
        );
    }
    let rows = actions.iter().zip(1..).map(|(action, number)| {
        let kind = if action.kind.is_empty() { String::new() } else { format!(" ({})", action.kind) };
        Row::plain(format!("{number}. {}{kind}", action.title)).named(&action.title, &action.kind)
    });
    let how = spell(lookup.request.reader, "action", "TITLE");
    if was_choice {
        let title = format!("Nothing was changed. Name one of these with {how}:");
        return Answer::new(title, rows.collect()).with_outcome(Outcome::Ambiguous);
    }
    let title = format!("{}. For one's diff, ask again with {how}:", counted(actions.len(), "action"));
    Answer::new(title, rows.collect())
}
