//! Settings from `LSPSTEER_*` variables. A variable that names no key is not ours, and is ignored.

use lspsteer_core::Problem;
use serde::Serialize;
use toml::{Table, Value};

use crate::file::reword;
use crate::load::leaves;
use crate::{CheckerSettings, LanguageSettings, ServerSettings, Settings};

/// The layer that one variable makes. `below` holds the names of the user's own languages, servers and checkers.
pub(crate) fn layer(variable: &str, text: &str, below: &Table) -> Option<Result<Table, Problem>> {
    let key = key(&variable.strip_prefix("LSPSTEER_")?.to_lowercase(), below)?;
    let error = match valid_layer(&key, text.into()) {
        Ok(layer) => return Some(Ok(layer)),
        Err(error) => error,
    };
    if let Some(layer) = other_readings(text).find_map(|value| valid_layer(&key, value).ok()) {
        return Some(Ok(layer));
    }
    let (message, hint) = reword(error.message());
    let hint = hint.unwrap_or_else(|| format!("correct or unset {variable}"));
    Some(Err(Problem::new(format!("{variable}: {message}")).with_hint(hint)))
}

/// The layer that sets `key` alone, if `value` has the type of that key.
fn valid_layer(key: &[String], value: Value) -> Result<Table, toml::de::Error> {
    let nested = key.iter().rfold(value, |value, name| Table::from_iter([(name.clone(), value)]).into());
    nested.clone().try_into::<Settings>()?;
    nested.try_into::<Table>()
}

/// What `text` may stand for besides a string: a TOML value, a switch, or a list between commas.
fn other_readings(text: &str) -> impl Iterator<Item = Value> {
    let switch = match text.to_lowercase().as_str() {
        "1" | "true" | "on" | "yes" => Some(true),
        "0" | "false" | "off" | "no" => Some(false),
        _ => None,
    };
    let list: Vec<_> = text.split(',').map(str::trim).collect();
    [text.parse().ok(), switch.map(Value::from), Some(list.into())].into_iter().flatten()
}

/// The key that a variable's name, in lower case and without its prefix, stands for.
fn key(name: &str, below: &Table) -> Option<Vec<String>> {
    if let Some(fixed) = keys(&Settings::default()).into_iter().find(|key| key.join("_") == name) {
        return Some(fixed);
    }
    let (section, rest) = name.split_once('_')?;
    let fields = match section {
        "languages" => keys(&LanguageSettings::default()),
        "servers" => keys(&ServerSettings::default()),
        "checkers" => keys(&CheckerSettings::default()),
        _ => return None,
    };
    let (entry, field) = fields
        .iter()
        .find_map(|field| Some((rest.strip_suffix(&field[0])?.strip_suffix('_')?, field[0].clone())))?;
    let mut known = below.get(section).and_then(Value::as_table).into_iter().flat_map(Table::keys);
    let known = known.find(|known| known.to_lowercase().replace('-', "_") == entry);
    Some(vec![section.to_owned(), known.cloned().unwrap_or_else(|| entry.replace('_', "-")), field])
}

fn keys(defaults: &impl Serialize) -> Vec<Vec<String>> {
    leaves(defaults).into_iter().map(|(key, _)| key).collect()
}
