//! Layers the sources of settings: variables, the project's file, the user's file, defaults.

use camino::Utf8Path;
use lspsteer_core::Problem;

use crate::{Environment, Folders, Settings};

pub struct Loaded {
    /// Always usable: a layer with an error, and the keys that wait for trust, are left out.
    pub settings: Settings,
    /// A layer that could not be used. Commands fail with it; hooks tell the user once and never block.
    pub error: Option<Problem>,
    /// The project's file sets keys that need `lspsteer trust`.
    pub untrusted: Option<Problem>,
}

/// Runs for every request, so it stays cheap.
pub fn load(_root: &Utf8Path, _folders: &Folders, _environment: &Environment) -> Loaded {
    todo!()
}
