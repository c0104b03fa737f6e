//! Answers questions about code. It turns a name into a place, asks navigators, and words the answer.

mod codebase;

pub use codebase::Codebase;
