//! Reads what `tsc --pretty --listFiles --diagnostics` prints.
//!
//! Only the pretty form says where an error ends. Its colours tell its own words from the code that it quotes.
//! It quotes the whole line with each error, though, so where a line may have thousands, the plain form is asked for.

use std::iter::Peekable;
use std::str::Lines;
use std::sync::LazyLock;

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_core::{Position, Range};
use regex::{Captures, Regex};

use crate::typescript::listing::listed_file;

const ERROR: &str = "\x1b[91merror\x1b[0m\x1b[90m TS";
const FILE: &str = "\x1b[96m";
const NUMBER: &str = ":\x1b[93m";
const GUTTER: &str = "\x1b[7m";
const RESET: &str = "\x1b[0m";

static PLAIN_ERROR: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(?:(\S.*?)\((\d+),(\d+)\): )?error TS(\d+): (.*)").expect("the expression is a constant")
});

#[derive(Clone, Debug, Default)]
pub(super) struct Printed {
    pub(super) errors: Vec<Error>,
    /// The program's files, by absolute paths.
    pub(super) files: Vec<Utf8PathBuf>,
    /// It gave the time that checking took, so no earlier error stopped it.
    pub(super) has_checked: bool,
    /// It gave its total time, which comes last.
    pub(super) has_times: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Error {
    /// The path is taken from the folder that tsc ran in. Lines are tsc's, which also end at U+2028 and U+2029.
    pub(super) place: Option<(Utf8PathBuf, Range)>,
    /// The place is only a start, and its column counts UTF-16 units.
    pub(super) is_plain: bool,
    pub(super) code: u32,
    pub(super) message: String,
}

/// `None` unless every error that it counted was read.
pub(super) fn parse(output: &str) -> Option<Printed> {
    let mut printed = Printed::default();
    let mut counted = 0;
    let mut lines = output.lines().peekable();
    while let Some(line) = lines.next() {
        if is_heading(line) {
            printed.errors.push(error(line, &mut lines)?);
        } else if let Some(groups) = PLAIN_ERROR.captures(line) {
            printed.errors.push(plain_error(&groups, &mut lines)?);
            counted += 1;
        } else if Utf8Path::new(line).is_absolute() {
            printed.files.push(listed_file(line));
        } else if let Some(rest) = line.strip_prefix("Found ") {
            counted = rest.split(' ').next()?.parse().ok()?;
        }
        printed.has_checked |= line.starts_with("Check time:");
        printed.has_times |= line.starts_with("Total time:");
    }
    (counted == printed.errors.len()).then_some(printed)
}

fn is_heading(line: &str) -> bool {
    line.starts_with(ERROR) || (line.starts_with(FILE) && line.contains(ERROR))
}

fn error(heading: &str, lines: &mut Peekable<Lines<'_>>) -> Option<Error> {
    let (place, rest) = heading.split_once(ERROR)?;
    let (code, message) = rest.split_once(": ")?;
    let message = with_causes(message.strip_prefix(RESET)?, lines);
    let place = if place.is_empty() { None } else { Some(file_and_range(place, lines)?) };
    Some(Error { place, is_plain: false, code: code.parse().ok()?, message })
}

fn plain_error(groups: &Captures<'_>, lines: &mut Peekable<Lines<'_>>) -> Option<Error> {
    let place = groups.get(1).and_then(|file| {
        let start = Position { line: groups[2].parse().ok()?, column: groups[3].parse().ok()? };
        Some((file.as_str().into(), Range { start, end: start }))
    });
    Some(Error {
        place,
        is_plain: true,
        code: groups[4].parse().ok()?,
        message: with_causes(&groups[5], lines),
    })
}

fn with_causes(message: &str, lines: &mut Peekable<Lines<'_>>) -> String {
    let causes = std::iter::from_fn(|| lines.next_if(|line| line.starts_with(' ')));
    causes.fold(message.to_owned(), |message, cause| message + "\n" + cause)
}

fn file_and_range(place: &str, lines: &mut Peekable<Lines<'_>>) -> Option<(Utf8PathBuf, Range)> {
    let mut parts = place.strip_prefix(FILE)?.split(RESET);
    let file = parts.next()?.into();
    let mut number = || parts.next()?.strip_prefix(NUMBER)?.parse::<u32>().ok();
    let (line, column) = (number()?, number()?);

    let mut range = Range { start: Position { line, column }, end: Position { line, column } };
    lines.next_if(|line| line.is_empty());
    while let Some(row) = lines.next_if(|line| line.starts_with(GUTTER)) {
        let (gutter, code) = row.strip_prefix(GUTTER)?.split_once(RESET)?;
        // A long range has `...` in place of its middle.
        let Ok(number) = gutter.trim().parse() else { continue };
        let code = code.strip_prefix(' ')?;
        let marks = lines.next()?.matches('~').count() as u32;
        let mut before = 0;
        if number == line {
            before = column.saturating_sub(1);
            range.start.column = characters(code, before) + 1;
        }
        range.end = Position { line: number, column: characters(code, before + marks) + 1 };
    }
    Some((file, range))
}

/// How many characters the first `units` UTF-16 units of a line hold. tsc leaves out the spaces at its end.
fn characters(line: &str, units: u32) -> u32 {
    let widths = line.chars().map(|character| character.len_utf16() as u32).chain(std::iter::repeat(1));
    let ends = widths.scan(0, |end, width| {
        *end += width;
        Some(*end)
    });
    ends.take_while(|&end| end <= units).count() as u32
}

#[cfg(test)]
mod tests {
    use super::*;

    const OUTPUT: &str = "\
^[91merror^[0m^[90m TS2688: ^[0mNo types.
  Because.
^[96ma: b.ts^[0m:^[93m4^[0m:^[93m7^[0m - ^[91merror^[0m^[90m TS2345: ^[0mWrong.
  Very.

^[7m  4^[0m f(\"🍜\"{
^[7m   ^[0m ^[91m      ~^[0m
^[7m...^[0m 
^[7m  8^[0m /~🍜});
^[7m   ^[0m ^[91m~~~~~^[0m

  ^[96mc.ts^[0m:^[93m2^[0m:^[93m1^[0m
    ^[7m2^[0m function f() {}
    ^[7m ^[0m ^[96m~~~~~~~~^[0m
    Declared here.

/p/a: b.ts

Found 2 errors in 1 file.
Check time: 1s
Total time: 2s
";

    #[test]
    fn an_error_has_its_chain_and_its_range_in_characters() {
        let printed = parse(&OUTPUT.replace('^', "\x1b")).unwrap();
        let range = Range { start: Position { line: 4, column: 6 }, end: Position { line: 8, column: 5 } };
        let expected = [
            Error { place: None, is_plain: false, code: 2688, message: "No types.\n  Because.".into() },
            Error {
                place: Some(("a: b.ts".into(), range)),
                is_plain: false,
                code: 2345,
                message: "Wrong.\n  Very.".into(),
            },
        ];
        assert_eq!(printed.errors, expected);
        assert_eq!((printed.files, printed.has_checked), (vec!["/p/a: b.ts".into()], true));
    }

    #[test]
    fn output_that_is_cut_short_or_in_another_form_is_not_read() {
        let coloured = OUTPUT.replace('^', "\x1b");
        for output in [OUTPUT, coloured.split("Found").next().unwrap()] {
            assert!(parse(output).is_none(), "{output}");
        }
        assert!(!parse(coloured.split("Total").next().unwrap()).unwrap().has_times);
    }
}
