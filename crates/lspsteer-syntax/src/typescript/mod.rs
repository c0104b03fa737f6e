//! TypeScript, TSX and JavaScript.

mod declarations;
mod interface;
mod modules;
mod scope;

pub(crate) use declarations::declarations;
pub(crate) use interface::interface;
pub(crate) use modules::{Modules, is_config, offers};

fn is_function(kind: &str) -> bool {
    matches!(
        kind,
        "function_declaration"
            | "generator_function_declaration"
            | "function_expression"
            | "generator_function"
            | "arrow_function"
            | "method_definition"
    )
}
