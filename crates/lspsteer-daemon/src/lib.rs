//! The listener around the engine: it binds the socket, and turns wire types into the engine's and back.
//! It also answers one request inside a client.

mod answer;
mod codebase;
mod installer;
mod log;
mod serve;
mod wire;

pub use log::read_log;
pub use serve::{Served, answer_in_process, serve};
