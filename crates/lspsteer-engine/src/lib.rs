//! Checks, baselines, workers and turns. It knows no language, no LSP and no wire type: languages reach it
//! through the traits of `lspsteer-checker`.
//!
//! A module uses only those after it in this list: `request`, `turn`, `check`, `navigator` and `baseline`,
//! `context`, `worker` and `ledger` and `disk`, `inputs` and `configuration`, `state`.

mod baseline;
mod check;
mod configuration;
mod context;
mod disk;
mod inputs;
mod ledger;
mod navigator;
mod request;
mod state;
mod turn;
mod worker;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use baseline::BaselineKind;
pub use check::{Installer, Progress, Report};
pub use configuration::scan_once;
pub use request::{
    CheckRequest, CheckerStatus, Client, DiagnosticsRequest, Engine, Options, Since, Status, TypecheckRequest,
};
pub use state::{Cleaned, clean, clean_all, log_file};
pub use turn::{AgentEvent, AgentReply, EventKind, ToolCall};
pub use worker::CheckerState;

/// A panic fails one request only, so a lock that it poisoned is still used.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
