//! What the engine knows of a language: nothing but these traits.
//!
//! An [`Ecosystem`] splits a snapshot into [`Unit`]s. A unit's [`Subproject`] finds a [`Launch`] for each
//! [`Role`], and says what a change cannot affect. A launch starts a [`Checker`], which gives [`Report`]s.

mod checker;
mod ecosystem;
pub mod fake;
mod inquiry;
mod launch;
mod navigator;
mod readiness;
mod unit;

pub use async_trait::async_trait;
pub use checker::{Checker, Earlier, Inputs, LastHeard, Parts, Report};
pub use ecosystem::{Ecosystem, Ecosystems, Silencer};
pub use inquiry::{Hovers, Inquiry, Probe};
pub use launch::{Capabilities, Host, Launch, Program, Role, Workspace};
pub use lspsteer_tree::{PackageLayout, Redirection, ToolFolders};
pub use navigator::{Action, AskError, Asked, Navigator, Relation};
pub use readiness::{Need, Readiness};
pub use unit::{Duty, Subproject, Unaffected, Unit, Weight};
