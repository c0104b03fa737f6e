//! Leads a position in a notebook's code to the place in its JSON, where a note can quote it and a diff can follow it.

use std::collections::HashMap;
use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use jsonc_parser::ast::{StringLit, Value};
use jsonc_parser::{CollectOptions, ParseOptions};
use lspsteer_config::ColumnUnit;
use lspsteer_core::{Lines, Position, Range, without_bom};

use crate::generic::batch::Run;
use crate::generic::printed::{in_characters, width};

/// The cell magics whose body ty reads as Python. It skips a cell with any other.
const PYTHON_MAGICS: [&str; 9] =
    ["capture", "debug", "ipytest", "prun", "pypy", "python", "python3", "time", "timeit"];

/// The notebooks of one run, each parsed once. A range's columns come back in the unit that they came in.
pub(crate) struct Notebooks<'a> {
    run: &'a Run<'a>,
    parsed: HashMap<Utf8PathBuf, Option<Notebook>>,
}

struct Notebook {
    json: Arc<str>,
    cells: Vec<Cell>,
}

/// A code cell.
#[derive(Default)]
struct Cell {
    code: String,
    /// For each byte of the code, and for its end, the offset in the JSON.
    offsets: Vec<usize>,
}

impl<'a> Notebooks<'a> {
    pub(crate) fn new(run: &'a Run<'a>) -> Self {
        Self { run, parsed: HashMap::new() }
    }

    /// `cell` counts code cells, from 0.
    pub(crate) fn range_in_cell(
        &mut self,
        path: &Utf8Path,
        cell: usize,
        range: Range,
        unit: ColumnUnit,
    ) -> Range {
        self.convert(path, range, |notebook, position| {
            notebook.locate(notebook.cells.get(cell)?, position, unit)
        })
    }

    /// For lines that are counted through all cells of Python.
    pub(super) fn range_in_joined_cells(&mut self, path: &Utf8Path, range: Range) -> Range {
        self.convert(path, range, Notebook::locate_in_joined_cells)
    }

    fn convert(
        &mut self,
        path: &Utf8Path,
        range: Range,
        locate: impl Fn(&Notebook, Position) -> Option<Position>,
    ) -> Range {
        let parse = || Notebook::parse(self.run.snapshot.text(&self.run.place(path)?)?.clone());
        let notebook = self.parsed.entry(path.to_owned()).or_insert_with(parse).as_ref();
        let locate =
            |position| notebook.and_then(|notebook| locate(notebook, position)).unwrap_or(Position::START);
        Range { start: locate(range.start), end: locate(range.end) }
    }
}

impl Notebook {
    fn parse(json: Arc<str>) -> Option<Self> {
        let text = without_bom(&json);
        let tree =
            jsonc_parser::parse_to_ast(text, &CollectOptions::default(), &ParseOptions::default()).ok()?;
        let listed = tree
            .value
            .as_ref()?
            .as_object()?
            .get_array("cells")?
            .elements
            .iter()
            .filter_map(Value::as_object);
        let code_cells =
            listed.filter(|cell| cell.get_string("cell_type").is_some_and(|kind| kind.value == "code"));
        let cells = code_cells.map(|cell| {
            let source = cell.get("source").map(|property| &property.value);
            let pieces = source
                .and_then(Value::as_array)
                .map_or(source.map_or(&[][..], std::slice::from_ref), |list| &list.elements);
            Cell::read(text, pieces.iter().filter_map(Value::as_string_lit))
        });
        let cells = cells.collect();
        Some(Self { json: text.into(), cells })
    }

    fn locate(&self, cell: &Cell, position: Position, unit: ColumnUnit) -> Option<Position> {
        let (code, json) = (Lines::new(&cell.code), Lines::new(&self.json));
        let found = json.position(*cell.offsets.get(code.offset(in_characters(&code, position, unit)))?);
        let before = json.line(found.line).chars().take(found.column as usize - 1);
        let column = before.map(|character| width(character, unit)).sum::<u32>() + 1;
        Some(Position { column, ..found })
    }

    fn locate_in_joined_cells(&self, mut position: Position) -> Option<Position> {
        for cell in self.cells.iter().filter(|cell| cell.is_python()) {
            let count = Lines::new(&cell.code).count();
            if position.line <= count {
                return self.locate(cell, position, ColumnUnit::Characters);
            }
            position.line -= count;
        }
        None
    }
}

impl Cell {
    fn read<'a>(json: &str, pieces: impl Iterator<Item = &'a StringLit<'a>>) -> Self {
        let (mut cell, mut at) = (Self::default(), 0);
        for piece in pieces {
            at = piece.range.start + 1;
            for character in piece.value.chars() {
                cell.code.push(character);
                cell.offsets.resize(cell.code.len(), at);
                at += match json.as_bytes().get(at..at + 2) {
                    Some(b"\\u") => 6 * character.len_utf16(),
                    Some([b'\\', _]) => 2,
                    _ => character.len_utf8(),
                };
            }
        }
        cell.offsets.push(at);
        cell
    }

    fn is_python(&self) -> bool {
        let mut magics =
            self.code.lines().filter_map(|line| line.split_whitespace().next()?.strip_prefix("%%"));
        magics.all(|magic| PYTHON_MAGICS.contains(&magic))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_position_in_code_is_found_past_prose_other_languages_and_escapes() {
        let json = r#"{"cells": [
            {"cell_type": "markdown", "source": ["prose\n"]},
            {"cell_type": "code", "source": "%%bash\nls"},
            {"cell_type": "code", "source": ["a = 1\n"]},
            {"cell_type": "code", "source": ["b = 2\n", "\"\ud83c\udf5cé\"; wrong"]}]}"#;
        let notebook = Notebook::parse(json.into()).unwrap();
        let in_cell = notebook.locate(&notebook.cells[2], Position { line: 2, column: 8 }, ColumnUnit::Utf16);
        assert_eq!(in_cell, notebook.locate_in_joined_cells(Position { line: 4, column: 7 }));
        assert!(json[Lines::new(json).offset(in_cell.unwrap())..].starts_with("wrong"));
    }
}
