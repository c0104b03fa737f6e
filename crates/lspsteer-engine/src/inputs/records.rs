//! Remembers what each unit's checker read, from one daemon to the next. Every method blocks.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_checker::{Inputs, Unit};
use lspsteer_core::{Content, ContentHash, RelPath, Snapshot};
use lspsteer_os::{RealPath, file_stamp};
use serde::{Deserialize, Serialize};

use super::unit::{Reported, UnitInputs};
use super::unscanned::{Unscanned, is_scanned, search};
use crate::lock;
use crate::state::{self, unit_name};

const FORMAT: u32 = 1;
const STATES_KEPT: usize = 8;
/// The clock that stamps files lags by up to one tick of the kernel.
const CLOCK_LAG: Duration = Duration::from_millis(20);

pub(crate) struct InputRecords {
    root: Utf8PathBuf,
    folder: Utf8PathBuf,
    opened: SystemTime,
    /// By the unit's name.
    records: Mutex<HashMap<String, Record>>,
}

/// One run of a checker, with what it said that it read.
pub(crate) struct Reading<'a> {
    pub(crate) unit: &'a Unit,
    pub(crate) inputs: &'a Inputs,
    pub(crate) snapshot: &'a Snapshot,
    pub(crate) started: SystemTime,
}

/// About the files that a run was the first to report, and that nobody watched until then.
pub(crate) struct Unwatched {
    /// The run may have read one before it was written.
    pub(crate) is_run_stale: bool,
    /// When the last was written, if that is since the run before. A server may have read it earlier.
    pub(crate) recent_write: Option<SystemTime>,
}

#[derive(Default)]
struct Record {
    reported: Arc<Reported>,
    unscanned: HashMap<Utf8PathBuf, Unscanned>,
    /// Zero while every one of `unscanned` is as it was when it was first reported.
    version: ContentHash,
    last_run: Option<SystemTime>,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    files: Vec<String>,
    searched: Vec<String>,
    states: Vec<String>,
    unscanned: Vec<(Utf8PathBuf, String, Option<u64>)>,
    version: String,
    last_run: Option<SystemTime>,
}

impl InputRecords {
    pub(crate) fn load(root: &Utf8Path, folder: Utf8PathBuf) -> Self {
        let load = |file: Utf8PathBuf| {
            let stored: Stored = state::load(&file, FORMAT).ok()??;
            Some((file.file_stem()?.to_owned(), stored.restore()?))
        };
        Self {
            root: root.to_owned(),
            opened: SystemTime::now(),
            records: Mutex::new(state::entries(&folder).filter_map(load).collect()),
            folder,
        }
    }

    pub(crate) fn of(&self, unit: &Unit) -> UnitInputs {
        let reported = lock(&self.records).get(&unit_name(unit)).map(|record| record.reported.clone());
        UnitInputs::new(unit, reported.unwrap_or_default())
    }

    /// Stamps the inputs that `scanned` lacks. Gives the version of each unit of which one has changed.
    pub(crate) fn versions(&self, scanned: &Snapshot) -> BTreeMap<String, ContentHash> {
        let mut records = lock(&self.records);
        for (name, record) in records.iter_mut() {
            let (before, version) = (record.version, &mut record.version);
            record.unscanned.retain(|path, known| {
                let Some(now) = known.read_again(path) else { return true };
                // A file that was looked for in vain has come, and the scan tells of it.
                if let Some(file) = RelPath::below(&self.root, path).filter(|path| is_scanned(scanned, path))
                {
                    Arc::make_mut(&mut record.reported).add(file);
                    return false;
                }
                [known.hash, now.hash].into_iter().for_each(|hash| version.toggle(path.as_str(), hash));
                *known = now;
                true
            });
            if record.version != before {
                self.save(name, record);
            }
        }
        let changed = records.iter().filter(|(_, record)| record.version != ContentHash::default());
        changed.map(|(name, record)| (name.clone(), record.version)).collect()
    }

    /// Adds what a run read.
    pub(crate) fn learn(&self, reading: &Reading<'_>) -> Unwatched {
        let (name, snapshot) = (unit_name(reading.unit), reading.snapshot);
        let mut reported = Reported::clone(&self.reported(&name));
        let mut unscanned = BTreeSet::new();
        for path in &reading.inputs.files {
            match self.scanned_name(path, snapshot) {
                Some(file) => reported.add(file),
                None => drop(unscanned.insert(path.clone())),
            }
        }
        for folder in &reading.inputs.folders {
            let Some(scanned) = self.scanned_name(folder, snapshot) else {
                unscanned.extend(search(folder, reading.unit));
                continue;
            };
            unscanned.extend(self.links_out(&scanned, snapshot).flat_map(|link| search(&link, reading.unit)));
            reported.searched.insert(scanned);
        }
        let state = UnitInputs::new(reading.unit, Arc::new(reported.clone())).fingerprint_of_read(snapshot);
        let mut last_run = self.opened;
        if let Some(record) = lock(&self.records).get(&name) {
            unscanned.retain(|path| !record.unscanned.contains_key(path));
            last_run = record.last_run.unwrap_or(last_run);
        }
        let last_write = unscanned.iter().filter_map(|path| self.last_write(path, snapshot)).max();
        let read =
            unscanned.into_iter().map(|path| (Unscanned::read(&path, file_stamp(&path).as_ref()), path));
        let is_run_stale = last_write.is_some_and(|time| time >= reading.started);
        self.merge(reading, reported, (!is_run_stale).then_some(state), read.collect());
        Unwatched { is_run_stale, recent_write: last_write.filter(|time| *time >= last_run) }
    }

    /// For a file that is not there, the last change to its folder, unless scanned files keep changing that.
    fn last_write(&self, path: &Utf8Path, snapshot: &Snapshot) -> Option<SystemTime> {
        let is_unscanned = |path: &&Utf8Path| self.scanned_name(path, snapshot).is_none();
        let stamp = file_stamp(path).or_else(|| file_stamp(path.parent().filter(is_unscanned)?))?;
        Some(stamp.changed + CLOCK_LAG)
    }

    /// Another run may have been learned meanwhile.
    fn merge(
        &self,
        reading: &Reading<'_>,
        new: Reported,
        state: Option<ContentHash>,
        read: Vec<(Unscanned, Utf8PathBuf)>,
    ) {
        let (name, mut records) = (unit_name(reading.unit), lock(&self.records));
        let record = records.entry(name.clone()).or_default();
        record.last_run = Some(reading.started);
        let mut reported = Reported::clone(&record.reported);
        new.files.into_iter().for_each(|file| reported.add(file));
        reported.searched.extend(new.searched);
        if let Some(state) = state.filter(|state| !reported.states.contains(state)) {
            reported.states.truncate(STATES_KEPT - 1);
            reported.states.push_front(state);
        }
        if reported != *record.reported || !read.is_empty() {
            record.reported = Arc::new(reported);
            for (unscanned, path) in read {
                record.unscanned.entry(path).or_insert(unscanned);
            }
            self.save(&name, record);
        }
    }

    fn reported(&self, name: &str) -> Arc<Reported> {
        lock(&self.records).get(name).map(|record| record.reported.clone()).unwrap_or_default()
    }

    /// The snapshot's name for a file or folder, which a checker may have reached through a link.
    fn scanned_name(&self, path: &Utf8Path, snapshot: &Snapshot) -> Option<RelPath> {
        let is_link = |path: &RelPath| {
            snapshot.files().get(path).is_some_and(|entry| matches!(entry.content, Content::Link(_)))
        };
        let scanned = |path: &Utf8Path| {
            RelPath::below(&self.root, path).filter(|path| is_scanned(snapshot, path) && !is_link(path))
        };
        scanned(path).or_else(|| scanned(&path.real().ok()?))
    }

    /// The links in a scanned folder that lead to folders outside the project.
    fn links_out(&self, folder: &RelPath, snapshot: &Snapshot) -> impl Iterator<Item = Utf8PathBuf> {
        let links = snapshot
            .files()
            .iter()
            .filter(|(path, entry)| matches!(entry.content, Content::Link(_)) && path.is_in(folder));
        let targets = links.filter_map(|(path, _)| path.to_absolute(&self.root).real().ok());
        targets.filter(|target| {
            target.is_dir() && !target.starts_with(&self.root) && !self.root.starts_with(target)
        })
    }

    fn save(&self, name: &str, record: &Record) {
        let Reported { files, searched, states, .. } = &*record.reported;
        let names = |paths: &BTreeSet<RelPath>| paths.iter().map(|path| path.as_str().to_owned()).collect();
        let stored = Stored {
            files: names(files),
            searched: names(searched),
            states: states.iter().map(ToString::to_string).collect(),
            unscanned: (record.unscanned.iter())
                .map(|(path, known)| (path.clone(), known.hash.to_string(), known.stamp))
                .collect(),
            version: record.version.to_string(),
            last_run: record.last_run,
        };
        if let Err(error) = state::save(&self.folder.join(format!("{name}.json")), FORMAT, &stored) {
            tracing::warn!("cannot store a checker's inputs: {error:#}");
        }
    }
}

impl Reported {
    fn add(&mut self, file: RelPath) {
        self.parents.extend(file.parent());
        self.files.insert(file);
    }
}

impl Stored {
    fn restore(self) -> Option<Record> {
        let mut reported = Reported {
            searched: self.searched.iter().map(|path| RelPath::new(path)).collect::<Option<_>>()?,
            states: self.states.iter().map(|state| ContentHash::parse(state)).collect::<Option<_>>()?,
            ..Reported::default()
        };
        for file in &self.files {
            reported.add(RelPath::new(file)?);
        }
        let unscanned = (self.unscanned.into_iter())
            .map(|(path, hash, stamp)| Some((path, Unscanned { hash: ContentHash::parse(&hash)?, stamp })));
        Some(Record {
            reported: Arc::new(reported),
            unscanned: unscanned.collect::<Option<_>>()?,
            version: ContentHash::parse(&self.version)?,
            last_run: self.last_run,
        })
    }
}
