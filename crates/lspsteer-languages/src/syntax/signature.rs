//! Builds declarations whose signatures do not depend on layout or comments.

use lspsteer_core::{Declaration, Lines, Range, quote};
use tree_sitter::Node;

use crate::syntax::source::{Source, walk};

const LONGEST_SIGNATURE: usize = 1000;
const LONGEST_VALUE: usize = 80;
/// Containers deeper than this are not listed, which also bounds the recursion that lists them.
pub(crate) const DEEPEST: usize = 16;

pub(crate) struct Outline<'a> {
    pub(crate) source: &'a Source,
    pub(crate) declarations: Vec<Declaration>,
    lines: Lines<'a>,
}

/// Where a declaration is.
#[derive(Clone, Copy)]
pub(crate) struct Place<'a> {
    pub(crate) container: &'a str,
    pub(crate) name: Node<'a>,
    pub(crate) whole: Node<'a>,
}

impl<'a> Outline<'a> {
    pub(crate) fn new(source: &'a Source) -> Self {
        Self { source, declarations: Vec::new(), lines: Lines::new(&source.text) }
    }

    pub(crate) fn add_function(&mut self, place: Place<'_>, signature: &str) {
        self.push(place, signature, true);
    }

    /// Returns the full name, for the declaration's members.
    pub(crate) fn add(&mut self, place: Place<'_>, signature: &str) -> String {
        self.push(place, signature, false)
    }

    /// `name: type`, or else `name = value`, since the value then decides the type.
    pub(crate) fn variable(
        &self,
        name: &str,
        annotation: Option<Node<'_>>,
        value: Option<Node<'_>>,
    ) -> String {
        match (annotation, value) {
            (Some(annotation), _) => {
                format!("{name}: {}", self.line(annotation).trim_start_matches([':', ' ']))
            }
            (None, Some(value)) => {
                let end = value.end_byte().min(value.start_byte() + LONGEST_SIGNATURE);
                let value = self.part(value, value.start_byte(), self.source.text.floor_char_boundary(end));
                format!("{name} = {}", quote(&value, LONGEST_VALUE))
            }
            (None, None) => name.to_owned(),
        }
    }

    pub(crate) fn line(&self, node: Node<'_>) -> String {
        self.part(node, node.start_byte(), node.end_byte())
    }

    /// The node's text from `start` up to its body, or all the rest if it has none.
    pub(crate) fn head(&self, node: Node<'_>, start: usize) -> String {
        let end = node.child_by_field_name("body").map_or(node.end_byte(), |body| body.start_byte());
        self.part(node, start, end).trim_end_matches("=>").trim_end_matches([' ', ':', ';', ',']).to_owned()
    }

    fn part(&self, node: Node<'_>, start: usize, end: usize) -> String {
        let (mut code, mut from) = (String::new(), start);
        walk(node, &mut |inner: Node<'_>| {
            let is_inside = inner.end_byte() > start && inner.start_byte() < end;
            if is_inside && matches!(inner.kind(), "comment" | "line_continuation") {
                code.push_str(self.source.between(from, inner.start_byte()));
                code.push(' ');
                from = inner.end_byte();
            }
            is_inside
        });
        code.push_str(self.source.between(from, end));
        one_line(&code)
    }

    fn push(&mut self, place: Place<'_>, signature: &str, is_function: bool) -> String {
        let short = self.source.of(place.name).trim_matches(['"', '\'']);
        let name = if place.container.is_empty() {
            short.to_owned()
        } else {
            format!("{}.{short}", place.container)
        };
        self.declarations.push(Declaration {
            name: name.clone(),
            signature: quote(signature, LONGEST_SIGNATURE),
            is_function,
            position: self.lines.position(place.name.start_byte()),
            range: Range {
                start: self.lines.position(place.whole.start_byte()),
                end: self.lines.position(place.whole.end_byte()),
            },
        });
        name
    }
}

/// Joins lines as a formatter would: no space inside brackets, and no comma before the closing one.
fn one_line(code: &str) -> String {
    let mut line = String::new();
    for word in code.split_whitespace() {
        let closes = word.starts_with([')', ']']) || word.starts_with('>') && line.ends_with(',');
        if closes {
            line.truncate(line.trim_end_matches(',').len());
        } else if !line.is_empty() && !line.ends_with(['(', '[', '<']) && !word.starts_with(',') {
            line.push(' ');
        }
        line.push_str(word);
    }
    line
}
