//! The fingerprint of a TypeScript or JavaScript file: its tokens and their structure, without comments,
//! layout, and the bodies that no type is inferred from.
//!
//! The grammar rejects some valid code. A top-level statement with an error in it counts character by
//! character, except for the bodies of the functions in it that did parse.

use std::collections::HashMap;
use std::ops::Range;

use lspsteer_core::ContentHash;
use tree_sitter::Node;

use super::imports::Imports;
use super::{is_function, is_javascript, scope};
use crate::syntax::Interface;
use crate::syntax::source::{Source, Visitor, children, walk};

pub(super) fn interface(source: &Source) -> Interface {
    let is_module = scope::is_module(source);
    let mut reader = Reader {
        source,
        // Any body in JavaScript can add members or exports. `import.meta` or JSX in a script's body
        // makes it a module.
        hides_bodies: is_module && !is_javascript(source),
        frames: Vec::new(),
        visible: Vec::new(),
        previous: "",
        previous_end: 0,
        this_count: 0,
        assigned: Vec::new(),
        mutable: HashMap::new(),
        hidden: Vec::new(),
        imports: Imports::default(),
    };
    walk(source.root(), &mut reader);
    reader.show_bodies_that_assign_outer_variables();
    let Reader { mut visible, imports, .. } = reader;
    visible.extend(imports.program.as_bytes());
    let is_module = is_module || is_javascript(source) && imports.calls_require;
    Interface {
        fingerprint: ContentHash::of(&visible),
        imports: Some(imports.names.into_iter().map(Into::into).collect()),
        program: ContentHash::of(imports.program.as_bytes()),
        is_global: !is_module || scope::augments(source),
    }
}

struct Reader<'a> {
    source: &'a Source,
    hides_bodies: bool,
    frames: Vec<Frame<'a>>,
    visible: Vec<u8>,
    previous: &'a str,
    previous_end: usize,
    this_count: usize,
    assigned: Vec<&'a str>,
    /// For each variable or parameter that can be assigned, the bytes of the function or file that has it.
    mutable: HashMap<&'a str, Vec<Range<usize>>>,
    hidden: Vec<HiddenBody<'a>>,
    imports: Imports,
}

struct Frame<'a> {
    node: Node<'a>,
    kind: &'static str,
    context: Context<'a>,
    /// For a body that is to be hidden: how much had been read before it.
    mark: Option<Mark>,
}

/// What a node inherits from those around it.
#[derive(Clone, Copy, Default)]
struct Context<'a> {
    function: Option<Node<'a>>,
    is_verbatim: bool,
    is_in_error: bool,
    is_target: bool,
    is_binding: bool,
    is_callee: bool,
    /// In the value of a variable whose annotation is all that its users see.
    is_typed_value: bool,
}

struct Mark {
    visible: usize,
    this_count: usize,
    assigned: usize,
    hidden: usize,
}

struct HiddenBody<'a> {
    function: Node<'a>,
    assigned: Range<usize>,
}

impl<'a> Visitor<'a> for Reader<'a> {
    fn enter(&mut self, node: Node<'a>, field: &'static str) -> bool {
        let kind = node.kind();
        let context = self.context(node, kind, field);
        let mark = (field == "body" && self.is_hidden_body()).then_some(Mark {
            visible: self.visible.len(),
            this_count: self.this_count,
            assigned: self.assigned.len(),
            hidden: self.hidden.len(),
        });
        if context.is_verbatim && self.frames.len() <= 1 && node.has_error() {
            self.imports.read_text(self.source.of(node));
        }
        if kind == "string" || kind == "template_string" {
            let around: Vec<_> = self.frames.iter().rev().take(2).map(|frame| frame.node).collect();
            self.imports.read_string(self.source, node, field, &around);
        }
        if context.is_verbatim && self.frames.last().is_some_and(|parent| !parent.context.is_verbatim) {
            self.pass_gap(node, false);
        }
        self.frames.push(Frame { node, kind, context, mark });
        if kind == "comment" {
            self.comment(node, context);
            return false;
        }
        self.visible.push(b'(');
        self.visible.extend(node.kind_id().to_le_bytes());
        let is_token = matches!(kind, "string" | "regex") || node.child_count() == 0;
        if is_token {
            self.token(node, kind, context);
        }
        !is_token
    }

    fn leave(&mut self) {
        let Some(frame) = self.frames.pop() else { return };
        if frame.kind == "comment" {
            return;
        }
        if frame.context.is_verbatim && frame.node.end_byte() > self.previous_end {
            self.write(self.source.between(self.previous_end, frame.node.end_byte()));
            self.previous_end = frame.node.end_byte();
        }
        if let (Some(mark), Some(function)) = (frame.mark, frame.context.function) {
            self.visible.truncate(mark.visible);
            self.hidden.truncate(mark.hidden);
            self.hidden.push(HiddenBody { function, assigned: mark.assigned..self.assigned.len() });
            // Since TypeScript 6, whether a function uses `this` decides when it takes part in the
            // inference of a call's type arguments.
            let is_declared = function.kind().ends_with("declaration") || self.ancestor(1) == "class_body";
            self.visible.push(u8::from(!is_declared && self.this_count > mark.this_count));
            self.previous = "}";
        }
        self.visible.push(b')');
    }
}

impl<'a> Reader<'a> {
    fn ancestor(&self, steps: usize) -> &'static str {
        self.frames.iter().rev().nth(steps).map_or("", |frame| frame.kind)
    }

    fn context(&self, node: Node<'a>, kind: &str, field: &str) -> Context<'a> {
        let Some(parent) = self.frames.last() else {
            return Context {
                is_verbatim: node.is_error(),
                is_in_error: node.is_error(),
                ..Context::default()
            };
        };
        let mut context = parent.context;
        context.is_verbatim |= node.has_error() || kind.starts_with("template_");
        context.is_in_error |= node.is_error();
        context.is_callee = field == "function"
            || context.is_callee && matches!(parent.kind, "parenthesized_expression" | "non_null_expression");
        match (parent.kind, field) {
            ("assignment_expression" | "augmented_assignment_expression", "left")
            | ("update_expression", _) => {
                context.is_target = true;
            }
            ("for_in_statement", "left") => {
                context.is_binding = parent.node.child_by_field_name("kind").is_some();
                context.is_target = !context.is_binding;
            }
            ("variable_declarator", "name") => {
                let declaration = self.frames.iter().rev().nth(1);
                context.is_binding =
                    declaration.is_none_or(|frame| self.source.field(frame.node, "kind") != "const");
            }
            // Any other annotation could name a union, which the value narrows, as it does the names of a pattern.
            ("variable_declarator", "value") => {
                let declared =
                    parent.node.child_by_field_name("type").and_then(|annotation| annotation.named_child(0));
                context.is_typed_value |= !parent.node.has_error()
                    && parent
                        .node
                        .child_by_field_name("name")
                        .is_some_and(|name| name.kind() == "identifier")
                    && declared
                        .is_some_and(|declared| matches!(declared.kind(), "function_type" | "object_type"));
            }
            (_, "parameters" | "parameter") => context.is_binding = true,
            (_, "body") => context.is_binding = false,
            _ => {}
        }
        if matches!(kind, "member_expression" | "subscript_expression") {
            context.is_target = false;
        }
        context.is_typed_value &= !self.narrows_others(node, kind);
        if is_function(kind) {
            context.function = Some(node);
        }
        context
    }

    /// Whether the expression can change the type of a variable: by an assignment, by an assertion before
    /// a comma, or by adding to an array whose type evolves.
    fn narrows_others(&self, node: Node<'a>, kind: &str) -> bool {
        let calls = |method| self.source.field(node, "function").ends_with(method);
        matches!(kind, "assignment_expression" | "augmented_assignment_expression" | "sequence_expression")
            || kind == "call_expression" && (calls("push") || calls("unshift"))
    }

    /// Whether the body that starts here has no bearing on any type outside it.
    fn is_hidden_body(&self) -> bool {
        let Some(&Frame { node: function, kind, context, .. }) = self.frames.last() else { return false };
        // The body of a function that is called on the spot is part of the control flow around it.
        if !self.hides_bodies
            || !is_function(kind)
            || function.has_error()
            || context.is_in_error
            || context.is_callee
        {
            return false;
        }
        let has_keyword =
            |keyword| function.children(&mut function.walk()).any(|child| child.kind() == keyword);
        let class = self.frames.iter().rev().nth(1).filter(|frame| frame.kind == "class_body");
        if let Some(class) = class
            && self.source.field(function, "name").trim_matches(['"', '\'']) == "constructor"
        {
            return !class.node.has_error()
                && !children(class.node).into_iter().any(is_inferred_from_constructor);
        }
        // What a generator expression yields decides when it takes part in inference, as `this` does.
        let is_generator_expression = class.is_none() && !kind.ends_with("declaration") && has_keyword("*");
        context.is_typed_value
            || has_keyword("set")
            || function.child_by_field_name("return_type").is_some() && !is_generator_expression
    }

    fn token(&mut self, node: Node<'a>, kind: &str, context: Context<'a>) {
        let text = self.source.of(node);
        self.pass_gap(node, context.is_verbatim);
        self.write(text);
        (self.previous, self.previous_end) = (text, node.end_byte());
        match kind {
            "this" | "super" => self.this_count += 1,
            "identifier" | "shorthand_property_identifier_pattern" if context.is_target => {
                self.assigned.push(text)
            }
            "identifier" | "shorthand_property_identifier_pattern" if context.is_binding => {
                let scope = context.function.map_or(0..usize::MAX, |function| function.byte_range());
                self.mutable.entry(text).or_default().push(scope);
            }
            _ => {}
        }
    }

    fn pass_gap(&mut self, next: Node<'a>, is_verbatim: bool) {
        let gap = self.source.between(self.previous_end, next.start_byte());
        if is_verbatim || !gap.trim().is_empty() {
            self.write(gap);
        } else if gap.contains(['\n', '\u{2028}', '\u{2029}']) {
            self.line_break(self.source.of(next));
        }
        self.previous_end = next.start_byte();
    }

    /// The compiler ends a statement at more line breaks than the grammar does (`declare`, then `const`).
    fn line_break(&mut self, next: &str) {
        let is_in = |tokens: &str, token| tokens.split(' ').any(|listed| listed == token);
        let is_harmless = self.previous.is_empty()
            || is_in("{ } ( [ < , ; : = => ? | & || && ??", self.previous)
            || is_in("} ) ] > . ?. , ; : ? | & || && ??", next);
        if !is_harmless && self.visible.last() != Some(&b'\n') {
            self.visible.push(b'\n');
        }
    }

    fn comment(&mut self, node: Node<'a>, context: Context<'a>) {
        let text = self.source.of(node);
        self.imports.read_comment(text, self.previous.is_empty());
        let gap = self.source.between(self.previous_end, node.start_byte());
        let carries_types = is_javascript(self.source) && text.starts_with("/**");
        if carries_types {
            self.imports.read_text(text);
        }
        if context.is_verbatim || carries_types || !gap.trim().is_empty() {
            self.write(gap);
            self.write(text);
        } else {
            for tag in ["@deprecated", "@internal"].into_iter().filter(|tag| text.contains(tag)) {
                self.write(tag);
            }
        }
        // A line break before or inside the comment is still one before the next token.
        let rest = self.source.between(node.end_byte(), self.source.text.len());
        if (gap.contains('\n') || text.contains('\n'))
            && !rest.trim_start_matches([' ', '\t']).starts_with('\n')
        {
            self.line_break("");
        }
        self.previous_end = node.end_byte();
    }

    /// An assignment in any nested function stops a variable's narrowing from reaching closures, and
    /// stops a type predicate from being inferred for a parameter.
    fn show_bodies_that_assign_outer_variables(&mut self) {
        for HiddenBody { function, assigned } in std::mem::take(&mut self.hidden) {
            let own = function.byte_range();
            let mut scopes =
                self.assigned[assigned].iter().filter_map(|name| self.mutable.get(name)).flatten();
            if scopes.any(|scope| *scope != own && scope.start <= own.start && own.end <= scope.end) {
                self.write(self.source.of(function));
            }
        }
    }

    fn write(&mut self, text: &str) {
        self.visible.extend(text.as_bytes());
        self.visible.push(0xff);
    }
}

fn is_inferred_from_constructor(member: Node<'_>) -> bool {
    member.kind() == "public_field_definition"
        && ["type", "value"].iter().all(|field| member.child_by_field_name(field).is_none())
}
