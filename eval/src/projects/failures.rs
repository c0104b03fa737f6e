//! Reads the failures that a command printed, and tells the new ones from the old.

use std::collections::BTreeMap;
use std::fmt;

use anyhow::Result;
use regex::Regex;

use super::catalog::Format;

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Failure {
    pub(super) path: String,
    pub(super) line: usize,
    pub(super) code: String,
    pub(super) message: String,
    /// The text of that line, without its spaces.
    pub(super) source: String,
}

impl fmt::Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}:{} {} {:.300}", self.path, self.line, self.code, self.message)
    }
}

/// `text` gives the content of a file.
pub(super) fn parse<'a>(
    format: &Format,
    printed: &str,
    text: impl Fn(&str) -> Option<&'a String>,
) -> Result<Vec<Failure>> {
    let pattern = Regex::new(&format.failure)?;
    let heading = format.heading.as_deref().map(Regex::new).transpose()?;
    let (mut failures, mut headed) = (Vec::new(), String::new());
    for printed_line in Regex::new("\x1b\\[[0-9;]*m")?.replace_all(printed, "").lines() {
        if let Some(groups) = pattern.captures(printed_line) {
            let group = |name| groups.name(name).map(|found| found.as_str());
            let folder = group("folder").map(|folder| format!("{folder}/")).unwrap_or_default();
            let path = folder + group("path").unwrap_or(&headed).trim_start_matches("./");
            let line = group("line").and_then(|line| line.parse().ok()).unwrap_or(1_usize);
            let source = text(&path).and_then(|text| text.lines().nth(line.saturating_sub(1)));
            let [code, message] = ["code", "message"].map(|name| group(name).unwrap_or_default().to_owned());
            let source = source.unwrap_or_default().split_whitespace().collect();
            failures.push(Failure { path, line, code, message, source });
        } else if let Some(groups) = heading.as_ref().and_then(|heading| heading.captures(printed_line)) {
            groups["path"].clone_into(&mut headed);
        }
    }
    Ok(failures)
}

/// Each old failure excuses one with its file and code that has its message or the text of its line.
pub(super) fn introduced(
    before: &[Failure],
    mut after: Vec<Failure>,
    moves: &BTreeMap<String, String>,
) -> Vec<Failure> {
    let likenesses: [fn(&Failure, &Failure) -> bool; 3] = [
        |old, new| old.message == new.message && old.source == new.source,
        |old, new| old.source == new.source,
        |old, new| old.message == new.message,
    ];
    let mut unmatched: Vec<_> = before.iter().collect();
    for is_like in likenesses {
        after.retain(|new| {
            let is_same = |old: &&Failure| {
                *moves.get(&old.path).unwrap_or(&old.path) == new.path
                    && old.code == new.code
                    && is_like(old, new)
            };
            unmatched.iter().position(is_same).map(|index| unmatched.swap_remove(index)).is_none()
        });
    }
    after
}

#[cfg(test)]
mod tests {
    use super::super::catalog::Catalog;
    use super::*;

    fn failures(format: &str, printed: &str, text: &str) -> Vec<Failure> {
        let text = text.to_owned();
        parse(&Catalog::load().unwrap().formats[format], printed, |_| Some(&text)).unwrap()
    }

    #[test]
    fn a_heading_names_the_file_and_a_warning_is_no_failure() {
        let printed = "src/a.ts\n  1:2  warning  Unused  no-unused\n  2:1  error  No var  no-var\n";
        let found: Vec<_> = failures("eslint", printed, "").iter().map(Failure::to_string).collect();
        assert_eq!(found, ["src/a.ts:2 no-var No var"]);
    }

    #[test]
    fn an_old_failure_excuses_one_failure_wherever_it_moved() {
        let before = failures("tsc", "a.ts(1,1): error TS1: Bad A", "f(a)");
        let printed = "b.ts(1,1): error TS1: Bad A\nb.ts(2,1): error TS1: Bad B";
        let after = failures("tsc", printed, "g(a)\n  f( a )");
        let lines =
            |moves| Vec::from_iter(introduced(&before, after.clone(), &moves).iter().map(|new| new.line));
        assert_eq!(lines([("a.ts".to_owned(), "b.ts".to_owned())].into()), [1]);
        assert_eq!(lines(BTreeMap::new()), [1, 2]);
    }
}
