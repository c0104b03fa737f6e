//! Lists the declarations of a language whose grammar gives each a `name`, from a table of its kinds of node.

use lspsteer_core::Declaration;
use tree_sitter::Node;

use super::signature::{DEEPEST, Outline, Place};
use super::source::{Grammar, Source, children};

/// Each list has kinds of node, between spaces.
pub(crate) struct Shapes {
    pub(crate) extension: &'static str,
    pub(crate) grammar: Grammar,
    pub(crate) functions: &'static str,
    /// Declarations that may have members, between braces.
    pub(crate) types: &'static str,
    /// Those that are shown whole.
    pub(crate) values: &'static str,
    /// The type that a method or a block of them belongs to, if the node says so itself.
    pub(crate) owner: for<'a> fn(Node<'a>) -> Option<Node<'a>>,
}

impl Shapes {
    pub(crate) fn declarations(&self, text: &str) -> Option<Vec<Declaration>> {
        let source = Source::parse(self.grammar, text).filter(|source| !source.is_minified())?;
        let mut outline = Outline::new(&source);
        self.list(&mut outline, source.root(), "", 0);
        Some(outline.declarations)
    }

    fn list(&self, outline: &mut Outline<'_>, node: Node<'_>, container: &str, depth: usize) {
        let source = outline.source;
        let is = |kinds: &str| kinds.split_whitespace().any(|kind| kind == node.kind());
        let owner =
            (self.owner)(node).map(|owner| source.of(owner).split(['<', '[']).next().unwrap_or_default());
        let mut container = owner.map_or(container, |owner| owner.trim_start_matches(['*', '&'])).to_owned();
        if let Some(name) = node.child_by_field_name("name") {
            let place = Place { container: &container, name, whole: node };
            if is(self.functions) {
                return outline.add_function(place, &outline.head(node, name.start_byte()));
            } else if is(self.values) {
                return drop(outline.add(place, &outline.head(node, name.start_byte())));
            } else if is(self.types) {
                let head = outline.head(node, name.start_byte());
                container = outline.add(place, head.split('{').next().unwrap_or_default());
            }
        }
        for child in children(node).into_iter().filter(|_| depth < DEEPEST) {
            self.list(outline, child, &container, depth + 1);
        }
    }
}
