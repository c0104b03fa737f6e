//! Checkers that need no knowledge of their language.

pub mod batch;
mod command;
mod ecosystem;
mod pattern;
pub(crate) mod printed;
pub(crate) mod private_copy;
pub(crate) mod sarif;
mod server;
pub(crate) mod shadow_files;
pub(crate) mod tool;
mod unchecked;

pub(crate) use command::CommandEcosystem;
pub use command::OwnChecker;
pub(crate) use ecosystem::Generic;
pub(crate) use pattern::Pattern;
pub(crate) use server::Plain;
pub(crate) use unchecked::{Unchecked, no_checker};
