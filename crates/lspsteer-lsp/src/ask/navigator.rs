//! The questions, as the engine and look-ups reach them.

use lspsteer_checker::{Action, Asked, Navigator, Relation, async_trait};
use lspsteer_core::lookup::edits::Edit;
use lspsteer_core::lookup::{Call, Completion, Hover, Location, Signature, Symbol};
use lspsteer_core::{Diagnostic, Position, Range, RelPath};

use super::Asker;

#[async_trait]
impl Navigator for Asker<'_> {
    async fn hover(&self, path: &RelPath, position: Position) -> Asked<Option<Hover>> {
        Asker::hover(self, path, position).await
    }

    async fn signatures(&self, path: &RelPath, position: Position) -> Asked<Vec<Signature>> {
        Asker::signatures(self, path, position).await
    }

    async fn complete(
        &self,
        path: &RelPath,
        position: Position,
        prefix: &str,
        detailed: std::ops::Range<usize>,
    ) -> Asked<Vec<Completion>> {
        Asker::complete(self, path, position, prefix, detailed).await
    }

    async fn places(&self, relation: Relation, path: &RelPath, position: Position) -> Asked<Vec<Location>> {
        Asker::places(self, relation, path, position).await
    }

    async fn callers(&self, path: &RelPath, position: Position) -> Asked<Vec<Call>> {
        Asker::callers(self, path, position).await
    }

    async fn callees(&self, path: &RelPath, position: Position) -> Asked<Vec<Call>> {
        Asker::callees(self, path, position).await
    }

    async fn outline(&self, path: &RelPath) -> Asked<Vec<Symbol>> {
        Asker::outline(self, path).await
    }

    async fn rename(&self, path: &RelPath, position: Position, new_name: &str) -> Asked<Edit> {
        Asker::rename(self, path, position, new_name).await
    }

    async fn before_move(&self, from: &RelPath, to: &RelPath) -> Asked<Edit> {
        Asker::before_move(self, from, to).await
    }

    async fn actions(&self, path: &RelPath, range: Range) -> Asked<Vec<Action>> {
        Asker::actions(self, path, range).await
    }

    async fn fixes(&self, path: &RelPath, diagnostic: &Diagnostic) -> Asked<Vec<Action>> {
        Asker::fixes(self, path, diagnostic).await
    }

    async fn edit_of(&self, action: &Action) -> Asked<Edit> {
        Asker::edit_of(self, action).await
    }
}
