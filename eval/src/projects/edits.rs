//! A project's edits: those that its description lists, seeded ones, and its authors'. None of them
//! says what it breaks.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::catalog::{ListedEdit, Recipe};
use super::installed::{Installed, Texts};
use crate::checker::Language;
use crate::project::Files;
use crate::seeded::change::Change;
use crate::seeded::edits::{Kind, insert_statement, steps};

pub(super) struct Edit {
    pub(super) name: String,
    pub(super) origin: Origin,
    pub(super) description: String,
    pub(super) files: Files,
    /// The new path of each file that moved, by its old one.
    pub(super) moves: BTreeMap<String, String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Origin {
    Listed,
    Seeded,
    Authors,
}

#[derive(Clone, Copy)]
enum Seed {
    Kind(Kind),
    /// A name, and the statement to add in TypeScript, Python and Rust.
    Statement(&'static str, [&'static str; 3]),
}

const SEEDS: [Seed; 11] = [
    Seed::Kind(Kind::Parameter),
    Seed::Kind(Kind::Comment),
    Seed::Kind(Kind::Rename),
    Seed::Kind(Kind::Body),
    Seed::Kind(Kind::Move),
    Seed::Kind(Kind::ReturnType),
    Seed::Kind(Kind::Reformat),
    Seed::Kind(Kind::WrongCall),
    Seed::Kind(Kind::Delete),
    Seed::Statement("undefined-name", ["undefinedName();", "undefined_name()", "undefined_name();"]),
    Seed::Statement("syntax", ["const probe = (1;", "probe = = 1", "let _probe = = 1;"]),
];

/// Each of these is also changed alone. Other files change only with the whole release.
const CODE_ENDINGS: [&str; 8] = [".ts", ".tsx", ".vue", ".svelte", ".astro", ".py", ".pyi", ".rs"];

/// No two have the same effect.
pub(super) fn plan(installed: &Installed<'_>) -> Result<Vec<Edit>> {
    let Installed { recipe, committed, next_release, .. } = installed;
    let mut edits = Vec::new();
    for edit in &recipe.edits {
        edits.push(listed(committed, edit).with_context(|| format!("in the edit {}", edit.name))?);
    }
    edits.extend(seeded(recipe, committed)?);
    edits.extend(next_release.iter().flat_map(|next| authors(recipe, committed, next)));
    let mut seen = BTreeSet::from([Files::new()]);
    edits.retain(|edit| seen.insert(edit.files.clone()));
    Ok(edits)
}

fn listed(committed: &Texts, edit: &ListedEdit) -> Result<Edit> {
    let mut files: Files =
        edit.create.iter().map(|(path, text)| (path.clone(), Some(text.clone()))).collect();
    let text = |files: &Files, path: &String| {
        let text = files.get(path).map_or(committed.get(path), Option::as_ref);
        text.cloned().with_context(|| format!("there is no {path}"))
    };
    for [path, old, new] in &edit.replace {
        let text = text(&files, path)?;
        ensure!(text.contains(old), "{path} has no {old:?}");
        files.insert(path.clone(), Some(text.replacen(old, new, 1)));
    }
    for (from, to) in &edit.moves {
        files.insert(to.clone(), Some(text(&files, from)?));
        files.insert(from.clone(), None);
    }
    Ok(Edit {
        name: edit.name.clone(),
        origin: Origin::Listed,
        description: files.keys().map(String::as_str).collect::<Vec<_>>().join(", "),
        files,
        moves: edit.moves.clone(),
    })
}

/// The kinds take turns. One that finds no place, or only repeats an edit, loses its turn.
fn seeded(recipe: &Recipe, committed: &Texts) -> Result<Vec<Edit>> {
    let mut sources = committed.clone();
    sources
        .retain(|path, _| recipe.is_source(path) && !recipe.unseeded.iter().any(|part| path.contains(part)));
    let mut seen = BTreeSet::new();
    let edits: Vec<_> = (0..recipe.seeded)
        .flat_map(|round| SEEDS.map(|seed| (seed, round)))
        .filter_map(|(seed, round)| seeded_edit(recipe, &sources, seed, round))
        .filter(|edit| seen.insert(edit.files.clone()))
        .take(recipe.seeded)
        .collect();
    ensure!(edits.len() == recipe.seeded, "there are places for only {} seeded edits", edits.len());
    Ok(edits)
}

fn seeded_edit(recipe: &Recipe, sources: &Texts, seed: Seed, round: usize) -> Option<Edit> {
    let language = Language::from(recipe.language);
    let name = match seed {
        Seed::Kind(kind) => format!("{}-{round}", kind.name()),
        Seed::Statement(name, _) => format!("{name}-{round}"),
    };
    let (random, unchanged) = (format!("{} {name}", recipe.name), Change::none(sources));
    let (description, change) = match seed {
        Seed::Kind(kind) => steps(language, kind, &random, unchanged).pop()?,
        Seed::Statement(_, statements) => {
            insert_statement(language, statements[recipe.language as usize], &random, unchanged)?
        }
    };
    let removed = change.files.keys().filter(|path| change.text(path).is_none());
    let moves = removed.filter_map(|path| Some((path.clone(), change.follow(path, 0)?.0))).collect();
    Some(Edit { name, origin: Origin::Seeded, description, files: change.files, moves })
}

fn authors(recipe: &Recipe, committed: &Texts, next: &Texts) -> Vec<Edit> {
    let whole: Files = (committed.keys().chain(next.keys()))
        .filter(|path| recipe.is_source(path) && !recipe.files.contains_key(*path))
        .filter(|path| committed.get(*path) != next.get(*path))
        .map(|path| (path.clone(), next.get(path).cloned()))
        .collect();
    let edit = |name, files: Files| Edit {
        name,
        origin: Origin::Authors,
        description: format!("{} changed as in the next release", files.len()),
        files,
        moves: BTreeMap::new(),
    };
    let code = whole.iter().filter(|(path, _)| CODE_ENDINGS.iter().any(|ending| path.ends_with(ending)));
    let alone =
        code.map(|(path, text)| edit(format!("release:{path}"), [(path.clone(), text.clone())].into()));
    [edit("release".to_owned(), whole.clone())].into_iter().chain(alone).collect()
}
