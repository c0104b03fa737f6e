//! What a unit lacks on the disk: installed packages, generated types, built declarations.

use std::collections::BTreeSet;

use lspsteer_core::{Diagnostic, Gap, RelPath};

#[derive(Clone, Default)]
pub struct Readiness {
    pub needs: Vec<Need>,
    /// The files that only the judge can answer for, as when it builds privately what the server reads stale.
    pub beyond_server: BTreeSet<RelPath>,
}

/// A command that has to run before any checker's answers are those of the project's own check.
#[derive(Clone)]
pub struct Need {
    /// Its hint has the command.
    pub gap: Gap,
    pub files: BTreeSet<RelPath>,
    /// Nothing that changed would reach `files` once the command had run. So only a check of everything has the gap.
    pub is_apart: bool,
    /// Whether an error in one of `files` would be there anyway. Any other is neither old nor new.
    pub is_certain: fn(&Diagnostic) -> bool,
}
