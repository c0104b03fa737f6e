//! A client's environment variables, and the part of them that a server may see.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// The variables of the client that asked. It has no `Debug`, so that no value reaches a log.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Environment(pub BTreeMap<String, String>);

impl Environment {
    /// This process's variables, without those that are not UTF-8.
    pub fn current() -> Self {
        let variables = std::env::vars_os()
            .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
        Self(variables.collect())
    }

    /// A variable's value; an empty one counts as unset.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str).filter(|value| !value.is_empty())
    }

    /// The variables on the allow-list, and those that `extra` (the `pass_environment` setting) names.
    #[must_use]
    pub fn allowed(&self, _extra: &[String]) -> Self {
        todo!()
    }
}
