//! Agent hook payloads and replies for lspsteer.

/// Runs `lspsteer hook` with the arguments that follow that word. It never fails.
pub fn run(_arguments: &[std::ffi::OsString]) {
    todo!()
}
