//! The program under faults: servers that crash, hang or grow, signals, limits, damaged state, and a soak.
#![cfg(test)]

mod answers;
mod bench;
mod lifetime;
mod limits;
mod privacy;
mod processes;
mod resources;
#[allow(dead_code, reason = "the tests of agents use the rest")]
#[path = "../agents/session.rs"]
mod session;
// It reads `/proc`.
#[cfg(target_os = "linux")]
mod soak;
mod state;
mod supervision;
mod upkeep;

const PROGRAM: &str = env!("CARGO_BIN_EXE_lspsteer");
