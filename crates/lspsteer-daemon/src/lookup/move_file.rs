//! Works out the edit that moves a file and updates its importers, in every subproject.

use std::collections::BTreeMap;

use lspsteer_core::lookup::edits::Edit;
use lspsteer_core::{RelPath, quote};
use lspsteer_lsp::Asked;

use super::answer::Halt;
use super::change::Proposal;
use super::inquiry::Inquiry;
use crate::request::project_path;

pub(super) async fn move_file(inquiry: &Inquiry<'_>, to: &str) -> Result<Proposal, Halt> {
    let from = inquiry.file()?;
    let mut to = project_path(to)?;
    if to.to_absolute(inquiry.context.root()).is_dir() {
        to = to.join(from.file_name()).unwrap_or(to);
    }
    if inquiry.snapshot.contains(&to) {
        return Err(Halt::problem(
            format!("{} exists already", quote(to.as_str(), 300)),
            "choose another path",
        ));
    }
    // An importer spells the file's name or, for an index file, its folder's.
    let stem = from.file_name().split('.').next().unwrap_or_default();
    let folder = from.parent().filter(|_| stem == "index").unwrap_or_else(RelPath::root);
    let importers = [stem, folder.file_name()].into_iter().flat_map(|word| inquiry.mentions(word, &from));
    let by_folder: BTreeMap<_, _> = importers.map(|path| (path.parent(), path)).collect();
    let others: Vec<_> = by_folder.into_values().collect();
    let mut edit = ask(inquiry, &[], &from, &to).await?;
    for batch in inquiry.batches(&others) {
        match ask(inquiry, &batch, &from, &to).await {
            Ok(more) => edit.merge(more),
            Err(error) => {
                inquiry.remark_unsearched(&batch, &error);
                inquiry.mark_partial();
            }
        }
    }
    if edit.texts.keys().all(|path| *path == from) && others.iter().any(|path| *path != from) {
        inquiry.remark(format!(
            "The server updated no importer, though other files spell `{}`.",
            quote(stem, 120)
        ));
    }
    let title = format!("Move {} to {}", quote(from.as_str(), 300), quote(to.as_str(), 300));
    edit.moves.push((from, to));
    Ok(Proposal { title, edit })
}

async fn ask(inquiry: &Inquiry<'_>, importers: &[RelPath], from: &RelPath, to: &RelPath) -> Asked<Edit> {
    let open: Vec<_> = importers.iter().chain([from]).cloned().collect();
    let asked = inquiry.ask(&open, (from.clone(), to.clone()), |asker, (from, to)| {
        Box::pin(async move { asker.before_move(&from, &to).await })
    });
    asked.await
}
