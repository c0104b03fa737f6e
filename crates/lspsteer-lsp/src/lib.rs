//! The only crate that knows LSP: profiles, discovery, transport and completion signals.
//!
//! A [`Catalog`] splits a snapshot into [`Unit`]s and finds a [`Launch`] for each. A [`Server`] runs one.

mod ask;
mod catalog;
mod diagnostic;
mod discover;
mod plan;
mod position;
mod server;
mod signal;
mod transport;
mod uri;

pub use ask::{Action, AskError, Asked, Asker, Relation};
pub use catalog::{Catalog, Install, Probe};
pub use discover::{CheckerKind, Launch};
pub use plan::Unit;
pub use server::Server;
pub use transport::Pulse;

/// Property tests take the same inputs on every run.
#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
