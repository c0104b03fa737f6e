//! `#[needs(...)]`. Rust's test runner can only ignore a test when it is compiled, so tools are looked for then.

use proc_macro::{TokenStream, TokenTree};

// The test kit exports this macro, so it cannot also be a dependency.
#[allow(dead_code, unreachable_pub)]
#[path = "../../lspsteer-testkit/src/tools.rs"]
mod tools;

use tools::Tool;

/// Goes above `#[test]`, and ignores the test if one of these tools is absent: `#[needs(Go, Pyright)]`.
#[proc_macro_attribute]
pub fn needs(names: TokenStream, test: TokenStream) -> TokenStream {
    let needed = names.into_iter().filter(|token| !matches!(token, TokenTree::Punct(_))).map(|name| {
        name.to_string().parse::<Tool>().unwrap_or_else(|_| panic!("the test kit has no tool `{name}`"))
    });
    // Cargo builds a test again when a variable that its code names has changed.
    let mut prefix =
        tools::VARIABLES.map(|name| format!("const _: Option<&str> = option_env!({name:?});")).concat();
    if let Some(reason) = tools::reason_to_ignore(&needed.collect::<Vec<_>>()) {
        prefix += &format!("#[ignore = {reason:?}]");
    }
    prefix.parse::<TokenStream>().expect("the prefix is Rust").into_iter().chain(test).collect()
}
