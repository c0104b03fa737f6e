//! Questions about code, by position. No question changes a file or runs a server's command.

use std::any::Any;
use std::sync::Arc;

use async_trait::async_trait;
use lspsteer_core::lookup::edits::Edit;
use lspsteer_core::lookup::{Call, Completion, Hover, Location, Signature, Symbol};
use lspsteer_core::{Diagnostic, Gap, Position, Range, RelPath};

/// A loaded server that sees one view. Its questions can be asked together.
#[async_trait]
pub trait Navigator: Send + Sync {
    async fn hover(&self, path: &RelPath, position: Position) -> Asked<Option<Hover>>;

    /// The overloads of the call whose arguments hold `position`.
    async fn signatures(&self, path: &RelPath, position: Position) -> Asked<Vec<Signature>>;

    /// The names that start with `prefix`, in the server's order. Those in `detailed` have their types.
    async fn complete(
        &self,
        path: &RelPath,
        position: Position,
        prefix: &str,
        detailed: std::ops::Range<usize>,
    ) -> Asked<Vec<Completion>>;

    /// The places that have this relation to the thing at `position`.
    async fn places(&self, relation: Relation, path: &RelPath, position: Position) -> Asked<Vec<Location>>;

    async fn callers(&self, path: &RelPath, position: Position) -> Asked<Vec<Call>>;

    async fn callees(&self, path: &RelPath, position: Position) -> Asked<Vec<Call>>;

    /// The declarations in a file, in source order.
    async fn outline(&self, path: &RelPath) -> Asked<Vec<Symbol>>;

    async fn rename(&self, path: &RelPath, position: Position, new_name: &str) -> Asked<Edit>;

    /// What must change, in other files and in this one, when it moves. The move itself is not in the edit.
    async fn before_move(&self, from: &RelPath, to: &RelPath) -> Asked<Edit>;

    /// The actions for a range that are edits.
    async fn actions(&self, path: &RelPath, range: Range) -> Asked<Vec<Action>>;

    async fn fixes(&self, path: &RelPath, diagnostic: &Diagnostic) -> Asked<Vec<Action>>;

    async fn edit_of(&self, action: &Action) -> Asked<Edit>;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    Definition,
    TypeDefinition,
    Implementation,
    /// With the declaration.
    Reference,
}

/// A quick fix or a refactoring.
#[derive(Clone, Debug)]
pub struct Action {
    pub title: String,
    /// `quickfix`, `refactor.extract` and so on.
    pub kind: String,
    pub is_preferred: bool,
    /// What the navigator that offered it needs for `edit_of`.
    pub offer: Arc<dyn Any + Send + Sync>,
}

#[derive(Clone, Debug)]
pub enum AskError {
    /// The server, named here, does not have the method.
    Unsupported(String),
    /// The server would not answer, or its answer cannot be used. Holds a clause for a reader.
    Refused(String),
    Gap(Gap),
}

pub type Asked<T> = Result<T, AskError>;
