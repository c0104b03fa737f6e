//! Pairs old diagnostics with new ones. One old diagnostic excuses one new one.
//!
//! Place and code decide. Messages print types and drift, so they only break ties, except where the
//! text at the place was itself replaced or moved.

use std::collections::{BTreeMap, HashMap};

use crate::mapping::{Fate, Mapping, pieces};
use crate::relocation::{Relocations, has_moved, has_stayed};
use crate::{ContentHash, Diagnostic, Difference, Lines, Position, RelPath, Snapshot};

/// The diagnostics of several files.
pub(crate) type Diagnostics<'a> = BTreeMap<&'a RelPath, Vec<&'a Diagnostic>>;

/// An old diagnostic, with its old path.
pub(crate) type Partner<'a> = (&'a RelPath, &'a Diagnostic);

pub(crate) struct Pairing<'a> {
    /// For each new diagnostic, in the order given, the old one that excuses it.
    pub(crate) partners: BTreeMap<&'a RelPath, Vec<Option<Partner<'a>>>>,
    /// The old diagnostics that excused nothing, by their old path.
    pub(crate) unused: Diagnostics<'a>,
}

pub(crate) fn match_diagnostics<'a>(
    difference: &'a Difference,
    old: Diagnostics<'a>,
    new: &Diagnostics<'a>,
) -> Pairing<'a> {
    let partners = new.iter().map(|(&path, news)| (path, vec![None; news.len()])).collect();
    let mut pairing = Pairing { partners, unused: old };
    let relocations = Relocations::new(difference);
    let mut edited = Vec::new();
    for (&path, news) in new {
        let Some(origin) = difference.origin(path) else { continue };
        let is_same_text = difference.old.hash(origin) == difference.new.hash(path);
        let relocations = (!is_same_text).then_some(&relocations);
        let Some(mut file) = pairing.file(origin, path, news, relocations) else { continue };
        if is_same_text {
            file.pair_by_place(Some);
        } else if difference.old.text(origin).is_none() || difference.new.text(path).is_none() {
            // An included file can have any name, and then its text is not kept, so places cannot be followed.
            file.pair_each(|old| move |new: &Diagnostic| new.message == old.message);
        } else {
            let mapping = difference.mapping(path);
            file.pair_by_place(|position| mapping.on_kept_line(position));
            edited.push((origin, path, news, mapping));
        }
    }
    // A whole line found elsewhere is better evidence than equal tokens in its old place.
    pair_moved_code(difference, &relocations, new, &mut pairing);
    for (origin, path, news, mapping) in edited {
        if let Some(mut file) = pairing.file(origin, path, news, Some(&relocations)) {
            file.pair_by_tokens(&mapping);
        }
    }
    pairing
}

impl<'a> Pairing<'a> {
    /// `None` if one side has nothing left to pair.
    fn file<'p>(
        &'p mut self,
        origin: &'a RelPath,
        path: &'a RelPath,
        news: &'p [&'a Diagnostic],
        relocations: Option<&'p Relocations<'a>>,
    ) -> Option<FilePairing<'p, 'a>> {
        let olds = self.unused.get_mut(origin).filter(|olds| !olds.is_empty())?;
        let partners = self.partners.get_mut(path).filter(|partners| partners.contains(&None))?;
        Some(FilePairing { file: File { origin, path, relocations }, olds, news, partners })
    }
}

struct FilePairing<'p, 'a> {
    file: File<'p, 'a>,
    /// Those not used yet.
    olds: &'p mut Vec<&'a Diagnostic>,
    news: &'p [&'a Diagnostic],
    partners: &'p mut [Option<Partner<'a>>],
}

struct File<'p, 'a> {
    origin: &'a RelPath,
    path: &'a RelPath,
    /// `None` if the text is as it was.
    relocations: Option<&'p Relocations<'a>>,
}

impl File<'_, '_> {
    fn has_stayed(&self, old: &Diagnostic, new: &Diagnostic) -> bool {
        self.relocations.is_none_or(|relocations| {
            has_stayed(relocations.old_site(self.origin, old), relocations.new_site(self.path, new))
        })
    }
}

impl<'a> FilePairing<'_, 'a> {
    fn pair_by_tokens(&mut self, mapping: &Mapping) {
        self.pair_by_place(|position| match mapping.fate(position) {
            Fate::Kept(position) => Some(position),
            Fate::Replaced { .. } | Fate::Deleted => None,
        });
        if self.olds.is_empty() || !self.partners.contains(&None) {
            return;
        }
        let renames = mapping.renames();
        let says_the_same = |old: &Diagnostic, new: &Diagnostic| {
            let (mut olds, mut news) = (pieces(&old.message), pieces(&new.message));
            olds.all(|word| {
                news.next().is_some_and(|other| word == other || renames.get(word) == Some(&other))
            }) && news.next().is_none()
        };
        self.pair_each(|old| {
            let fate = mapping.fate(old.range.start);
            let is_line_kept = mapping.on_kept_line(old.range.start).is_some();
            move |new: &Diagnostic| match fate {
                Fate::Replaced { by, alone } => {
                    by.contains(new.range.start) && (alone || says_the_same(old, new))
                }
                // Something was put in front, such as a parenthesis or a qualifier.
                Fate::Kept(position) => {
                    !is_line_kept && new.range.contains(position) && says_the_same(old, new)
                }
                Fate::Deleted => false,
            }
        });
        // The front was taken away: the first token that is left now starts the diagnostic.
        self.pair_each(|old| {
            let (start, end) = (old.range.start, old.range.end);
            let last = if end.line == start.line { end.column } else { start.column + 80 };
            let kept =
                (start.column..last).find_map(|column| match mapping.fate(Position { column, ..start }) {
                    Fate::Kept(position) => Some(position),
                    Fate::Replaced { .. } | Fate::Deleted => None,
                });
            move |new: &Diagnostic| kept == Some(new.range.start) && says_the_same(old, new)
        });
    }

    fn pair_by_place(&mut self, map: impl Fn(Position) -> Option<Position>) {
        let mut places: HashMap<(Position, &str), Vec<usize>> = HashMap::new();
        for (index, new) in self.news.iter().enumerate().filter(|(index, _)| self.partners[*index].is_none())
        {
            places.entry((new.range.start, &new.code)).or_default().push(index);
        }
        for needs_same_message in [true, false] {
            self.olds.retain(|old| {
                let Some(place) = map(old.range.start).and_then(|start| places.get_mut(&(start, &old.code)))
                else {
                    return true;
                };
                let found = place.iter().map(|&index| self.news[index]).position(|new| {
                    (!needs_same_message || new.message == old.message) && self.file.has_stayed(old, new)
                });
                if let Some(found) = found {
                    self.partners[place.remove(found)] = Some((self.file.origin, old));
                }
                found.is_none()
            });
        }
    }

    /// Pairs each old diagnostic with the first free new one of its code that passes its test.
    fn pair_each<T: Fn(&Diagnostic) -> bool>(&mut self, test_for: impl Fn(&'a Diagnostic) -> T) {
        let mut free: Vec<usize> =
            (0..self.news.len()).filter(|&index| self.partners[index].is_none()).collect();
        self.olds.retain(|old| {
            let test = test_for(old);
            let mut news = free.iter().map(|&index| self.news[index]);
            let found =
                news.position(|new| new.code == old.code && test(new) && self.file.has_stayed(old, new));
            if let Some(found) = found {
                self.partners[free.remove(found)] = Some((self.file.origin, old));
            }
            found.is_none()
        });
    }
}

/// Pairs the same code, message and source line across the changed files, where that line moved.
fn pair_moved_code<'a>(
    difference: &Difference,
    relocations: &Relocations<'_>,
    new: &Diagnostics<'a>,
    pairing: &mut Pairing<'a>,
) {
    let mut sources: HashMap<_, Vec<_>> = HashMap::new();
    for (&path, olds) in
        pairing.unused.iter().filter(|(path, olds)| !olds.is_empty() && difference.is_changed(path))
    {
        let mut identity = identities(lines_of(&difference.old, path));
        for old in olds {
            sources.entry(identity(old)).or_default().push((path, *old));
        }
    }
    if sources.is_empty() {
        return;
    }
    for (path, news) in new.iter().filter(|(path, _)| difference.is_changed(path)) {
        let mut identity = identities(lines_of(&difference.new, path));
        let partners = pairing.partners.get_mut(path).into_iter().flatten();
        for (new, partner) in news.iter().zip(partners).filter(|(_, partner)| partner.is_none()) {
            let Some(likes) = sources.get_mut(&identity(new)) else { continue };
            let site = relocations.new_site(path, new);
            let found = likes.iter().position(|(from, old)| has_moved(relocations.old_site(from, old), site));
            if let Some((from, old)) = found.map(|found| likes.remove(found)) {
                *partner = Some((from, old));
                pairing.unused.entry(from).or_default().retain(|other| !std::ptr::eq(*other, old));
            }
        }
    }
}

pub(crate) fn lines_of<'a>(snapshot: &'a Snapshot, path: &RelPath) -> Lines<'a> {
    Lines::new(snapshot.text(path).map_or("", |text| text))
}

/// Gives a diagnostic's code, message and line. Each line is read once, however many it has.
fn identities<'a>(lines: Lines<'_>) -> impl FnMut(&'a Diagnostic) -> (&'a str, &'a str, ContentHash) {
    let mut hashes = HashMap::new();
    move |diagnostic| {
        let hash =
            |&line: &u32| ContentHash::of(String::from_iter(lines.line(line).split_whitespace()).as_bytes());
        (
            &diagnostic.code,
            &diagnostic.message,
            *hashes.entry(diagnostic.range.start.line).or_insert_with_key(hash),
        )
    }
}

#[cfg(test)]
mod tests;
