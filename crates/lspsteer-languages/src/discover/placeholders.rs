//! Fills in the `{name}`s of a profile's arguments, variables and settings.

use std::collections::BTreeMap;

use lspsteer_os::Command;
use serde_json::{Map, Value, json};

use crate::catalog::Profile;

/// What discovery found, by the name of its placeholder. Null stands for no value.
pub(crate) type Values = Vec<(&'static str, Value)>;

/// The value of each `{name}`. Braces around any other name are plain text.
pub(crate) struct Placeholders(BTreeMap<String, Value>);

impl Placeholders {
    pub(crate) fn new(profile: &Profile, values: &Values, private: &str) -> Self {
        let found = values.iter().cloned().chain([("private", json!(private))]);
        let mut placeholders = Self(found.map(|(name, value)| (name.to_owned(), value)).collect());
        for (name, option) in &profile.options {
            placeholders.0.insert(name.clone(), placeholders.fill(&option.value).into());
        }
        placeholders
    }

    /// `None` if a placeholder in the text has no value.
    fn fill(&self, text: &str) -> Option<String> {
        let mut parts = text.split('{');
        let mut filled = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            match part.split_once('}').and_then(|(name, rest)| Some((self.0.get(name)?, rest))) {
                Some((value, rest)) => filled.extend([value.as_str()?, rest]),
                None => filled.extend(["{", part]),
            }
        }
        Some(filled)
    }

    pub(crate) fn fill_object(&self, object: &Map<String, Value>) -> Value {
        object.iter().filter_map(|(key, value)| Some((key.clone(), self.fill_value(value)?))).collect()
    }

    fn fill_value(&self, value: &Value) -> Option<Value> {
        let list = |text: &str| {
            self.0.get(text.strip_prefix('{')?.strip_suffix('}')?).filter(|value| value.is_array())
        };
        match value {
            Value::String(text) => list(text).cloned().or_else(|| self.fill(text).map(Value::String)),
            Value::Array(items) => Some(items.iter().filter_map(|item| self.fill_value(item)).collect()),
            Value::Object(object) => Some(self.fill_object(object)),
            other => Some(other.clone()),
        }
    }

    /// Gives the command the profile's arguments and variables.
    pub(crate) fn apply(&self, profile: &Profile, command: &mut Command) {
        command.arguments = profile.args.iter().filter_map(|argument| self.fill(argument)).collect();
        let variables =
            profile.environment.iter().filter_map(|(name, value)| Some((name.clone(), self.fill(value)?)));
        command.environment.extend(variables);
    }
}
