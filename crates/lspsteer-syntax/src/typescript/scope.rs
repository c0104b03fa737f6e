//! Whether a TypeScript or JavaScript file can be seen without importing it.

use tree_sitter::Node;

use crate::source::{Grammar, Source, children};

/// A file that is not a module is a script, and all that a script declares is global.
pub(super) fn is_module(source: &Source) -> bool {
    children(source.root()).into_iter().any(|statement| match statement.kind() {
        "import_statement" | "export_statement" => {
            !statement.has_error() || statement.start_position().column == 0
        }
        _ => {
            source.grammar == Grammar::JavaScript
                && assigned_object(source, statement).is_some_and(is_exports)
        }
    })
}

/// Whether a module adds to the globals, or to another module.
pub(super) fn augments(source: &Source) -> bool {
    let root = source.root();
    if root.has_error() {
        let words: Vec<_> =
            source.text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
        if words.windows(2).any(|pair| matches!(pair, ["declare", "global" | "module"] | ["as", "namespace"]))
        {
            return true;
        }
    }
    children(root).into_iter().any(|statement| match statement.kind() {
        "ambient_declaration" | "module" | "export_statement" => {
            statement.kind() == "module"
                || statement
                    .children(&mut statement.walk())
                    .any(|child| matches!(child.kind(), "global" | "module" | "namespace"))
        }
        // In JavaScript, `Name.member = ...` at the top level declares `Name` globally if nothing else does.
        _ => {
            source.grammar == Grammar::JavaScript
                && assigned_object(source, statement).is_some_and(|name| !is_exports(name))
        }
    })
}

fn is_exports(name: &str) -> bool {
    matches!(name, "module" | "exports")
}

/// `a` for the statement `a.b.c = value`.
fn assigned_object<'a>(source: &'a Source, statement: Node<'_>) -> Option<&'a str> {
    let assignment = statement.named_child(0).filter(|child| child.kind() == "assignment_expression")?;
    let object = assignment.child_by_field_name("left")?.child_by_field_name("object");
    let innermost = std::iter::successors(object, |object| object.child_by_field_name("object")).last()?;
    Some(source.of(innermost))
}
