//! Which files `go build ./...` compiles. The pattern skips some folders, but an import of a package there
//! does not. Vendored packages are left out all the same: they are many, and no edit elsewhere can break them.

use std::collections::HashSet;

use lspsteer_core::{RelPath, View};

use crate::plan::Layout;

/// Whether `./...` covers the file.
pub(super) fn is_matched(layout: &Layout, file: &RelPath) -> bool {
    !below(layout, file).split('/').any(|name| is_skipped(name) || name == "vendor")
}

/// The sources that are compiled only because their package is imported.
pub(super) fn imported_sources(layout: &Layout, view: &View) -> HashSet<RelPath> {
    let sources =
        view.disk.files().keys().filter(|file| layout.is_source(file) && file.is_in(&layout.folder));
    let (mut importers, mut others): (Vec<_>, Vec<_>) = sources.partition(|file| is_matched(layout, file));
    let mut imported = HashSet::new();
    while !importers.is_empty() {
        let texts = importers.iter().filter_map(|file| view.text(file));
        let packages: HashSet<_> = texts.flat_map(|text| imports(text)).filter_map(skipped_part).collect();
        let is_imported = |file: &mut &RelPath| {
            let Some((folder, name)) = below(layout, file).rsplit_once('/') else { return false };
            !is_skipped(name)
                && !name.ends_with("_test.go")
                && skipped_part(folder).is_some_and(|package| packages.contains(package))
        };
        importers = others.extract_if(.., is_imported).collect();
        imported.extend(importers.iter().copied().cloned());
    }
    imported
}

fn is_skipped(name: &str) -> bool {
    name.starts_with(['.', '_']) || name == "testdata"
}

fn below<'a>(layout: &Layout, file: &'a RelPath) -> &'a str {
    file.as_str().strip_prefix(layout.folder.as_str()).unwrap_or_default()
}

/// A folder and its import path end alike: `_gen/api` for `a/_gen/api`, and for `example.com/m/a/_gen/api`.
fn skipped_part(path: &str) -> Option<&str> {
    let mut endings = std::iter::successors(Some(path), |path| Some(path.split_once('/')?.1));
    endings.find(|ending| ending.split('/').next().is_some_and(is_skipped))
}

/// The strings before the first declaration.
fn imports(text: &str) -> impl Iterator<Item = &str> {
    let is_declaration =
        |line: &&str| ["func ", "type ", "var ", "const "].iter().any(|word| line.starts_with(word));
    let header = text.lines().take_while(move |line| !is_declaration(line));
    header.flat_map(|line| line.split(['"', '`']).skip(1).step_by(2))
}
