//! Follows a place from a file's old text to its new one: by a line diff, refined by a token diff
//! where lines changed. It knows no language, and ignores layout and the kind of quotes.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};
use std::ops::Range as Span;

use similar::{Algorithm, DiffTag, capture_diff_slices};

use crate::text::is_word_character;
use crate::{Lines, Position, Range};

/// Changed lines this close together are one region. A formatter leaves stray lines such as `}`
/// equal, and they must not cut a statement's old tokens off from its new ones.
const LINES_BRIDGED: usize = 3;

/// A replaced run of at most this many tokens is a small edit in place, not a rewrite.
const SMALL_RUN: usize = 3;

pub(crate) struct Mapping<'a> {
    old: Lines<'a>,
    new: Lines<'a>,
    /// For each old line, the new line that it became, if only its indentation changed.
    kept_lines: Vec<Option<u32>>,
    is_new_line_kept: Vec<bool>,
    regions: Vec<Region<'a>>,
}

/// Where the token at an old position went.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Fate {
    Kept(Position),
    /// Other tokens stand in its place. `alone`: its line had no other replacement than this one.
    Replaced {
        by: Range,
        alone: bool,
    },
    Deleted,
}

/// Lines that differ, by their indexes from 0.
struct Region<'a> {
    old_lines: Span<usize>,
    new_lines: Span<usize>,
    tokens: OnceCell<TokenDiff<'a>>,
}

struct TokenDiff<'a> {
    old: Vec<Token<'a>>,
    new: Vec<Token<'a>>,
    /// For each old token, the new tokens in its place, and whether that is the same token.
    targets: Vec<(Span<usize>, bool)>,
}

struct Token<'a> {
    text: &'a str,
    range: Range,
}

impl<'a> Mapping<'a> {
    pub(crate) fn new(old: &'a str, new: &'a str) -> Self {
        let (old, new) = (Lines::new(old), Lines::new(new));
        let trimmed = |lines: &Lines<'a>| lines.iter().map(str::trim).collect::<Vec<_>>();
        let mut kept_lines = vec![None; old.count() as usize];
        let mut is_new_line_kept = vec![false; new.count() as usize];
        let mut regions: Vec<Region> = Vec::new();
        for operation in capture_diff_slices(Algorithm::Patience, &trimmed(&old), &trimmed(&new)) {
            let (tag, old_lines, new_lines) = operation.as_tag_tuple();
            match regions.last_mut() {
                _ if tag == DiffTag::Equal => {
                    for (from, to) in old_lines.zip(new_lines) {
                        kept_lines[from] = Some(to as u32 + 1);
                        is_new_line_kept[to] = true;
                    }
                }
                Some(last) if old_lines.start <= last.old_lines.end + LINES_BRIDGED => {
                    last.old_lines.end = last.old_lines.end.max(old_lines.end);
                    last.new_lines.end = last.new_lines.end.max(new_lines.end);
                }
                _ => regions.push(Region { old_lines, new_lines, tokens: OnceCell::new() }),
            }
        }
        Self { old, new, kept_lines, is_new_line_kept, regions }
    }

    /// The same place in the new text, if its line is unchanged but for indentation.
    pub(crate) fn on_kept_line(&self, position: Position) -> Option<Position> {
        let line = (*self.kept_lines.get((position.line as usize).checked_sub(1)?)?)?;
        let indent =
            |text: &str| text.chars().take_while(|character| character.is_whitespace()).count() as u32;
        let shifted =
            (position.column + indent(self.new.line(line))).checked_sub(indent(self.old.line(position.line)));
        Some(Position { line, column: shifted.unwrap_or(1).max(1) })
    }

    pub(crate) fn is_new_line_kept(&self, line: u32) -> bool {
        self.is_new_line_kept.get((line as usize).wrapping_sub(1)).copied().unwrap_or(false)
    }

    /// The fate of the token at `position`, or of the next one if it is between tokens.
    pub(crate) fn fate(&self, position: Position) -> Fate {
        let Some(diff) = self.tokens_around(position.line) else {
            return self.on_kept_line(position).map_or(Fate::Deleted, Fate::Kept);
        };
        let index = diff.old.partition_point(|token| token.range.end <= position);
        let Some((target, is_same)) = diff.targets.get(index).filter(|(target, _)| !target.is_empty()) else {
            return Fate::Deleted;
        };
        let by = Range { start: diff.new[target.start].range.start, end: diff.new[target.end - 1].range.end };
        if *is_same {
            let within = position.column.saturating_sub(diff.old[index].range.start.column);
            let within = if position.line == diff.old[index].range.start.line { within } else { 0 };
            return Fate::Kept(Position { column: by.start.column + within, ..by.start });
        }
        let line = diff.old[index].range.start.line;
        let first = diff.old.partition_point(|token| token.range.start.line < line);
        let on_line = (first..diff.old.len()).take_while(|&other| diff.old[other].range.start.line == line);
        let replaced: HashSet<_> =
            on_line.filter(|&other| !diff.targets[other].1).map(|other| diff.old[other].text).collect();
        Fate::Replaced { by, alone: replaced.len() == 1 && target.len() <= SMALL_RUN }
    }

    /// The words that were replaced one for one, anywhere in the file.
    pub(crate) fn renames(&self) -> HashMap<&'a str, &'a str> {
        let diffs = self.regions.iter().map(|region| self.tokens_of(region));
        let pairs = diffs.flat_map(|diff| {
            let replaced = diff
                .old
                .iter()
                .zip(&diff.targets)
                .filter(|(_, (target, is_same))| !is_same && target.len() == 1);
            replaced.map(|(token, (target, _))| (token.text, diff.new[target.start].text))
        });
        pairs.collect()
    }

    /// The lines that were removed, then those that were added, each with its number.
    pub(crate) fn changed_lines(&self) -> [Vec<(u32, &'a str)>; 2] {
        let removed = (1..).zip(self.old.iter()).zip(&self.kept_lines).filter(|(_, kept)| kept.is_none());
        let added = (1..).zip(self.new.iter()).zip(&self.is_new_line_kept).filter(|(_, is_kept)| !**is_kept);
        [removed.map(|(line, _)| line).collect(), added.map(|(line, _)| line).collect()]
    }

    fn tokens_around(&self, line: u32) -> Option<&TokenDiff<'a>> {
        let index = (line as usize).checked_sub(1)?;
        let region =
            self.regions.get(self.regions.partition_point(|region| region.old_lines.end <= index))?;
        region.old_lines.contains(&index).then(|| self.tokens_of(region))
    }

    fn tokens_of<'r>(&self, region: &'r Region<'a>) -> &'r TokenDiff<'a> {
        region.tokens.get_or_init(|| {
            TokenDiff::new(
                tokenize(&self.old, region.old_lines.clone()),
                tokenize(&self.new, region.new_lines.clone()),
            )
        })
    }
}

impl<'a> TokenDiff<'a> {
    fn new(old: Vec<Token<'a>>, new: Vec<Token<'a>>) -> Self {
        let texts = |tokens: &[Token<'a>]| tokens.iter().map(|token| token.text).collect::<Vec<_>>();
        let mut targets = vec![(0..0, false); old.len()];
        for operation in capture_diff_slices(Algorithm::Myers, &texts(&old), &texts(&new)) {
            let (tag, from, to) = operation.as_tag_tuple();
            let is_one_for_one = from.len() == to.len();
            for (offset, index) in from.enumerate() {
                let target =
                    if is_one_for_one { to.start + offset..to.start + offset + 1 } else { to.clone() };
                targets[index] = (target, tag == DiffTag::Equal);
            }
        }
        Self { old, new, targets }
    }
}

/// Words, and every other visible character alone.
fn tokenize<'a>(lines: &Lines<'a>, indexes: Span<usize>) -> Vec<Token<'a>> {
    let mut tokens = Vec::new();
    for line in indexes.map(|index| index as u32 + 1) {
        let mut column = 1;
        for text in pieces(lines.line(line)) {
            let start = Position { line, column };
            column += text.chars().count() as u32;
            if !text.trim().is_empty() {
                let text = if text == "'" { "\"" } else { text };
                tokens.push(Token { text, range: Range { start, end: Position { line, column } } });
            }
        }
    }
    tokens
}

/// Cuts a text into its words and the single characters between them.
pub(crate) fn pieces(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let first = text.chars().next()?;
        let word = text.find(|character| !is_word_character(character)).unwrap_or(text.len());
        let (piece, rest) = text.split_at(word.max(first.len_utf8()));
        text = rest;
        Some(piece)
    })
}
