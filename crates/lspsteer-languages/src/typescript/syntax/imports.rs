//! What a file brings into the program. The order counts, as it decides which of two global overloads wins.
//! So does the form: `import` and `require` can lead to different files of one package.

use std::collections::{BTreeSet, HashSet};

use crate::syntax::Import;
use crate::syntax::names::{Place, Word, print, word};

const QUOTES: [char; 3] = ['"', '\'', '`'];

#[derive(Default)]
pub(super) struct Imports {
    list: Vec<Import>,
    seen: HashSet<(Word, Place)>,
    pub(super) directives: Option<u64>,
}

impl Imports {
    pub(super) fn add(&mut self, form: &str, name: &str) -> Place {
        let (form, place) = (word(form), Place::import(name));
        if self.seen.insert((form, place)) || self.list.iter().all(|import| *import.name != *name) {
            self.list.push(Import { name: name.into(), form });
        }
        place
    }

    /// Notes every string after `from`, `import` or `require`, in text that has no tree to ask.
    pub(super) fn read_text(&mut self, text: &str) -> Vec<Place> {
        let keywords = ["from", "import", "require"].into_iter();
        let starts: BTreeSet<_> = keywords.flat_map(|keyword| text.match_indices(keyword)).collect();
        let modes = text.split("resolution-mode").skip(1).filter_map(|rest| rest.split('}').next());
        let modes: String = modes.collect();
        let found = starts.into_iter().filter_map(|(at, keyword)| {
            let rest = &text[at + keyword.len()..];
            let form = match keyword {
                "require" => "require",
                _ if rest.starts_with('(') => "import",
                _ => "from",
            };
            Some(self.add(&format!("{form}{modes}"), next_string(rest)?))
        });
        found.collect()
    }

    /// A pragma counts only ahead of the first token.
    pub(super) fn read_comment(&mut self, text: &str, is_ahead_of_code: bool) {
        let is_reference = text.strip_prefix("///").is_some_and(|rest| rest.trim_start().starts_with('<'));
        if is_reference || is_jsx_pragma(text) {
            self.directives = Some(print((self.directives, is_ahead_of_code, text)));
            let package =
                text.split("@jsxImportSource").nth(1).and_then(|rest| rest.split_whitespace().next());
            if let Some(package) = package {
                self.add("from", &format!("{}/jsx-runtime", package.trim_end_matches("*/")));
            }
        }
    }

    pub(super) fn into_list(self) -> Box<[Import]> {
        self.list.into()
    }
}

pub(super) fn is_jsx_pragma(comment: &str) -> bool {
    comment
        .match_indices('@')
        .any(|(at, _)| comment.get(at + 1..at + 4).is_some_and(|tag| tag.eq_ignore_ascii_case("jsx")))
}

fn next_string(mut rest: &str) -> Option<&str> {
    loop {
        rest = rest.trim_start_matches(|c: char| c.is_whitespace() || c == '(' || c == '*');
        rest = match rest.get(..2) {
            Some("/*") => rest.split_once("*/")?.1,
            Some("//") => rest.split_once('\n')?.1,
            _ => return rest.strip_prefix(QUOTES)?.split(QUOTES).next(),
        };
    }
}
