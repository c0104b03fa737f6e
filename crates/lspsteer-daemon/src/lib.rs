//! The engine of lspsteer and its listener. The engine also runs inside a client.
//!
//! A request goes from `serve` through `request` to a `check`, which has `worker`s observe files and
//! keeps what they say in a `ledger`. Hook events take the same road by way of `turn`.

mod check;
mod context;
mod disk;
mod engine;
mod installer;
mod ledger;
mod lookup;
mod request;
mod serve;
mod state;
mod turn;
mod worker;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use context::scan_once;
pub use serve::{Served, answer_in_process, serve};
pub use state::{Cleaned, clean, clean_all, log_file, read_log};

/// A panic fails one request only, so a lock that it poisoned is still used.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
