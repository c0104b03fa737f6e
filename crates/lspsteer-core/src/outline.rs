//! What parsing tells about source files. The parsers are in `lspsteer-languages`.

use std::collections::BTreeSet;

use crate::{Position, Range, RelPath};

/// A named thing that other code can use: a function, class, member, type or variable.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Declaration {
    /// With its containers: `Cart.total`.
    pub name: String,
    /// One line, without the body and without `export`: `tideAt(hour: number): number`.
    pub signature: String,
    pub is_function: bool,
    /// Where its name starts.
    pub position: Position,
    /// All of it, with the body.
    pub range: Range,
}

impl Declaration {
    /// The name as it is written at a use: `total` for `Cart.total`.
    pub fn short_name(&self) -> &str {
        self.name.rsplit('.').next().unwrap_or(&self.name)
    }
}

/// The files whose diagnostics may differ between two snapshots.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reach {
    Everything,
    Only(BTreeSet<RelPath>),
}

impl Reach {
    pub fn contains(&self, path: &RelPath) -> bool {
        match self {
            Self::Everything => true,
            Self::Only(paths) => paths.contains(path),
        }
    }
}
