//! Windows 10 and later. Each item does what its namesake in `unix` says.

pub(crate) mod child;
pub(crate) mod detach;
pub(crate) mod files;
pub(crate) mod names;
pub(crate) mod permissions;
pub(crate) mod process;
pub(crate) mod programs;
mod shim;
pub(crate) mod socket;
pub(crate) mod stamp;

/// A console program would otherwise open a window, if its parent has none.
const CREATE_NO_WINDOW: u32 = 0x0800_0000;
