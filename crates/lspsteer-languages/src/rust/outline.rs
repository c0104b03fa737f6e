//! What a Rust file declares.

use crate::syntax::shapes::Shapes;
use crate::syntax::source::Grammar;

pub(crate) const SHAPES: Shapes = Shapes {
    extension: "rs",
    grammar: Grammar { name: "rust", language: || tree_sitter_rust::LANGUAGE.into() },
    functions: "function_item function_signature_item",
    types: "struct_item enum_item union_item trait_item mod_item enum_variant",
    values: "const_item static_item type_item associated_type field_declaration",
    owner: |node| node.child_by_field_name("type").filter(|_| node.kind() == "impl_item"),
};

#[cfg(test)]
mod tests {
    #[test]
    fn members_and_methods_have_their_types_name() {
        let text = "pub struct Cart<T> { pub net: T }\nimpl<T> Cart<T> { pub fn total(&self, tax: u8) -> u8 { tax } }\n";
        let found = super::SHAPES.declarations(text).unwrap();
        let found: Vec<_> =
            found.iter().map(|found| format!("{}: {}", found.name, found.signature)).collect();
        assert_eq!(found, ["Cart: Cart<T>", "Cart.net: net: T", "Cart.total: total(&self, tax: u8) -> u8"]);
    }
}
