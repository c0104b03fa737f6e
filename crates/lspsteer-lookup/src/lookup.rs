//! One question in progress: the snapshot that it is about, its deadline, and the way to the servers.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use futures_util::future::join_all;
use lspsteer_checker::{AskError, Asked, Navigator, Relation, Unit};
use lspsteer_core::lookup::{File, Location, words};
use lspsteer_core::{Lines, Position, Problem, RelPath, Snapshot, View, counted, quote};
use lspsteer_ipc::lookup::LookupRequest;
use tokio::time::Instant;

use crate::answer::{NoAnswer, Remarks};
use crate::position::FilePosition;
use crate::{Codebase, built};

/// How many files a server is asked about, and holds open, at once.
pub(crate) const BATCH: usize = 40;
const REMARKS: usize = 5;

pub(crate) struct Lookup<'a> {
    pub(crate) codebase: &'a dyn Codebase,
    pub(crate) request: &'a LookupRequest,
    pub(crate) snapshot: Arc<Snapshot>,
    pub(crate) deadline: Instant,
    units: Arc<[Unit]>,
    /// For each source, the index of the one unit that is asked about it.
    unit_indexes: HashMap<RelPath, usize>,
    remarks: Mutex<Remarks>,
    /// A file with code added that uses the subject, which no file does. Only servers see it.
    pub(crate) draft: OnceLock<(RelPath, Arc<str>)>,
}

impl<'a> Lookup<'a> {
    pub(crate) async fn new(codebase: &'a dyn Codebase, request: &'a LookupRequest) -> anyhow::Result<Self> {
        let deadline = Instant::now() + request.wait;
        let snapshot = codebase.scan().await?;
        let units = codebase.units(&snapshot);
        let unit_indexes = assign_sources(&units);
        Ok(Self {
            codebase,
            request,
            snapshot,
            deadline,
            units,
            unit_indexes,
            remarks: Mutex::default(),
            draft: OnceLock::new(),
        })
    }

    pub(crate) fn view(&self) -> View {
        View { disk: Arc::clone(&self.snapshot), overlays: self.draft.get().cloned().into_iter().collect() }
    }

    pub(crate) fn text(&self, path: &RelPath) -> &str {
        let draft = self.draft.get().filter(|(drafted, _)| drafted == path).map(|(_, text)| text);
        draft.or(self.snapshot.text(path)).map_or("", |text| text)
    }

    /// Whether the place is in code that only the draft has.
    pub(crate) fn is_drafted(&self, path: &RelPath, position: Position) -> bool {
        self.draft.get().is_some_and(|(drafted, _)| drafted == path)
            && self.snapshot.text(path).is_some_and(|text| self.lines(path).offset(position) >= text.len())
    }

    /// The place under its file's own path, and in the source that it was built from.
    pub(crate) fn at_source(&self, location: Location) -> Location {
        let original = location.path().and_then(|path| self.snapshot.original(path));
        built::to_source(self, Location { file: original.map_or(location.file, File::Project), ..location })
    }

    pub(crate) fn lines(&self, path: &RelPath) -> Lines<'_> {
        Lines::new(self.text(path))
    }

    /// The file or folder that the question names; the root if it names none.
    pub(crate) fn scope(&self) -> Result<RelPath, NoAnswer> {
        let given = self.request.target.file.as_deref().unwrap_or_default();
        let path = project_path(given)?;
        let mut paths = self.snapshot.files().keys();
        if path.is_root() || paths.clone().any(|known| known.is_in(&path)) {
            return Ok(path);
        }
        let hint = match paths.find(|known| known.file_name() == path.file_name()) {
            Some(namesake) => format!("did you mean {}?", quote(namesake.as_str(), 300)),
            None => "name a source file that git does not ignore".to_owned(),
        };
        Err(NoAnswer::problem(format!("there is no {} among the project's files", quote(given, 300)), hint))
    }

    /// The one source file that the question must name.
    pub(crate) fn file(&self) -> Result<RelPath, NoAnswer> {
        let path = self.scope()?;
        if !self.snapshot.contains(&path) {
            return Err(Problem::new("this question needs a file").into());
        }
        if self.snapshot.text(&path).is_none() || self.unit_of(&path).is_none() {
            let message = format!("no language server reads {}", quote(path.as_str(), 300));
            return Err(NoAnswer::problem(
                message,
                "name a UTF-8 source file in a language that `lspsteer status` lists",
            ));
        }
        Ok(path)
    }

    pub(crate) fn unit_of(&self, source: &RelPath) -> Option<&Unit> {
        self.unit_indexes.get(source).map(|&index| &self.units[index])
    }

    /// The sources that the unit at `index` is asked about.
    fn sources(&self, index: usize) -> impl Iterator<Item = &RelPath> {
        let is_second_path = |path: &RelPath| {
            self.snapshot.original(path).is_some_and(|own| self.unit_indexes.contains_key(&own))
        };
        let files = self.units[index].files.iter();
        files.filter(move |path| self.unit_indexes.get(*path) == Some(&index) && !is_second_path(path))
    }

    pub(crate) fn all_sources(&self) -> impl Iterator<Item = &RelPath> {
        (0..self.units.len()).flat_map(|index| self.sources(index))
    }

    /// The source files that spell `word` and could be using something declared in `origin`.
    pub(crate) fn mentions(&self, word: &str, origin: &RelPath) -> Vec<RelPath> {
        let language = self.unit_of(origin).map(|unit| &unit.language);
        let is_related = |unit: &Unit| Some(&unit.language) == language || unit.subproject.may_read(origin);
        let related = (0..self.units.len()).filter(|&index| is_related(&self.units[index]));
        let sources = related.flat_map(|index| self.sources(index));
        sources.filter(|path| words::mentions(self.text(path), word)).cloned().collect()
    }

    /// Splits `sources` into batches that each belong to one unit.
    pub(crate) fn batches(&self, sources: &[RelPath]) -> Vec<Vec<RelPath>> {
        let mut by_unit: BTreeMap<usize, Vec<RelPath>> = BTreeMap::new();
        for source in sources {
            if let Some(&index) = self.unit_indexes.get(source) {
                by_unit.entry(index).or_default().push(source.clone());
            }
        }
        by_unit.values().flat_map(|own| own.chunks(BATCH)).map(<[_]>::to_vec).collect()
    }

    /// The navigator for the first file in `open`, with those of them open that its unit has.
    pub(crate) fn navigator(&self, open: &[RelPath]) -> Asked<Box<dyn Navigator>> {
        self.navigator_in(self.view(), self.deadline, open)
    }

    pub(crate) fn navigator_in(
        &self,
        view: View,
        deadline: Instant,
        open: &[RelPath],
    ) -> Asked<Box<dyn Navigator>> {
        let unit = open.first().and_then(|path| self.unit_of(path));
        let unit = unit.ok_or_else(|| AskError::Refused("no language server reads that file".to_owned()))?;
        let mut open: Vec<_> = open.iter().filter(|path| unit.has(path)).cloned().collect();
        open.sort();
        open.dedup();
        Ok(self.codebase.navigator(unit, view, open, deadline))
    }

    /// Where the thing at each of `places` is defined. They are all in the files of `batch`.
    pub(crate) async fn definitions(
        &self,
        batch: &[RelPath],
        places: &[FilePosition],
    ) -> Asked<Vec<Vec<Location>>> {
        self.definitions_in(self.view(), batch, places).await
    }

    pub(crate) async fn definitions_in(
        &self,
        view: View,
        batch: &[RelPath],
        places: &[FilePosition],
    ) -> Asked<Vec<Vec<Location>>> {
        let navigator = self.navigator_in(view, self.deadline, batch)?;
        let mut definitions = Vec::new();
        for places in places.chunks(BATCH) {
            let asked = places
                .iter()
                .map(|place| navigator.places(Relation::Definition, &place.path, place.position));
            for found in join_all(asked).await {
                let found = match found {
                    // gopls refuses a place that has no symbol, such as a comment.
                    Err(AskError::Refused(_)) => Vec::new(),
                    found => found?,
                };
                definitions.push(found.into_iter().map(|found| self.at_source(found)).collect());
            }
        }
        Ok(definitions)
    }

    pub(crate) fn remark(&self, sentence: String) {
        let mut remarks = self.remarks();
        if remarks.sentences.len() < REMARKS && !remarks.sentences.contains(&sentence) {
            remarks.sentences.push(sentence);
        }
    }

    /// Says that `files` may hold more of the answer.
    pub(crate) fn remark_unsearched(&self, files: &[RelPath], error: &AskError) {
        let reason = match error {
            AskError::Unsupported(server) => format!("{server} cannot answer this"),
            AskError::Refused(reason) => reason.clone(),
            AskError::Gap(gap) => format!("{}; {}", gap.reason, gap.hint),
        };
        let first = files.first().map(|path| quote(path.as_str(), 120)).unwrap_or_default();
        let files = if files.len() == 1 {
            first
        } else {
            format!("{}, such as {first}", counted(files.len(), "file"))
        };
        self.remark(format!("Not searched: {files} ({}).", quote(&reason, 200)));
    }

    pub(crate) fn mark_partial(&self) {
        self.remarks().is_partial = true;
    }

    pub(crate) fn is_partial(&self) -> bool {
        self.remarks().is_partial
    }

    pub(crate) fn into_remarks(self) -> Remarks {
        self.remarks.into_inner().unwrap_or_else(PoisonError::into_inner)
    }

    fn remarks(&self) -> MutexGuard<'_, Remarks> {
        self.remarks.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub(crate) fn project_path(path: &str) -> Result<RelPath, Problem> {
    RelPath::new(path).ok_or_else(|| Problem::new(format!("{} is outside the project", quote(path, 300))))
}

/// Gives each source to the first unit that has it, with languages' own checkers ahead of any other.
fn assign_sources(units: &[Unit]) -> HashMap<RelPath, usize> {
    let mut preferred_first: Vec<_> = units.iter().enumerate().collect();
    preferred_first.sort_by_key(|(_, unit)| unit.preference());
    let mut unit_indexes = HashMap::new();
    for (index, unit) in preferred_first {
        for source in unit.files.iter().filter(|path| unit.is_source(path)) {
            unit_indexes.entry(source.clone()).or_insert(index);
        }
    }
    unit_indexes
}
