//! Merges our rule into a Markdown file of the user's, as a section between two marks.

use super::line_ends::last_line_end;
use super::merge::{Direction, Flaw};

const SECTION_START: &str = "<!-- lspsteer:start -->";
const SECTION_END: &str = "<!-- lspsteer:end -->";

pub(super) fn edit_section(text: &str, section: &str, direction: Direction) -> Result<String, Flaw> {
    let newline =
        last_line_end(text.split_once(SECTION_END).map_or(text, |(through_section, _)| through_section));
    let block = format!("{SECTION_START}\n{section}{SECTION_END}").replace('\n', newline);
    let Some(start) = text.find(SECTION_START) else {
        return Ok(match direction {
            Direction::Remove => text.to_owned(),
            Direction::Add if text.is_empty() => format!("{block}{newline}"),
            Direction::Add if text.ends_with('\n') => format!("{text}{newline}{block}{newline}"),
            Direction::Add => format!("{text}{newline}{newline}{block}"),
        });
    };
    let unclosed = || Flaw::at(text, start, format!("{SECTION_START} has no {SECTION_END}"));
    let end = start + text[start..].find(SECTION_END).ok_or_else(unclosed)? + SECTION_END.len();
    let (before, after) = (&text[..start], &text[end..]);
    Ok(match (direction, before.strip_suffix(&newline.repeat(2))) {
        (Direction::Add, _) => format!("{before}{block}{after}"),
        (Direction::Remove, Some(before)) => format!("{before}{after}"),
        (Direction::Remove, None) => format!("{before}{}", after.strip_prefix(newline).unwrap_or(after)),
    })
}
