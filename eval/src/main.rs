//! Measures lspsteer against the batch checkers.

fn main() {}
