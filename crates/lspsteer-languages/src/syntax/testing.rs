//! What the languages' tests share. In a source, `«old¦new»` is an edit.

use std::collections::BTreeSet;

use lspsteer_core::{Declaration, RelPath, Snapshot};

use super::{Edit, Grain, Language, Linker, Syntax};

/// The text of a file that does not exist on one side of the edit.
const ABSENT: &str = "absent";

pub(crate) fn side(text: &str, index: usize) -> String {
    let pieces = text.split(['«', '»']).enumerate();
    pieces
        .filter_map(|(at, piece)| if at % 2 == 0 { Some(piece) } else { piece.split('¦').nth(index) })
        .collect()
}

pub(crate) fn snapshots(files: &[(&str, &str)]) -> [Snapshot; 2] {
    [0, 1].map(|index| {
        let texts: Vec<_> = files.iter().map(|(path, text)| (*path, side(text, index))).collect();
        Snapshot::of_texts(
            texts.iter().filter(|(_, text)| text != ABSENT).map(|(path, text)| (*path, &**text)),
        )
    })
}

/// The paths with spaces between them, or `everything` for `None`.
pub(crate) fn listed(paths: Option<BTreeSet<RelPath>>) -> String {
    paths.map_or("everything".into(), |paths| Vec::from_iter(paths.iter().map(RelPath::as_str)).join(" "))
}

/// The files reached, which must be the same for the edit and for undoing it.
pub(crate) fn reach(
    language: &'static dyn Language,
    linker: &dyn Linker,
    grain: Grain,
    files: &[(&str, &str)],
) -> String {
    let [old, new] = snapshots(files);
    let changed: Vec<_> = new.changes_since(&old).into_iter().map(|change| change.path).collect();
    let syntax = Syntax::new(language);
    let reach = |snapshots| syntax.reach(&Edit { linker, grain, snapshots, changed: &changed });
    assert_eq!(reach([&new, &old]), reach([&old, &new]), "{files:?}");
    listed(reach([&old, &new]))
}

pub(crate) fn assert_each_reaches(expected: &str, edits: &[&str], reach: impl Fn(&str) -> String) {
    let found = edits.iter().map(|edit| (edit, reach(edit))).filter(|(_, found)| found != expected);
    let wrong: Vec<_> = found.map(|(edit, found)| format!("{edit}\n  reached {found}")).collect();
    assert!(wrong.is_empty(), "expected {expected}:\n{}", wrong.join("\n"));
}

pub(crate) fn declarations(
    language: &'static dyn Language,
    path: &str,
    text: &str,
) -> Option<Vec<Declaration>> {
    Some(
        Syntax::new(language)
            .declarations(&Snapshot::of_texts([(path, text)]), &RelPath::new(path)?)?
            .to_vec(),
    )
}

pub(crate) fn listing(language: &'static dyn Language, path: &str, text: &str) -> Vec<String> {
    let line =
        |d: Declaration| format!("{} {} | {}", if d.is_function { "fn" } else { "--" }, d.name, d.signature);
    declarations(language, path, text).into_iter().flatten().map(line).collect()
}
