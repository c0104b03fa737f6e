//! One walk over a stretch of Python: its tokens and their structure, and the names that it uses. Comments,
//! docstrings, layout and the bodies that no type is inferred from are left out.
//!
//! A function without a return annotation is visible in full, since pyright infers its result, and does so again
//! for the arguments of each call.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};

use lspsteer_core::is_word_character;
use tree_sitter::Node;

use super::imports::{Imports, imported_by_call};
use crate::syntax::names::{Part, Place};
use crate::syntax::source::{Source, Visitor, children, walk};

const LONGEST_QUOTED_TYPE: usize = 400;

/// Which bodies count.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Bodies {
    /// Those that a result is inferred from.
    Inferred,
    /// Also those that declare a member, whose type can depend on all the rest of the body.
    Declaring,
}

#[derive(Default)]
pub(super) struct Code<'a> {
    pub(super) part: Part,
    /// The uses in the bodies that were left out.
    pub(super) hidden: Vec<Place>,
    /// The names that it assigns or deletes, outside any function or class in it.
    pub(super) bound: Vec<&'a str>,
    /// The names in its `global` statements.
    pub(super) globals: Vec<&'a str>,
    /// The attributes that it assigns on a plain name, each after that name, as in `self.x = 1`.
    pub(super) members: Vec<(&'a str, &'a str)>,
    /// It has code that runs later, and so sees a variable's later values.
    pub(super) has_closure: bool,
    pub(super) is_misindented: bool,
}

struct Reader<'a, 'b> {
    source: &'a Source,
    imports: &'b mut Imports,
    bodies: Bodies,
    code: Code<'a>,
    frames: Vec<Frame<'a>>,
    visible: Vec<u8>,
    uses: Vec<Use<'a>>,
    /// The parameters and variables of the outermost function that is open.
    locals: HashSet<&'a str>,
    previous_end: usize,
    brackets: usize,
    /// How many places so far declare something outside the function they are in.
    leaks: usize,
    yields: usize,
}

struct Use<'a> {
    /// The name that it starts with, unless that is a member or an import.
    name: Option<&'a str>,
    place: Place,
    is_hidden: bool,
}

struct Frame<'a> {
    node: Node<'a>,
    kind: &'static str,
    /// How many functions, classes and comprehensions it is in.
    depth: usize,
    /// Whether the nearest of those is a class.
    is_in_class: bool,
    functions: usize,
    is_target: bool,
    /// For a block, the indentation of its statements.
    indentation: Option<&'a str>,
    visible: usize,
    uses: usize,
    leaks: usize,
    yields: usize,
}

impl<'a> Code<'a> {
    pub(super) fn of(source: &'a Source, node: Node<'a>, imports: &mut Imports, bodies: Bodies) -> Self {
        let mut reader = Reader {
            source,
            imports,
            bodies,
            code: Self::default(),
            frames: Vec::new(),
            visible: Vec::new(),
            uses: Vec::new(),
            locals: HashSet::new(),
            previous_end: node.start_byte(),
            brackets: 0,
            leaks: 0,
            yields: 0,
        };
        walk(node, &mut reader);
        let Reader { mut code, visible, uses, .. } = reader;
        let mut hasher = DefaultHasher::new();
        visible.hash(&mut hasher);
        code.part.print = hasher.finish();
        for used in uses {
            if used.is_hidden { &mut code.hidden } else { &mut code.part.uses }.push(used.place);
        }
        code
    }
}

impl<'a> Visitor<'a> for Reader<'a, '_> {
    fn enter(&mut self, node: Node<'a>, field: &'static str) -> bool {
        let kind = node.kind();
        let is_layout = matches!(kind, "comment" | "line_continuation");
        if !is_layout && node.is_named() {
            self.check_indentation(node);
        }
        self.frames.push(self.frame(node, kind, field));
        if is_layout {
            self.layout(node);
            return false;
        }
        self.visible.push(b'(');
        self.visible.extend(node.kind_id().to_le_bytes());
        let is_docstring = is_docstring(self.source, node);
        let is_import = matches!(kind, "import_statement" | "import_from_statement");
        match kind {
            "identifier" => self.note_name(node, field),
            "global_statement" | "nonlocal_statement" => self.leaks += 1,
            "yield" => self.yields += 1,
            "lambda" | "function_definition" | "class_definition" => self.code.has_closure = true,
            "string_content" => self.note_string(self.source.of(node)),
            "call" => {
                let module = imported_by_call(self.source, node).map(|module| self.imports.add(module));
                self.uses.extend(module.map(Use::of));
            }
            _ if is_import => {
                let bindings = self.imports.read(self.source, node);
                self.uses.extend(bindings.iter().map(|binding| Use::of(binding.imported)));
                self.visible.extend(self.source.of(node).split_whitespace().flat_map(str::bytes));
            }
            _ => {}
        }
        let is_token = is_docstring || is_import || kind == "string_content" || node.child_count() == 0;
        if is_token {
            self.token(node, if is_docstring || is_import { "" } else { self.source.of(node) }, kind);
        } else if kind == "format_specifier" {
            self.visible.extend(self.source.of(node).as_bytes());
        }
        !is_token
    }

    fn leave(&mut self) {
        let Some(frame) = self.frames.pop() else { return };
        if matches!(frame.kind, "comment" | "line_continuation") {
            return;
        }
        let function =
            self.frames.last().filter(|parent| parent.kind == "function_definition" && frame.kind == "block");
        if let Some(function) = function.map(|function| function.node) {
            if frame.functions == 1 {
                self.drop_locals(frame.uses);
            }
            let is_declared = function.child_by_field_name("return_type").is_some()
                || self.source.field(function, "name") == "__init__";
            if is_declared && self.leaks == frame.leaks && !is_placeholder(frame.node) {
                self.visible.truncate(frame.visible);
                // `yield` turns a coroutine into a generator, whatever the annotation says.
                self.visible.push(u8::from(self.yields > frame.yields));
                self.uses[frame.uses..].iter_mut().for_each(|used| used.is_hidden = true);
            }
        }
        if matches!(frame.kind, "function_definition" | "lambda") {
            self.yields = frame.yields;
        }
        self.visible.push(b')');
    }
}

impl Use<'_> {
    fn of(place: Place) -> Self {
        Self { name: None, place, is_hidden: false }
    }
}

impl<'a> Reader<'a, '_> {
    fn frame(&self, node: Node<'a>, kind: &'static str, field: &str) -> Frame<'a> {
        let mut frame = Frame {
            node,
            kind,
            depth: 0,
            is_in_class: false,
            functions: 0,
            is_target: kind == "as_pattern_target",
            indentation: None,
            visible: self.visible.len(),
            uses: self.uses.len(),
            leaks: self.leaks,
            yields: self.yields,
        };
        let Some(parent) = self.frames.last() else { return frame };
        let opens_scope =
            matches!((parent.kind, field), ("function_definition" | "class_definition" | "lambda", "body"));
        frame.depth = parent.depth + usize::from(opens_scope || kind == "for_in_clause");
        frame.is_in_class = if opens_scope { parent.kind == "class_definition" } else { parent.is_in_class };
        frame.functions = parent.functions + usize::from(opens_scope && parent.kind == "function_definition");
        frame.is_target |= match parent.kind {
            "assignment" | "augmented_assignment" | "for_statement" | "for_in_clause" => field == "left",
            "named_expression" | "function_definition" | "class_definition" => field == "name",
            "delete_statement" => true,
            "attribute" | "subscript" | "call" => false,
            _ => parent.is_target,
        };
        frame
    }

    fn note_name(&mut self, node: Node<'a>, field: &str) {
        let name = self.source.of(node);
        let (own, parent) = match &self.frames[..] {
            [.., parent, own] => (own, Some(parent)),
            [own] => (own, None),
            [] => return,
        };
        let around = |steps: usize| self.frames.iter().rev().nth(steps).map_or("", |frame| frame.kind);
        let is_parameter = match around(1) {
            "parameters" => true,
            "default_parameter" | "typed_default_parameter" => field == "name",
            "typed_parameter" | "list_splat_pattern" | "dictionary_splat_pattern" => {
                matches!(around(2), "parameters" | "typed_parameter")
            }
            _ => false,
        };
        match (around(1), field) {
            ("attribute", "attribute") => {
                let target = parent.filter(|parent| parent.is_target);
                let object = target.and_then(|target| target.node.child_by_field_name("object"));
                if let Some(object) = object.filter(|object| object.kind() == "identifier") {
                    self.code.members.push((self.source.of(object), name));
                    self.leaks += usize::from(self.bodies == Bodies::Declaring);
                }
                return self.uses.push(Use::of(Place::MEMBERS.child(name)));
            }
            ("keyword_argument", "name") => return,
            ("global_statement", _) => self.code.globals.push(name),
            // They name members too, as in `case Point(x=0)` and in a dotted type or value.
            ("keyword_pattern" | "dotted_name" | "member_type", _) => {
                self.uses.push(Use::of(Place::MEMBERS.child(name)))
            }
            _ if is_parameter => {
                let is_outermost = own.functions == 0
                    && !self.frames.iter().rev().take(4).any(|frame| frame.kind == "lambda_parameters");
                return self.locals.extend(is_outermost.then_some(name));
            }
            _ => {}
        }
        if name == "__all__" {
            self.leaks += 1;
            self.code.globals.push(name);
        }
        if own.is_target {
            let function = self.frames.iter().find(|frame| frame.functions == 1);
            if own.depth == 0 {
                self.code.bound.push(name);
            } else if own.is_in_class {
                // It may override a member.
                self.uses.push(Use::of(Place::MEMBERS.child(name)));
            } else if function.is_some_and(|body| body.depth == own.depth) {
                self.locals.insert(name);
            }
            if matches!(around(1), "function_definition" | "class_definition")
                || around(1) == "assignment" && own.depth == 0
            {
                return;
            }
        }
        let attributes = self.frames.iter().rev().skip(1).take_while(|frame| frame.kind == "attribute");
        let path = attributes.take(3).map(|frame| self.source.field(frame.node, "attribute"));
        self.uses.push(Use {
            name: Some(name),
            place: path.fold(Place::EXPORTED.child(name), Place::child),
            is_hidden: false,
        });
    }

    /// A string is a member's name, a plain value or perhaps a type, by where it stands.
    fn note_string(&mut self, text: &'a str) {
        let is_wrapper = |frame: &&Frame<'a>| matches!(frame.kind, "list" | "tuple" | "argument_list");
        let around = self.frames.iter().rev().skip(2).find(|frame| !is_wrapper(frame));
        let name = |frame: &Frame<'a>| {
            self.source.field(frame.node, if frame.kind == "call" { "function" } else { "left" })
        };
        match around.map(|frame| (frame.kind, name(frame))) {
            Some(("assignment", "__match_args__") | ("call", "hasattr" | "getattr" | "setattr")) => {
                self.uses.push(Use::of(Place::MEMBERS.child(text)));
            }
            Some(
                ("assignment", "__slots__")
                | (
                    "default_parameter"
                    | "typed_default_parameter"
                    | "comparison_operator"
                    | "return_statement",
                    _,
                ),
            ) => {}
            _ => self.note_quoted(text),
        }
    }

    /// For a string or a comment that may be a type.
    fn note_quoted(&mut self, text: &'a str) {
        let is_in_name = |character: char| is_word_character(character) || character == '.';
        let mut spaced = text.split_whitespace().zip(text.split_whitespace().skip(1));
        let is_prose = !text.contains('[')
            && spaced.any(|(one, next)| one.ends_with(is_in_name) && next.starts_with(is_in_name));
        if is_prose || text.len() > LONGEST_QUOTED_TYPE && !text.contains('[') {
            return;
        }
        for dotted in text.split(|character| !is_in_name(character)).filter(|dotted| !dotted.is_empty()) {
            // It cannot stand for a whole module, so it gets a last name that nothing has.
            self.uses.push(Use::of(dotted.split('.').chain(["'"]).fold(Place::EXPORTED, Place::child)));
        }
    }

    /// The function's body has ended, and its uses start at `first`.
    fn drop_locals(&mut self, first: usize) {
        let (locals, globals) = (std::mem::take(&mut self.locals), &self.code.globals);
        let is_local = |used: &mut Use<'a>| {
            used.name.is_some_and(|name| locals.contains(name) && !globals.contains(&name))
        };
        self.uses.extract_if(first.., is_local).for_each(drop);
    }

    fn token(&mut self, node: Node<'a>, text: &str, kind: &str) {
        // The grammar lets a line end where Python does not, as after `=`.
        let gap = self.source.between(self.previous_end, node.start_byte());
        if self.brackets == 0 && gap.contains('\n') {
            self.visible.push(b'\n');
        }
        self.previous_end = node.end_byte();
        match kind {
            "(" | "[" | "{" => self.brackets += 1,
            ")" | "]" | "}" => self.brackets = self.brackets.saturating_sub(1),
            _ => {}
        }
        self.visible.extend(text.as_bytes());
        self.visible.push(0xff);
    }

    fn layout(&mut self, node: Node<'a>) {
        if node.kind() == "line_continuation" {
            self.previous_end = node.end_byte();
        } else if let Some(types) = type_comment(self.source.of(node)) {
            self.visible
                .push(u8::from(self.source.between(self.previous_end, node.start_byte()).contains('\n')));
            self.visible.extend(types.as_bytes());
            // Before a body, it is the function's signature, which the body's end must not hide.
            self.note_quoted(types);
            self.leaks += 1;
        }
    }

    /// The grammar accepts indentation that Python rejects.
    fn check_indentation(&mut self, statement: Node<'a>) {
        if let Some(block) = self.frames.last_mut().filter(|parent| parent.kind == "block") {
            self.code.is_misindented |= is_misindented(self.source, statement, &mut block.indentation);
        }
    }
}

/// `expected` is the indentation of the statements before it in its block.
pub(super) fn is_misindented<'a>(
    source: &'a Source,
    statement: Node<'_>,
    expected: &mut Option<&'a str>,
) -> bool {
    let start = statement.start_byte();
    let indentation = source.between(start - statement.start_position().column, start);
    indentation.trim_start().is_empty() && *expected.get_or_insert(indentation) != indentation
}

/// What follows `type:`, unless that is `ignore`.
pub(super) fn type_comment(comment: &str) -> Option<&str> {
    let types = comment.trim_start_matches(['#', ' ', '\t']).strip_prefix("type:")?.trim();
    (!types.starts_with("ignore")).then_some(types)
}

pub(super) fn is_docstring(source: &Source, node: Node<'_>) -> bool {
    node.kind() == "expression_statement"
        && node.child_count() == 1
        && node.child(0).is_some_and(|child| child.kind() == "string")
        && source.of(node).trim_start_matches(['r', 'R']).starts_with(['"', '\''])
}

/// Whether the body may mark a method as abstract or a protocol's member as not implemented.
pub(super) fn is_placeholder(body: Node<'_>) -> bool {
    children(body).into_iter().all(|statement| match statement.kind() {
        "pass_statement" | "raise_statement" => true,
        "expression_statement" => statement
            .child(0)
            .is_some_and(|child| matches!(child.kind(), "string" | "concatenated_string" | "ellipsis")),
        _ => false,
    })
}
