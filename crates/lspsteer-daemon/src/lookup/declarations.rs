//! Finds declarations: a file's outline, a search by name, and the nearest names to one that is unknown.

use std::collections::HashSet;
use std::sync::Arc;

use futures_util::future::try_join_all;
use lspsteer_core::lookup::names::{self, Name};
use lspsteer_core::lookup::page::Row;
use lspsteer_core::lookup::{File, Symbol, words};
use lspsteer_core::{Declaration, Problem, RelPath, View, counted, quote};
use lspsteer_ipc::lookup::Outcome;
use tokio::task::block_in_place;
use tokio::time::Instant;

use super::answer::{Answer, Halt};
use super::inquiry::{Inquiry, Place};

const NEAREST: usize = 8;

#[derive(Clone)]
pub(super) struct Declared {
    pub(super) path: RelPath,
    pub(super) symbol: Symbol,
}

impl Declared {
    pub(super) fn place(&self) -> Place {
        Place { path: self.path.clone(), position: self.symbol.position }
    }

    pub(super) fn name(&self) -> String {
        self.symbol.names.join(".")
    }

    pub(super) fn row(&self, inquiry: &Inquiry<'_>) -> Row {
        let header = self.symbol.header(&inquiry.lines(&self.path));
        let label = if self.symbol.names.len() > 1 { self.name() } else { String::new() };
        Row::in_file(&File::Project(self.path.clone()), self.symbol.position, &label, &header)
            .named(&self.name(), self.symbol.kind)
    }
}

pub(super) async fn symbols(inquiry: &Inquiry<'_>) -> Result<Answer, Halt> {
    let target = &inquiry.request.target;
    match (target.symbol.as_deref().and_then(Name::parse), &target.file) {
        (Some(query), _) => search(inquiry, &query).await,
        (None, Some(_)) => outline(inquiry).await,
        (None, None) => Err(Problem::new("name a file for its outline, or give a query").into()),
    }
}

/// The declarations in `files` that other code can name. Where we have no parser, the server is asked.
pub(super) async fn in_files(inquiry: &Inquiry<'_>, files: &[RelPath]) -> Vec<Declared> {
    let (mut found, mut unparsed) = (Vec::new(), Vec::new());
    let parse = |path| inquiry.context.syntax().declarations(&inquiry.snapshot, path);
    for (path, parsed) in files.iter().zip(block_in_place(|| files.iter().map(parse).collect::<Vec<_>>())) {
        match parsed {
            Some(parsed) => found
                .extend(parsed.iter().map(|parsed| Declared { path: path.clone(), symbol: symbol(parsed) })),
            None => unparsed.push(path.clone()),
        }
    }
    // A server of another language, which may be slow to load, must leave time for the question itself.
    let left = inquiry.deadline.saturating_duration_since(Instant::now());
    let deadline = if found.is_empty() { inquiry.deadline } else { inquiry.deadline - left / 2 };
    for batch in inquiry.batches(&unparsed) {
        let view = View::of(Arc::clone(&inquiry.snapshot));
        let outlines = inquiry.ask_in(view, deadline, &batch, batch.clone(), |asker, batch| {
            Box::pin(async move { try_join_all(batch.iter().map(|path| asker.outline(path))).await })
        });
        match outlines.await {
            Ok(outlines) => found.extend(batch.iter().zip(outlines).flat_map(|(path, outline)| {
                // Rust's `impl Cart` is a container, and declares nothing itself.
                let symbols =
                    outline.into_iter().filter(|symbol| !symbol.is_local && symbol.kind != "object");
                symbols.map(|symbol| Declared { path: path.clone(), symbol })
            })),
            Err(error) => {
                inquiry.remark_unsearched(&batch, &error);
                if found.is_empty() {
                    inquiry.mark_partial();
                }
            }
        }
    }
    // Overloads, and a getter with its setter, are one thing to a reader.
    let mut seen = HashSet::new();
    found.retain(|declared| seen.insert((declared.path.clone(), declared.symbol.names.clone())));
    found
}

/// The answer for a name that nothing in `scope` has.
pub(super) async fn unknown(inquiry: &Inquiry<'_>, name: &Name, scope: &RelPath) -> Answer {
    let vocabulary = vocabulary(inquiry, &RelPath::root());
    let near: Vec<_> = names::nearest(name.last(), vocabulary).into_iter().take(2 * NEAREST).collect();
    let mut files: Vec<_> = files_with(inquiry, &RelPath::root(), &near);
    // For `Cart.sum`, the members that Cart does have.
    files.extend(files_with(inquiry, scope, name.qualifier().as_slice()));
    files.sort();
    files.dedup();
    let mut found = in_files(inquiry, &files).await;
    let is_sibling =
        |declared: &Declared| name.qualifier().is_some() && declared.symbol.container() == name.qualifier();
    let rank = |declared: &Declared| near.iter().position(|word| *word == declared.symbol.name());
    found.retain(|declared| rank(declared).is_some() || is_sibling(declared));
    found.sort_by_key(|declared| {
        (rank(declared).is_none(), !is_sibling(declared), rank(declared), !declared.path.is_in(scope))
    });
    let rows: Vec<_> = found.iter().take(NEAREST).map(|declared| declared.row(inquiry)).collect();
    let within = if scope.is_root() { String::new() } else { format!(" in {}", quote(scope.as_str(), 300)) };
    let advice = if rows.is_empty() { "No declaration has a name like it." } else { "The nearest names:" };
    Answer::new(format!("No `{name}` was found{within}. {advice}"), rows).with_outcome(Outcome::NotFound)
}

pub(super) fn files_with(inquiry: &Inquiry<'_>, scope: &RelPath, wanted: &[&str]) -> Vec<RelPath> {
    let has_one = |path: &RelPath| wanted.iter().any(|word| words::mentions(inquiry.text(path), word));
    inquiry.all_sources().filter(|path| path.is_in(scope) && has_one(path)).cloned().collect()
}

async fn outline(inquiry: &Inquiry<'_>) -> Result<Answer, Halt> {
    let path = inquiry.file()?;
    let symbols = inquiry.ask(std::slice::from_ref(&path), path.clone(), |asker, path| {
        Box::pin(async move { asker.outline(&path).await })
    });
    let (lines, file) = (inquiry.lines(&path), File::Project(path.clone()));
    let rows: Vec<_> = (symbols.await?.iter().filter(|symbol| !symbol.is_local))
        .map(|symbol| {
            let row = Row::in_file(&file, symbol.position, "", &symbol.header(&lines));
            let shown = format!("{}{}", "  ".repeat(symbol.depth.min(8)), row.shown);
            Row { shown, ..row.named(&symbol.names.join("."), symbol.kind) }
        })
        .collect();
    Ok(Answer::new(counted(rows.len(), "symbol"), rows))
}

async fn search(inquiry: &Inquiry<'_>, query: &Name) -> Result<Answer, Halt> {
    let scope = inquiry.scope()?;
    let matching: HashSet<_> = vocabulary(inquiry, &scope)
        .into_iter()
        .filter(|word| names::matches_query(query.last(), word))
        .collect();
    let has_match = |path: &RelPath| {
        let text = inquiry.text(path);
        words::mentions(text, query.last()) || words::words(text).any(|word| matching.contains(word.text))
    };
    let files: Vec<_> = block_in_place(|| {
        inquiry.all_sources().filter(|path| path.is_in(&scope) && has_match(path)).cloned().collect()
    });
    let mut found = in_files(inquiry, &files).await;
    found.retain(|declared| {
        names::matches_query(query.last(), declared.symbol.name())
            && query.qualifier().is_none_or(|container| {
                names::matches_query(container, &format!("{} {}", declared.path, declared.name()))
            })
    });
    if found.is_empty() {
        return Ok(unknown(inquiry, query, &scope).await);
    }
    found.sort_by_key(|declared| {
        (!declared.symbol.name().eq_ignore_ascii_case(query.last()), declared.place())
    });
    let title = format!("{} like `{query}`", counted(found.len(), "declaration"));
    Ok(Answer::new(title, found.iter().map(|declared| declared.row(inquiry)).collect()))
}

fn vocabulary<'a>(inquiry: &'a Inquiry<'_>, scope: &RelPath) -> HashSet<&'a str> {
    let texts = inquiry.all_sources().filter(|path| path.is_in(scope)).map(|path| inquiry.text(path));
    block_in_place(|| texts.flat_map(words::words).map(|word| word.text).collect())
}

fn symbol(declaration: &Declaration) -> Symbol {
    let names = Name::parse(&declaration.name).map(Name::into_parts).unwrap_or_default();
    Symbol {
        kind: if declaration.is_function { "function" } else { "" },
        depth: names.len().saturating_sub(1),
        names,
        is_local: false,
        position: declaration.position,
        range: declaration.range,
    }
}
