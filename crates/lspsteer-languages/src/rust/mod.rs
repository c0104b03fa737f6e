//! Rust: `cargo check` judges each Cargo workspace, and rust-analyzer answers questions.
//!
//! Cargo writes nothing into the project and downloads nothing. Build scripts and macros do run.

mod analyzer;
mod builder;
mod cargo;
mod clippy;
mod coverage;
mod ecosystem;
mod failure;
mod feature_builds;
mod features;
mod inputs;
mod judge;
mod masking;
mod messages;
mod mirror;
mod obstacle;
pub(crate) mod outline;
mod paths;
mod plan;
mod rustup;
mod target_folder;

pub(crate) use ecosystem::Rust;
pub use judge::CargoCheck;
