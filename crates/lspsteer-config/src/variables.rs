//! Settings from `LSPSTEER_*` variables. A variable that names no key is not ours, and is ignored.

use lspsteer_core::Problem;
use toml::{Table, Value};

use crate::file::reword;
use crate::load::leaves;
use crate::{LanguageSettings, ServerSettings, Settings};

/// The layer that one variable makes. `below` holds the names of the user's own languages and servers.
pub(crate) fn layer(variable: &str, text: &str, below: &Table) -> Option<Result<Table, Problem>> {
    let key = key(&variable.strip_prefix("LSPSTEER_")?.to_lowercase(), below)?;
    let attempt = |value: Value| {
        let nested = key.iter().rfold(value, |value, name| Table::from_iter([(name.clone(), value)]).into());
        nested.clone().try_into::<Settings>()?;
        nested.try_into::<Table>()
    };
    let switch = match text.to_lowercase().as_str() {
        "1" | "true" | "on" | "yes" => Some(true),
        "0" | "false" | "off" | "no" => Some(false),
        _ => None,
    };
    let list = text.split(',').map(str::trim).collect::<Vec<_>>();
    let as_text = attempt(text.into());
    let readings = [text.parse().ok(), switch.map(Value::from), Some(list.into())];
    Some(as_text.or_else(|error| {
        readings.into_iter().flatten().find_map(|value| attempt(value).ok()).ok_or_else(|| {
            let (message, hint) = reword(error.message());
            let hint = hint.unwrap_or_else(|| format!("correct or unset {variable}"));
            Problem::new(format!("{variable}: {message}")).with_hint(hint)
        })
    }))
}

fn key(name: &str, below: &Table) -> Option<Vec<String>> {
    let fixed = keys(&Settings::default()).find(|key| key.join("_") == name);
    fixed.or_else(|| {
        let (section, rest) = name.split_once('_')?;
        let mut fields = match section {
            "languages" => keys(&LanguageSettings::default()),
            "servers" => keys(&ServerSettings::default()),
            _ => return None,
        };
        let (entry, field) = fields
            .find_map(|field| Some((rest.strip_suffix(&field[0])?.strip_suffix('_')?, field[0].clone())))?;
        let mut known = below.get(section).and_then(Value::as_table).into_iter().flat_map(Table::keys);
        let known = known.find(|known| known.to_lowercase().replace('-', "_") == entry);
        Some(vec![section.to_owned(), known.cloned().unwrap_or_else(|| entry.replace('_', "-")), field])
    })
}

fn keys(defaults: &impl serde::Serialize) -> std::vec::IntoIter<Vec<String>> {
    leaves(defaults).into_iter().map(|(key, _)| key).collect::<Vec<_>>().into_iter()
}
