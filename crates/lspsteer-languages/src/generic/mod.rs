//! Checkers that need no knowledge of their language.

pub mod batch;
mod ecosystem;
mod server;

pub(crate) use ecosystem::Generic;
pub(crate) use server::Plain;
