//! The engine against the toy ecosystem of `lspsteer-checker`, on a real disk and with real git.
#![cfg(test)]

mod bench;
mod inputs;
mod judge;
mod oracle;
mod turns;
mod walk;
