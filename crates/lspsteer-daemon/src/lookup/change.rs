//! The questions whose answers are edits: renames and moves. An edit is shown, or applied whole.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use lspsteer_core::lookup::edits::{Edit, FileChange, TextEdit};
use lspsteer_core::lookup::page::Row;
use lspsteer_core::lookup::{File, Location, names, words};
use lspsteer_core::{Position, Problem, RelPath, counted, quote};
use lspsteer_ipc::lookup::{Outcome, Reader};
use lspsteer_lsp::{AskError, Asked};
use tokio::time::Instant;

use super::answer::{Answer, Halt, spell};
use super::built;
use super::inquiry::{Inquiry, Place, word_range};
use super::uses::{self, Search};

/// The least time that the check of an applied edit gets.
const LEAST_CHECK_TIME: Duration = Duration::from_secs(5);
/// A harness that abandons the call never tells the model that its files were changed.
const MOST_MODEL_CHECK_TIME: Duration = Duration::from_secs(20);

pub(super) struct Proposal {
    pub(super) title: String,
    pub(super) edit: Edit,
}

pub(super) async fn rename(inquiry: &Inquiry<'_>, new_name: &str) -> Result<Proposal, Halt> {
    let mut search = Search::new(inquiry).await?;
    let (old_name, shown) = (search.subject.word.clone(), search.subject.name());
    if !names::can_replace(&old_name, new_name) || new_name == old_name {
        let message = format!("`{}` is not a new name for {shown}", quote(new_name, 120));
        return Err(Halt::problem(message, "give one identifier, without its class or module"));
    }
    // From an import, TypeScript renames only that file's name for the symbol.
    let declaration = search.definitions.iter().find(|definition| definition.spelling() == old_name);
    let origin = match declaration {
        Some(Location { file: File::External(path), .. }) => {
            let message = format!("{shown} is declared in {}, outside the project's files", quote(path, 300));
            return Err(Halt::problem(message, "nothing was changed"));
        }
        Some(Location { file: File::Project(path), range, .. }) => {
            Place { path: path.clone(), position: range.start }
        }
        None => search.subject.place.clone(),
    };
    let renaming = Renaming { old_name: &old_name, new_name, is_declaration: declaration.is_some() };
    let mut edit = renaming.ask(inquiry, &search, &origin).await?;
    if edit == Edit::default() {
        return Err(Halt::problem(
            format!("the server cannot rename {shown} at {origin}"),
            "ask for references, and edit each",
        ));
    }
    let missed = |edit: &Edit, search: &Search| -> Vec<Place> {
        let spellings = search.mentions.iter().flat_map(|path| search.spellings(inquiry, path));
        spellings.filter(|place| !is_edited(edit, place)).collect()
    };
    if renaming.is_declaration {
        let (places, renamed) = (missed(&edit, &search), renaming.renamed(&edit));
        for place in search.confirm(inquiry, places, renamed).await {
            if !is_edited(&edit, &place) {
                edit.merge(renaming.ask_elsewhere(inquiry, &search, &place).await?);
            }
        }
    }
    edit.texts.retain(|path, _| !built::is_built(inquiry, path));
    let (stale, mut left): (Vec<_>, Vec<_>) =
        missed(&edit, &search).into_iter().partition(|place| built::is_built(inquiry, &place.path));
    if let Some(Place { path, .. }) = stale.first() {
        inquiry.remark(format!(
            "Build output such as {} keeps {shown} until it is rebuilt.",
            quote(path.as_str(), 200)
        ));
    }
    // A use that the server could not tie to the symbol matters more than a comment.
    left.sort_by_cached_key(|place| {
        !words::is_code(inquiry.text(&place.path), inquiry.lines(&place.path).offset(place.position))
    });
    if !left.is_empty() {
        let first: Vec<_> = left.iter().take(3).map(Place::to_string).collect();
        let (count, first) = (counted(left.len(), "place"), first.join(", "));
        inquiry.remark(format!(
            "{shown} stays in {count} (comments, strings or other symbols), such as {first}."
        ));
    }
    Ok(Proposal { title: format!("Rename {shown} to `{new_name}`"), edit })
}

struct Renaming<'a> {
    old_name: &'a str,
    new_name: &'a str,
    /// The declaration itself is renamed, and not an alias of it.
    is_declaration: bool,
}

impl Renaming<'_> {
    async fn ask(&self, inquiry: &Inquiry<'_>, search: &Search, place: &Place) -> Asked<Edit> {
        let open = search.open_for(place);
        let asked =
            inquiry.ask(&open, (place.clone(), self.new_name.to_owned()), |asker, (place, new_name)| {
                Box::pin(async move { asker.rename(&place.path, place.position, &new_name).await })
            });
        let mut edit = asked.await?;
        let Self { old_name, new_name, .. } = self;
        let aliases = [format!("{new_name} as {old_name}"), format!("{old_name} as {new_name}")];
        for (path, texts) in &mut edit.texts {
            let lines = inquiry.lines(path);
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
    async fn ask_elsewhere(&self, inquiry: &Inquiry<'_>, search: &Search, place: &Place) -> Asked<Edit> {
        match self.ask(inquiry, search, place).await {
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

pub(super) async fn move_file(inquiry: &Inquiry<'_>, to: &str) -> Result<Proposal, Halt> {
    let from = inquiry.file()?;
    let mut to =
        RelPath::new(to).ok_or_else(|| Problem::new(format!("{} is outside the project", quote(to, 300))))?;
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
    let mut edit = Edit::default();
    for (index, mut batch) in [vec![from.clone()]].into_iter().chain(inquiry.batches(&others)).enumerate() {
        batch.push(from.clone());
        let asked = inquiry.ask(&batch, (from.clone(), to.clone()), |asker, (from, to)| {
            Box::pin(async move { asker.before_move(&from, &to).await })
        });
        match asked.await {
            Ok(first) if index == 0 => edit = first,
            Ok(more) => edit.merge(more),
            Err(error) if index == 0 => return Err(error.into()),
            Err(error) => {
                inquiry.remark_unsearched(&batch[..batch.len() - 1], &error);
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

/// Shows the edit, or writes it and checks the result.
pub(super) async fn finish(
    inquiry: &Inquiry<'_>,
    Proposal { title, edit }: Proposal,
    apply: bool,
) -> Result<Answer, Halt> {
    let changes = edit.changes(&inquiry.snapshot)?;
    if changes.is_empty() {
        return Ok(Answer::new(format!("{title}: the server's edit changes nothing."), Vec::new()));
    }
    let diffs: Vec<_> = changes.iter().map(FileChange::diff).collect();
    let diff = Some(diffs.iter().map(|(header, hunks)| format!("{header}{}", hunks.concat())).collect());
    let files = counted(changes.len(), "file");
    if !apply || inquiry.is_partial() {
        let rows = changes.iter().zip(&diffs).flat_map(|(change, (header, hunks))| {
            let hunks = hunks.iter().map(String::as_str).chain(hunks.is_empty().then_some(""));
            hunks.map(|hunk| Row::hunk(File::Project(change.path()), header, hunk))
        });
        let next = match inquiry.is_partial() {
            true => "Nothing was written, and lspsteer applies no edit that may be incomplete.".to_owned(),
            false => format!(
                "Nothing was written; to write it, ask again with {}.",
                spell(inquiry.request.reader, "apply", "")
            ),
        };
        return Ok(Answer {
            diff,
            ..Answer::new(format!("{title}: {files} would change. {next}"), rows.collect())
        });
    }
    ensure_unchanged(inquiry, &changes).await?;
    // Without an await in it, the write cannot be dropped half way when the client goes away.
    tokio::task::block_in_place(|| lspsteer_tree::apply(inquiry.context.root(), &changes))?;
    let left = inquiry.deadline.saturating_duration_since(Instant::now()).max(LEAST_CHECK_TIME);
    let time = if inquiry.request.reader == Reader::Model { left.min(MOST_MODEL_CHECK_TIME) } else { left };
    let deadline = Instant::now() + time;
    let report = inquiry.context.check_since(Arc::clone(&inquiry.snapshot), deadline).await;
    let report =
        report.inspect_err(|error| inquiry.remark(format!("The result was not checked: {error:#}"))).ok();
    let rows = changes.iter().map(|change| Row {
        place: Some((File::Project(change.path()), Position::START)),
        ..Row::plain(describe(change))
    });
    let answer = Answer::new(
        format!("{title}: applied to {files}. Read them again before you edit them."),
        rows.collect(),
    );
    Ok(Answer { diff, report: report.map(Box::new), ..answer.with_outcome(Outcome::Applied) })
}

/// A source file that changed meanwhile may have gained a use that the edit lacks.
async fn ensure_unchanged(inquiry: &Inquiry<'_>, changes: &[FileChange]) -> Result<(), Halt> {
    let now = inquiry.context.scan().await.map_err(|error| Problem::new(format!("{error:#}")))?;
    let units: Vec<_> = changes.iter().filter_map(|change| inquiry.unit_of(change.from.as_ref()?)).collect();
    let changed = now.changes_since(&inquiry.snapshot);
    match changed.iter().find(|change| units.iter().any(|unit| unit.is_source(&change.path))) {
        Some(change) => {
            let message =
                format!("{} changed while the edit was worked out", quote(change.path.as_str(), 300));
            Err(Halt::problem(message, "nothing was written; ask again"))
        }
        None => Ok(()),
    }
}

fn describe(change: &FileChange) -> String {
    let path = |path: &RelPath| quote(path.as_str(), 300);
    match (&change.from, &change.to) {
        (Some(from), Some(to)) if from != to => format!("{} (moved from {})", path(to), path(from)),
        (None, _) => format!("{} (new)", path(&change.path())),
        (_, None) => format!("{} (deleted)", path(&change.path())),
        _ => path(&change.path()),
    }
}

fn is_edited(edit: &Edit, place: &Place) -> bool {
    let mut texts = edit.texts.get(&place.path).into_iter().flatten();
    texts.any(|text| text.range.start == place.position || text.range.contains(place.position))
}
