//! A current diagnostic, classed by where it came from.

use crate::{ContentHash, Diagnostic, RelPath, TypeFact};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    pub path: RelPath,
    pub diagnostic: Diagnostic,
    pub origin: Origin,
    /// Quoted, and cut to a bounded length around the diagnostic.
    pub source_line: String,
    pub is_in_changed_file: bool,
    /// For an old error whose file, line or message may read otherwise now: the key that it had in the baseline.
    pub former_key: Option<ContentHash>,
    /// An index into the causes of the same note.
    pub cause: Option<usize>,
    pub types: Vec<TypeFact>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    Introduced,
    Existing,
    /// Never called new or old, and never blocking.
    Unattributed(Doubt),
    /// New, but it came with a change by the user or another session.
    Foreign,
}

/// Why a finding is unattributed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Doubt {
    NoBaseline,
    /// The baseline has not been observed yet.
    Pending,
    BaselineFailed,
    Masked,
    PackagesChanged,
    Generated,
    /// It is new, but the project's own check may accept it.
    MayBeAccepted,
    /// Changes by several parties overlapped, or a git operation conflicted.
    MixedChange,
    /// It is by a subagent that has not reported its end.
    Unfinished,
}

impl Origin {
    pub fn is_unattributed(self) -> bool {
        matches!(self, Self::Unattributed(_))
    }
}

impl Finding {
    /// Stays the same while lines move, so that a finding can be recognised in a later check.
    pub fn key(&self) -> ContentHash {
        key(&self.path, &self.diagnostic, &self.source_line)
    }

    /// Its key now, and in the baseline.
    pub fn keys(&self) -> impl Iterator<Item = ContentHash> + use<> {
        std::iter::once(self.key()).chain(self.former_key)
    }
}

pub(crate) fn key(path: &RelPath, diagnostic: &Diagnostic, source_line: &str) -> ContentHash {
    let Diagnostic { code, message, .. } = diagnostic;
    ContentHash::of(format!("{path}\0{code}\0{message}\0{source_line}").as_bytes())
}
