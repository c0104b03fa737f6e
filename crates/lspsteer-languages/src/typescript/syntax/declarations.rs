//! Lists what a TypeScript or JavaScript file declares. Locals of functions are left out.

use lspsteer_core::Declaration;
use tree_sitter::Node;

use super::is_function;
use crate::syntax::signature::{DEEPEST, Outline, Place};
use crate::syntax::source::{Source, children, walk};

pub(super) fn declarations(source: &Source) -> Vec<Declaration> {
    let mut outline = Outline::new(source);
    list(&mut outline, source.root(), "", 0);
    outline.declarations
}

fn list(outline: &mut Outline<'_>, parent: Node<'_>, container: &str, depth: usize) {
    for node in children(parent) {
        declare(outline, node, node, container, depth + 1);
    }
}

fn declare(outline: &mut Outline<'_>, node: Node<'_>, whole: Node<'_>, container: &str, depth: usize) {
    if depth > DEEPEST {
        return;
    }
    let field = |name| node.child_by_field_name(name);
    match node.kind() {
        "export_statement"
        | "ambient_declaration"
        | "expression_statement"
        | "lexical_declaration"
        | "variable_declaration" => {
            let inner = children(node);
            for &child in &inner {
                let is_one_of_many = inner.len() > 1 && child.kind() == "variable_declarator";
                declare(outline, child, if is_one_of_many { child } else { whole }, container, depth + 1);
            }
            return;
        }
        "ERROR" | "statement_block" | "object" => return list(outline, node, container, depth),
        "assignment_expression" => return common_js_export(outline, node, whole, depth),
        "property_identifier" => {
            outline.add(Place { container, name: node, whole }, outline.source.of(node));
            return;
        }
        _ => {}
    }
    let Some(name) = field("name").or_else(|| field("key")) else { return };
    let place = Place { container, name, whole };
    match node.kind() {
        kind if is_function(kind) || kind.ends_with("method_signature") || kind == "function_signature" => {
            outline.add_function(place, &outline.head(node, name.start_byte()));
        }
        "class_declaration"
        | "abstract_class_declaration"
        | "class"
        | "interface_declaration"
        | "enum_declaration"
        | "internal_module"
        | "module" => {
            let keyword = node.children(&mut node.walk()).find(|child| !child.is_named()).unwrap_or(node);
            let full_name = outline.add(place, &outline.head(node, keyword.start_byte()));
            if let Some(body) = field("body") {
                list(outline, body, if name.kind() == "string" { container } else { &full_name }, depth);
            }
        }
        "type_alias_declaration" => {
            let full_name = outline.add(place, &outline.head(node, node.start_byte()));
            if let Some(members) = field("value").filter(|value| value.kind() == "object_type") {
                list(outline, members, &full_name, depth);
            }
        }
        "variable_declarator" if name.kind().ends_with("pattern") => walk(name, &mut |name: Node<'_>| {
            if matches!(name.kind(), "identifier" | "shorthand_property_identifier_pattern") {
                outline.add(Place { container, name, whole }, outline.source.of(name));
            }
            true
        }),
        "variable_declarator"
        | "public_field_definition"
        | "property_signature"
        | "pair"
        | "enum_assignment" => {
            variable(outline, place, field("type"), field("value"), depth);
        }
        _ => {}
    }
}

fn variable(
    outline: &mut Outline<'_>,
    place: Place<'_>,
    annotation: Option<Node<'_>>,
    value: Option<Node<'_>>,
    depth: usize,
) {
    let is_optional = outline.source.text[place.name.end_byte()..].starts_with('?');
    let name = format!("{}{}", outline.source.of(place.name), if is_optional { "?" } else { "" });
    let function = value.filter(|value| is_function(value.kind()));
    if let (Some(function), None) = (function, annotation) {
        let start =
            ["type_parameters", "parameters"].iter().find_map(|field| function.child_by_field_name(field));
        let head = match start {
            Some(start) => outline.head(function, start.start_byte()),
            None => format!("({})", outline.source.field(function, "parameter")),
        };
        return outline.add_function(place, &format!("{name}{head}"));
    }
    let signature = outline.variable(&name, annotation, value);
    let declared = annotation.and_then(|annotation| annotation.named_child(0));
    if function.is_some() || declared.is_some_and(|declared| declared.kind() == "function_type") {
        return outline.add_function(place, &signature);
    }
    match value {
        // The members are listed one by one, so a change to one is not also a change to the whole.
        Some(object) if object.kind() == "object" && annotation.is_none() => {
            let full_name = outline.add(place, &format!("{name} = {{…}}"));
            list(outline, object, &full_name, depth);
        }
        _ => drop(outline.add(place, &signature)),
    }
}

fn common_js_export(outline: &mut Outline<'_>, assignment: Node<'_>, whole: Node<'_>, depth: usize) {
    let source = outline.source;
    let (Some(left), Some(right)) =
        (assignment.child_by_field_name("left"), assignment.child_by_field_name("right"))
    else {
        return;
    };
    if source.of(left) == "module.exports" {
        declare(outline, right, whole, "", depth + 1);
    } else if matches!(source.field(left, "object"), "exports" | "module.exports")
        && let Some(name) = left.child_by_field_name("property")
    {
        variable(outline, Place { container: "", name, whole }, None, Some(right), depth);
    }
}
