//! A parsed file, and a walk over it that needs no recursion.

use std::cell::OnceCell;
use std::ops::ControlFlow;

use lspsteer_core::without_bom;
use tree_sitter::{Node, ParseOptions, ParseState, Parser, Tree};

/// A tree takes some thirty times the memory of its text.
pub(crate) const LARGEST_SOURCE: usize = 2 << 20;
const LONGEST_WRITTEN_LINE: usize = 20_000;

#[derive(Clone, Copy)]
pub(crate) struct Grammar {
    pub(crate) name: &'static str,
    pub(crate) language: fn() -> tree_sitter::Language,
}

/// A text that is parsed when its tree is first asked for.
pub(crate) struct File<'a> {
    pub(crate) grammar: Grammar,
    pub(crate) text: &'a str,
    source: OnceCell<Option<Source>>,
}

pub(crate) struct Source {
    /// With LF for every line end and no BOM, which moves no position.
    pub(crate) text: String,
    tree: Tree,
}

pub(crate) trait Visitor<'a> {
    /// Returns whether to visit the node's children.
    fn enter(&mut self, node: Node<'a>, field: &'static str) -> bool;
    fn leave(&mut self) {}
}

impl<'a, F: FnMut(Node<'a>) -> bool> Visitor<'a> for F {
    fn enter(&mut self, node: Node<'a>, _field: &'static str) -> bool {
        self(node)
    }
}

impl<'a> File<'a> {
    pub(super) fn new(grammar: Grammar, text: &'a str) -> Self {
        Self { grammar, text, source: OnceCell::new() }
    }

    pub(crate) fn source(&self) -> Option<&Source> {
        self.source.get_or_init(|| Source::parse(self.grammar, self.text)).as_ref()
    }
}

impl Source {
    /// `None` if the text is too large or too tangled to be worth it.
    pub(crate) fn parse(grammar: Grammar, text: &str) -> Option<Self> {
        if text.len() > LARGEST_SOURCE {
            return None;
        }
        let text = plain(text);
        let mut parser = Parser::new();
        parser.set_language(&(grammar.language)()).ok()?;
        // Recovery from errors can take quadratic time. Progress is reported every hundred steps.
        let mut reports = 0..text.len() / 10 + 100;
        let mut progress =
            |_: &ParseState| reports.next().map_or(ControlFlow::Break(()), |_| ControlFlow::Continue(()));
        let options = ParseOptions::new().progress_callback(&mut progress);
        let mut read = |offset: usize, _| text.as_bytes().get(offset..).unwrap_or_default();
        let tree = parser.parse_with_options(&mut read, None, Some(options))?;
        Some(Self { text, tree })
    }

    pub(crate) fn root(&self) -> Node<'_> {
        self.tree.root_node()
    }

    pub(crate) fn of(&self, node: Node<'_>) -> &str {
        self.between(node.start_byte(), node.end_byte())
    }

    pub(crate) fn between(&self, start: usize, end: usize) -> &str {
        self.text.get(start..end).unwrap_or_default()
    }

    /// The text of a node's field; empty if it has none.
    pub(crate) fn field(&self, node: Node<'_>, field: &str) -> &str {
        node.child_by_field_name(field).map_or("", |child| self.of(child))
    }

    /// Finding a column costs the length of its line, which is too much for each name in a bundle.
    pub(crate) fn is_minified(&self) -> bool {
        self.text.lines().any(|line| line.len() > LONGEST_WRITTEN_LINE)
    }
}

/// With LF for every line end, and no BOM.
pub(crate) fn plain(text: &str) -> String {
    without_bom(text).replace("\r\n", "\n").replace('\r', "\n")
}

pub(crate) fn walk<'a>(top: Node<'a>, visitor: &mut impl Visitor<'a>) {
    let mut cursor = top.walk();
    loop {
        if visitor.enter(cursor.node(), cursor.field_name().unwrap_or("")) && cursor.goto_first_child() {
            continue;
        }
        visitor.leave();
        while !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                return;
            }
            visitor.leave();
        }
    }
}

/// A node's named children, without comments.
pub(crate) fn children(node: Node<'_>) -> Vec<Node<'_>> {
    let is_code = |child: &Node<'_>| !matches!(child.kind(), "comment" | "line_continuation");
    node.named_children(&mut node.walk()).filter(is_code).collect()
}
