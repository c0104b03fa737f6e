//! The engine's public face: an `Engine` for each project, and a `Client` for each request to it.

mod bug_report;
mod check;
mod client;
mod diagnostics;
mod engine;
mod status;
mod typecheck;

pub use self::check::CheckRequest;
pub use self::client::Client;
pub use self::diagnostics::DiagnosticsRequest;
pub use self::engine::{Engine, Options};
pub use self::status::{CheckerStatus, Status};
pub use self::typecheck::{Since, TypecheckRequest};
