//! Works out the edit that renames a symbol, in every subproject.

use std::collections::BTreeSet;

use lspsteer_checker::{AskError, Asked};
use lspsteer_core::lookup::edits::{Edit, TextEdit};
use lspsteer_core::lookup::{File, Location, names, words};
use lspsteer_core::{counted, quote};

use crate::answer::NoAnswer;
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
    if lookup.snapshot.is_generated(&origin.path) {
        let message =
            format!("{shown} is declared in {}, which git ignores", quote(origin.path.as_str(), 300));
        return Err(NoAnswer::problem(
            message,
            "rename it in what that file is made from; nothing was changed",
        ));
    }
    let declarations = lookup.codebase.declarations(&lookup.snapshot, &origin.path).unwrap_or_default();
    let is_member = declarations.iter().any(|own| own.position == origin.position && own.name.contains('.'));
    if lookup.codebase.ecosystems().is_reserved(&origin.path, new_name, is_member) {
        return Err(NoAnswer::problem(format!("`{new_name}` is a reserved word"), "choose another name"));
    }
    let renaming = Renaming { old_name: &old_name, new_name, is_declaration: declaration.is_some() };
    let mut edit = renaming.ask(lookup, &search, &origin).await?;
    let texts = std::mem::take(&mut edit.texts);
    change::merge(lookup, &mut edit, Edit { texts, ..Edit::default() });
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
    change::spare_ignored(lookup, &mut edit);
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
                let is_export = text.text == format!("{old_name}: {new_name}")
                    && is_in_module_braces(lookup.text(path), lines.offset(text.range.start));
                if self.is_declaration && (is_export || aliases.contains(&text.text)) {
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

/// Whether `offset` is inside the braces of `module.exports = { … }` or `{ … } = require(…)`, and in no others.
fn is_in_module_braces(text: &str, offset: usize) -> bool {
    let open = words::open_bracket(text, offset).filter(|&at| text[at..].starts_with('{'));
    let left = open.and_then(|at| text[..at].trim_end().strip_suffix('='));
    let right = open.and_then(|_| text[offset..].split_once('}')?.1.trim_start().strip_prefix('='));
    left.is_some_and(|left| left.trim_end().ends_with("module.exports"))
        || right.is_some_and(|right| right.trim_start().starts_with("require("))
}

fn remark_on_what_stays(lookup: &Lookup<'_>, search: &UseSearch, edit: &Edit) {
    let shown = search.subject.name();
    let (stale, mut left): (Vec<_>, Vec<_>) = unedited(lookup, search, edit)
        .into_iter()
        .partition(|place| lookup.snapshot.is_generated(&place.path));
    if let Some(FilePosition { path, .. }) = stale.first() {
        lookup.remark(format!(
            "Files that git ignores, such as {}, keep {shown} until they are rebuilt.",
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
