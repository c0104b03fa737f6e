//! One task owns each checker. Others hold a `Worker`, and send it jobs under a `Claim`.

mod handle;
mod memory;
mod pool;
mod task;
mod tree;
mod watchdog;

pub use self::handle::CheckerState;
pub(crate) use self::handle::{Claim, Urgency, Worker};
pub(crate) use self::pool::Pool;
