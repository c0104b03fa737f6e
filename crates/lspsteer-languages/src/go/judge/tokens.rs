//! Splits Go source into tokens, roughly: enough to skip comments and strings, and to end a range.

use lspsteer_core::lookup::words::is_word_character;

/// Each token with its byte offset. An operator comes as single characters.
pub(super) fn tokens(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut rest = text;
    let all = std::iter::from_fn(move || {
        rest = rest.trim_start();
        let start = text.len() - rest.len();
        let token;
        (token, rest) = rest.split_at(token_length(rest));
        (!token.is_empty()).then_some((start, token))
    });
    all.filter(|(_, token)| !token.starts_with("//") && !token.starts_with("/*"))
}

/// The bytes of the token or comment that `text` starts with.
pub(super) fn token_length(text: &str) -> usize {
    let through =
        |end: &str, from: usize| text[from..].find(end).map_or(text.len(), |at| from + at + end.len());
    match text.chars().next() {
        None => 0,
        Some('/') if text.starts_with("//") => text.find(['\r', '\n']).unwrap_or(text.len()),
        Some('/') if text.starts_with("/*") => through("*/", 2),
        Some('`') => through("`", 1),
        Some(quote @ ('"' | '\'')) => {
            let mut is_escaped = true;
            let end = text.find(|character| {
                let ends = character == '\n' || (character == quote && !is_escaped);
                is_escaped = character == '\\' && !is_escaped;
                ends
            });
            end.map_or(text.len(), |at| at + 1)
        }
        Some(first) if is_word_character(first) => {
            text.find(|character| !is_word_character(character)).unwrap_or(text.len())
        }
        Some(first) => first.len_utf8(),
    }
}

/// The offset of the string that imports `path`.
pub(super) fn import_offset(text: &str, path: &str) -> Option<usize> {
    let mut header = tokens(text).take_while(|(_, token)| !["func", "type", "var", "const"].contains(token));
    let is_import = |token: &str| token.starts_with(['"', '`']) && token.trim_matches(['"', '`']) == path;
    header.find(|(_, token)| is_import(token)).map(|(offset, _)| offset)
}

pub(super) fn declares_main(text: &str) -> bool {
    let words: Vec<&str> = tokens(text).map(|(_, token)| token).collect();
    words.windows(2).any(|pair| pair == ["func", "main"])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comments_and_strings_declare_nothing() {
        let text = "package main\n/*\nfunc main() {}\n*/\nvar a, b, c = `\nfunc main()`, '\"', \"\\\" func main\" // func main\n";
        assert!(!declares_main(text));
        assert!(declares_main(&format!("{text}func /* é */ main() {{}}")));
    }
}
