//! The data files that Rust and Go sources take in. Deleting one breaks the build.
//!
//! This searches text. A match in a comment only makes one more file an input.

use std::collections::BTreeSet;

use lspsteer_core::{RelPath, Snapshot};

use super::folder_of;
use crate::catalog::Family;

pub(super) fn find(family: Family, snapshot: &Snapshot, sources: &[RelPath]) -> BTreeSet<RelPath> {
    let (sign, targets): (_, fn(&str) -> Vec<&str>) = match family {
        Family::Cargo => ("include", rust_target),
        Family::Go => ("//go:embed ", go_targets),
        _ => return BTreeSet::new(),
    };
    let finder = memchr::memmem::Finder::new(sign);
    let mut embedded = BTreeSet::new();
    for source in sources {
        let text = snapshot.text(source).map_or("", |text| text);
        let named = finder.find_iter(text.as_bytes()).flat_map(|at| targets(&text[at + sign.len()..]));
        embedded.extend(named.filter_map(|target| folder_of(source).join(target)));
    }
    embedded
}

fn rust_target(rest: &str) -> Vec<&str> {
    let argument = ["!(", "_str!(", "_bytes!("].iter().find_map(|call| rest.strip_prefix(call));
    Vec::from_iter(argument.and_then(|argument| argument.trim_start().strip_prefix('"')?.split('"').next()))
}

/// A pattern stands for the folder that its first wildcard is in.
fn go_targets(rest: &str) -> Vec<&str> {
    let patterns = rest.lines().next().unwrap_or_default().split_whitespace();
    let patterns = patterns.map(|pattern| pattern.trim_matches(['"', '`']).trim_start_matches("all:"));
    patterns
        .map(|pattern| {
            pattern
                .find(['*', '?', '['])
                .map_or(pattern, |at| &pattern[..pattern[..at].rfind('/').unwrap_or(0)])
        })
        .collect()
}
