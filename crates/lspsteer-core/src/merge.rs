//! Applies the change between two versions of a file to a third version, line by line.
//!
//! Unlike git and `diffy`, it merges edits of neighbouring lines, insertions at one place and a deletion with any edit,
//! since a conflict leaves errors unattributed.

use std::ops::Range;

use similar::{Algorithm, DiffTag, capture_diff_slices};

use crate::{Content, Entry};

/// Both sides rewrote the same lines, or one changed a file that the other deleted.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Conflict;

/// `ours` with the change from `base` to `theirs`. `None` is a file that does not exist.
pub(crate) fn merge(
    base: Option<&Entry>,
    ours: Option<&Entry>,
    theirs: Option<&Entry>,
) -> Result<Option<Entry>, Conflict> {
    let hash = |entry: Option<&Entry>| entry.map(|entry| entry.hash);
    if hash(ours) == hash(base) || hash(ours) == hash(theirs) {
        return Ok(theirs.cloned());
    }
    // A merged text would lose its encoding.
    let texts = [base, ours, theirs]
        .map(|entry| entry.filter(|entry| entry.encoded.is_none()).map(|entry| &entry.content));
    let [Some(Content::Text(base)), Some(Content::Text(ours_text)), Some(Content::Text(theirs))] = texts
    else {
        return Err(Conflict);
    };
    let merged = merge_texts(base, ours_text, theirs)?;
    // With nothing to add, the file keeps its line ends.
    Ok(if merged.lines().eq(ours_text.lines()) { ours.cloned() } else { Some(Entry::of_text(merged.into())) })
}

fn merge_texts(base: &str, ours: &str, theirs: &str) -> Result<String, Conflict> {
    let [base, ours, theirs] = [base, ours, theirs]
        .map(|text| text.split('\n').map(|line| line.trim_end_matches('\r')).collect::<Vec<_>>());
    let mut edits: Vec<(Range<usize>, &[&str])> = Vec::new();
    for side in [&ours, &theirs] {
        let operations = capture_diff_slices(Algorithm::Patience, &base, side)
            .into_iter()
            .map(|operation| operation.as_tag_tuple());
        edits.extend(
            operations.filter(|(tag, ..)| *tag != DiffTag::Equal).map(|(_, old, new)| (old, &side[new])),
        );
    }
    edits.sort_by_key(|(old, _)| (old.start, old.end));
    let mut joined: Vec<(Range<usize>, Vec<&str>)> = Vec::new();
    for (old, new) in edits {
        match joined.last_mut() {
            Some((last, lines)) if old.start < last.end || old == *last => {
                if new.is_empty() || lines.is_empty() {
                    last.end = last.end.max(old.end);
                    lines.extend(new);
                } else if old != *last || (!old.is_empty() && new != lines) {
                    return Err(Conflict);
                } else {
                    *lines = both(lines, new);
                }
            }
            _ => joined.push((old, new.to_vec())),
        }
    }
    let (mut merged, mut done) = (Vec::new(), 0);
    for (old, new) in joined {
        merged.extend_from_slice(&base[done..old.start]);
        merged.extend(new);
        done = old.end;
    }
    merged.extend_from_slice(&base[done..]);
    Ok(merged.join("\n"))
}

/// The lines of two insertions at one place, with those that they share once.
fn both<'a>(first: &[&'a str], second: &[&'a str]) -> Vec<&'a str> {
    let operations = capture_diff_slices(Algorithm::Myers, first, second);
    let parts = operations.iter().map(|operation| operation.as_tag_tuple());
    parts
        .flat_map(|(tag, old, new)| [&first[old], if tag == DiffTag::Equal { &[] } else { &second[new] }])
        .flatten()
        .copied()
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn separate_edits_merge_and_edits_of_one_line_conflict() {
        assert_eq!(merge_texts("a\nb\nc\n", "A\r\nb\r\nc\r\n", "a\nb\nc\nd\n"), Ok("A\nb\nc\nd\n".into()));
        assert_eq!(merge_texts("a\nb\n", "A\nb\n", "A\nb\nc\n"), Ok("A\nb\nc\n".into()));
        assert_eq!(merge_texts("a\nb\n", "A\nb\n", "a\nB\n"), Ok("A\nB\n".into()));
        assert_eq!(merge_texts("a\n", "a\nb\nc\n", "a\nc\nd\n"), Ok("a\nb\nc\nd\n".into()));
        assert_eq!(merge_texts("a\nb\nc\nd\n", "a\nd\n", "a\nb\n"), Ok("a\n".into()));
        assert_eq!(merge_texts("a\nb\n", "a\nB\n", "a\nß\n"), Err(Conflict));
    }
}
