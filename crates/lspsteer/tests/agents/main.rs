//! `lspsteer init` and `lspsteer hook`, as users and harnesses run them.

#![cfg(test)]

// An agent's CLI is run only inside a network namespace.
#[cfg(target_os = "linux")]
mod claude_code;
#[cfg(target_os = "linux")]
mod driver;
mod earlier_release;
mod gate;
mod git;
mod harm;
mod harnesses;
mod init;
mod init_bad_input;
mod notes;
#[cfg(target_os = "linux")]
mod other_agents;
mod ownership;
mod pinned;
mod plugins;
mod process;
mod session;
mod silencers;
mod typescript_inputs;
mod verdicts;
mod wording;
mod worktrees;

const PROGRAM: &str = env!("CARGO_BIN_EXE_lspsteer");
const PLUGINS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../plugins");
const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures");
