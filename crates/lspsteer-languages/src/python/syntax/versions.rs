//! The conditions that a checker decides without types: `TYPE_CHECKING`, and the version of Python.

use tree_sitter::Node;

use crate::syntax::names::Versions;
use crate::syntax::source::Source;

const ALWAYS: Versions = 0..=u8::MAX;
const NEVER: Versions = Versions::new(1, 0);

/// The minor versions of Python 3 under which the `if` block counts, and those for the `else` block.
pub(super) fn of_branches(source: &Source, condition: Node<'_>) -> Option<[Versions; 2]> {
    let text: String = source.of(condition).split_whitespace().collect();
    if matches!(&*text, "TYPE_CHECKING" | "typing.TYPE_CHECKING") {
        return Some([ALWAYS, NEVER]);
    }
    let (operator, minor) = text.strip_prefix("sys.version_info")?.strip_suffix(')')?.split_once("(3,")?;
    let minor: u8 = minor.parse().ok()?;
    let (older, newer) = (0..=minor.checked_sub(1)?, minor..=u8::MAX);
    match operator {
        ">=" => Some([newer, older]),
        "<" => Some([older, newer]),
        _ => None,
    }
}
