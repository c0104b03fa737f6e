//! Checkers that need no knowledge of their language.

pub mod batch;
