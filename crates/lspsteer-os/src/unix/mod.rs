//! Linux and macOS. All of it is POSIX.

pub(crate) mod child;
pub(crate) mod detach;
pub(crate) mod files;
mod guard;
pub(crate) mod names;
pub(crate) mod permissions;
pub(crate) mod process;
pub(crate) mod programs;
pub(crate) mod socket;
pub(crate) mod stamp;
