//! The data files that sources take in. Deleting one breaks the build.
//!
//! This searches text. A match in a comment only makes one more file an input.

use std::collections::BTreeSet;

use lspsteer_core::{RelPath, Snapshot};

use super::folder_of;

/// `targets` reads the names from the text that follows each `sign`.
pub(crate) fn find(
    snapshot: &Snapshot,
    sources: &[RelPath],
    sign: &str,
    targets: fn(&str) -> Vec<&str>,
) -> BTreeSet<RelPath> {
    let finder = memchr::memmem::Finder::new(sign);
    let mut embedded = BTreeSet::new();
    for source in sources {
        let text = snapshot.text(source).map_or("", |text| text);
        let named = finder.find_iter(text.as_bytes()).flat_map(|at| targets(&text[at + sign.len()..]));
        embedded.extend(named.filter_map(|target| folder_of(source).join(target)));
    }
    embedded
}
