//! Chooses among a language's servers, or says what is lacking.

use lspsteer_core::{Gap, GapKind, quote};

use super::{Found, Search};
use crate::catalog::Profile;

impl Search<'_> {
    /// The user's choice, or else the nearest of the language's checkers.
    pub(crate) fn checker(&self) -> Result<Found, Gap> {
        let language = self.language;
        if language.servers.is_empty() {
            return Err(crate::generic::no_checker(&language.title));
        }
        self.first_of(language.candidates())
    }

    /// The nearest of these servers; in one place, the first named.
    pub(crate) fn first_of(&self, names: &[String]) -> Result<Found, Gap> {
        let profiles: Vec<_> = names.iter().map(|name| &self.catalog.profiles[name]).collect();
        if let Some(&profile) = profiles.iter().find(|profile| profile.path.is_some()) {
            let program = self.find(profile).ok_or_else(|| self.missing(profile))?;
            return Ok(Found::new(profile, program));
        }
        let (last_resorts, others): (Vec<_>, Vec<_>) =
            profiles.iter().copied().partition(|profile| profile.is_last_resort);
        let places = self.places();
        for rank in [others, last_resorts] {
            for place in &places {
                for profile in &rank {
                    if let Some(program) = self.find_in(place, profile) {
                        return Ok(Found::new(profile, program));
                    }
                }
            }
        }
        Err(self.missing(profiles[0]))
    }

    pub(crate) fn missing(&self, profile: &Profile) -> Gap {
        let name = &profile.name;
        if let Some(path) = &profile.path {
            let reason =
                format!("`{}`, the program set for {name}, is missing or cannot run", quote(path, 200));
            return Gap::new(GapKind::NotInstalled, reason, format!("correct `servers.{name}.path`"));
        }
        let reason = format!("{name} is not installed, so {} is not checked", self.language.title);
        Gap::new(GapKind::NotInstalled, reason, profile.install_hint())
    }
}
