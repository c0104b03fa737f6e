//! The real servers and agents that `cargo xtask test` installs.
