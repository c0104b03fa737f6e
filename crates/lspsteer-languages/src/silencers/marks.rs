//! The comments, attributes and casts that a change added to silence a checker.

use lspsteer_checker::Silencer;
use lspsteer_core::lookup::words::{is_code, occurrences};
use lspsteer_core::{Difference, RelPath, Snapshot};

use crate::catalog::built_in_languages;

/// These count only in code, and only in files with one of these extensions.
const CASTS: [(&str, &str); 2] = [
    ("ts tsx mts cts vue svelte astro", "as any|: any|<any>|as unknown as|as never"),
    ("py pyi", "cast(Any|cast(\"Any\"|cast(typing.Any|cast(t.Any"),
];

/// A mark counts as added only while the changed files hold more of it than before, so one that
/// was moved or reformatted does not.
pub(super) fn added(difference: &Difference, paths: &[&RelPath]) -> Vec<Silencer> {
    let comments =
        built_in_languages().flat_map(|language| &language.silencers).map(|mark| (mark.as_str(), None));
    let casts = CASTS
        .iter()
        .flat_map(|(extensions, marks)| marks.split('|').map(move |mark| (mark, Some(*extensions))));
    let mut found = Vec::new();
    for (mark, extensions) in comments.chain(casts) {
        let applies =
            |path: &&&RelPath| extensions.is_none_or(|own| own.split(' ').any(|own| own == path.extension()));
        let count = |text: &str| {
            let is_meant = |at: &usize| extensions.is_none() || is_code(text, *at);
            occurrences(text, mark).filter(is_meant).count()
        };
        let total = |snapshot: &Snapshot| -> usize {
            paths.iter().filter(applies).filter_map(|path| snapshot.text(path)).map(|text| count(text)).sum()
        };
        if total(&difference.new) <= total(&difference.old) {
            continue;
        }
        for &path in paths.iter().filter(applies) {
            let [removed, added] = difference.changed_lines(path);
            let mut kept: usize = removed.iter().map(|(_, text)| count(text)).sum();
            for (line, text) in added {
                if count(text) > kept {
                    found.push(Silencer { path: path.clone(), line: Some(line), name: mark.to_owned() });
                }
                kept = kept.saturating_sub(count(text));
            }
        }
    }
    found.sort_by(|first, second| (&first.path, first.line).cmp(&(&second.path, second.line)));
    found
}

#[cfg(test)]
mod tests {
    use crate::silencers::names;

    #[test]
    fn only_a_mark_that_was_not_there_is_named() {
        let old = Some("a  # type: ignore\nb\n");
        assert_eq!(names("a.py", old, "a  # type: ignore\nb  # type: ignore\n"), ["2 type: ignore"]);
        assert_eq!(names("a.py", old, "b\nrenamed  # type: ignore\n"), [""; 0]);
    }

    #[test]
    fn a_cast_counts_in_code_alone() {
        let old = Some("f(a as any);\n");
        assert_eq!(names("a.ts", old, "f(a as any, b as any);\n"), ["1 as any"]);
        assert_eq!(names("a.ts", old, "f(a as any); // as any\nf('as any', has, anyone);\n"), [""; 0]);
    }
}
