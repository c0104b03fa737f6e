//! Finds every use of a symbol, in every subproject.
//!
//! A server searches only the projects that it has loaded, and other servers hold other subprojects. So
//! each file that spells the name but is not in the answer is asked where its name is defined. If that is
//! our symbol, the search is made again from there.

use std::collections::{BTreeMap, BTreeSet};

use lspsteer_checker::{AskError, Asked, Navigator, Relation};
use lspsteer_core::lookup::{Call, File, Location, words};
use lspsteer_core::{Position, RelPath, counted};

use crate::answer::{Answer, NoAnswer};
use crate::built;
use crate::lookup::{BATCH, Lookup};
use crate::page::Row;
use crate::position::{FilePosition, word_range};
use crate::read;
use crate::subject::{self, Subject};

pub(crate) type Key = (File, Position);

/// A symbol, with the files that may use it.
pub(crate) struct UseSearch {
    pub(crate) subject: Subject,
    pub(crate) definitions: Vec<Location>,
    pub(crate) mentions: Vec<RelPath>,
    /// The files that keep their projects loaded.
    open: Vec<RelPath>,
}

struct References {
    found: Vec<Location>,
    /// The places besides the subject's from which a server had to be asked.
    other_origins: Vec<FilePosition>,
}

impl UseSearch {
    pub(crate) async fn new(lookup: &Lookup<'_>) -> Result<Self, NoAnswer> {
        let subject = subject::resolve(lookup).await?;
        let definitions = lookup.definitions(subject.file(), std::slice::from_ref(&subject.place)).await;
        let definitions = match definitions {
            Err(AskError::Unsupported(_)) => Vec::new(),
            found => found?.concat(),
        };
        let mentions = lookup.mentions(&subject.word, &subject.place.path);
        // Servers disagree about whether a BOM on the disk is a column. An open file's text is ours.
        let open = mentions.iter().filter(|path| lookup.text(path).starts_with('\u{feff}'));
        let open =
            open.filter(|path| words::mentions(lookup.lines(path).line(1), &subject.word)).cloned().collect();
        Ok(Self { subject, definitions, mentions, open })
    }

    /// The navigator for a question at `place`.
    pub(crate) fn navigator(&self, lookup: &Lookup<'_>, place: &FilePosition) -> Asked<Box<dyn Navigator>> {
        let open: Vec<_> = [&place.path].into_iter().chain(&self.open).cloned().collect();
        lookup.navigator(&open)
    }

    /// The places in `path` that spell the name.
    pub(crate) fn spellings(&self, lookup: &Lookup<'_>, path: &RelPath) -> Vec<FilePosition> {
        let lines = lookup.lines(path);
        let offsets = lookup
            .snapshot
            .text(path)
            .into_iter()
            .flat_map(|text| words::occurrences(text, &self.subject.word));
        offsets.map(|offset| FilePosition { path: path.clone(), position: lines.position(offset) }).collect()
    }

    /// Those of `places` that the server says are our symbol, or one of `also`.
    pub(crate) async fn confirm(
        &mut self,
        lookup: &Lookup<'_>,
        places: Vec<FilePosition>,
        mut also: BTreeSet<Key>,
    ) -> Vec<FilePosition> {
        also.extend(self.definitions.iter().map(Location::key));
        let twins = self.definitions.iter().filter_map(|own| {
            Some(lookup.codebase.ecosystems().twins(&lookup.snapshot, own.path()?, own.range.start))
        });
        let twins: BTreeSet<_> =
            twins.flatten().map(|(path, position)| (File::Project(path), position)).collect();
        also.extend(twins.iter().cloned());
        let files: Vec<_> =
            places.iter().map(|place| place.path.clone()).collect::<BTreeSet<_>>().into_iter().collect();
        let mut confirmed = Vec::new();
        for batch in lookup.batches(&files) {
            let asked: Vec<_> = places.iter().filter(|place| batch.contains(&place.path)).cloned().collect();
            match definitions_in_any_build(lookup, &batch, &asked).await {
                Ok(found) => {
                    let is_ours = |found: &[Location]| {
                        !found.is_empty() && found.iter().all(|found| also.contains(&found.key()))
                    };
                    confirmed.extend(
                        asked
                            .into_iter()
                            .zip(found)
                            .filter(|(place, found)| is_ours(found) || twins.contains(&key(place)))
                            .map(|(place, _)| place),
                    );
                }
                Err(error) => {
                    lookup.remark_unsearched(&batch, &error);
                    lookup.mark_partial();
                }
            }
        }
        let by_folder: BTreeMap<_, _> =
            confirmed.iter().map(|place| (place.path.parent(), &place.path)).collect();
        self.open.extend(by_folder.into_values().take(BATCH).cloned());
        confirmed
    }

    async fn references(&mut self, lookup: &Lookup<'_>) -> Result<References, NoAnswer> {
        let mut other_origins = Vec::new();
        let first = self.places(lookup, Relation::Reference, &self.subject.place).await?;
        let mut found: BTreeMap<_, _> =
            first.into_iter().map(|location| (location.key(), location)).collect();
        let searched: BTreeSet<_> = found.values().filter_map(Location::path).collect();
        let missing = self.mentions.iter().filter(|path| !searched.contains(path));
        let missing = missing.flat_map(|path| self.spellings(lookup, path)).collect();
        // A CommonJS import is defined by the `{ tide }` that exports it, which is one of the references.
        for place in self.confirm(lookup, missing, found.keys().cloned().collect()).await {
            if found.contains_key(&key(&place)) {
                continue;
            }
            // A server that cannot search from there has still said what the name means.
            let more = match self.places(lookup, Relation::Reference, &place).await {
                Err(AskError::Refused(_)) => Vec::new(),
                asked => partial_on_error(lookup, &place, asked),
            };
            let (file, range) =
                (File::Project(place.path.clone()), word_range(place.position, &self.subject.word));
            let more =
                [Location { file, range, text: lookup.text(&place.path).into() }].into_iter().chain(more);
            found.extend(more.map(|location| (location.key(), location)));
            other_origins.push(place);
        }
        found.retain(|_, location| {
            !location.path().is_some_and(|path| built::is_built(lookup, path))
                || location.path() == Some(&self.subject.place.path)
        });
        Ok(References { found: found.into_values().collect(), other_origins })
    }

    async fn callers(&self, lookup: &Lookup<'_>, place: &FilePosition) -> Asked<Vec<Call>> {
        self.navigator(lookup, place)?.callers(&place.path, place.position).await
    }

    async fn places(
        &self,
        lookup: &Lookup<'_>,
        relation: Relation,
        place: &FilePosition,
    ) -> Asked<Vec<Location>> {
        let mut found = self.navigator(lookup, place)?.places(relation, &place.path, place.position).await?;
        found.retain(|found| !found.path().is_some_and(|path| lookup.is_drafted(path, found.range.start)));
        for found in &mut found {
            if let Some(original) = found.path().and_then(|path| lookup.snapshot.original(path)) {
                found.file = File::Project(original);
            }
        }
        Ok(found)
    }
}

/// A server loads one build. A file that this one leaves out is shown to it alone, without its conditions.
async fn definitions_in_any_build(
    lookup: &Lookup<'_>,
    batch: &[RelPath],
    places: &[FilePosition],
) -> Asked<Vec<Vec<Location>>> {
    let mut found = lookup.definitions(batch, places).await?;
    for path in batch {
        let own: Vec<_> = (0..places.len()).filter(|&index| places[index].path == *path).collect();
        let text = lookup.codebase.ecosystems().without_conditions(path, lookup.text(path));
        let Some(text) = text.filter(|_| own.iter().all(|&index| found[index].is_empty())) else { continue };
        let mut view = lookup.view();
        view.overlays.insert(path.clone(), text.into());
        let asked: Vec<_> = own.iter().map(|&index| places[index].clone()).collect();
        let again = lookup.definitions_in(view, std::slice::from_ref(path), &asked).await?;
        own.into_iter().zip(again).for_each(|(index, again)| found[index] = again);
    }
    Ok(found)
}

fn key(place: &FilePosition) -> Key {
    (File::Project(place.path.clone()), place.position)
}

pub(crate) async fn references(lookup: &Lookup<'_>) -> Result<Answer, NoAnswer> {
    let mut search = UseSearch::new(lookup).await?;
    let found = search.references(lookup).await?.found;
    let is_definition =
        |location: &Location| search.definitions.iter().any(|definition| definition.key() == location.key());
    let label = |location| if is_definition(location) { "definition" } else { "" };
    let rows = Row::uses(found.iter().map(|location| (location, label(location).to_owned())));
    let rows = rows.into_iter().zip(&found).map(|(row, location)| row.named("", label(location)));
    let title =
        format!("{} to {} in {}", counted(found.len(), "reference"), search.subject.name(), files(&found));
    Ok(Answer::new(title, rows.collect()))
}

pub(crate) async fn implementations(lookup: &Lookup<'_>) -> Result<Answer, NoAnswer> {
    let mut search = UseSearch::new(lookup).await?;
    let mut found = search.places(lookup, Relation::Implementation, &search.subject.place).await?;
    for origin in &search.references(lookup).await?.other_origins {
        found.extend(partial_on_error(
            lookup,
            origin,
            search.places(lookup, Relation::Implementation, origin).await,
        ));
    }
    Ok(read::list_definitions(&search.subject, "implementation", found))
}

pub(crate) async fn callers(lookup: &Lookup<'_>) -> Result<Answer, NoAnswer> {
    let mut search = UseSearch::new(lookup).await?;
    let other_origins = search.references(lookup).await?.other_origins;
    let mut calls = search.callers(lookup, &search.subject.place).await?;
    for origin in &other_origins {
        calls.extend(partial_on_error(lookup, origin, search.callers(lookup, origin).await));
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

fn partial_on_error<T>(lookup: &Lookup<'_>, place: &FilePosition, asked: Asked<Vec<T>>) -> Vec<T> {
    asked.unwrap_or_else(|error| {
        lookup.remark_unsearched(std::slice::from_ref(&place.path), &error);
        lookup.mark_partial();
        Vec::new()
    })
}

fn files(locations: &[Location]) -> String {
    counted(locations.iter().map(|location| &location.file).collect::<BTreeSet<_>>().len(), "file")
}
