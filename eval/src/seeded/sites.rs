//! Finds places to edit by their look. A miss only costs variety, since the checker says what an edit
//! did, so this needs no parser, and shares none with the product.

use std::ops::Range;

use crate::checker::Language;

pub(super) struct Function {
    pub(super) line: usize,
    pub(super) name: Range<usize>,
    /// Between the parentheses.
    pub(super) parameters: Range<usize>,
    pub(super) result: Option<Range<usize>>,
    /// The start of the first line of its block.
    pub(super) body: Option<usize>,
    pub(super) is_top_level: bool,
}

/// The text with every byte of its comments and strings turned into `#`.
pub(super) fn mask(language: Language, text: &str) -> String {
    let mut masked = text.as_bytes().to_vec();
    let mut at = 0;
    while at < masked.len() {
        let length =
            if masked[at].is_ascii() { literal(language, &text[..at], &text[at..]) } else { Some(1) };
        masked[at..at + length.unwrap_or(0)].fill(b'#');
        at += length.unwrap_or(1);
    }
    String::from_utf8_lossy(&masked).into_owned()
}

/// The length of the comment or string that starts `rest`.
fn literal(language: Language, before: &str, rest: &str) -> Option<usize> {
    let raw =
        |skip: usize, end: &str| Some(rest[skip..].find(end).map_or(rest.len(), |at| skip + at + end.len()));
    let line = || Some(rest.find('\n').unwrap_or(rest.len()));
    match (language, rest.as_bytes()) {
        (Language::Python, [b'#', ..]) => line(),
        (Language::Python, [b'"', b'"', b'"', ..] | [b'\'', b'\'', b'\'', ..]) => {
            Some(quoted(rest, &rest[..3]))
        }
        (Language::Python, [b'/', ..]) => None,
        (_, [b'/', b'/', ..]) => line(),
        (_, [b'/', b'*', ..]) => raw(2, "*/"),
        (Language::TypeScript, [b'/', ..]) if before.trim_end().ends_with(|c| "(,=:[!&|?>n".contains(c)) => {
            Some(rest[..line()?].rfind('/')? + 1)
        }
        (Language::TypeScript, [b'`', ..]) => Some(template(rest)),
        (Language::Go, [b'`', ..]) => raw(1, "`"),
        (Language::Rust, [b'r', b'#', b'"', ..]) => raw(3, "\"#"),
        (Language::Rust, [b'r', b'"', ..]) => raw(2, "\""),
        (Language::Rust, [b'\'', ..])
            if !rest[1..].starts_with('\\') && rest.chars().nth(2) != Some('\'') =>
        {
            None
        }
        (_, [b'"' | b'\'', ..]) => Some(quoted(rest, &rest[..1])),
        _ => None,
    }
}

fn quoted(text: &str, quote: &str) -> usize {
    let mut at = quote.len();
    while at < text.len() && !text.as_bytes()[at..].starts_with(quote.as_bytes()) {
        at += if text.as_bytes()[at] == b'\\' { 2 } else { 1 };
    }
    text.len().min(at + quote.len())
}

fn template(text: &str) -> usize {
    let (mut at, mut depth) = (1, 0);
    while at < text.len() {
        match &text.as_bytes()[at..] {
            [b'\\', ..] => at += 1,
            [b'$', b'{', ..] => (at, depth) = (at + 1, depth + 1),
            [b'`', ..] if depth == 0 => return at + 1,
            [b'`', ..] => at += template(&text[at..]) - 1,
            [b'{', ..] if depth > 0 => depth += 1,
            [b'}', ..] if depth > 0 => depth -= 1,
            _ => {}
        }
        at += 1;
    }
    text.len()
}

pub(super) fn functions(language: Language, masked: &str) -> Vec<Function> {
    line_starts(masked).filter_map(|line| function(language, masked, line)).collect()
}

pub(super) fn line_starts(text: &str) -> impl Iterator<Item = usize> {
    [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1))
}

fn function(language: Language, masked: &str, line: usize) -> Option<Function> {
    let offset = |rest: &str| masked.len() - rest.len();
    let mut rest = masked[line..].trim_start_matches([' ', '\t']);
    let mut is_top_level = offset(rest) == line;
    let mut keyword = "";
    let words = "export async public private protected static override \
        pub pub(crate) pub(super) unsafe const function def fn func";
    while let Some(word) =
        words.split(' ').find(|word| rest.strip_prefix(word).is_some_and(|rest| rest.starts_with(' ')))
    {
        (keyword, rest) = (word, &rest[word.len() + 1..]);
    }
    if language == Language::Go && rest.starts_with('(') {
        (rest, is_top_level) = (rest[closing(rest)? + 1..].trim_start(), false);
    }
    let name = offset(rest)..offset(rest.trim_start_matches(is_word));
    let is_control =
        ["", "if", "for", "while", "switch", "catch", "function"].contains(&&masked[name.clone()]);
    if is_control || language != Language::TypeScript && !matches!(keyword, "def" | "fn" | "func") {
        return None;
    }
    rest = &masked[name.end..];
    if keyword == "const" {
        rest = rest.strip_prefix(" = ")?;
    }
    if rest.starts_with(['<', '[']) {
        rest = &rest[closing(rest)? + 1..];
    }
    let parameters = offset(rest.strip_prefix('(')?)..offset(rest) + closing(rest)?;
    let tail = masked[parameters.end + 1..].split('\n').next()?;
    let end_of_line = parameters.end + tail.len() + 2;
    let endings: &[&str] = match (language, keyword) {
        (Language::Python, _) => &[":"],
        (Language::TypeScript, "const") => &[" => {", " =>"],
        _ => &[" {"],
    };
    let (ending, between) =
        endings.iter().find_map(|ending| Some((ending, tail.trim_end().strip_suffix(ending)?)))?;
    let introduction = match language {
        Language::TypeScript => ": ",
        Language::Python | Language::Rust => " -> ",
        Language::Go => " ",
    };
    let result = if between.is_empty() { "" } else { between.strip_prefix(introduction)? };
    let is_unfinished =
        result.ends_with(['&', '|', '?', ':']) || result.contains("=>") || result.ends_with("extends");
    if is_unfinished || closing(&format!("({result})")) != Some(result.len() + 1) {
        return None;
    }
    let result_end = parameters.end + 1 + between.len();
    let result = (!result.is_empty()).then_some(result_end - result.len()..result_end);
    let body = (*ending != " =>" && end_of_line < masked.len()).then_some(end_of_line);
    Some(Function { line, name, parameters, result, body, is_top_level })
}

/// The offset of the bracket that closes the one at the start of `text`.
fn closing(text: &str) -> Option<usize> {
    outside_brackets(&text[1..], text.starts_with('<'))
        .find(|(_, byte)| b")]}>".contains(byte))
        .map(|(at, _)| at + 1)
}

/// The bytes at the depth where `text` starts, and the brackets that close that depth.
pub(super) fn outside_brackets(text: &str, counts_angles: bool) -> impl Iterator<Item = (usize, u8)> {
    let mut depth = 0;
    text.bytes().enumerate().filter(move |&(at, byte)| {
        let is_angle =
            counts_angles && !text.as_bytes()[..at].ends_with(b"=") && !text.as_bytes()[..at].ends_with(b"-");
        match byte {
            b'<' | b'>' if !is_angle => return false,
            b'(' | b'[' | b'{' | b'<' => depth += 1,
            b')' | b']' | b'}' | b'>' if depth > 0 => depth -= 1,
            _ => return depth == 0,
        }
        false
    })
}

/// Where `word` stands as a whole word.
pub(super) fn occurrences<'a>(text: &'a str, word: &'a str) -> impl Iterator<Item = Range<usize>> {
    let ranges = text.match_indices(word).map(|(at, _)| at..at + word.len());
    ranges.filter(|range| !text[..range.start].ends_with(is_word) && !text[range.end..].starts_with(is_word))
}

fn is_word(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_' || character == '$'
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(language: Language, text: &str) -> Vec<String> {
        let describe = |f: Function| {
            format!(
                "{}|{}|{}",
                &text[f.name],
                &text[f.parameters],
                f.result.map_or("", |result| &text[result])
            )
        };
        functions(language, &mask(language, text)).into_iter().map(describe).collect()
    }

    #[test]
    fn functions_are_found_in_code_only() {
        let typescript = "/*\nfunction no() {\n*/\nexport const f = <T extends () => 1>(a: T): T[] =>\n  `é${`(`}`\nclass A {\n  m(b = ')') {\n  if (b) {\n}";
        assert_eq!(found(Language::TypeScript, typescript), ["f|a: T|T[]", "m|b = ')'|"]);
        assert_eq!(
            found(Language::Python, "'''\ndef no():\n'''\ndef f(\n a) -> int:\n  pass"),
            ["f|\n a|int"]
        );
        assert_eq!(
            found(Language::Rust, "pub const fn f<'a>(a: &'a u8) -> Vec<u8> {\n}"),
            ["f|a: &'a u8|Vec<u8>"]
        );
        assert_eq!(found(Language::Go, "func (r *R) F(a int) (int, error) {\n}"), ["F|a int|(int, error)"]);
    }
}
