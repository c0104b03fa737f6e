//! The ecosystems that lspsteer knows, each in a folder. `generic` is any server or command that is only data.

pub mod generic;
