//! Keeps a file's own line ends through an edit.

use similar::{Algorithm, DiffOp, capture_diff_slices};

/// `new` with the line ends of `old`: each line that stays keeps its own, even where they are mixed.
pub(super) fn with_line_ends_of(old: &str, new: &str) -> String {
    let (before, after): (Vec<_>, Vec<_>) = (old.lines().collect(), new.lines().collect());
    let mut ends = vec![last_line_end(old); after.len()];
    let old_ends: Vec<_> =
        old.split_inclusive('\n').filter(|line| line.ends_with('\n')).map(last_line_end).collect();
    for step in capture_diff_slices(Algorithm::Myers, &before, &after) {
        if let DiffOp::Equal { old_index, new_index, len } = step {
            for (end, own) in ends[new_index..].iter_mut().zip(&old_ends[old_index..]).take(len) {
                *end = own;
            }
        }
    }
    after.into_iter().zip(ends).flat_map(|(line, end)| [line, end]).collect()
}

pub(super) fn last_line_end(text: &str) -> &'static str {
    if text.rsplit_once('\n').is_some_and(|(lines, _)| lines.ends_with('\r')) { "\r\n" } else { "\n" }
}
