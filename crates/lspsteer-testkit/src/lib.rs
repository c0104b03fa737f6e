//! The scripted server, scratch projects and real tools that lspsteer's tests use.

pub mod mcp;
pub mod project;
pub mod scripted;
pub mod tools;

pub use lspsteer_testkit_macros::needs;
