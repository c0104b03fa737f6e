//! The socket between lspsteer's clients and its daemon: wire types, paths, and connect-or-start.
//!
//! A connection carries one request, any progress, and one reply, each as a line of JSON. Both ends
//! are the same build, so only the types that `--json` prints are a promise to anyone else.

mod address;
mod client;
pub mod hook;
mod listener;
pub mod lookup;
pub mod report;
mod request;
pub mod start;
pub mod status;
mod stop;
mod wire;

pub use client::{Client, ClientError};
pub use listener::{Connection, Listener};
pub use request::{
    CheckRequest, DiagnosticsRequest, Envelope, LineRange, Progress, Reply, Request, ScopeRequest, Since,
};
