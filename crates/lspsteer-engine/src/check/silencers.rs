//! Names what a change does to keep a checker quiet, so that an error which was only hidden is not taken for fixed.

use lspsteer_checker::Silencer;
use lspsteer_config::PROJECT_FILE;
use lspsteer_core::note::shown_path;
use lspsteer_core::{RelPath, counted, quote};

use super::whole::Check;

const MOST_NAMED: usize = 5;

impl Check {
    /// A sentence for each kind, about the changed files that `is_own` accepts.
    pub(crate) fn silencers(&self, is_own: impl Fn(&RelPath) -> bool) -> Vec<String> {
        let (context, difference) = (&self.context, &*self.difference);
        let units = context.units(&difference.new);
        let is_written =
            |path: &&RelPath| !difference.new.is_generated(path) && !difference.old.is_generated(path);
        let paths: Vec<_> = difference
            .changes
            .iter()
            .map(|change| &change.path)
            .filter(is_written)
            .filter(|path| is_own(path))
            .collect();
        let mut found = context.project.configurations.ecosystems.silencers(difference, &paths);
        found.retain(|found| found.line.is_none() || units.iter().any(|unit| unit.is_source(&found.path)));
        let (marks, settings): (Vec<_>, Vec<_>) = found.iter().partition(|found| found.line.is_some());
        let sentences = [
            (!marks.is_empty()).then(|| {
                format!("This change adds {}: {}.", counted(marks.len(), "suppression"), list(&marks))
            }),
            (!settings.is_empty())
                .then(|| format!("This change loosens a checker's config: {}.", list(&settings))),
            (paths.iter().any(|path| path.as_str() == PROJECT_FILE))
                .then(|| format!("This change edits {PROJECT_FILE}, which says what is checked.")),
        ];
        sentences.into_iter().flatten().collect()
    }
}

fn list(silencers: &[&Silencer]) -> String {
    let describe = |Silencer { path, line, name }: &&Silencer| {
        let line = line.map(|line| format!(":{line}")).unwrap_or_default();
        format!("{}{line} `{}`", shown_path(path), quote(name, 60))
    };
    let mut named: Vec<_> = silencers.iter().take(MOST_NAMED).map(describe).collect();
    named
        .extend((silencers.len() > MOST_NAMED).then(|| format!("and {} more", silencers.len() - MOST_NAMED)));
    named.join(", ")
}
