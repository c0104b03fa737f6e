//! Finds declarations: a file's outline, a search by name, and the nearest names to one that is unknown.

use std::collections::HashSet;

use futures_util::future::try_join_all;
use lspsteer_checker::Asked;
use lspsteer_core::lookup::names::{self, Name};
use lspsteer_core::lookup::{File, Symbol, words};
use lspsteer_core::{Declaration, Problem, RelPath, counted, quote};
use lspsteer_ipc::lookup::Outcome;
use tokio::task::block_in_place;
use tokio::time::Instant;

use crate::answer::{Answer, NoAnswer};
use crate::lookup::Lookup;
use crate::page::Row;
use crate::position::FilePosition;

const NEAREST: usize = 8;

#[derive(Clone)]
pub(crate) struct Declared {
    pub(crate) path: RelPath,
    pub(crate) symbol: Symbol,
}

impl Declared {
    pub(crate) fn place(&self) -> FilePosition {
        FilePosition { path: self.path.clone(), position: self.symbol.position }
    }

    pub(crate) fn name(&self) -> String {
        self.symbol.names.join(".")
    }

    pub(crate) fn row(&self, lookup: &Lookup<'_>) -> Row {
        let header = self.symbol.header(&lookup.lines(&self.path));
        let label = if self.symbol.names.len() > 1 { self.name() } else { String::new() };
        Row::in_file(&File::Project(self.path.clone()), self.symbol.position, &label, &header)
            .named(&self.name(), self.symbol.kind)
    }
}

pub(crate) async fn symbols(lookup: &Lookup<'_>) -> Result<Answer, NoAnswer> {
    let target = &lookup.request.target;
    match (target.symbol.as_deref().and_then(Name::parse), &target.file) {
        (Some(query), _) => search(lookup, &query).await,
        (None, Some(_)) => outline(lookup).await,
        (None, None) => Err(Problem::new("name a file for its outline, or give a query").into()),
    }
}

/// The declarations in `files` that other code can name. Where we have no parser, the server is asked.
pub(crate) async fn in_files(lookup: &Lookup<'_>, files: &[RelPath]) -> Vec<Declared> {
    let (mut found, mut unparsed) = (Vec::new(), Vec::new());
    let parse = |path| lookup.codebase.declarations(&lookup.snapshot, path);
    for (path, parsed) in files.iter().zip(block_in_place(|| files.iter().map(parse).collect::<Vec<_>>())) {
        match parsed {
            Some(parsed) => found
                .extend(parsed.iter().map(|parsed| Declared { path: path.clone(), symbol: symbol(parsed) })),
            None => unparsed.push(path.clone()),
        }
    }
    // A server of another language, which may be slow to load, must leave time for the question itself.
    let left = lookup.deadline.saturating_duration_since(Instant::now());
    let deadline = if found.is_empty() { lookup.deadline } else { lookup.deadline - left / 2 };
    for batch in lookup.batches(&unparsed) {
        match outlines(lookup, &batch, deadline).await {
            Ok(outlines) => found.extend(batch.iter().zip(outlines).flat_map(|(path, outline)| {
                // Rust's `impl Cart` is a container, and declares nothing itself.
                let symbols =
                    outline.into_iter().filter(|symbol| !symbol.is_local && symbol.kind != "object");
                symbols.map(|symbol| Declared { path: path.clone(), symbol })
            })),
            Err(error) => {
                lookup.remark_unsearched(&batch, &error);
                if found.is_empty() {
                    lookup.mark_partial();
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
pub(crate) async fn unknown(lookup: &Lookup<'_>, name: &Name, scope: &RelPath) -> Answer {
    let vocabulary = vocabulary(lookup, &RelPath::root());
    let near: Vec<_> = names::nearest(name.last(), vocabulary).into_iter().take(2 * NEAREST).collect();
    let mut files: Vec<_> = files_with(lookup, &RelPath::root(), &near);
    // For `Cart.sum`, the members that Cart does have.
    files.extend(files_with(lookup, scope, name.qualifier().as_slice()));
    files.sort();
    files.dedup();
    let mut found = in_files(lookup, &files).await;
    let is_sibling =
        |declared: &Declared| name.qualifier().is_some() && declared.symbol.container() == name.qualifier();
    let rank = |declared: &Declared| near.iter().position(|word| *word == declared.symbol.name());
    found.retain(|declared| rank(declared).is_some() || is_sibling(declared));
    found.sort_by_key(|declared| {
        (rank(declared).is_none(), !is_sibling(declared), rank(declared), !declared.path.is_in(scope))
    });
    let rows: Vec<_> = found.iter().take(NEAREST).map(|declared| declared.row(lookup)).collect();
    let within = if scope.is_root() { String::new() } else { format!(" in {}", quote(scope.as_str(), 300)) };
    let advice = if rows.is_empty() { "No declaration has a name like it." } else { "The nearest names:" };
    Answer::new(format!("No `{name}` was found{within}. {advice}"), rows).with_outcome(Outcome::NotFound)
}

pub(crate) fn files_with(lookup: &Lookup<'_>, scope: &RelPath, wanted: &[&str]) -> Vec<RelPath> {
    let has_one = |path: &RelPath| wanted.iter().any(|word| words::mentions(lookup.text(path), word));
    lookup.all_sources().filter(|path| path.is_in(scope) && has_one(path)).cloned().collect()
}

async fn outlines(lookup: &Lookup<'_>, batch: &[RelPath], deadline: Instant) -> Asked<Vec<Vec<Symbol>>> {
    let navigator = lookup.navigator_in(lookup.view(), deadline, batch)?;
    try_join_all(batch.iter().map(|path| navigator.outline(path))).await
}

async fn outline(lookup: &Lookup<'_>) -> Result<Answer, NoAnswer> {
    let path = lookup.file()?;
    let symbols = lookup.navigator(std::slice::from_ref(&path))?.outline(&path).await?;
    let (lines, file) = (lookup.lines(&path), File::Project(path.clone()));
    let rows: Vec<_> = (symbols.iter().filter(|symbol| !symbol.is_local))
        .map(|symbol| {
            let row = Row::in_file(&file, symbol.position, "", &symbol.header(&lines));
            let shown = format!("{}{}", "  ".repeat(symbol.depth.min(8)), row.shown);
            Row { shown, ..row.named(&symbol.names.join("."), symbol.kind) }
        })
        .collect();
    Ok(Answer::new(counted(rows.len(), "symbol"), rows))
}

async fn search(lookup: &Lookup<'_>, query: &Name) -> Result<Answer, NoAnswer> {
    let scope = lookup.scope()?;
    let matching: HashSet<_> = vocabulary(lookup, &scope)
        .into_iter()
        .filter(|word| names::matches_query(query.last(), word))
        .collect();
    let has_match = |path: &RelPath| {
        let text = lookup.text(path);
        words::mentions(text, query.last()) || words::words(text).any(|word| matching.contains(word.text))
    };
    let files: Vec<_> = block_in_place(|| {
        lookup.all_sources().filter(|path| path.is_in(&scope) && has_match(path)).cloned().collect()
    });
    let mut found = in_files(lookup, &files).await;
    found.retain(|declared| {
        names::matches_query(query.last(), declared.symbol.name())
            && query.qualifier().is_none_or(|container| {
                names::matches_query(container, &format!("{} {}", declared.path, declared.name()))
            })
    });
    if found.is_empty() {
        return Ok(unknown(lookup, query, &scope).await);
    }
    found.sort_by_key(|declared| {
        (!declared.symbol.name().eq_ignore_ascii_case(query.last()), declared.place())
    });
    let title = format!("{} like `{query}`", counted(found.len(), "declaration"));
    Ok(Answer::new(title, found.iter().map(|declared| declared.row(lookup)).collect()))
}

fn vocabulary<'a>(lookup: &'a Lookup<'_>, scope: &RelPath) -> HashSet<&'a str> {
    let texts = lookup.all_sources().filter(|path| path.is_in(scope)).map(|path| lookup.text(path));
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
