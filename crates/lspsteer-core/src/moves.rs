//! Finds the files that were moved, by their content. Equal errors are never taken as a sign of a move.

use std::collections::{BTreeMap, HashMap, HashSet};

use crate::{Change, ChangeKind, Lines, RelPath, Snapshot};

/// A line in more deleted files than this says nothing about where a file came from.
const COMMON_LINE: usize = 50;

/// For each created file that continues a deleted one, that old path.
pub(crate) fn find_moves(old: &Snapshot, new: &Snapshot, changes: &[Change]) -> BTreeMap<RelPath, RelPath> {
    let of_kind = |kind, snapshot: &Snapshot| -> Vec<&RelPath> {
        let paths = changes.iter().filter(|change| change.kind == kind).map(|change| &change.path);
        paths.filter(|path| snapshot.text(path).is_some()).collect()
    };
    let (deleted, created) = (of_kind(ChangeKind::Deleted, old), of_kind(ChangeKind::Created, new));
    if deleted.is_empty() {
        return BTreeMap::new();
    }
    let old_lines: Vec<_> = deleted.iter().map(|path| distinct_lines(old, path)).collect();
    let mut holders: HashMap<&str, Vec<usize>> = HashMap::new();
    for (index, lines) in old_lines.iter().enumerate() {
        lines.iter().for_each(|line| holders.entry(line).or_default().push(index));
    }
    let mut by_name: HashMap<&str, Vec<usize>> = HashMap::new();
    for (index, path) in deleted.iter().enumerate() {
        by_name.entry(path.file_name()).or_default().push(index);
    }

    let mut candidates = Vec::new();
    for to in created {
        let lines = distinct_lines(new, to);
        let lists = lines.iter().filter_map(|line| holders.get(line)).chain(by_name.get(to.file_name()));
        let related: HashSet<usize> =
            lists.filter(|list| list.len() <= COMMON_LINE).flatten().copied().collect();
        for index in related {
            let from = deleted[index];
            let shared = lines.intersection(&old_lines[index]).count();
            let percent = 200 * shared / (lines.len() + old_lines[index].len()).max(1);
            let has_same_name = from.file_name() == to.file_name();
            // Moving a short file rewrites a large share of it: its imports.
            if percent >= if has_same_name { 25 } else { 50 } {
                candidates.push((std::cmp::Reverse((percent, has_same_name)), to, from));
            }
        }
    }
    candidates.sort();
    let (mut moves, mut taken) = (BTreeMap::new(), HashSet::new());
    for (_, to, from) in candidates {
        if !moves.contains_key(to) && taken.insert(from) {
            moves.insert(to.clone(), from.clone());
        }
    }
    moves
}

fn distinct_lines<'a>(snapshot: &'a Snapshot, path: &RelPath) -> HashSet<&'a str> {
    let text = snapshot.text(path).map_or("", |text| text);
    Lines::new(text).iter().map(str::trim).filter(|line| !line.is_empty()).collect()
}
