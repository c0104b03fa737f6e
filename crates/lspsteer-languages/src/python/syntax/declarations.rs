//! Lists what a Python file declares, with the attributes that `__init__` sets. Locals are left out.

use lspsteer_core::Declaration;
use tree_sitter::Node;

use crate::syntax::signature::{DEEPEST, Outline, Place};
use crate::syntax::source::{Source, children, walk};

pub(super) fn declarations(source: &Source) -> Vec<Declaration> {
    let mut outline = Outline::new(source);
    declare(&mut outline, source.root(), source.root(), "", 0);
    outline.declarations
}

fn declare(outline: &mut Outline<'_>, node: Node<'_>, whole: Node<'_>, container: &str, depth: usize) {
    if depth > DEEPEST {
        return;
    }
    let field = |name| node.child_by_field_name(name);
    match (node.kind(), field("name").or_else(|| field("left"))) {
        ("function_definition", Some(name)) => {
            outline.add_function(Place { container, name, whole }, &outline.head(node, name.start_byte()));
            if !container.is_empty() && outline.source.of(name) == "__init__" {
                attributes(outline, node, container);
            }
        }
        ("class_definition", Some(name)) => {
            let full_name =
                outline.add(Place { container, name, whole }, &outline.head(node, node.start_byte()));
            if let Some(body) = field("body") {
                declare(outline, body, body, &full_name, depth + 1);
            }
        }
        ("type_alias_statement", Some(left)) => {
            let name = std::iter::successors(Some(left), |node| node.named_child(0)).last().unwrap_or(left);
            outline.add(Place { container, name, whole }, &outline.line(node));
        }
        ("assignment", Some(name)) if name.kind() == "identifier" => variable(outline, node, name, container),
        ("assignment", Some(names)) if names.kind().contains("pattern") => {
            for name in children(names).into_iter().filter(|name| name.kind() == "identifier") {
                outline.add(Place { container, name, whole }, outline.source.of(name));
            }
        }
        ("decorated_definition", _) => {
            if let Some(definition) = field("definition") {
                declare(outline, definition, node, container, depth + 1);
            }
        }
        (kind, _)
            if matches!(kind, "module" | "block" | "ERROR")
                || kind.ends_with("_statement")
                || kind.ends_with("_clause") =>
        {
            for child in children(node) {
                declare(outline, child, child, container, depth + 1);
            }
        }
        _ => {}
    }
}

fn attributes(outline: &mut Outline<'_>, constructor: Node<'_>, class: &str) {
    let source = outline.source;
    let mut seen = std::collections::HashSet::new();
    walk(constructor, &mut |node: Node<'_>| {
        if node.kind() == "assignment"
            && let Some(left) =
                node.child_by_field_name("left").filter(|left| source.field(*left, "object") == "self")
            && let Some(name) =
                left.child_by_field_name("attribute").filter(|name| seen.insert(source.of(*name)))
        {
            variable(outline, node, name, class);
        }
        node.kind() != "class_definition"
    });
}

fn variable(outline: &mut Outline<'_>, assignment: Node<'_>, name: Node<'_>, container: &str) {
    let field = |name| assignment.child_by_field_name(name);
    let signature = outline.variable(outline.source.of(name), field("type"), field("right"));
    outline.add(Place { container, name, whole: assignment }, &signature);
}
