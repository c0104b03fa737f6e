//! The members that protocols and abstract classes demand. Code can depend on such a member of another class without
//! spelling its name: by passing an instance, or by making one.
//!
//! This reads lines, not trees, since it also runs over every installed package. It may find too many.

use lspsteer_core::is_word_character;

use crate::syntax::names::{Word, word};

/// Those of the stubs that come with the checkers.
pub(in crate::python) fn in_typeshed() -> impl Iterator<Item = Word> {
    include_str!("demanded_members.txt").split_whitespace().map(word)
}

pub(in crate::python) fn in_text(text: &str) -> impl Iterator<Item = Word> {
    names(text).into_iter().map(word)
}

fn names(text: &str) -> Vec<&str> {
    let mut names = Vec::new();
    if !text.contains("Protocol") && !text.contains("abstract") {
        return names;
    }
    let is_renamed = text.contains("Protocol as ") || text.contains("= Protocol");
    // The indentation of the outermost protocol that is open, and of the class whose bases are being listed.
    let (mut protocol, mut heading, mut is_abstract) = (None, None, false);
    for line in text.lines() {
        let code = line.trim_start();
        let indentation = line.len() - code.len();
        let starts_definition =
            ["class ", "def ", "async def ", "@"].iter().any(|start| code.starts_with(start));
        if starts_definition {
            protocol = protocol.filter(|outer| indentation > *outer);
            heading = code.starts_with("class ").then_some(indentation);
        }
        if heading.is_some() && (has_word(code, "Protocol") || is_renamed) {
            protocol = protocol.or(heading);
        }
        heading =
            heading.filter(|_| !code.split('#').next().is_some_and(|code| code.trim_end().ends_with(':')));
        is_abstract |= code.starts_with('@') && code.contains("abstract");
        let function = code.strip_prefix("async ").unwrap_or(code).strip_prefix("def ").map(str::trim_start);
        let (name, rest) = split_word(function.unwrap_or(code));
        let is_member =
            function.is_some() || rest.trim_start().starts_with([':', '=']) && !code.ends_with(',');
        if is_member && protocol.is_some_and(|outer| indentation > outer) || function.is_some() && is_abstract
        {
            names.push(name);
        }
        is_abstract &= function.is_none();
    }
    names
}

fn has_word(code: &str, wanted: &str) -> bool {
    code.split(|character| !is_word_character(character)).any(|word| word == wanted)
}

pub(in crate::python) fn split_word(code: &str) -> (&str, &str) {
    code.split_at(code.find(|character| !is_word_character(character)).unwrap_or(code.len()))
}

/// Checks that the file `list` has all the names in a folder of pyright's typeshed. `UPDATE_EXPECT=1` rewrites it.
#[cfg(test)]
pub(in crate::python) fn assert_lists_typeshed(
    folder: &str,
    list: &str,
    samples: [&str; 2],
    names: fn(&str) -> Vec<&str>,
) {
    use std::collections::BTreeSet;
    use std::fs;

    let pyright = lspsteer_testkit::tools::Tool::Pyright.installed().folder;
    let typeshed = pyright.join("node_modules/pyright/dist/typeshed-fallback").join(folder);
    let files = ignore::WalkBuilder::new(typeshed).standard_filters(false).build().flatten();
    let stubs = files.filter(|file| file.path().extension().is_some_and(|extension| extension == "pyi"));
    let texts: Vec<_> = stubs.map(|stub| fs::read_to_string(stub.path()).expect("a stub")).collect();
    let found: BTreeSet<_> =
        texts.iter().flat_map(|text| names(text)).filter(|name| !name.is_empty()).collect();
    assert!(samples.iter().all(|sample| found.contains(sample)));
    if std::env::var_os("UPDATE_EXPECT").is_some() {
        let lines: String =
            Vec::from_iter(found.clone()).chunks(8).map(|line| line.join(" ") + "\n").collect();
        fs::write(list, lines).expect("a writable list");
    }
    let listed = fs::read_to_string(list).expect("a list");
    assert_eq!(Vec::from_iter(found.difference(&listed.split_whitespace().collect())), [&""; 0]);
}

#[cfg(test)]
mod tests {
    use lspsteer_testkit::needs;

    use super::*;

    #[test]
    fn members_of_protocols_and_abstract_methods_are_demanded() {
        let text = "class A(\n    typing.Protocol[T],\n):\n    size: int\n    \"\"\"Prose\nat the margin.\"\"\"\n    async def read(\n        self,\n        count: int,\n    ): ...
class B(ABC):\n    free: int\n    @property\n    @abc.abstractmethod\n    def name(self): ...\n    def other(self): ...";
        assert_eq!(names(text), ["size", "read", "name"]);
    }

    #[needs(Pyright)]
    #[test]
    fn the_list_has_all_that_typeshed_demands() {
        assert_lists_typeshed("", "src/python/syntax/demanded_members.txt", ["keys", "write"], names);
    }
}
