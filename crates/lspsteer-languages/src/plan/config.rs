//! Reads a JSON, TOML or YAML config into one kind of value.

use jsonc_parser::ParseOptions;
use lspsteer_core::{Lines, Position, RelPath, Snapshot, without_bom};
use serde_json::Value;

/// Where a config stops making sense, and why.
pub(crate) struct ParseError {
    pub(crate) position: Position,
    pub(crate) message: String,
}

pub(crate) fn is_known_format(path: &RelPath) -> bool {
    matches!(path.extension(), "json" | "jsonc" | "toml")
}

/// TOML if the name says so, and otherwise JSON with comments and trailing commas.
pub(crate) fn parse(path: &RelPath, text: &str) -> Result<Value, ParseError> {
    let text = without_bom(text);
    let error = |offset, message| ParseError { position: Lines::new(text).position(offset), message };
    if path.extension() == "toml" {
        return toml::from_str(text)
            .map_err(|cause| error(cause.span().map_or(0, |span| span.start), cause.message().to_owned()));
    }
    let options = ParseOptions {
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        ..ParseOptions::default()
    };
    jsonc_parser::parse_to_serde_value(text, &options)
        .map_err(|cause| error(cause.range().start, cause.kind().to_string()))
}

/// Null for a file that is missing or does not parse.
pub(crate) fn read(snapshot: &Snapshot, path: &RelPath) -> Value {
    snapshot.text(path).and_then(|text| parse(path, text).ok()).unwrap_or_default()
}

/// As `read`.
pub(crate) fn read_yaml(snapshot: &Snapshot, path: &RelPath) -> Value {
    snapshot.text(path).and_then(|text| serde_yaml_ng::from_str(without_bom(text)).ok()).unwrap_or_default()
}

/// The strings of an array, or the one string.
pub(crate) fn strings(value: &Value) -> impl Iterator<Item = &str> {
    let values = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    values.iter().filter_map(Value::as_str)
}
