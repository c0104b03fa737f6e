//! TypeScript's judge: the project's own `tsc`, on every config that the project uses.

mod build;
mod compiler;
mod copy;
mod declarations;
mod inputs;
mod layout;
mod output;
mod rebuilt;
mod reuse;

use std::collections::BTreeMap;
use std::sync::Arc;

use camino::Utf8PathBuf;
use lspsteer_checker::{Report, async_trait};
use lspsteer_core::lookup::words::word_at;
use lspsteer_core::{
    Content, Diagnostic, Entry, Gap, GapKind, Lines, Position, Range, RelPath, Severity, Snapshot, Width,
    quote, without_bom,
};
use lspsteer_os::Command;

use super::plan::Setup;
use crate::generic::batch::{Batch, Diagnostics, Extent, Run};
use crate::plan::folder_of;
use build::Outcome;
use output::Error;

const UNICODE_LINE_ENDS: [char; 2] = ['\u{2028}', '\u{2029}'];

pub(super) struct Tsc {
    pub(super) command: Command,
    pub(super) version: String,
    pub(super) setup: Arc<Setup>,
    pub(super) syntax_codes: Vec<String>,
}

#[async_trait]
impl Batch for Tsc {
    async fn check(&self, run: &Run<'_>) -> Result<Report, Gap> {
        self.report(run, None).await
    }

    /// tsc has no such option, and a program of fewer files could have other globals. So the rest are silenced.
    async fn check_only(&self, run: &Run<'_>) -> Option<Report> {
        let Run { unit, snapshot, .. } = run;
        let behind_links: Vec<_> = unit.files.iter().filter_map(|file| snapshot.original(file)).collect();
        let silenced = snapshot.files().iter().filter_map(|(path, entry)| {
            let is_other = ["ts", "tsx", "mts", "cts"].contains(&path.extension())
                && !layout::is_declaration_file(path.as_str().into())
                && !unit.has(path)
                && !behind_links.contains(path);
            let text = without_bom(snapshot.text(path).filter(|_| is_other && entry.encoded.is_none())?);
            let content =
                (!text.starts_with("#!")).then(|| Content::Text(format!("// @ts-nocheck\n{text}").into()))?;
            Some((path.clone(), Some(Entry { content, ..entry.clone() })))
        });
        self.report(run, Some(&snapshot.with(silenced))).await.ok()
    }

    fn uses_one_core(&self) -> bool {
        !self.is_at_least(7, 0) && self.setup.projects.len() == 1
    }
}

impl Tsc {
    async fn report(&self, run: &Run<'_>, stand_in: Option<&Snapshot>) -> Result<Report, Gap> {
        let (outcomes, parts) = build::check_all(self, run, stand_in).await?;
        let mut diagnostics = Diagnostics::default();
        let mut members: BTreeMap<RelPath, Option<Gap>> = BTreeMap::new();
        for (config, outcome) in &outcomes {
            for errors in outcome.printed.errors.chunk_by(|first, second| file_of(first) == file_of(second)) {
                let path =
                    file_of(&errors[0]).cloned().unwrap_or_else(|| config.to_absolute(&run.workspace.root));
                let text =
                    RelPath::below(&run.workspace.root, &path).and_then(|file| run.snapshot.text(&file));
                for (error, range) in errors.iter().zip(ranges(errors, text.map_or("", |text| text))) {
                    self.add(run, &mut diagnostics, outcome, error, (path.clone(), range));
                }
            }
            let gap = masking(config, outcome);
            for file in
                outcome.printed.files.iter().filter_map(|file| RelPath::below(&run.workspace.root, file))
            {
                let known = members.entry(file).or_default();
                *known = known.take().or_else(|| gap.clone());
            }
        }
        let root = &run.workspace.root;
        let configs = self.setup.projects.keys().map(|config| config.to_absolute(root)).collect();
        let inputs = inputs::collect(root, configs, &Vec::from_iter(outcomes.values()));
        let report = run.report(diagnostics, Some(inputs), |file| match members.get(file) {
            Some(Some(gap)) => Extent::Partial(gap.clone()),
            None if run.unit.is_source(file) => {
                // Without its references, tsc may not come to all of a project's files.
                let mut unbuilt = outcomes.iter().filter(|(_, outcome)| outcome.lacks_reference);
                let above = unbuilt.find(|(config, _)| file.is_in(&folder_of(config)));
                above
                    .and_then(|(config, outcome)| masking(config, outcome))
                    .map_or(Extent::Outside, Extent::Partial)
            }
            _ => Extent::Whole,
        });
        Ok(Report { parts, is_abridged: outcomes.values().any(|outcome| outcome.is_reused), ..report })
    }

    fn is_at_least(&self, major: u32, minor: u32) -> bool {
        let mut numbers = self.version.split('.').map(|number| number.parse::<u32>().ok());
        (numbers.next().flatten(), numbers.next().flatten()) >= (Some(major), Some(minor))
    }

    fn add(
        &self,
        run: &Run<'_>,
        found: &mut Diagnostics,
        outcome: &Outcome,
        error: &Error,
        (path, range): (Utf8PathBuf, Range),
    ) {
        let code = error.code.to_string();
        // A run that stopped has no other errors in sources than those of their syntax.
        let is_syntax = (!outcome.printed.has_checked || self.syntax_codes.contains(&code))
            && outcome.printed.files.contains(&path);
        let message = error.message.clone();
        let diagnostic =
            Diagnostic { range, severity: Severity::Error, source: "ts".into(), code, message, is_syntax };
        run.add(found, Some(&path), diagnostic);
    }
}

/// Whether tsc finds such an error as it writes declarations, which under `--noEmit` it does once there are no others.
pub(super) fn is_declaration_code(code: u32) -> bool {
    matches!(code, 2527 | 2742 | 2883 | 4000..=4103 | 4106..=4108 | 4118 | 5088 | 6232 | 6233 | 7056 | 9005..=9039)
}

/// Why a config's sources may have more errors than were printed.
fn masking(config: &RelPath, outcome: &Outcome) -> Option<Gap> {
    let config = quote(config.as_str(), 200);
    let (reason, hint) = if outcome.lacks_reference {
        (format!("a project that {config} depends on cannot be built"), "run `tsc -b` to see why")
    } else if !outcome.printed.has_checked {
        (
            format!("errors in syntax or options keep tsc from checking the types of {config}"),
            "correct those errors",
        )
    } else {
        return None;
    };
    Some(Gap::new(GapKind::Masked, reason, hint))
}

fn file_of(error: &Error) -> Option<&Utf8PathBuf> {
    error.place.as_ref().map(|(path, _)| path)
}

/// The places of one file's errors, as we count lines and columns. A plain one is taken to cover one word.
fn ranges(errors: &[Error], text: &str) -> Vec<Range> {
    let (lines, has_unicode_ends) = (Lines::new(text), text.contains(UNICODE_LINE_ENDS));
    let range = |error: &Error| match error.place {
        None => Range { start: Position::START, end: Position::START },
        Some((_, Range { start, end })) if has_unicode_ends => {
            Range { start: in_our_lines(&lines, start), end: in_our_lines(&lines, end) }
        }
        Some((_, Range { start, .. })) if error.is_plain && !text.is_empty() => {
            let start = lines.position_after(start.line, start.column.saturating_sub(1), Width::Utf16);
            let word = word_at(text, lines.offset(start));
            Range { start, end: word.map_or(start, |word| lines.position(word.end())) }
        }
        Some((_, range)) => range,
    };
    errors.iter().map(range).collect()
}

/// tsc ends lines at U+2028 and U+2029 too. Editors and git do not.
fn in_our_lines(lines: &Lines<'_>, position: Position) -> Position {
    let mut starts = (1..).zip(lines.iter()).flat_map(|(line, text)| {
        let ends = (1..).zip(text.chars()).filter(|(_, character)| UNICODE_LINE_ENDS.contains(character));
        std::iter::once(0).chain(ends.map(|(column, _)| column)).map(move |before| (line, before))
    });
    let start = starts.nth(position.line.saturating_sub(1) as usize);
    start.map_or(position, |(line, before)| Position { line, column: before + position.column })
}

fn unwritable(error: std::io::Error) -> Gap {
    let reason = format!("tsc's private folder could not be written: {error}");
    Gap::new(GapKind::Failed, reason, "check that lspsteer's state folder has room")
}
