//! Finds the folders that a `go.mod` or `go.work` names. It reads a broken file as far as it can.

use std::ops::Range;

/// A module on the disk: the operand of `use`, or the right side of a `replace`.
pub(super) struct NamedFolder {
    /// Absolute, or taken from the file's own folder.
    pub(super) path: String,
    /// Its bytes in the file, with any quotes.
    pub(super) span: Range<usize>,
    pub(super) is_used: bool,
}

/// One directive, on a line of its own or in a block.
struct Directive<'a> {
    verb: &'a str,
    operands: Vec<&'a str>,
    /// The bytes of the last operand in the file.
    last: Range<usize>,
}

pub(super) fn named_folders(text: &str) -> Vec<NamedFolder> {
    let named = directives(text).into_iter().filter_map(|Directive { verb, operands, last }| {
        // A replacement by another module has a version.
        let (("use", [path]) | ("replace", [.., "=>", path])) = (verb, &operands[..]) else { return None };
        Some(NamedFolder { path: unquoted(path), span: last, is_used: verb == "use" })
    });
    named.collect()
}

/// What `ignore` takes out of `./...`: `./a` for one folder, and `a` for one of that name at any depth.
pub(super) fn ignored_folders(text: &str) -> Vec<String> {
    let ignores = directives(text).into_iter().filter(|directive| directive.verb == "ignore");
    ignores.flat_map(|directive| directive.operands).map(unquoted).collect()
}

fn directives(text: &str) -> Vec<Directive<'_>> {
    let (mut directives, mut start, mut block) = (Vec::new(), 0, None);
    for line in text.split_inclusive('\n') {
        let spans = word_spans(line);
        let words: Vec<&str> = spans.iter().map(|span| &line[span.clone()]).collect();
        let last = spans.last().map_or(0..0, |span| start + span.start..start + span.end);
        match (block, &words[..]) {
            (_, []) => {}
            (_, [")"]) => block = None,
            (None, &[verb, "("]) => block = Some(verb),
            (Some(verb), operands) => directives.push(Directive { verb, operands: operands.to_vec(), last }),
            (None, [verb, operands @ ..]) => {
                directives.push(Directive { verb, operands: operands.to_vec(), last })
            }
        }
        start += line.len();
    }
    directives
}

fn unquoted(word: &str) -> String {
    serde_json::from_str(word).unwrap_or_else(|_| word.trim_matches('`').to_owned())
}

fn word_spans(line: &str) -> Vec<Range<usize>> {
    let (mut spans, mut rest) = (Vec::new(), line.trim_start_matches('\u{feff}').trim_start());
    while let Some(first) = rest.chars().next().filter(|_| !rest.starts_with("//")) {
        let length = match first {
            '(' | ')' => 1,
            '"' | '`' => rest[1..].find(first).map_or(rest.len(), |at| at + 2),
            _ => {
                let end = rest.find(|next: char| next.is_whitespace() || "()".contains(next));
                end.into_iter().chain(rest.find("//")).min().unwrap_or(rest.len())
            }
        };
        let start = line.len() - rest.len();
        spans.push(start..start + length);
        rest = rest[length..].trim_start();
    }
    spans
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn folders_are_found_however_they_are_written() {
        let text = "go 1.22\r\nuse .// here\r\nuse(\r\n\t\"./a b\"\r\n\t// ./no\r\n)\r\nreplace (\r\n\
                    \tx.y/z v1.0.0 => ../é\r\n\tx.y/w => x.y/v v1.0.0\r\n)\r\n";
        let found = named_folders(text);
        let found: Vec<_> = found.iter().map(|it| (&*it.path, &text[it.span.clone()], it.is_used)).collect();
        assert_eq!(found, [(".", ".", true), ("./a b", "\"./a b\"", true), ("../é", "../é", false)]);
    }
}
