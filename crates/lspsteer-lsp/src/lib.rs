//! The Language Server Protocol alone: transport, documents, positions, diagnostics and questions.
//!
//! A [`Session`] is one running server, with the [`Habits`] by which it departs from others. What a
//! particular server needs beyond those is built on the session's requests and its [`Connection`].

mod ask;
mod diagnostic;
mod habits;
mod position;
mod reply;
mod session;
mod signal;
mod transport;
pub mod uri;

pub use ask::Asker;
pub use diagnostic::without_root;
pub use habits::Habits;
pub use position::{Columns, unicode_line_starts};
pub use reply::items;
pub use session::{Document, Documents, Load, Opening, Session, Sources};
pub use signal::{Answer, Answers, BATCH, Signal, all_missing, all_outside, pipelined};
pub use transport::{Connection, Dialect, Progress, Push, RequestError, Sender, SideChannel, State};

/// Property tests take the same inputs on every run.
#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
