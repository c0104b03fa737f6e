//! Findings as a command printed them, on their way to diagnostics whose columns count characters.

use std::collections::BTreeMap;

use camino::Utf8PathBuf;
use lspsteer_config::ColumnUnit;
use lspsteer_core::{Diagnostic, Lines, Position, Width};

use super::batch::{Diagnostics, Run};

pub(crate) struct Printed {
    /// Absolute.
    pub(crate) path: Option<Utf8PathBuf>,
    /// Its lines and columns start at 1, but the columns count what the command counts.
    pub(crate) diagnostic: Diagnostic,
}

pub(crate) fn collect(run: &Run<'_>, printed: Vec<Printed>, unit: ColumnUnit) -> Diagnostics {
    let mut by_path: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for Printed { path, diagnostic } in printed {
        by_path.entry(path).or_default().push(diagnostic);
    }
    let mut diagnostics = Diagnostics::default();
    for (path, own) in by_path {
        let text = path.as_ref().and_then(|path| run.snapshot.text(&run.place(path)?));
        let lines = text.map(|text| Lines::new(text));
        for mut diagnostic in own {
            let range = &mut diagnostic.range;
            if let Some(lines) = &lines {
                range.start = in_characters(lines, range.start, unit);
                range.end = in_characters(lines, range.end, unit);
            }
            range.end = range.end.max(range.start);
            run.add(&mut diagnostics, path.as_deref(), diagnostic);
        }
    }
    diagnostics
}

/// A position beyond its line or the text is clamped.
pub(crate) fn in_characters(lines: &Lines<'_>, position: Position, unit: ColumnUnit) -> Position {
    let width = match unit {
        ColumnUnit::Characters => Width::Characters,
        ColumnUnit::Bytes => Width::Bytes,
        ColumnUnit::Utf16 => Width::Utf16,
    };
    lines.position_after(position.line.max(1), position.column.saturating_sub(1), width)
}

pub(crate) fn width(character: char, unit: ColumnUnit) -> u32 {
    match unit {
        ColumnUnit::Characters => 1,
        ColumnUnit::Bytes => character.len_utf8() as u32,
        ColumnUnit::Utf16 => character.len_utf16() as u32,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_unit_of_columns_leads_to_the_same_character() {
        let lines = Lines::new("\r\né🍜x\r\n");
        for (unit, column) in [(ColumnUnit::Characters, 3), (ColumnUnit::Utf16, 4), (ColumnUnit::Bytes, 7)] {
            assert_eq!(
                in_characters(&lines, Position { line: 2, column }, unit),
                Position { line: 2, column: 3 }
            );
        }
    }
}
