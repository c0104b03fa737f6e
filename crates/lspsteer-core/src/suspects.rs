//! Chooses the files that a change most likely broke, so that they are observed first.
//! It only orders: the proof still covers every file that the change can reach.

use std::collections::{BTreeSet, HashSet};

use crate::cause::{Declarations, module_word};
use crate::lookup::words::mentions;
use crate::mapping::pieces;
use crate::text::is_word_character;
use crate::{Cause, CauseKind, Difference, RelPath};

/// The quick stage takes at most this many files for their mentions.
const MOST_MENTIONS: usize = 40;
/// A name in more files than this is too common to suspect a file for, unless it names the module too.
const COMMON_NAME: usize = 30;
const MOST_CAUSES: usize = 24;
/// If more names than this came or went in a file, any importer is as likely as another to use one.
const MOST_NAMES: usize = 24;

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
    declarations: Declarations,
    first: &BTreeSet<RelPath>,
    candidates: Vec<RelPath>,
) -> Suspects {
    let (mut quick, others): (Vec<_>, Vec<_>) =
        candidates.into_iter().partition(|path| difference.is_changed(path) || first.contains(path));
    quick.sort_by_key(|path| !first.contains(path));

    let text = |index: usize| difference.new.text(&others[index]).map_or("", |text| text);
    let mut ranks = vec![Rank::Unrelated; others.len()];
    for cause in causes.iter().take(MOST_CAUSES) {
        let module = module_word(&cause.path);
        let mentioning: Vec<usize> =
            (0..others.len()).filter(|&index| mentions(text(index), &cause.word)).collect();
        for &index in &mentioning {
            let names_module = match cause.kind {
                CauseKind::FileDeleted | CauseKind::FileMoved { .. } => seems_to_import(text(index), module),
                _ => mentions(text(index), module),
            };
            let rank = match cause.kind {
                _ if names_module => Rank::NameAndModule,
                CauseKind::FileDeleted | CauseKind::FileMoved { .. } => Rank::Faint,
                _ if mentioning.len() <= COMMON_NAME => Rank::RareName,
                _ => Rank::Faint,
            };
            ranks[index] = ranks[index].min(rank);
        }
    }
    let unexplained =
        difference.changes.iter().filter(|change| causes.iter().all(|cause| cause.path != change.path));
    for change in unexplained.take(MOST_CAUSES) {
        let (module, names) =
            (module_word(&change.path), names_at_stake(difference, &change.path, declarations));
        for index in (0..others.len()).filter(|&index| seems_to_import(text(index), module)) {
            let may_use =
                names.as_ref().is_none_or(|names| names.iter().any(|name| mentions(text(index), name)));
            ranks[index] = ranks[index].min(if may_use { Rank::Module } else { Rank::Faint });
        }
    }

    let mut ranked: Vec<_> = ranks.into_iter().zip(others).collect();
    ranked.sort();
    let likely = ranked.partition_point(|(rank, _)| *rank < Rank::Faint).min(MOST_MENTIONS);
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

/// For a file in which no declaration changed: the names of the new ones, and the words that the edit took out.
/// `None` if that tells nothing, as for a new file, a data file or a language without a parser.
fn names_at_stake(
    difference: &Difference,
    path: &RelPath,
    declarations: Declarations,
) -> Option<Vec<String>> {
    let (old, new) = (declarations(&difference.old, path)?, declarations(&difference.new, path)?);
    let known: HashSet<_> = old.iter().map(|declaration| &declaration.name).collect();
    let added = new.iter().filter(|declaration| !known.contains(&declaration.name));
    let outermost = added.filter_map(|declaration| declaration.name.split('.').next());

    let [lost, written] = difference.mapping(path).changed_lines().map(|lines| {
        let pieces = lines.into_iter().flat_map(|(_, line)| pieces(line));
        pieces.filter(|piece| piece.starts_with(is_word_character)).collect::<HashSet<_>>()
    });
    let names: HashSet<_> = outermost.chain(lost.difference(&written).copied()).collect();
    (names.len() <= MOST_NAMES).then(|| names.into_iter().map(str::to_owned).collect())
}

fn seems_to_import(text: &str, module: &str) -> bool {
    let is_import =
        |line: &str| ["import", "from", "require", "include"].iter().any(|word| mentions(line, word));
    !module.is_empty()
        && memchr::memmem::find_iter(text.as_bytes(), module).any(|at| {
            let start = text[..at].rfind('\n').map_or(0, |end| end + 1);
            let line = text[start..].lines().next().unwrap_or("");
            line.len() < 500 && mentions(line, module) && is_import(line)
        })
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::{Declaration, Position, Range, Snapshot, find_causes};

    #[test]
    fn importers_of_a_deleted_module_come_first_and_nothing_is_lost() {
        let names: Vec<String> = (0..20).map(|index| format!("other{index:02}.py")).collect();
        let mut files: Vec<_> = names.iter().map(|name| (name.as_str(), "pass\n")).collect();
        files.extend([("prose.py", "rates = 1\n"), ("till.py", "from shop.rates import VAT\n")]);
        let new = Arc::new(Snapshot::of_texts(files.clone()));
        files.push(("shop/rates.py", "VAT = 1\n"));
        let difference = Difference::new(Arc::new(Snapshot::of_texts(files)), new.clone());
        let causes = find_causes(&difference, |_| true, &|_, _| None);
        let suspects = find_suspects(
            &difference,
            &causes,
            &|_, _| None,
            &BTreeSet::new(),
            new.files().keys().cloned().collect(),
        );
        assert_eq!(suspects.quick, [RelPath::new("till.py").unwrap()]);
        assert_eq!((suspects.rest[0].as_str(), suspects.rest.len()), ("prose.py", 21));
    }

    /// The quick stage after `rates.py` changes, where each of its lines with `=` declares a name.
    fn quick_stage(old: &str, new: &str) -> Vec<String> {
        let names: Vec<String> = (0..20).map(|index| format!("other{index:02}.py")).collect();
        let tree = |text| {
            let others = names.iter().map(|name| (name.as_str(), "import rates\n"));
            let files = [("rates.py", text), ("till.py", "from rates import DUTY\n")];
            Arc::new(Snapshot::of_texts(others.chain(files)))
        };
        let declarations = |snapshot: &Snapshot, path: &RelPath| {
            let declared = snapshot.text(path)?.lines().filter_map(|line| line.split_once(" = "));
            let (position, range) = (Position::START, Range { start: Position::START, end: Position::START });
            let declaration = |(name, _): (&str, &str)| Declaration {
                name: name.into(),
                signature: name.into(),
                is_function: false,
                position,
                range,
            };
            Some(declared.map(declaration).collect())
        };
        let difference = Difference::new(tree(old), tree(new));
        let candidates = difference.new.files().keys().cloned().collect();
        let suspects = find_suspects(&difference, &[], &declarations, &BTreeSet::new(), candidates);
        assert_eq!(suspects.quick.len() + suspects.rest.len(), 22);
        suspects.quick.iter().map(ToString::to_string).collect()
    }

    #[test]
    fn an_importer_is_suspected_only_for_a_name_that_came_or_went() {
        assert_eq!(quick_stage("VAT = 1\n", "import os\nVAT = 1\nTOLL = 2\n"), ["rates.py"]);
        assert_eq!(quick_stage("VAT = 1\n", "VAT = 1\nDUTY = 2\n"), ["rates.py", "till.py"]);
        assert_eq!(
            quick_stage("from law import VAT, DUTY\n", "from law import VAT\n"),
            ["rates.py", "till.py"]
        );
    }
}
