//! The members that a method declares by assigning them, as in `self.size = size`.

use tree_sitter::Node;

use super::code::{Bodies, Code, is_docstring, type_comment};
use super::imports::Imports;
use crate::syntax::names::{NamesBuilder, Part, Place};
use crate::syntax::source::{Source, children};

/// One statement's assignments to members.
pub(super) struct Assignment<'a> {
    pub(super) members: Vec<&'a str>,
    /// All that their types can depend on.
    pub(super) part: Part,
    /// The type is written down, so no other assignment adds to it.
    pub(super) is_declared: bool,
}

pub(super) struct Method<'a, 'b> {
    pub(super) source: &'a Source,
    pub(super) class: &'a str,
    pub(super) function: Node<'a>,
    /// The names in its `global` statements.
    pub(super) globals: &'b [&'a str],
}

/// A type follows from the assignment, the parameters that it names, and the statements before it that can narrow
/// something.
pub(super) fn assigned<'a>(
    method: &Method<'a, '_>,
    names: &mut NamesBuilder,
    imports: &mut Imports,
) -> Vec<Assignment<'a>> {
    let Method { source, class, function, globals } = *method;
    let mut code = |node| Code::of(source, node, imports, Bodies::Declaring);
    let parameters = function.child_by_field_name("parameters").map(children).unwrap_or_default();
    let read_parameter = |node: Node<'a>| {
        let written = ["type", "value"].into_iter().filter_map(|field| node.child_by_field_name(field));
        let uses = written.flat_map(|node| code(node).part.uses).collect();
        (parameter_name(source, node), Part { print: code(node).part.print, uses })
    };
    let parameters: Vec<_> = parameters.into_iter().map(read_parameter).collect();
    let Some(body) = function.child_by_field_name("body") else { return Vec::new() };
    let statements: Vec<_> = body.named_children(&mut body.walk()).map(|node| (node, code(node))).collect();
    let variables =
        statements.iter().flat_map(|(_, code)| &code.bound).filter(|name| !globals.contains(name));
    let locals: Vec<_> = parameters
        .iter()
        .map(|(name, _)| name)
        .chain(variables)
        .map(|name| Place::EXPORTED.child(name))
        .collect();
    let resolved = |own: &Part| {
        let is_named = |name: &str| own.uses.iter().any(|used| used.cut(1) == Place::EXPORTED.child(name));
        let uses = own.uses.iter().filter(|used| !locals.contains(&used.cut(1))).copied().collect();
        let named = parameters.iter().enumerate().filter(|(_, (name, _))| is_named(name));
        named.fold(Part { print: own.print, uses }, |part, (index, (_, parameter))| {
            part.and(parameter).and(&Part::of(index == 0))
        })
    };
    let is_receiver =
        |name: &str| name == class || parameters.first().is_some_and(|(first, _)| *first == name);
    let (mut found, mut flow): (Vec<Assignment<'a>>, _) = (Vec::new(), Part::default());
    // A function within it sees what later statements assign.
    if statements.iter().any(|(_, code)| code.has_closure) {
        flow = statements.iter().fold(flow, |flow, (_, code)| flow.and(&resolved(&code.part)));
        flow.uses = vec![names.junction(&flow.uses)];
    }
    for (statement, own) in &statements {
        if statement.kind() == "comment" || is_docstring(source, *statement) {
            if type_comment(source.of(*statement)).is_some() {
                found.last_mut().into_iter().for_each(|last| last.part = own.part.and(&last.part));
                flow = flow.and(&own.part);
            }
            continue;
        }
        let members: Vec<_> =
            own.members.iter().filter(|(object, _)| is_receiver(object)).map(|(_, name)| *name).collect();
        let part = resolved(&own.part).and(&flow);
        // A later statement that reads the member depends on it by its name.
        let plain = statement.named_child(0).filter(|inner| {
            inner.kind() == "assignment"
                && inner.child_by_field_name("left").is_some_and(|left| left.kind() == "attribute")
        });
        let plain = plain.filter(|_| own.bound.is_empty() && own.members.len() == 1 && members.len() == 1);
        if plain.is_none() {
            flow = Part { print: part.print, uses: vec![names.junction(&part.uses)] };
        }
        let is_declared = plain.is_some_and(|assignment| declares_type(source, assignment));
        found.extend((!members.is_empty()).then_some(Assignment { members, part, is_declared }));
    }
    found
}

/// A bare `Final` or `ClassVar` leaves the type to the value.
pub(super) fn declares_type(source: &Source, assignment: Node<'_>) -> bool {
    let written = source.field(assignment, "type");
    assignment.kind() == "assignment"
        && !written.is_empty()
        && !written.contains("Final")
        && !written.contains("ClassVar")
}

fn parameter_name<'a>(source: &'a Source, parameter: Node<'_>) -> &'a str {
    let written = source.of(parameter).trim_start_matches(['*', ' ']);
    written.split([':', '=']).next().unwrap_or(written).trim_end()
}
