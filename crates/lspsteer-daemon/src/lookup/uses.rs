//! Finds every use of a symbol, in every subproject.
//!
//! A server searches only the projects that it has loaded, and other servers hold other subprojects. So
//! each file that spells the name but is not in the answer is asked where its name is defined. If that is
//! our symbol, the search is made again from there.

use std::collections::{BTreeMap, BTreeSet};

use lspsteer_core::lookup::page::Row;
use lspsteer_core::lookup::{Call, File, Location, words};
use lspsteer_core::{Position, RelPath, counted};
use lspsteer_lsp::{AskError, Asked, Relation};

use super::answer::{Answer, Halt};
use super::built;
use super::inquiry::{BATCH, Inquiry, Place};
use super::read;
use super::subject::{self, Subject};

pub(super) type Key = (File, Position);

/// A symbol, with the files that may use it.
pub(super) struct Search {
    pub(super) subject: Subject,
    pub(super) definitions: Vec<Location>,
    pub(super) mentions: Vec<RelPath>,
    /// The files that keep their projects loaded.
    open: Vec<RelPath>,
}

struct References {
    found: Vec<Location>,
    /// The places besides the subject's from which a server had to be asked.
    other_origins: Vec<Place>,
}

impl Search {
    pub(super) async fn new(inquiry: &Inquiry<'_>) -> Result<Self, Halt> {
        let subject = subject::resolve(inquiry).await?;
        let definitions = inquiry.definitions(subject.file(), std::slice::from_ref(&subject.place)).await;
        let definitions = match definitions {
            Err(AskError::Unsupported(_)) => Vec::new(),
            found => found?.concat(),
        };
        let mentions = inquiry.mentions(&subject.word, &subject.place.path);
        // Servers disagree about whether a BOM on the disk is a column. An open file's text is ours.
        let open = mentions.iter().filter(|path| inquiry.text(path).starts_with('\u{feff}'));
        let open = open
            .filter(|path| words::mentions(inquiry.lines(path).line(1), &subject.word))
            .cloned()
            .collect();
        Ok(Self { subject, definitions, mentions, open })
    }

    /// The files to have open for a question at `place`.
    pub(super) fn open_for(&self, place: &Place) -> Vec<RelPath> {
        [&place.path].into_iter().chain(&self.open).cloned().collect()
    }

    /// The places in `path` that spell the name.
    pub(super) fn spellings(&self, inquiry: &Inquiry<'_>, path: &RelPath) -> Vec<Place> {
        let lines = inquiry.lines(path);
        let offsets = words::occurrences(inquiry.text(path), &self.subject.word);
        offsets.map(|offset| Place { path: path.clone(), position: lines.position(offset) }).collect()
    }

    /// Those of `places` that the server says are our symbol, or one of `also`.
    pub(super) async fn confirm(
        &mut self,
        inquiry: &Inquiry<'_>,
        places: Vec<Place>,
        mut also: BTreeSet<Key>,
    ) -> Vec<Place> {
        also.extend(self.definitions.iter().map(Location::key));
        let files: Vec<_> =
            places.iter().map(|place| place.path.clone()).collect::<BTreeSet<_>>().into_iter().collect();
        let mut confirmed = Vec::new();
        for batch in inquiry.batches(&files) {
            let asked: Vec<_> = places.iter().filter(|place| batch.contains(&place.path)).cloned().collect();
            match inquiry.definitions(&batch, &asked).await {
                Ok(found) => {
                    let is_ours = |found: &[Location]| {
                        !found.is_empty() && found.iter().all(|found| also.contains(&found.key()))
                    };
                    confirmed.extend(
                        asked
                            .into_iter()
                            .zip(found)
                            .filter(|(_, found)| is_ours(found))
                            .map(|(place, _)| place),
                    );
                }
                Err(error) => {
                    inquiry.remark_unsearched(&batch, &error);
                    inquiry.mark_partial();
                }
            }
        }
        let by_folder: BTreeMap<_, _> =
            confirmed.iter().map(|place| (place.path.parent(), &place.path)).collect();
        self.open.extend(by_folder.into_values().take(BATCH).cloned());
        confirmed
    }

    async fn references(&mut self, inquiry: &Inquiry<'_>) -> Result<References, Halt> {
        let mut other_origins = Vec::new();
        let first = self.places(inquiry, Relation::Reference, &self.subject.place).await?;
        let mut found: BTreeMap<_, _> =
            first.into_iter().map(|location| (location.key(), location)).collect();
        let searched: BTreeSet<_> = found.values().filter_map(Location::path).collect();
        let missing = self.mentions.iter().filter(|path| !searched.contains(path));
        let missing = missing.flat_map(|path| self.spellings(inquiry, path)).collect();
        // A CommonJS import is defined by the `{ tide }` that exports it, which is one of the references.
        for place in self.confirm(inquiry, missing, found.keys().cloned().collect()).await {
            if found.contains_key(&key(&place)) {
                continue;
            }
            let more =
                partial_on_error(inquiry, &place, self.places(inquiry, Relation::Reference, &place).await);
            found.extend(more.into_iter().map(|location| (location.key(), location)));
            other_origins.push(place);
        }
        found.retain(|_, location| {
            !location.path().is_some_and(|path| built::is_built(inquiry, path))
                || location.path() == Some(&self.subject.place.path)
        });
        Ok(References { found: found.into_values().collect(), other_origins })
    }

    async fn callers(&self, inquiry: &Inquiry<'_>, place: &Place) -> Asked<Vec<Call>> {
        let open = self.open_for(place);
        let asked = inquiry.ask(&open, place.clone(), |asker, place| {
            Box::pin(async move { asker.callers(&place.path, place.position).await })
        });
        asked.await
    }

    async fn places(&self, inquiry: &Inquiry<'_>, relation: Relation, place: &Place) -> Asked<Vec<Location>> {
        inquiry.places(&self.open_for(place), relation, place).await
    }
}

fn key(place: &Place) -> Key {
    (File::Project(place.path.clone()), place.position)
}

pub(super) async fn references(inquiry: &Inquiry<'_>) -> Result<Answer, Halt> {
    let mut search = Search::new(inquiry).await?;
    let found = search.references(inquiry).await?.found;
    let is_definition =
        |location: &Location| search.definitions.iter().any(|definition| definition.key() == location.key());
    let label = |location| if is_definition(location) { "definition" } else { "" };
    let rows = Row::uses(found.iter().map(|location| (location, label(location).to_owned())));
    let rows = rows.into_iter().zip(&found).map(|(row, location)| row.named("", label(location)));
    let title =
        format!("{} to {} in {}", counted(found.len(), "reference"), search.subject.name(), files(&found));
    Ok(Answer::new(title, rows.collect()))
}

pub(super) async fn implementations(inquiry: &Inquiry<'_>) -> Result<Answer, Halt> {
    let mut search = Search::new(inquiry).await?;
    let mut found = search.places(inquiry, Relation::Implementation, &search.subject.place).await?;
    for origin in &search.references(inquiry).await?.other_origins {
        found.extend(partial_on_error(
            inquiry,
            origin,
            search.places(inquiry, Relation::Implementation, origin).await,
        ));
    }
    Ok(read::list_definitions(&search.subject, "implementation", found))
}

pub(super) async fn callers(inquiry: &Inquiry<'_>) -> Result<Answer, Halt> {
    let mut search = Search::new(inquiry).await?;
    let other_origins = search.references(inquiry).await?.other_origins;
    let mut calls = search.callers(inquiry, &search.subject.place).await?;
    for origin in &other_origins {
        calls.extend(partial_on_error(inquiry, origin, search.callers(inquiry, origin).await));
    }
    calls.sort_by_key(|call| call.site.key());
    calls.dedup_by_key(|call| call.site.key());
    // A call at the top of a file has that file as its caller, under one spelling or another.
    let is_in_function = |call: &Call| !call.name.contains(call.site.path().map_or("/", RelPath::file_name));
    let names: Vec<_> =
        calls.iter().map(|call| if is_in_function(call) { call.name.as_str() } else { "" }).collect();
    let label = |name: &str| if name.is_empty() { String::new() } else { format!("in {name}") };
    let rows = Row::uses(calls.iter().zip(&names).map(|(call, name)| (&call.site, label(name))));
    let sites: Vec<_> = calls.iter().map(|call| call.site.clone()).collect();
    let title = format!("{} of {} in {}", counted(calls.len(), "call"), search.subject.name(), files(&sites));
    Ok(Answer::new(title, rows.into_iter().zip(names).map(|(row, name)| row.named(name, "")).collect()))
}

fn partial_on_error<T>(inquiry: &Inquiry<'_>, place: &Place, asked: Asked<Vec<T>>) -> Vec<T> {
    asked.unwrap_or_else(|error| {
        inquiry.remark_unsearched(std::slice::from_ref(&place.path), &error);
        inquiry.mark_partial();
        Vec::new()
    })
}

fn files(locations: &[Location]) -> String {
    counted(locations.iter().map(|location| &location.file).collect::<BTreeSet<_>>().len(), "file")
}
