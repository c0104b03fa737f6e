//! lspsteer as a library: a harness opens a [`Project`], begins a [`Turn`] at each prompt, and tells it of each tool
//! call. It gets a note after the call, and a verdict at the end. No daemon and no socket is involved.
//!
//! ```no_run
//! # async fn harness() -> anyhow::Result<()> {
//! use lspsteer_embed::{Options, Project, Verdict};
//!
//! let project = Project::open("my-project", Options::default())?;
//! let session = project.session();
//! let turn = session.begin_turn().await?;
//!
//! let call = turn.begin_edit(["src/users.ts"]).await?;
//! // The tool writes the file here.
//! if let Some(note) = call.end().await? {
//!     println!("For the model: {note}");
//! }
//!
//! let is_clean = turn.verdict().await?.verdict == Verdict::Clean;
//! if let Some(reason) = turn.stop().await?.model {
//!     println!("Send the agent back with: {reason}");
//! }
//! project.close().await;
//! # Ok(())
//! # }
//! ```
//!
//! Everything runs on the caller's Tokio runtime, which needs its I/O and time drivers. The library installs no signal
//! handler, logger or panic hook, and changes no limit, variable or working folder of the process. It logs through `tracing`.
//! Dropping the project ends its checkers and its tasks.
//!
//! Opening a project starts nothing, but a turn runs the project's own checkers, and with them its code. Open only a
//! project that the user trusts.
//!
//! [`Checker`] adds a check of your own. `examples/harness.rs` is a whole harness with one.
#![warn(missing_docs)]

mod checker;
mod project;
mod turn;

pub use camino::{Utf8Path, Utf8PathBuf};
pub use checker::{Checker, Complaint};
pub use lspsteer_checker::async_trait;
pub use lspsteer_config::{Environment, Settings};
pub use lspsteer_core::{Finding, Verdict};
pub use lspsteer_engine::{AgentReply, Report};
pub use project::{Options, Project};
pub use turn::{Call, Session, Turn};
