//! Which files `go build ./...` compiles. The pattern skips some folders, but an import of a package there
//! does not. Vendored packages are left out all the same: they are many, and no edit elsewhere can break them.

use std::collections::HashSet;

use lspsteer_core::{RelPath, Snapshot, View};

use super::module_file::ignored_folders;
use crate::plan::{Layout, folder_of};

pub(super) struct Scope<'a> {
    layout: &'a Layout,
    /// What `ignore` names, each with the folder of its module.
    ignored: Vec<(RelPath, String)>,
}

impl<'a> Scope<'a> {
    pub(super) fn new(layout: &'a Layout, disk: &Snapshot) -> Self {
        let mut ignored = Vec::new();
        for config in &layout.configs {
            let folders = ignored_folders(disk.text(config).map_or("", |text| text));
            ignored.extend(folders.into_iter().map(|folder| (folder_of(config), folder)));
        }
        Self { layout, ignored }
    }

    /// Whether `./...` covers the file.
    pub(super) fn is_matched(&self, file: &RelPath) -> bool {
        let is_ignored = |(module, name): &(RelPath, String)| {
            if name.starts_with("./") {
                return module.join(name).is_some_and(|folder| file.is_in(&folder));
            }
            let within = format!("/{}/", name.trim_matches('/'));
            file.is_in(module) && format!("/{}", &file.as_str()[module.as_str().len()..]).contains(&within)
        };
        !below(self.layout, file).split('/').any(|name| is_skipped(name) || name == "vendor")
            && !self.ignored.iter().any(is_ignored)
    }
}

/// The sources that are compiled only because their package is imported.
pub(super) fn imported_sources(scope: &Scope<'_>, view: &View) -> HashSet<RelPath> {
    let layout = scope.layout;
    let sources = view.disk.files().keys().filter(|file| layout.has_source(file));
    let (mut importers, mut others): (Vec<_>, Vec<_>) = sources.partition(|file| scope.is_matched(file));
    let mut imported = HashSet::new();
    while !importers.is_empty() {
        let texts = importers.iter().filter_map(|file| view.text(file));
        // A folder and its import path end alike: `_gen/api` and `example.com/m/_gen/api`.
        let packages: HashSet<_> = texts.flat_map(|text| imports(text)).flat_map(endings).collect();
        let is_imported = |file: &mut &RelPath| {
            let module = file
                .ancestors()
                .find(|above| above.join("go.mod").is_some_and(|it| layout.configs.contains(&it)));
            let within =
                module.and_then(|module| file.as_str().get(module.as_str().len()..)).unwrap_or_default();
            let Some((folder, name)) = within.trim_start_matches('/').rsplit_once('/') else { return false };
            !is_skipped(name) && !name.ends_with("_test.go") && packages.contains(folder)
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

fn endings(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(path), |path| Some(path.split_once('/')?.1))
}

/// The strings before the first declaration.
fn imports(text: &str) -> impl Iterator<Item = &str> {
    let is_declaration =
        |line: &&str| ["func ", "type ", "var ", "const "].iter().any(|word| line.starts_with(word));
    let header = text.lines().take_while(move |line| !is_declaration(line));
    header.flat_map(|line| line.split(['"', '`']).skip(1).step_by(2))
}

/// Whether a `//go:embed` in a folder above the file may name it.
pub(super) fn may_be_embedded(file: &RelPath, disk: &Snapshot) -> bool {
    let mut sources =
        disk.files().keys().filter(|source| source.extension() == "go" && file.is_in(&folder_of(source)));
    sources.any(|source| {
        let lines = disk.text(source).into_iter().flat_map(|text| text.split("//go:embed ").skip(1));
        let mut patterns = lines.flat_map(|rest| rest.lines().next()).flat_map(str::split_whitespace);
        patterns.any(|pattern| {
            let pattern = pattern.trim_matches(['"', '`']).trim_start_matches("all:");
            let fixed = pattern.split(['*', '?', '[']).next().unwrap_or_default();
            folder_of(source).join(fixed).is_some_and(|start| file.as_str().starts_with(start.as_str()))
        })
    })
}
