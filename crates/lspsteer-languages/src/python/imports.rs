//! Finds import statements by their text. It may find too many, which costs time but hides nothing.

/// Each line with the word `import`, with the lines that continue it. Indentation counts: it tells an import
/// that always runs from one in a function or under `TYPE_CHECKING`.
pub(super) fn statements(text: &str) -> impl Iterator<Item = &str> {
    memchr::memmem::find_iter(text.as_bytes(), "import").filter_map(|at| {
        let (before, after) = (&text[..at], &text[at + "import".len()..]);
        let is_in_a_name = |character: char| character.is_alphanumeric() || character == '_';
        if before.ends_with(is_in_a_name) || after.starts_with(is_in_a_name) {
            return None;
        }
        let closing = if after.trim_start().starts_with('(') { after.find(')').unwrap_or(0) } else { 0 };
        let mut ends = after.match_indices('\n').map(|(end, _)| end);
        let end = ends
            .find(|&end| end >= closing && !after[..end].trim_end().ends_with('\\'))
            .unwrap_or(after.len());
        let start = before.rfind('\n').map_or(0, |end| end + 1);
        Some(text[start..at + "import".len() + end].trim_end())
    })
}

/// The dotted names of absolute imports.
pub(super) fn modules(text: &str) -> impl Iterator<Item = &str> {
    let named = statements(text).flat_map(|statement| {
        // In a notebook, a line of code is a JSON string.
        let list = match statement.trim_start_matches([' ', '\t', '"', '\u{feff}']).split_once(' ') {
            Some(("import", list)) => list,
            Some(("from", rest)) => rest.split_whitespace().next().unwrap_or_default(),
            _ => "",
        };
        let is_in_a_name = |character: char| character.is_alphanumeric() || "_.".contains(character);
        list.split(',')
            .filter_map(move |item| item.trim_start().split(|character| !is_in_a_name(character)).next())
    });
    named.filter(|name| name.split('.').all(|part| !part.is_empty()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn statements_keep_their_continuations_and_name_their_absolute_modules() {
        let text = "import a.b as c, d\r\nimportant = 1\nfrom . import (\n  e,\n)\ndef f():\n    from g.h import \\\n i\n";
        assert_eq!(
            Vec::from_iter(statements(text)),
            ["import a.b as c, d", "from . import (\n  e,\n)", "    from g.h import \\\n i"]
        );
        assert_eq!(Vec::from_iter(modules(text)), ["a.b", "d", "g.h"]);
    }
}
