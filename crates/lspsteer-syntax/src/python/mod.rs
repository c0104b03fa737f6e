//! Python and its stubs.

mod declarations;
mod interface;
mod modules;

pub(crate) use declarations::declarations;
pub(crate) use interface::interface;
pub(crate) use modules::{Modules, is_global, is_plain_submodule, offers};
