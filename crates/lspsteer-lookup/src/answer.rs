//! An answer, the ways in which a question can end without one, and the reply that carries either.

use lspsteer_checker::AskError;
use lspsteer_core::{GapKind, Problem};
use lspsteer_ipc::lookup::{Item, LookupReply, LookupRequest, Outcome, Question, Reader};
use lspsteer_ipc::report::Report;

use crate::page::{self, Row};

/// With a title and remarks, this stays within the 6,000 bytes of a note.
const MODEL_BUDGET: usize = 5_000;
/// An applied edit shares its reply with the steering note.
const APPLIED_BUDGET: usize = 1_500;
const TERMINAL_BUDGET: usize = 100_000;

pub(crate) struct Answer {
    pub(crate) outcome: Outcome,
    pub(crate) title: String,
    pub(crate) rows: Vec<Row>,
    /// The most rows that are worth showing at once.
    pub(crate) page_rows: usize,
    pub(crate) diff: Option<String>,
    pub(crate) report: Option<Box<Report>>,
}

/// Sentences that go with an answer.
#[derive(Default)]
pub(crate) struct Remarks {
    pub(crate) sentences: Vec<String>,
    pub(crate) is_partial: bool,
}

/// Why a look-up ends without what was asked for.
pub(crate) enum NoAnswer {
    /// Something other than what was asked for, such as the candidates for a name.
    Instead(Box<Answer>),
    Ask(AskError),
    Problem(Problem),
}

impl Answer {
    /// With no rows, the outcome is that nothing was found.
    pub(crate) fn new(title: String, rows: Vec<Row>) -> Self {
        let outcome = if rows.is_empty() { Outcome::NotFound } else { Outcome::Answered };
        Self { outcome, title, rows, page_rows: usize::MAX, diff: None, report: None }
    }

    pub(crate) fn with_outcome(self, outcome: Outcome) -> Self {
        Self { outcome, ..self }
    }

    pub(crate) fn into_reply(self, request: &LookupRequest, remarks: Remarks) -> LookupReply {
        let is_applied = self.outcome == Outcome::Applied;
        let budget = match request.reader {
            Reader::Model if is_applied => APPLIED_BUDGET,
            Reader::Model => MODEL_BUDGET,
            Reader::Terminal => TERMINAL_BUDGET,
            Reader::Program => usize::MAX,
        };
        let total = self.rows.len();
        let offset = if is_applied { 0 } else { request.offset };
        let page = page::page(&self.rows[..total.min(offset.saturating_add(self.page_rows))], offset, budget);
        let next_offset = Some(page.rows.end).filter(|end| *end < total && !is_applied);
        let is_partial = remarks.is_partial && matches!(self.outcome, Outcome::Answered | Outcome::NotFound);
        let partial = if is_partial { "Partial answer. " } else { "" };
        let mut text = format!("{partial}{}\n{}", self.title, page.text);
        if page.rows.is_empty() && total > 0 {
            text += &format!("There are only {total}, so that offset leaves none.\n");
        } else if page.rows.len() < total {
            text += &format!("Shown: {} to {} of {total}.", page.rows.start + 1, page.rows.end);
            text.extend(next_offset.map(|next| {
                format!(
                    " For the rest, ask again with {}.",
                    spell(request.reader, "offset", &next.to_string())
                )
            }));
            text.push('\n');
        }
        text.extend(remarks.sentences.iter().map(|sentence| format!("{sentence}\n")));
        text.extend(self.report.as_ref().map(|report| format!("\n{}", report.note)));
        LookupReply {
            outcome: if is_partial { Outcome::Partial } else { self.outcome },
            total,
            items: self.rows.into_iter().take(page.rows.end).skip(page.rows.start).map(item).collect(),
            next_offset,
            diff: self.diff,
            report: self.report,
            remarks: remarks.sentences,
            text: text.trim_end().to_owned(),
        }
    }
}

impl NoAnswer {
    pub(crate) fn problem(message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self::Problem(Problem::new(message).with_hint(hint))
    }

    pub(crate) fn into_answer(self, question: &Question) -> Result<Answer, Problem> {
        let (title, outcome) = match self {
            Self::Instead(answer) => return Ok(*answer),
            Self::Problem(problem) => return Err(problem),
            Self::Ask(AskError::Unsupported(server)) => {
                (format!("{server} {}", unsupported_advice(question)), Outcome::Unsupported)
            }
            Self::Ask(AskError::Refused(reason)) => {
                return Err(Problem::new(reason).with_hint("nothing was changed"));
            }
            Self::Ask(AskError::Gap(gap)) if gap.kind == GapKind::Deadline => (
                format!("No answer yet: {}. The server goes on loading, so ask again.", gap.reason),
                Outcome::Partial,
            ),
            Self::Ask(AskError::Gap(gap)) => return Err(Problem::new(gap.reason).with_hint(gap.hint)),
        };
        Ok(Answer::new(title, Vec::new()).with_outcome(outcome))
    }
}

impl From<Answer> for NoAnswer {
    fn from(answer: Answer) -> Self {
        Self::Instead(Box::new(answer))
    }
}

impl From<AskError> for NoAnswer {
    fn from(error: AskError) -> Self {
        Self::Ask(error)
    }
}

impl From<Problem> for NoAnswer {
    fn from(problem: Problem) -> Self {
        Self::Problem(problem)
    }
}

/// An argument as its reader would send it. An empty `value` is a flag.
pub(crate) fn spell(reader: Reader, name: &str, value: &str) -> String {
    match (reader, value) {
        (Reader::Model, "") => format!("`{name}: true`"),
        (Reader::Model, value) => format!("`{name}: {value}`"),
        (_, "") => format!("`--{name}`"),
        (_, value) => format!("`--{name} {value}`"),
    }
}

/// What the server cannot do, and what to do instead.
fn unsupported_advice(question: &Question) -> &'static str {
    match question {
        Question::Hover => "cannot describe a symbol. Ask for its definition instead.",
        Question::Definition => "cannot find definitions. Search the text for the name instead.",
        Question::TypeDefinition => {
            "cannot find a type's definition. Hover for the type's name, then ask for that."
        }
        Question::Implementations => "cannot find implementations. Ask for references, which include them.",
        Question::References => "cannot find references. Search the text for the name instead.",
        Question::Callers => "cannot list callers. Ask for references, which include them.",
        Question::Callees => "cannot list callees. Ask for the definition, which shows the source.",
        Question::Symbols => "cannot list a file's symbols. Read the file instead.",
        Question::Signature => "has no signature help. Ask for the function's definition instead.",
        Question::Complete => "cannot complete. Ask for the type's definition instead.",
        Question::Rename { .. } => "cannot rename. Ask for references, edit each, then check the types.",
        Question::MoveFile { .. } => {
            "cannot update importers, so nothing was moved. Move the file yourself; a check then names each broken import."
        }
        Question::CodeAction { .. } => "has no code actions. Make the edit yourself, then check the types.",
    }
}

fn item(row: Row) -> Item {
    let (file, position) = row.place.unzip();
    Item {
        path: file.map(|file| file.to_string()),
        line: position.map(|position| position.line),
        column: position.map(|position| position.column),
        name: row.name,
        kind: row.kind,
        text: row.text,
    }
}
