//! Questions about code: the types at an error, and look-ups by position.

use lspsteer_core::{Diagnostic, Gap, RelPath, TypeFact, View};

use crate::Server;

impl Server {
    /// The callee, the receiver, the enclosing function and the one clear quick fix at a diagnostic.
    pub async fn types_at(
        &mut self,
        _view: &View,
        _path: &RelPath,
        _diagnostic: &Diagnostic,
    ) -> Result<Vec<TypeFact>, Gap> {
        todo!()
    }

    /// The enclosing function, and the callees and bindings that are used on these lines.
    pub async fn types_in_scope(
        &mut self,
        _view: &View,
        _path: &RelPath,
        _lines: std::ops::RangeInclusive<u32>,
    ) -> Result<Vec<TypeFact>, Gap> {
        todo!()
    }
}
