//! Works out the edit that renames a symbol, in every subproject.

use std::collections::BTreeSet;

use lspsteer_checker::{AskError, Asked};
use lspsteer_core::lookup::edits::{Edit, TextEdit};
use lspsteer_core::lookup::{File, Location, names, words};
use lspsteer_core::{counted, quote};

use crate::answer::NoAnswer;
use crate::built;
use crate::change::{self, Proposal};
use crate::lookup::Lookup;
use crate::position::{FilePosition, word_range};
use crate::uses::{self, UseSearch};

pub(crate) async fn rename(lookup: &Lookup<'_>, new_name: &str) -> Result<Proposal, NoAnswer> {
    let mut search = UseSearch::new(lookup).await?;
    let (old_name, shown) = (search.subject.word.clone(), search.subject.name());
    if !names::can_replace(&old_name, new_name) || new_name == old_name {
        let message = format!("`{}` is not a new name for {shown}", quote(new_name, 120));
        return Err(NoAnswer::problem(message, "give one identifier, without its class or module"));
    }
    // From an import, TypeScript renames only that file's name for the symbol.
    let declaration = search.definitions.iter().find(|definition| definition.spelling() == old_name);
    let origin = match declaration {
        Some(Location { file: File::External(path), .. }) => {
            let message = format!("{shown} is declared in {}, outside the project's files", quote(path, 300));
            return Err(NoAnswer::problem(message, "nothing was changed"));
        }
        Some(Location { file: File::Project(path), range, .. }) => {
            FilePosition { path: path.clone(), position: range.start }
        }
        None => search.subject.place.clone(),
    };
    let renaming = Renaming { old_name: &old_name, new_name, is_declaration: declaration.is_some() };
    let mut edit = renaming.ask(lookup, &search, &origin).await?;
    if edit == Edit::default() {
        return Err(NoAnswer::problem(
            format!("the server cannot rename {shown} at {origin}"),
            "ask for references, and edit each",
        ));
    }
    if renaming.is_declaration {
        let (places, renamed) = (unedited(lookup, &search, &edit), renaming.renamed(&edit));
        for place in search.confirm(lookup, places, renamed).await {
            if !is_edited(&edit, &place) {
                change::merge(lookup, &mut edit, renaming.ask_elsewhere(lookup, &search, &place).await?);
            }
        }
    }
    edit.texts.retain(|path, _| !built::is_built(lookup, path));
    remark_on_what_stays(lookup, &search, &edit);
    Ok(Proposal { title: format!("Rename {shown} to `{new_name}`"), edit })
}

struct Renaming<'a> {
    old_name: &'a str,
    new_name: &'a str,
    /// The declaration itself is renamed, and not an alias of it.
    is_declaration: bool,
}

impl Renaming<'_> {
    async fn ask(&self, lookup: &Lookup<'_>, search: &UseSearch, place: &FilePosition) -> Asked<Edit> {
        let navigator = search.navigator(lookup, place)?;
        let mut edit = navigator.rename(&place.path, place.position, self.new_name).await?;
        let Self { old_name, new_name, .. } = self;
        let aliases = [format!("{new_name} as {old_name}"), format!("{old_name} as {new_name}")];
        for (path, texts) in &mut edit.texts {
            let lines = lookup.lines(path);
            for text in texts {
                // An alias would keep the old name alive behind a re-export.
                if self.is_declaration && aliases.contains(&text.text) {
                    text.text = (*new_name).to_owned();
                }
                let replaced = lines.slice(text.range);
                if text.text == *new_name
                    && !replaced.is_empty()
                    && !replaced.contains(old_name)
                    && !old_name.contains(replaced)
                {
                    return Err(AskError::Refused(format!(
                        "the server's edit to {path} does not fit the file's text"
                    )));
                }
            }
        }
        Ok(edit)
    }

    /// A server will not rename what another subproject declares, though it knows that it is used here.
    async fn ask_elsewhere(
        &self,
        lookup: &Lookup<'_>,
        search: &UseSearch,
        place: &FilePosition,
    ) -> Asked<Edit> {
        match self.ask(lookup, search, place).await {
            Ok(edit) if is_edited(&edit, place) => Ok(edit),
            Err(error @ AskError::Gap(_)) => Err(error),
            _ => {
                let texts = vec![TextEdit {
                    range: word_range(place.position, self.old_name),
                    text: self.new_name.to_owned(),
                }];
                Ok(Edit { texts: [(place.path.clone(), texts)].into(), ..Edit::default() })
            }
        }
    }

    /// The places that get the new name and nothing else, unlike the `{ new: old }` of a shorthand.
    fn renamed(&self, edit: &Edit) -> BTreeSet<uses::Key> {
        let texts = edit.texts.iter().flat_map(|(path, texts)| texts.iter().map(move |text| (path, text)));
        let plain = texts.filter(|(_, text)| text.text == self.new_name);
        plain.map(|(path, text)| (File::Project(path.clone()), text.range.start)).collect()
    }
}

fn remark_on_what_stays(lookup: &Lookup<'_>, search: &UseSearch, edit: &Edit) {
    let shown = search.subject.name();
    let (stale, mut left): (Vec<_>, Vec<_>) =
        unedited(lookup, search, edit).into_iter().partition(|place| built::is_built(lookup, &place.path));
    if let Some(FilePosition { path, .. }) = stale.first() {
        lookup.remark(format!(
            "Build output such as {} keeps {shown} until it is rebuilt.",
            quote(path.as_str(), 200)
        ));
    }
    // A use that the server could not tie to the symbol matters more than a comment.
    left.sort_by_cached_key(|place| {
        !words::is_code(lookup.text(&place.path), lookup.lines(&place.path).offset(place.position))
    });
    if !left.is_empty() {
        let first: Vec<_> = left.iter().take(3).map(FilePosition::to_string).collect();
        let (count, first) = (counted(left.len(), "place"), first.join(", "));
        lookup.remark(format!(
            "{shown} stays in {count} (comments, strings or other symbols), such as {first}."
        ));
    }
}

/// The places that spell the old name, and that `edit` leaves alone.
fn unedited(lookup: &Lookup<'_>, search: &UseSearch, edit: &Edit) -> Vec<FilePosition> {
    let spellings = search.mentions.iter().flat_map(|path| search.spellings(lookup, path));
    spellings.filter(|place| !is_edited(edit, place)).collect()
}

fn is_edited(edit: &Edit, place: &FilePosition) -> bool {
    let mut texts = edit.texts.get(&place.path).into_iter().flatten();
    texts.any(|text| text.range.start == place.position || text.range.contains(place.position))
}
