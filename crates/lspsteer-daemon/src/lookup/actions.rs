//! Lists the quick fixes and refactorings at a place, and picks the one that was asked for.

use std::collections::BTreeSet;
use std::sync::Arc;

use lspsteer_core::lookup::page::Row;
use lspsteer_core::{Diagnostic, Position, Problem, Range, RelPath, View, counted, quote};
use lspsteer_ipc::lookup::{Outcome, Target};
use lspsteer_lsp::{Action, AskError, Asked};

use super::answer::{Answer, Halt, spell};
use super::change::{Proposal, finish};
use super::inquiry::{BATCH, Inquiry, Place, word_range};
use super::subject;

pub(super) async fn code_action(
    inquiry: &Inquiry<'_>,
    end_line: Option<u32>,
    wanted: Option<&str>,
    apply: bool,
) -> Result<Answer, Halt> {
    let (path, range) = selection(inquiry, end_line).await?;
    let open = [path.clone()];
    let diagnostics = diagnostics(inquiry, &path, range).await?;
    let listed = inquiry.ask(&open, (path, range, diagnostics), |asker, (path, range, diagnostics)| {
        Box::pin(async move {
            let mut actions = Vec::new();
            for diagnostic in &diagnostics {
                actions.extend(asker.fixes(&path, diagnostic).await?);
            }
            actions.extend(asker.actions(&path, range).await?);
            Ok(actions)
        })
    });
    let mut actions = listed.await?;
    let mut titles = BTreeSet::new();
    actions.retain(|action| titles.insert(action.title.clone()));
    let chosen = match wanted {
        Some(wanted) => choose(&actions, wanted),
        None if apply => actions.iter().collect(),
        None => Vec::new(),
    };
    let [action] = chosen[..] else { return Ok(list(inquiry, &actions, wanted.is_some() || apply)) };
    let edit = inquiry
        .ask(&open, action.clone(), |asker, action| Box::pin(async move { asker.edit_of(&action).await }));
    finish(inquiry, Proposal { title: action.title.clone(), edit: edit.await? }, apply).await
}

/// What an editor's user would have selected: a name, a point, some lines or the file.
async fn selection(inquiry: &Inquiry<'_>, end_line: Option<u32>) -> Result<(RelPath, Range), Halt> {
    let Target { symbol, line, column, .. } = &inquiry.request.target;
    let (Place { path, position: start }, end) = match (symbol, line) {
        (Some(_), _) => {
            let subject = subject::resolve(inquiry).await?;
            let end = word_range(subject.place.position, &subject.word).end;
            (subject.place, end)
        }
        (None, Some(_)) if column.is_some() => {
            let place = subject::given_place(inquiry)?;
            (place.clone(), place.position)
        }
        (None, Some(line)) => {
            let path = subject::given_place(inquiry)?.path;
            let indent = inquiry
                .lines(&path)
                .line(*line)
                .chars()
                .take_while(|character| character.is_whitespace())
                .count();
            (
                Place { path, position: Position { line: *line, column: indent as u32 + 1 } },
                Position { line: *line, column: u32::MAX },
            )
        }
        (None, None) => (
            Place { path: inquiry.file()?, position: Position::START },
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
async fn diagnostics(inquiry: &Inquiry<'_>, path: &RelPath, range: Range) -> Asked<Vec<Diagnostic>> {
    let Some(unit) = inquiry.unit_of(path) else { return Ok(Vec::new()) };
    let (view, path) = (View::of(Arc::clone(&inquiry.snapshot)), path.clone());
    let observed = inquiry.context.ask(unit, view, inquiry.deadline, move |server, view| {
        let files = [path.clone()];
        Box::pin(async move { server.observe(view, &files).await })
    });
    let observed = observed.await.map_err(AskError::Gap)?;
    let all = observed.iter().flat_map(|(_, observation)| observation.diagnostics());
    Ok(all
        .filter(|found| found.range.start <= range.end && range.start <= found.range.end)
        .take(BATCH)
        .cloned()
        .collect())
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

fn list(inquiry: &Inquiry<'_>, actions: &[Action], was_choice: bool) -> Answer {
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
    let how = spell(inquiry.request.reader, "action", "TITLE");
    if was_choice {
        let title = format!("Nothing was changed. Name one of these with {how}:");
        return Answer::new(title, rows.collect()).with_outcome(Outcome::Ambiguous);
    }
    let title = format!("{}. For one's diff, ask again with {how}:", counted(actions.len(), "action"));
    Answer::new(title, rows.collect())
}
