//! Reads one config file, and words what is wrong with it.

use std::fs;
use std::io::ErrorKind;

use camino::Utf8Path;
use lspsteer_core::{Lines, Problem, quote, without_bom};
use toml::Table;

use crate::Settings;

const LARGEST_FILE: u64 = 1 << 20;

/// What text copied from a web page or a word processor brings along.
const LOOK_ALIKES: &str = "\u{a0}\u{200b}\u{202f}\u{3000}\u{feff}‘’“”";

/// The keys that the file sets, all of them valid. A missing file sets none.
pub(crate) fn read(path: &Utf8Path) -> Result<Table, Problem> {
    let unreadable = |reason: &str| Problem::new(format!("cannot read {path}: {reason}"));
    match fs::metadata(path) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            return Ok(Table::new());
        }
        // A link to a pipe or a device would hang every hook.
        Ok(metadata) if !metadata.is_file() || metadata.len() > LARGEST_FILE => {
            return Err(unreadable("it is not a regular file of at most 1 MiB"));
        }
        _ => {}
    }
    let text = fs::read_to_string(path).map_err(|error| match error.kind() {
        ErrorKind::InvalidData => unreadable("it is not UTF-8").with_hint("save it with the UTF-8 encoding"),
        _ => unreadable(&error.to_string()),
    })?;
    let text = without_bom(&text);
    let explain = |error| explain(path, text, &error);
    toml::from_str::<Settings>(text).map_err(explain)?;
    toml::from_str(text).map_err(explain)
}

fn explain(path: &Utf8Path, text: &str, error: &toml::de::Error) -> Problem {
    let lines = Lines::new(text);
    let line = lines.position(error.span().map_or(0, |span| span.start)).line;
    let (message, hint) = reword(error.message());
    // Only the key is shown: a value may be a secret, and a hook passes this on.
    let key = lines.line(line).split_once('=').map(|(key, _)| quote(key, 80));
    let place = key.filter(|_| hint.is_none()).map(|key| format!("`{key}`: ")).unwrap_or_default();
    let pasted = lines.line(line).chars().find(|character| LOOK_ALIKES.contains(*character));
    let hint = hint.unwrap_or_else(|| match pasted.map(u32::from) {
        Some(code) => format!("that line has U+{code:04X}, which only looks like a plain space or quote"),
        None => "correct that line; `lspsteer config` lists the keys".to_owned(),
    });
    Problem::new(format!("{path}:{line}: {place}{message}")).with_hint(hint)
}

/// Puts serde's message in a user's words. For a name that is not known, the hint is the nearest one.
pub(crate) fn reword(message: &str) -> (String, Option<String>) {
    let Some((noun, given, expected)) = unknown_name(message) else {
        return (reword_wrong_type(message).unwrap_or_else(|| quote(message, 200)), None);
    };
    let valid: Vec<&str> = expected.split('`').skip(1).step_by(2).collect();
    let likeness = |name: &str| strsim::jaro_winkler(name, &given.to_lowercase());
    let nearest = valid.iter().max_by(|first, second| likeness(first).total_cmp(&likeness(second)));
    let nearest = nearest.map(|name| format!("; the nearest valid {noun} is `{name}`")).unwrap_or_default();
    let hint = format!("the {noun}s here are {}", valid.join(", "));
    (format!("unknown {noun} `{}`{nearest}", quote(given, 80)), Some(hint))
}

/// Takes apart serde's message about an unknown name: our word for it, the name, and the valid ones.
fn unknown_name(message: &str) -> Option<(&'static str, &str, &str)> {
    let (noun, rest) = match message.strip_prefix("unknown field `") {
        Some(rest) => ("key", rest),
        None => ("value", message.strip_prefix("unknown variant `")?),
    };
    let (given, expected) = rest.rsplit_once("`, expected")?;
    Some((noun, given, expected))
}

/// Names the types as TOML does, and leaves out the value that serde quotes.
fn reword_wrong_type(message: &str) -> Option<String> {
    let (_, expected) = message.strip_prefix("invalid ")?.rsplit_once(", expected ")?;
    let expected = match expected {
        "u64" | "usize" => "a whole number from 0 up, without quotes",
        "u8" => "a whole number from 0 to 255, without quotes",
        "f64" => "a number of seconds, without quotes",
        "a boolean" => "true or false, without quotes",
        "a sequence" => "a list in square brackets",
        _ if expected == "a map" || expected.starts_with("struct ") => "a table",
        _ => expected,
    };
    Some(format!("expected {expected}"))
}
