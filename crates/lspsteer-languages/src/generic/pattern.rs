//! Reads findings from plain text, by a regular expression.

use std::borrow::Cow;
use std::sync::LazyLock;

use camino::Utf8Path;
use lspsteer_core::{Diagnostic, Position, Range, Severity, quote, without_bom};
use regex::{Captures, Regex, RegexBuilder};

use super::printed::Printed;

const GROUPS: [&str; 6] = ["file", "line", "column", "severity", "code", "message"];

/// A group's name can be used only once, so the code after the message has its own.
const DEFAULT: &str = r"(?x)
    ^ (?<file> [^\s:] [^:\n]* ) : (?<line> \d+ ) : (?: (?<column> \d+ ) : )? [\ \t]*
    (?: (?<severity> (?i: (?:fatal\ )? error | fatal | warning | note | info | hint | help | style ) )
        (?: \[ (?<code> [^\]\n]+ ) \] :? | : ) [\ \t]* )?
    (?<message> \S .*? ) (?: [\ \t]+ \[ (?<final_code> [\w./@=+-]+ ) \] )? [\ \t]* $";

static COLOURS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\x1b\[[0-9;]*[mK]").expect("the expression is a constant"));

pub(crate) struct Pattern(Regex);

impl Pattern {
    /// The error is a clause for a reader.
    pub(crate) fn new(written: Option<&str>) -> Result<Self, String> {
        let regex =
            RegexBuilder::new(written.unwrap_or(DEFAULT)).multi_line(true).build().map_err(|error| {
                let error = error.to_string();
                quote(error.lines().last().unwrap_or_default().trim_start_matches("error: "), 200)
            })?;
        let names: Vec<_> = regex.capture_names().flatten().collect();
        if let Some(name) = ["file", "message"].iter().find(|name| !names.contains(name)) {
            return Err(format!("it has no group `(?<{name}>…)`"));
        }
        match names.iter().find(|name| written.is_some() && !GROUPS.contains(name)) {
            Some(name) => Err(format!("the group `{name}` is not one of {}", GROUPS.join(", "))),
            None => Ok(Self(regex)),
        }
    }

    /// Files count from `folder`. A time or a line of a stack trace can look like a finding, so a match with no
    /// severity counts only if `is_project_file` holds for its file.
    pub(crate) fn read(
        &self,
        text: &str,
        folder: &Utf8Path,
        source: &str,
        is_project_file: impl Fn(&Utf8Path) -> bool,
    ) -> Vec<Printed> {
        let text = without_colours(without_bom(text)).replace("\r\n", "\n");
        let printed = |groups: Captures<'_>| {
            let group =
                |name| groups.name(name).map(|found| found.as_str().trim()).filter(|text| !text.is_empty());
            let number = |name| group(name).and_then(|text| text.parse().ok()).unwrap_or(1).max(1);
            let path = group("file").map(|file| folder.join(file));
            if group("severity").is_none() && path.as_deref().is_some_and(|path| !is_project_file(path)) {
                return None;
            }
            let start = Position { line: number("line"), column: number("column") };
            let diagnostic = Diagnostic {
                range: Range { start, end: start },
                severity: severity(&group("severity").unwrap_or_default().to_lowercase())?,
                source: source.to_owned(),
                code: group("code").or_else(|| group("final_code")).unwrap_or_default().to_owned(),
                message: group("message").or_else(|| group("code"))?.to_owned(),
                is_syntax: false,
            };
            Some(Printed { path, diagnostic })
        };
        self.0.captures_iter(&text).filter_map(printed).collect()
    }
}

pub(crate) fn without_colours(text: &str) -> Cow<'_, str> {
    COLOURS.replace_all(text, "")
}

fn severity(word: &str) -> Option<Severity> {
    match word {
        "note" | "notice" | "info" | "information" | "hint" | "help" | "style" => None,
        _ if word.starts_with('w') => Some(Severity::Warning),
        _ => Some(Severity::Error),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_default_reads_the_usual_forms_and_nothing_else() {
        let text = "a b.x:3:7: error: takes list[int]  [arg-type]\r\n\
            \x1b[1ma.x:4:\x1b[0m warning[old]: dated\n\
            a.x:5:1: E501 too long\n\
            a.x:5:1: note: see above\n\
            12:30:45: starting\n\
            /lib/tool.rb:9:in `run'\n\
            Found 2 errors\n";
        let is_project_file = |path: &Utf8Path| path.extension() == Some("x");
        let printed = Pattern::new(None).unwrap().read(text, "/p".into(), "x", is_project_file);
        let describe = |Printed { path, diagnostic: Diagnostic { range, severity, code, message, .. } }| {
            format!(
                "{}:{}:{} {severity:?} [{code}] {message}",
                path.unwrap(),
                range.start.line,
                range.start.column
            )
        };
        assert_eq!(
            Vec::from_iter(printed.into_iter().map(describe)),
            [
                "/p/a b.x:3:7 Error [arg-type] takes list[int]",
                "/p/a.x:4:1 Warning [old] dated",
                "/p/a.x:5:1 Error [] E501 too long"
            ]
        );
    }
}
