//! What a Go file declares.

use crate::syntax::shapes::Shapes;
use crate::syntax::source::Grammar;

pub(crate) const SHAPES: Shapes = Shapes {
    extension: "go",
    grammar: Grammar { name: "go", language: || tree_sitter_go::LANGUAGE.into() },
    functions: "function_declaration method_declaration method_elem",
    types: "type_spec",
    values: "type_alias const_spec var_spec field_declaration",
    owner: |node| node.child_by_field_name("receiver")?.named_child(0)?.child_by_field_name("type"),
};

#[cfg(test)]
mod tests {
    #[test]
    fn members_and_methods_have_their_types_name() {
        let text = "package a\ntype Cart[T any] struct { Net int }\ntype Sized interface { Size() int }\n\
                    func (c *Cart[T]) Total(tax int) int { var local int; return local }\n";
        let found = super::SHAPES.declarations(text).unwrap();
        let found: Vec<_> =
            found.iter().map(|found| format!("{}: {}", found.name, found.signature)).collect();
        let expected = [
            "Cart: Cart[T any] struct",
            "Cart.Net: Net int",
            "Sized: Sized interface",
            "Sized.Size: Size() int",
            "Cart.Total: Total(tax int) int",
        ];
        assert_eq!(found, expected);
    }
}
