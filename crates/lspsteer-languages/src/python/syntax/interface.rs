//! The fingerprint of a Python file: its tokens and their structure, without comments, docstrings,
//! layout, and the bodies that no type is inferred from.
//!
//! A function without a return annotation is visible in full, since pyright infers its result, and does
//! so again for the arguments of each call.

use std::collections::BTreeSet;

use lspsteer_core::ContentHash;
use tree_sitter::Node;

use crate::syntax::Interface;
use crate::syntax::source::{Source, Visitor, children, walk};

/// Imports are dotted names, with leading dots if relative: `from .a import b` gives `.a` and `.a.b`.
pub(super) fn interface(source: &Source) -> Interface {
    let mut reader = Reader {
        source,
        frames: Vec::new(),
        visible: Vec::new(),
        previous_end: 0,
        brackets: 0,
        is_on_new_line: true,
        leaks: 0,
        yields: 0,
        is_misindented: false,
        imports: BTreeSet::new(),
        directives: String::new(),
    };
    walk(source.root(), &mut reader);
    let Reader { mut visible, imports, mut directives, is_misindented, .. } = reader;
    // A checker recovers from a syntax error in its own way, so the tree then proves nothing.
    if is_misindented || source.root().has_error() {
        let fingerprint = ContentHash::of(source.text.as_bytes());
        return Interface { fingerprint, imports: None, program: ContentHash::default(), is_global: false };
    }
    directives.extend(imports.iter().flat_map(|import| [import, "\n"]));
    visible.extend(directives.as_bytes());
    Interface {
        fingerprint: ContentHash::of(&visible),
        imports: Some(imports.into_iter().map(Into::into).collect()),
        program: ContentHash::default(),
        is_global: false,
    }
}

struct Reader<'a> {
    source: &'a Source,
    frames: Vec<Frame<'a>>,
    visible: Vec<u8>,
    previous_end: usize,
    brackets: usize,
    is_on_new_line: bool,
    /// How many places so far declare something outside the function they are in.
    leaks: usize,
    yields: usize,
    is_misindented: bool,
    imports: BTreeSet<String>,
    directives: String,
}

struct Frame<'a> {
    node: Node<'a>,
    kind: &'static str,
    is_in_class: bool,
    is_target: bool,
    /// For a block, the indentation of its statements.
    indentation: Option<&'a str>,
    visible: usize,
    leaks: usize,
    yields: usize,
}

impl<'a> Visitor<'a> for Reader<'a> {
    fn enter(&mut self, node: Node<'a>, field: &'static str) -> bool {
        let kind = node.kind();
        let parent = self.frames.last();
        let is_in_class = kind == "class_definition" || parent.is_some_and(|parent| parent.is_in_class);
        let is_target = parent.is_some_and(|parent| match parent.kind {
            "assignment" | "augmented_assignment" | "for_statement" | "for_in_clause" => field == "left",
            "as_pattern_target" | "delete_statement" => true,
            "attribute" | "subscript" | "call" => false,
            _ => parent.is_target,
        });
        let is_layout = matches!(kind, "comment" | "line_continuation");
        if !is_layout && node.is_named() {
            self.check_indentation(node);
        }
        self.frames.push(Frame {
            node,
            kind,
            is_in_class,
            is_target,
            indentation: (kind == "module").then_some(""),
            visible: self.visible.len(),
            leaks: self.leaks,
            yields: self.yields,
        });
        if is_layout {
            self.layout(node);
            return false;
        }
        self.visible.push(b'(');
        self.visible.extend(node.kind_id().to_le_bytes());
        match kind {
            // `self.x = 1` declares a member, whose type can depend on all the rest of the body.
            "attribute" if is_target && is_in_class => self.leaks += 1,
            "global_statement" | "nonlocal_statement" => self.leaks += 1,
            "identifier" if self.source.of(node) == "__all__" => self.leaks += 1,
            "yield" => self.yields += 1,
            "import_statement" | "import_from_statement" => self.note_imports(node),
            "call" => self.imports.extend(imported_by_call(self.source, node).map(str::to_owned)),
            _ => {}
        }
        let is_docstring = is_docstring(self.source, node);
        let is_token =
            is_docstring || kind == "string_content" || kind != "module" && node.child_count() == 0;
        if is_token {
            self.token(node, if is_docstring { "" } else { self.source.of(node) }, kind);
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
        let function = self.frames.last().filter(|parent| parent.kind == "function_definition");
        if frame.kind == "block"
            && function.is_some_and(|function| function.node.child_by_field_name("return_type").is_some())
            && self.leaks == frame.leaks
            && !is_placeholder(frame.node)
        {
            self.visible.truncate(frame.visible);
            // `yield` turns a coroutine into a generator, whatever the annotation says.
            self.visible.push(u8::from(self.yields > frame.yields));
        }
        if matches!(frame.kind, "function_definition" | "lambda") {
            self.yields = frame.yields;
        }
        self.visible.push(b')');
    }
}

impl<'a> Reader<'a> {
    fn token(&mut self, node: Node<'a>, text: &str, kind: &str) {
        self.pass_gap(node);
        // The grammar lets a line end where Python does not, as after `=`.
        if std::mem::take(&mut self.is_on_new_line) && self.brackets == 0 {
            self.visible.push(b'\n');
        }
        match kind {
            "(" | "[" | "{" => self.brackets += 1,
            ")" | "]" | "}" => self.brackets = self.brackets.saturating_sub(1),
            _ => {}
        }
        self.visible.extend(text.as_bytes());
        self.visible.push(0xff);
    }

    fn layout(&mut self, node: Node<'a>) {
        self.pass_gap(node);
        let text = self.source.of(node);
        let is_for =
            |tool: &str| text.split(tool).skip(1).any(|rest| !rest.trim_start().starts_with("ignore"));
        // A setting holds for the whole file, and some change what is inferred.
        if ["pyright:", "mypy:", "pyrefly:", "coding:", "coding="].into_iter().any(is_for) {
            self.directives.extend([
                if self.is_on_new_line { "own line " } else { "after code " },
                text,
                "\n",
            ]);
        } else if text.contains("type:") {
            self.visible.push(u8::from(self.is_on_new_line));
            self.visible.extend(text.as_bytes());
        }
    }

    fn pass_gap(&mut self, node: Node<'a>) {
        self.is_on_new_line |= self.source.between(self.previous_end, node.start_byte()).contains('\n');
        self.previous_end = node.end_byte();
    }

    /// The grammar accepts indentation that Python rejects.
    fn check_indentation(&mut self, statement: Node<'a>) {
        let Some(block) = self.frames.last_mut().filter(|parent| matches!(parent.kind, "block" | "module"))
        else {
            return;
        };
        let start = statement.start_byte();
        let indentation = self.source.between(start - statement.start_position().column, start);
        if indentation.trim_start().is_empty() {
            self.is_misindented |= *block.indentation.get_or_insert(indentation) != indentation;
        }
    }

    fn note_imports(&mut self, statement: Node<'a>) {
        let dotted = |node: Node<'_>| {
            let name = self.source.of(node.child_by_field_name("name").unwrap_or(node));
            name.replace(|c: char| c.is_whitespace() || c == '\\', "")
        };
        let mut names = children(statement).into_iter().map(dotted);
        if statement.kind() == "import_statement" {
            return self.imports.extend(names);
        }
        let Some(module) = names.next() else { return };
        let dot = if module.ends_with('.') { "" } else { "." };
        self.imports.extend(names.map(|name| format!("{module}{dot}{name}")));
        self.imports.insert(module);
    }
}

/// ty gives `import_module("a")` the type of that module.
fn imported_by_call<'a>(source: &'a Source, call: Node<'_>) -> Option<&'a str> {
    let callee = source.field(call, "function");
    let arguments = call
        .child_by_field_name("arguments")
        .filter(|_| callee.ends_with("import_module") || callee == "__import__")?;
    Some(
        source.of(arguments.named_child(0).filter(|name| name.kind() == "string")?).trim_matches(['"', '\'']),
    )
}

fn is_docstring(source: &Source, node: Node<'_>) -> bool {
    node.kind() == "expression_statement"
        && node.child_count() == 1
        && node.child(0).is_some_and(|child| child.kind() == "string")
        && source.of(node).trim_start_matches(['r', 'R']).starts_with(['"', '\''])
}

/// Whether the body may mark a method as abstract or a protocol's member as not implemented.
fn is_placeholder(body: Node<'_>) -> bool {
    children(body).into_iter().all(|statement| match statement.kind() {
        "pass_statement" | "raise_statement" => true,
        "expression_statement" => statement
            .child(0)
            .is_some_and(|child| matches!(child.kind(), "string" | "concatenated_string" | "ellipsis")),
        _ => false,
    })
}
