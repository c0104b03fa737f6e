//! One question in progress: the snapshot that it is about, its deadline, and the way to the servers.

use std::sync::{Arc, Mutex, PoisonError};

use futures_util::future::{BoxFuture, join_all};
use lspsteer_core::lookup::{Location, words};
use lspsteer_core::{Lines, Position, Problem, Range, RelPath, Snapshot, View, counted, quote};
use lspsteer_ipc::lookup::LookupRequest;
use lspsteer_lsp::{AskError, Asked, Asker, Relation, Unit};
use tokio::time::Instant;

use super::answer::{Halt, Remarks};
use super::built;
use crate::context::Context;
use crate::lock;
use crate::request::project_path;

/// How many files a server is asked about, and holds open, at once.
pub(super) const BATCH: usize = 40;
const REMARKS: usize = 5;

type Pending<'a, T> = BoxFuture<'a, Asked<T>>;

pub(super) struct Inquiry<'a> {
    pub(super) context: &'a Context,
    pub(super) request: &'a LookupRequest,
    pub(super) snapshot: Arc<Snapshot>,
    pub(super) units: Arc<[Unit]>,
    pub(super) deadline: Instant,
    remarks: Mutex<Remarks>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Place {
    pub(super) path: RelPath,
    pub(super) position: Position,
}

impl<'a> Inquiry<'a> {
    pub(super) async fn new(context: &'a Context, request: &'a LookupRequest) -> anyhow::Result<Self> {
        let deadline = Instant::now() + request.wait;
        let snapshot = context.scan().await?;
        let units = context.units(&snapshot);
        Ok(Self { context, request, snapshot, units, deadline, remarks: Mutex::default() })
    }

    pub(super) fn text(&self, path: &RelPath) -> &str {
        self.snapshot.text(path).map_or("", |text| text)
    }

    pub(super) fn lines(&self, path: &RelPath) -> Lines<'_> {
        Lines::new(self.text(path))
    }

    /// The file or folder that the question names; the root if it names none.
    pub(super) fn scope(&self) -> Result<RelPath, Halt> {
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
        Err(Halt::problem(format!("there is no {} among the project's files", quote(given, 300)), hint))
    }

    /// The one source file that the question must name.
    pub(super) fn file(&self) -> Result<RelPath, Halt> {
        let path = self.scope()?;
        if !self.snapshot.contains(&path) {
            return Err(Problem::new("this question needs a file").into());
        }
        if self.snapshot.text(&path).is_none() || self.unit_of(&path).is_none() {
            let message = format!("no language server reads {}", quote(path.as_str(), 300));
            return Err(Halt::problem(
                message,
                "name a UTF-8 source file in a language that `lspsteer status` lists",
            ));
        }
        Ok(path)
    }

    pub(super) fn unit_of(&self, path: &RelPath) -> Option<&Unit> {
        self.units.iter().find(|unit| unit.has(path) && unit.is_source(path))
    }

    fn sources<'b>(&'b self, unit: &'b Unit) -> impl Iterator<Item = &'b RelPath> {
        unit.files.iter().filter(|path| unit.is_source(path))
    }

    pub(super) fn all_sources(&self) -> impl Iterator<Item = &RelPath> {
        self.units.iter().flat_map(|unit| self.sources(unit))
    }

    /// The source files that spell `word` and could be using something declared in `origin`.
    pub(super) fn mentions(&self, word: &str, origin: &RelPath) -> Vec<RelPath> {
        let language = self.unit_of(origin).map(|unit| &unit.language);
        let related =
            self.units.iter().filter(|unit| Some(&unit.language) == language || unit.is_input(origin));
        let sources = related.flat_map(|unit| self.sources(unit));
        sources.filter(|path| words::mentions(self.text(path), word)).cloned().collect()
    }

    /// Splits `files` into batches that each belong to one unit.
    pub(super) fn batches(&self, files: &[RelPath]) -> Vec<Vec<RelPath>> {
        let of_unit = |unit: &Unit| {
            let own: Vec<_> = files.iter().filter(|path| unit.has(path)).cloned().collect();
            own.chunks(BATCH).map(<[_]>::to_vec).collect::<Vec<_>>()
        };
        self.units.iter().flat_map(of_unit).collect()
    }

    /// Asks the server of the first file in `open`. It is given `input` again if it crashes.
    pub(super) async fn ask<I: Clone + Send + Sync + 'static, T: Send + 'static>(
        &self,
        open: &[RelPath],
        input: I,
        question: for<'b> fn(&'b Asker<'b>, I) -> Pending<'b, T>,
    ) -> Asked<T> {
        self.ask_in(View::of(Arc::clone(&self.snapshot)), self.deadline, open, input, question).await
    }

    pub(super) async fn ask_in<I: Clone + Send + Sync + 'static, T: Send + 'static>(
        &self,
        view: View,
        deadline: Instant,
        open: &[RelPath],
        input: I,
        question: for<'b> fn(&'b Asker<'b>, I) -> Pending<'b, T>,
    ) -> Asked<T> {
        let unit = open.first().and_then(|path| self.unit_of(path));
        let unit = unit.ok_or_else(|| AskError::Refused("no language server reads that file".to_owned()))?;
        let mut open: Vec<_> = open.iter().filter(|path| unit.has(path)).cloned().collect();
        open.sort();
        open.dedup();
        let asked = self.context.ask(unit, view, deadline, move |server, view| {
            let (open, input) = (open.clone(), input.clone());
            Box::pin(async move {
                match question(&server.asker(view, &open).await?, input).await {
                    Err(AskError::Gap(gap)) => Err(gap),
                    answer => Ok(answer),
                }
            })
        });
        asked.await.map_err(AskError::Gap)?
    }

    /// The places that have this relation to the thing at `place`.
    pub(super) async fn places(
        &self,
        open: &[RelPath],
        relation: Relation,
        place: &Place,
    ) -> Asked<Vec<Location>> {
        let asked = self.ask(open, (relation, place.clone()), |asker, (relation, place)| {
            Box::pin(async move { asker.places(relation, &place.path, place.position).await })
        });
        asked.await
    }

    /// Where the thing at each of `places` is defined. They are all in the files of `batch`.
    pub(super) async fn definitions(&self, batch: &[RelPath], places: &[Place]) -> Asked<Vec<Vec<Location>>> {
        let asked = self.ask(batch, places.to_vec(), |asker, places| {
            Box::pin(async move {
                let mut found = Vec::new();
                for places in places.chunks(BATCH) {
                    let asked = places
                        .iter()
                        .map(|place| asker.places(Relation::Definition, &place.path, place.position));
                    found.extend(join_all(asked).await);
                }
                // gopls refuses a place that has no symbol, such as a comment.
                let lenient = |found: Asked<Vec<Location>>| match found {
                    Err(AskError::Refused(_)) => Ok(Vec::new()),
                    found => found,
                };
                found.into_iter().map(lenient).collect::<Asked<Vec<_>>>()
            })
        });
        let to_source = |found: Vec<Location>| {
            found.into_iter().map(|location| built::to_source(self, location)).collect()
        };
        Ok(asked.await?.into_iter().map(to_source).collect())
    }

    pub(super) fn remark(&self, sentence: String) {
        let mut remarks = lock(&self.remarks);
        if remarks.sentences.len() < REMARKS && !remarks.sentences.contains(&sentence) {
            remarks.sentences.push(sentence);
        }
    }

    /// Says that `files` may hold more of the answer.
    pub(super) fn remark_unsearched(&self, files: &[RelPath], error: &AskError) {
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

    pub(super) fn mark_partial(&self) {
        lock(&self.remarks).is_partial = true;
    }

    pub(super) fn is_partial(&self) -> bool {
        lock(&self.remarks).is_partial
    }

    pub(super) fn into_remarks(self) -> Remarks {
        self.remarks.into_inner().unwrap_or_else(PoisonError::into_inner)
    }
}

impl std::fmt::Display for Place {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            formatter,
            "{}:{}:{}",
            quote(self.path.as_str(), 300),
            self.position.line,
            self.position.column
        )
    }
}

pub(super) fn word_range(start: Position, word: &str) -> Range {
    Range { start, end: Position { column: start.column + word.chars().count() as u32, ..start } }
}
