//! Agents' turns: what each session changed since its user's prompt, and what it is told about that.
//!
//! Every event is first recorded in `sessions`, which takes a scan and never a server. That gives a
//! `TurnView`, with which `after_tool` or `stop` waits for a check, updates the session, and words the reply.

mod after_tool;
mod attribution;
mod audit;
mod event;
mod git;
mod installs;
mod marks;
mod messages;
mod session;
mod sessions;
mod stop;
mod store;
mod turns;
mod view;
mod wording;

pub use self::messages::{AgentEvent, AgentReply, EventKind, ToolCall};
pub(crate) use self::turns::{Reference, Turns};
pub(crate) use self::view::TurnView;
