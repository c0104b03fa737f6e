//! Rewrites the results in `eval/README.md`.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

use crate::process::write;

/// Replaces what lies between `<!-- section -->` and the next `<!-- end -->`.
pub(crate) fn publish(section: &str, text: &str) -> Result<()> {
    let path = Path::new(crate::in_repository("eval/README.md"));
    let readme = fs::read_to_string(path)?;
    let opening = format!("<!-- {section} -->");
    let (before, rest) =
        readme.split_once(&opening).with_context(|| format!("eval/README.md has no {opening}"))?;
    let (_, after) = rest.split_once("<!-- end -->").with_context(|| format!("{opening} has no end"))?;
    write(path, format!("{before}{opening}\n{}\n<!-- end -->{after}", text.trim_end()))
}

/// Headings are separated by `|`. One that starts with `>` is over a column of numbers.
pub(crate) fn table(headings: &str, rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let titles: Vec<_> = headings.split('|').map(|heading| heading.trim_start_matches('>')).collect();
    let rules: String =
        headings.split('|').map(|heading| if heading.starts_with('>') { "--:|" } else { "---|" }).collect();
    let rows: String = rows.into_iter().map(|row| format!("| {} |\n", row.join(" | "))).collect();
    format!("| {} |\n|{rules}\n{rows}", titles.join(" | "))
}
