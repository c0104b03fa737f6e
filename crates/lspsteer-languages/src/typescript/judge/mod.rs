//! TypeScript's judge: the project's own `tsc`, on every config that the project uses.

mod build;
mod compiler;
mod copy;
mod inputs;
mod layout;
mod output;
mod rebuilt;

use std::collections::BTreeMap;
use std::sync::Arc;

use lspsteer_checker::{Report, async_trait};
use lspsteer_core::{Diagnostic, Gap, GapKind, Lines, Position, Range, RelPath, Severity, quote};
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
        let outcomes = build::check_all(self, run).await?;
        let mut diagnostics = Diagnostics::default();
        let mut members: BTreeMap<RelPath, Option<Gap>> = BTreeMap::new();
        for (config, outcome) in &outcomes {
            for error in &outcome.printed.errors {
                self.add(run, &mut diagnostics, config, outcome, error);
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
        Ok(run.report(diagnostics, Some(inputs), |file| match members.get(file) {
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
        }))
    }
}

impl Tsc {
    fn is_recent(&self) -> bool {
        let mut numbers = self.version.split('.').map(|number| number.parse::<u32>().ok());
        (numbers.next().flatten(), numbers.next().flatten()) >= (Some(5), Some(6))
    }

    fn add(
        &self,
        run: &Run<'_>,
        found: &mut Diagnostics,
        config: &RelPath,
        outcome: &Outcome,
        error: &Error,
    ) {
        let start = Range { start: Position::START, end: Position::START };
        let (path, mut range) =
            error.place.clone().unwrap_or_else(|| (config.to_absolute(&run.workspace.root), start));
        let text = RelPath::below(&run.workspace.root, &path).and_then(|file| run.snapshot.text(&file));
        if let Some(text) = text.filter(|text| text.contains(UNICODE_LINE_ENDS)) {
            let lines = Lines::new(text);
            range = Range { start: in_our_lines(&lines, range.start), end: in_our_lines(&lines, range.end) };
        }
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
