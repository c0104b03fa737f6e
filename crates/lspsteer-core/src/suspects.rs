//! Chooses the files that a change most likely broke, so that they are observed first.
//! It only orders: the proof still covers every file that the change can reach.

use std::collections::BTreeSet;

use crate::cause::module_word;
use crate::text::has_word;
use crate::{Cause, CauseKind, Difference, RelPath};

/// The quick stage takes at most this many files for their mentions.
const MOST_MENTIONS: usize = 40;
/// A name in more files than this is too common to suspect a file for, unless it names the module too.
const COMMON_NAME: usize = 30;
/// With no more candidates than this, the quick stage is the whole proof.
const FEW_FILES: usize = 12;
const MOST_CAUSES: usize = 24;

/// Every candidate, in the order in which to observe it.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Suspects {
    pub quick: Vec<RelPath>,
    pub rest: Vec<RelPath>,
}

/// `first` holds the files with open findings, or that a caller asked about.
pub fn find_suspects(
    difference: &Difference,
    causes: &[Cause],
    first: &BTreeSet<RelPath>,
    candidates: Vec<RelPath>,
) -> Suspects {
    let takes_all = candidates.len() <= FEW_FILES;
    let (mut quick, others): (Vec<_>, Vec<_>) =
        candidates.into_iter().partition(|path| difference.is_changed(path) || first.contains(path));
    quick.sort_by_key(|path| !first.contains(path));

    let text = |index: usize| difference.new.text(&others[index]).map_or("", |text| text);
    let mut ranks = vec![Rank::Unrelated; others.len()];
    for cause in causes.iter().take(MOST_CAUSES) {
        let module = module_word(&cause.path);
        let mentions: Vec<usize> =
            (0..others.len()).filter(|&index| has_word(text(index), &cause.word)).collect();
        for &index in &mentions {
            let names_module = match cause.kind {
                CauseKind::FileDeleted | CauseKind::FileMoved { .. } => seems_to_import(text(index), module),
                _ => has_word(text(index), module),
            };
            let rank = match cause.kind {
                _ if names_module => Rank::NameAndModule,
                CauseKind::FileDeleted | CauseKind::FileMoved { .. } => Rank::Faint,
                _ if mentions.len() <= COMMON_NAME => Rank::RareName,
                _ => Rank::Faint,
            };
            ranks[index] = ranks[index].min(rank);
        }
    }
    // New files, data files and languages without a parser give no declarations, only a module's name.
    let unexplained =
        difference.changes.iter().filter(|change| causes.iter().all(|cause| cause.path != change.path));
    for module in unexplained.take(MOST_CAUSES).map(|change| module_word(&change.path)) {
        for index in (0..others.len()).filter(|&index| seems_to_import(text(index), module)) {
            ranks[index] = ranks[index].min(Rank::Module);
        }
    }

    let mut ranked: Vec<_> = ranks.into_iter().zip(others).collect();
    ranked.sort();
    let likely = if takes_all {
        ranked.len()
    } else {
        ranked.partition_point(|(rank, _)| *rank < Rank::Faint).min(MOST_MENTIONS)
    };
    let mut paths = ranked.into_iter().map(|(_, path)| path);
    quick.extend(paths.by_ref().take(likely));
    Suspects { quick, rest: paths.collect() }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    NameAndModule,
    RareName,
    Module,
    Faint,
    Unrelated,
}

fn seems_to_import(text: &str, module: &str) -> bool {
    let is_import =
        |line: &str| ["import", "from", "require", "include"].iter().any(|word| has_word(line, word));
    !module.is_empty()
        && memchr::memmem::find_iter(text.as_bytes(), module).any(|at| {
            let start = text[..at].rfind('\n').map_or(0, |end| end + 1);
            let line = text[start..].lines().next().unwrap_or("");
            line.len() < 500 && has_word(line, module) && is_import(line)
        })
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::{Snapshot, find_causes};

    #[test]
    fn importers_of_a_deleted_module_come_first_and_nothing_is_lost() {
        let names: Vec<String> = (0..20).map(|index| format!("other{index:02}.py")).collect();
        let mut files: Vec<_> = names.iter().map(|name| (name.as_str(), "pass\n")).collect();
        files.extend([("prose.py", "rates = 1\n"), ("till.py", "from shop.rates import VAT\n")]);
        let new = Arc::new(Snapshot::of_texts(files.clone()));
        files.push(("shop/rates.py", "VAT = 1\n"));
        let difference = Difference::new(Arc::new(Snapshot::of_texts(files)), new.clone());
        let causes = find_causes(&difference, |_| true, &|_, _| None);
        let suspects =
            find_suspects(&difference, &causes, &BTreeSet::new(), new.files().keys().cloned().collect());
        assert_eq!(suspects.quick, [RelPath::new("till.py").unwrap()]);
        assert_eq!((suspects.rest[0].as_str(), suspects.rest.len()), ("prose.py", 21));
    }
}
