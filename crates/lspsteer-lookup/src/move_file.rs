//! Works out the edit that moves a file and updates its importers, in every subproject.

use std::collections::BTreeMap;

use lspsteer_checker::Asked;
use lspsteer_core::lookup::edits::Edit;
use lspsteer_core::{RelPath, quote};

use crate::answer::NoAnswer;
use crate::change::{self, Proposal};
use crate::lookup::{Lookup, project_path};

pub(crate) async fn move_file(lookup: &Lookup<'_>, to: &str) -> Result<Proposal, NoAnswer> {
    let from = lookup.file()?;
    let mut to = project_path(to)?;
    if to.to_absolute(lookup.codebase.root()).is_dir() {
        to = to.join(from.file_name()).unwrap_or(to);
    }
    if lookup.snapshot.contains(&to) {
        return Err(NoAnswer::problem(
            format!("{} exists already", quote(to.as_str(), 300)),
            "choose another path",
        ));
    }
    // An importer spells the file's name or, for an index file, its folder's.
    let stem = from.file_name().split('.').next().unwrap_or_default();
    let folder = from.parent().filter(|_| stem == "index").unwrap_or_else(RelPath::root);
    let importers = [stem, folder.file_name()].into_iter().flat_map(|word| lookup.mentions(word, &from));
    let by_folder: BTreeMap<_, _> = importers.map(|path| (path.parent(), path)).collect();
    let others: Vec<_> = by_folder.into_values().collect();
    let mut edit = ask(lookup, &[], &from, &to).await?;
    for batch in lookup.batches(&others) {
        match ask(lookup, &batch, &from, &to).await {
            Ok(more) => change::merge(lookup, &mut edit, more),
            Err(error) => {
                lookup.remark_unsearched(&batch, &error);
                lookup.mark_partial();
            }
        }
    }
    if edit.texts.keys().all(|path| *path == from) && others.iter().any(|path| *path != from) {
        lookup.remark(format!(
            "The server updated no importer, though other files spell `{}`.",
            quote(stem, 120)
        ));
    }
    change::spare_ignored(lookup, &mut edit);
    let title = format!("Move {} to {}", quote(from.as_str(), 300), quote(to.as_str(), 300));
    edit.moves.push((from, to));
    Ok(Proposal { title, edit })
}

async fn ask(lookup: &Lookup<'_>, importers: &[RelPath], from: &RelPath, to: &RelPath) -> Asked<Edit> {
    let open: Vec<_> = importers.iter().chain([from]).cloned().collect();
    lookup.navigator(&open)?.before_move(from, to).await
}
