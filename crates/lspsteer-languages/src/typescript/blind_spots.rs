//! The changes whose errors tsc reports and its servers do not.
//!
//! This searches text. A match in a comment or a string only sends one more check to the judge.

use std::collections::BTreeSet;

use lspsteer_core::{RelPath, Snapshot, is_word_character};
use serde_json::Value;

use super::plan::{Project, Setup};
use crate::plan::config;

const INTERNAL: &str = "@internal";
const MODIFIERS: &str = "abstract accessor async class const declare default enum export function get interface let \
                         namespace override private protected public readonly set static type var";
/// The libraries that lack a global type which generators, `for await`, `async` or `import()` need.
const OLD_LIBRARIES: [&str; 7] = ["es3", "es5", "es6", "es7", "es2015", "es2016", "es2017"];

/// One changed source. The text of a file that does not exist is empty.
struct Edit<'a> {
    old: &'a str,
    new: &'a str,
}

pub(super) fn is_beyond_server(
    setup: &Setup,
    is_source: impl Fn(&RelPath) -> bool,
    old: &Snapshot,
    new: &Snapshot,
    changed: &[RelPath],
) -> bool {
    let checking = || setup.projects.values().filter(|project| !project.is_solution);
    let checks_packages = checking().any(|project| project.options["skipLibCheck"] != true);
    let has_old_library = checking().any(has_old_library);
    let (sources, others): (Vec<_>, Vec<_>) = changed.iter().partition(|path| is_source(path));
    let edits: Vec<_> =
        sources.iter().map(|path| Edit { old: text(old, path), new: text(new, path) }).collect();
    let unchanged = || {
        let paths = new.files().keys().filter(|path| is_source(path) && !sources.contains(path));
        paths.map(|path| text(new, path))
    };

    // Errors in JSON files and in packages lie in files that no server is asked about.
    let is_broken = |text: &str| serde_json::from_str::<serde::de::IgnoredAny>(text).is_err();
    let breaks_data = |path: &&RelPath| {
        let broken = |snapshot: &Snapshot| {
            snapshot.text(path).is_some_and(|text| is_broken(lspsteer_core::without_bom(text)))
        };
        path.extension() == "json" && (broken(old) || broken(new))
    };
    let changes_libraries = |edit: &Edit<'_>| {
        let (before, after) = (packages(edit.old), packages(edit.new));
        let is_imported_elsewhere =
            |name: &str| unchanged().any(|text| text.contains(name) && packages(text).contains(name));
        before.symmetric_difference(&after).any(|name| !is_imported_elsewhere(name))
            || ["declare global", "declare module", "/// <reference"].iter().any(|sign| edit.has(sign))
    };
    let imports_broken_data = |edit: &Edit<'_>| {
        let names = edit.changed_lines().flat_map(specifiers).filter(|name| name.ends_with(".json"));
        names.filter_map(|name| name.rsplit('/').next()).any(|name| {
            new.files().keys().filter(|path| path.file_name() == name).any(|path| breaks_data(&path))
        })
    };
    // No server is told of a file that a content mapper reads.
    let may_be_mapped = |path: &RelPath| {
        path.extension() != "json"
            && setup.projects.keys().any(|config| text(new, config).contains("contentMappers"))
    };
    others.iter().any(|path| setup.projects.contains_key(*path) || breaks_data(path) || may_be_mapped(path))
        || edits.iter().any(|edit| edit.needs_global_type(has_old_library) || imports_broken_data(edit))
        || (checks_packages && edits.iter().any(changes_libraries))
        || (checks_packages
            && sources.iter().any(|path| path.file_name().contains(".d.") && !new.is_generated(path)))
        || (strips_internals(setup) && touches_internals(&edits, unchanged()))
}

impl<'a> Edit<'a> {
    fn has(&self, sign: &str) -> bool {
        self.old.contains(sign) || self.new.contains(sign)
    }

    /// Those that were added or removed.
    fn changed_lines(&self) -> impl Iterator<Item = &'a str> {
        let [old, new] = [self.old, self.new].map(|text| {
            let mut lines: Vec<_> = text.lines().collect();
            lines.sort_unstable();
            lines
        });
        let count = |lines: &[&str], line: &str| {
            lines.partition_point(|other| *other <= line) - lines.partition_point(|other| *other < line)
        };
        let differs = |line: &&str| count(&old, line) != count(&new, line);
        Vec::from_iter(old.iter().chain(&new).copied().filter(differs)).into_iter()
    }

    /// tsc reports a missing global type once, with no file.
    fn needs_global_type(&self, has_old_library: bool) -> bool {
        let signs: &[&str] =
            if has_old_library { &["async", "function*", "function *", "yield", "import("] } else { &[] };
        let kinds = |text: &str| {
            let declarations = text.match_indices("using ").filter(|(at, sign)| {
                let rest = text[at + sign.len()..].trim_start_matches(is_word_character).trim_start();
                rest.starts_with(['=', ':']) || rest.starts_with("of ")
            });
            let is_awaited = BTreeSet::from_iter(declarations.map(|(at, _)| text[..at].ends_with("await ")));
            (is_awaited, Vec::from_iter(signs.iter().map(|sign| text.contains(sign))))
        };
        kinds(self.old) != kinds(self.new)
    }
}

fn text<'a>(snapshot: &'a Snapshot, path: &RelPath) -> &'a str {
    snapshot.text(path).map_or("", |text| text)
}

fn has_old_library(project: &Project) -> bool {
    let Project { options, .. } = project;
    let names = if options["lib"].is_null() { &options["target"] } else { &options["lib"] };
    let is_recent = |name: &str| {
        let name = name.to_lowercase();
        name.starts_with("es") && !name.contains('.') && !OLD_LIBRARIES.contains(&name.as_str())
    };
    *names != Value::Null && !config::strings(names).any(is_recent)
}

/// What follows `from`, `import` or `require` in quotes.
fn specifiers(text: &str) -> impl Iterator<Item = &str> {
    let starts = ["from", "import", "require"].into_iter().flat_map(|word| text.match_indices(word));
    starts.filter_map(|(at, word)| {
        let rest = text[at + word.len()..].trim_start_matches([' ', '(']).strip_prefix(['"', '\''])?;
        rest.split(['"', '\'', '\n']).next()
    })
}

fn packages(text: &str) -> BTreeSet<&str> {
    let is_the_projects =
        |name: &&str| [".", "#", "~", "@/", "node:"].iter().any(|start| name.starts_with(start));
    specifiers(text).filter(|name| !is_the_projects(name)).collect()
}

/// A server reads a referenced project's sources, where tsc reads its declarations.
fn strips_internals(setup: &Setup) -> bool {
    let needed = setup.projects.keys().flat_map(|config| setup.needs(config));
    needed
        .filter_map(|config| setup.projects.get(config))
        .any(|project| project.options["stripInternal"] == true)
}

fn touches_internals<'a>(edits: &[Edit<'a>], unchanged: impl Iterator<Item = &'a str>) -> bool {
    let texts = unchanged.chain(edits.iter().map(|edit| edit.new));
    let names: BTreeSet<_> = texts.flat_map(internal_names).collect();
    edits.iter().any(|edit| {
        !internal_names(edit.old).eq(internal_names(edit.new))
            || edit.changed_lines().flat_map(words).any(|word| names.contains(word))
    })
}

/// The names that the declarations after `@internal` give.
fn internal_names(text: &str) -> impl Iterator<Item = &str> {
    text.match_indices(INTERNAL).flat_map(|(at, _)| {
        let line = text[..at].rsplit('\n').next().unwrap_or_default();
        let comment_end = if line.contains("//") { "\n" } else { "*/" };
        let declaration = text[at..].split_once(comment_end).map_or("", |(_, rest)| rest).trim_start();
        let is_list = ["export {", "export type {"].iter().any(|start| declaration.starts_with(start));
        let names = words(declaration.split(if is_list { '}' } else { ';' }).next().unwrap_or_default());
        names.filter(|word| !MODIFIERS.split(' ').any(|modifier| modifier == *word)).take(if is_list {
            usize::MAX
        } else {
            1
        })
    })
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|character| !is_word_character(character)).filter(|word| !word.is_empty())
}
