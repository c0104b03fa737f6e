//! Finds what a change does to keep a checker quiet. That is only named, and never judged.

mod marks;
mod settings;

use lspsteer_checker::Silencer;
use lspsteer_core::{Difference, RelPath};

pub(crate) fn find(difference: &Difference, paths: &[&RelPath]) -> Vec<Silencer> {
    let (configs, sources): (Vec<&RelPath>, Vec<_>) =
        paths.iter().partition(|path| settings::is_config(difference, path));
    let loosened = configs.into_iter().flat_map(|path| settings::loosened(difference, path));
    loosened.chain(marks::added(difference, &sources)).collect()
}

#[cfg(test)]
fn names(path: &str, old: Option<&str>, new: &str) -> Vec<String> {
    use lspsteer_core::Snapshot;
    let snapshot = |text: Option<&str>| Snapshot::of_texts(text.map(|text| (path, text))).into();
    let difference = Difference::new(snapshot(old), snapshot(Some(new)));
    let found = find(&difference, &[&difference.changes[0].path]).into_iter();
    found
        .map(|found| found.line.map_or(found.name.clone(), |line| format!("{line} {}", found.name)))
        .collect()
}
