//! Seeded edits. The same name always gives the same edit, and no `Kind` is a syntax error, at which
//! `tsc` would stop checking types.

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use super::change::Change;
use super::rewrite::Site;
use super::sites::{functions, mask};
use crate::checker::Language;
use crate::process::digest;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Kind {
    WrongCall,
    Parameter,
    ReturnType,
    Rename,
    Move,
    Delete,
    Body,
    Comment,
    Reformat,
    Config,
    /// Three edits of other kinds, one on top of another, with a check after each.
    Sequence,
}

impl Kind {
    pub(crate) fn name(self) -> String {
        self.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
    }
}

/// The states to check, each with a description of what was done last.
pub(crate) fn steps<'a>(
    language: Language,
    kind: Kind,
    seed: &str,
    mut change: Change<'a>,
) -> Vec<(String, Change<'a>)> {
    let mut random = Random::new(seed);
    let mut steps = Vec::new();
    let mut last_path = None;
    for attempt in 0..10_000 {
        let source_kinds = &Kind::value_variants()[..Kind::Config as usize];
        let step_kind =
            if kind == Kind::Sequence { random.pick(source_kinds).copied().unwrap_or(kind) } else { kind };
        let paths: Vec<_> = change.paths().filter(|path| path.ends_with(language.extension())).collect();
        // Half of the steps of a sequence stay in the same file.
        let again = last_path.as_deref().filter(|path| paths.contains(path) && random.below(2) == 0);
        let Some(path) = again.or_else(|| random.pick(&paths).copied()).map(str::to_owned) else { break };
        let text = change.text(&path).unwrap_or_default();
        let masked = mask(language, text);
        let all = functions(language, &masked);
        let Some(function) = random.pick(&all) else { continue };
        let site = Site { language, change: &change, path: &path, text, masked: &masked, function };
        // A signature that nobody else uses is a dull one to change.
        if matches!(step_kind, Kind::Parameter | Kind::ReturnType | Kind::Rename)
            && attempt % 4 != 3
            && site.users().next().is_none()
        {
            continue;
        }
        let Some((what, operations)) = site.edit(step_kind, &mut random) else { continue };
        let description =
            if step_kind == Kind::Config { what } else { format!("{path}, {}: {what}", site.name()) };
        operations.into_iter().for_each(|operation| change.apply(operation));
        steps.push((description, change.clone()));
        if kind != Kind::Sequence || steps.len() == 3 {
            break;
        }
        last_path = Some(path);
    }
    steps
}

/// Starts the body of some function with `statement`.
pub(crate) fn insert_statement<'a>(
    language: Language,
    statement: &str,
    seed: &str,
    mut change: Change<'a>,
) -> Option<(String, Change<'a>)> {
    let mut random = Random::new(seed);
    let paths: Vec<_> = change.paths().filter(|path| path.ends_with(language.extension())).collect();
    let (description, operations) = (0..1000).find_map(|_| {
        let path = *random.pick(&paths)?;
        let text = change.text(path)?;
        let masked = mask(language, text);
        let all = functions(language, &masked);
        let function = random.pick(&all)?;
        let site = Site { language, change: &change, path, text, masked: &masked, function };
        let (what, operations) = site.insert_statement(statement)?;
        Some((format!("{path}, {}: {what}", site.name()), operations))
    })?;
    operations.into_iter().for_each(|operation| change.apply(operation));
    Some((description, change))
}

/// SplitMix64.
pub(super) struct Random(u64);

impl Random {
    fn new(seed: &str) -> Self {
        Self(u64::from_str_radix(&digest(seed), 16).unwrap_or_default())
    }

    pub(super) fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mut bits = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((bits ^ (bits >> 31)) % limit.max(1) as u64) as usize
    }

    pub(super) fn pick<'a, T>(&mut self, items: &'a [T]) -> Option<&'a T> {
        items.get(self.below(items.len()))
    }
}
