//! Seeded edits to source files. They do not know what they break: a checker says that.

pub(crate) mod change;
pub(crate) mod edits;
mod rewrite;
mod sites;
