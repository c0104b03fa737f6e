//! A check: one `Proof` for each unit that a change concerns, and what they know so far.
//!
//! A proof has a `CheckerRun` for the unit's server and one for its judge. Each compares its checker's answers
//! with that same checker's answers about the baseline. The proof decides whom to ask, and whose answer stands.

mod agenda;
mod baseline_observer;
mod findings;
mod goals;
mod input;
mod proof;
mod proofs;
mod question;
mod report;
mod rounds;
mod run;
mod runs;
mod second_look;
mod silencers;
mod types;
mod unit_checker;
mod weight;
mod whole;

pub(crate) use self::findings::Findings;
pub(crate) use self::goals::Goal;
pub(crate) use self::input::unreadable;
pub use self::proofs::Installer;
pub(crate) use self::proofs::Proofs;
pub(crate) use self::question::{Breadth, Question};
pub(crate) use self::report::Presentation;
pub use self::report::Report;
pub(crate) use self::unit_checker::{Moved, UnitChecker};
pub use self::whole::Progress;
pub(crate) use self::whole::{Check, Waited};
