//! Installs the pinned tools and runs the tests.

fn main() {}
