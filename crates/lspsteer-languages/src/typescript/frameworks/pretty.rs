//! Reads findings in the form of `tsc --pretty` without its colours, which `ngc` and `astro-check` print.

use std::sync::LazyLock;

use camino::Utf8Path;
use lspsteer_core::{Position, Severity};
use regex::Regex;

use crate::generic::batch::without_dots;
use crate::generic::printed::Printed;
use crate::generic::tool::diagnostic;

/// A heading, the lines that continue its message, then perhaps a line of the source with marks below it.
static FINDING: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?mx)
        ^ (?: (?<file> \S .*? ) : (?<line> \d+ ) : (?<column> \d+ ) \ -\ )? (?<severity> error | warning ) \ ?
        (?: TS (?<number> \d+ ) | ts\( (?<wrapped> \d+ ) \) | (?<code> [^\s:]+ ) )? :\ (?<message> .* (?: \n\ +\S.* )* )
        (?: \n\n \ *\d+\ .* \n \ + (?<marks> ~+ ) $ )?";
    Regex::new(pattern).expect("the expression is a constant")
});

pub(super) fn findings(text: &str, folder: &Utf8Path, source: &str) -> Vec<Printed> {
    let text = text.replace("\r\n", "\n");
    let printed = FINDING.captures_iter(&text).map(|groups| {
        let group = |name| groups.name(name).map(|found| found.as_str());
        let number = |name| group(name).and_then(|digits| digits.parse().ok()).unwrap_or(1);
        let start = Position { line: number("line"), column: number("column") };
        let mut diagnostic = match group("number").or(group("wrapped")) {
            Some(code) => diagnostic("ts", code, &groups["message"], start),
            None => diagnostic(source, group("code").unwrap_or_default(), &groups["message"], start),
        };
        diagnostic.range.end.column += group("marks").map_or(0, str::len) as u32;
        diagnostic.severity =
            if &groups["severity"] == "error" { Severity::Error } else { Severity::Warning };
        Printed { path: group("file").map(|file| without_dots(&folder.join(file))), diagnostic }
    });
    printed.collect()
}
