//! Whether a TypeScript or JavaScript file can be seen without importing it.

use tree_sitter::Node;

use super::is_javascript;
use crate::syntax::source::{Source, children};

/// A file that is not a module is a script, and all that a script declares is global.
pub(super) fn is_module(source: &Source) -> bool {
    children(source.root()).into_iter().any(|statement| match statement.kind() {
        "import_statement" | "export_statement" => {
            !statement.has_error() || statement.start_position().column == 0
        }
        _ => is_javascript(source) && assigned(statement).any(|target| is_export(source, target)),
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
    children(root).into_iter().any(|statement| {
        is_augmentation(source, statement) || is_javascript(source) && declares_member(source, statement)
    })
}

/// `declare global`, `declare module` or `export as namespace`. A declaration file may leave out `declare`.
fn is_augmentation(source: &Source, statement: Node<'_>) -> bool {
    let words = source.of(statement).split(|c: char| c.is_whitespace() || matches!(c, '{' | '"' | '\''));
    let first = words.into_iter().find(|word| !matches!(*word, "" | "export" | "declare"));
    let is_keyword = |child: Node<'_>| matches!(child.kind(), "global" | "module" | "namespace");
    matches!(first, Some("global" | "module"))
        || matches!(statement.kind(), "ambient_declaration" | "export_statement")
            && statement.children(&mut statement.walk()).any(is_keyword)
}

/// In JavaScript, giving `Name` a member at the top level declares `Name` globally if nothing else does.
fn declares_member(source: &Source, statement: Node<'_>) -> bool {
    let is_foreign =
        |target: Node<'_>| target.child_by_field_name("object").is_some() && !is_export(source, target);
    let expression = statement.named_child(0).filter(|_| statement.kind() == "expression_statement");
    assigned(statement).any(is_foreign)
        || expression.is_some_and(|expression| {
            let arguments = source.field(expression, "arguments").trim_start_matches('(').trim_start();
            is_foreign(expression)
                || source.field(expression, "function") == "Object.defineProperty"
                    && !starts_with_exports(arguments)
        })
}

/// `a.b` and `c`, for the statement `a.b = c = value`.
fn assigned(statement: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let values = std::iter::successors(statement.named_child(0), |value| value.child_by_field_name("right"));
    let assignments = values.take_while(|value| value.kind() == "assignment_expression");
    assignments.filter_map(|assignment| assignment.child_by_field_name("left"))
}

fn is_export(source: &Source, target: Node<'_>) -> bool {
    target.child_by_field_name("object").is_some() && starts_with_exports(source.of(target))
}

fn starts_with_exports(code: &str) -> bool {
    let rest = code.strip_prefix("module.").unwrap_or(code).strip_prefix("exports");
    rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[', ',']))
}
