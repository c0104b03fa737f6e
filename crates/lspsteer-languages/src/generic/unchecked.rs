//! Every programming language that nothing checks. A changed source there is a gap, so that it never passes as clean.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use lspsteer_checker::{Ecosystem, Host, Launch, Role, Subproject, Unaffected, Unit};
use lspsteer_core::{Content, Gap, GapKind, RelPath, Snapshot};

use crate::catalog::Catalog;
use crate::catalog::linguist::{self, ListedLanguage};
use crate::plan::is_in_node_modules;

pub(crate) struct Unchecked {
    pub(crate) catalog: Arc<Catalog>,
    /// Those of the catalog's languages.
    pub(crate) ecosystems: Vec<Arc<dyn Ecosystem>>,
}

struct UncheckedSources {
    extensions: BTreeSet<String>,
    gap: Gap,
}

impl Ecosystem for Unchecked {
    fn language(&self) -> &str {
        "other"
    }

    fn checker_names(&self) -> Vec<String> {
        Vec::new()
    }

    fn plan(&self, snapshot: &Snapshot) -> Vec<Unit> {
        let is_checked_by_command = self.catalog.coverage_by_commands(snapshot);
        let mut by_title: BTreeMap<_, (&ListedLanguage, Vec<RelPath>)> = BTreeMap::new();
        for (path, entry) in snapshot.files() {
            if let Some(language) = self.language_of(path)
                && !matches!(entry.content, Content::Link(_))
                && !is_checked_by_command(path)
            {
                by_title.entry(language.title).or_insert((language, Vec::new())).1.push(path.clone());
            }
        }
        // A compiler can be given sources of another language, as a C compiler is given assembly.
        for ecosystem in &self.ecosystems {
            if by_title.values().flat_map(|(_, files)| files).any(|file| ecosystem.keeps_text(file)) {
                let units = ecosystem.plan(snapshot);
                for (_, files) in by_title.values_mut() {
                    files.retain(|file| !units.iter().any(|unit| unit.has(file)));
                }
            }
        }
        by_title.retain(|_, (_, files)| !files.is_empty());
        by_title.into_values().map(|(language, files)| self.unit(language, files)).collect()
    }

    fn shapes_plan(&self, _path: &RelPath) -> bool {
        false
    }

    fn keeps_text(&self, _path: &RelPath) -> bool {
        false
    }
}

impl Unchecked {
    fn language_of(&self, path: &RelPath) -> Option<&'static ListedLanguage> {
        let catalog = &self.catalog;
        if catalog.extensions.contains(path.extension()) {
            return None;
        }
        let languages = linguist::languages_of(path.extension());
        let likeliest = languages.first()?;
        // Such as a C++ template's body, which is checked through the sources that include it.
        let is_part_of = |ecosystem: &Arc<dyn Ecosystem>| {
            ecosystem.language() == likeliest.name && ecosystem.keeps_text(path)
        };
        let is_left_out = !is_own_source(path)
            || languages.iter().any(|language| catalog.disabled_names.contains(&language.name))
            || catalog.disabled.iter().any(|language| language.is_source(path))
            || self.ecosystems.iter().any(is_part_of);
        (!is_left_out).then_some(likeliest)
    }

    fn unit(&self, language: &ListedLanguage, files: Vec<RelPath>) -> Unit {
        let extensions: BTreeSet<_> = files.iter().map(|file| file.extension().to_owned()).collect();
        let mut subject = language.title.to_owned();
        if !self.catalog.servers_of(&language.name).is_empty() {
            subject += &format!(" in .{} files", Vec::from_iter(extensions.iter().cloned()).join(" or ."));
        }
        Unit {
            language: language.name.clone(),
            // The language's own name may be that of a unit with a checker, for its other extensions.
            checker: format!("no checker for {}", language.title),
            folder: RelPath::root(),
            files: files.into(),
            subproject: Arc::new(UncheckedSources { extensions, gap: no_checker(&subject) }),
        }
    }
}

impl Subproject for UncheckedSources {
    fn is_source(&self, path: &RelPath) -> bool {
        self.extensions.contains(path.extension()) && is_own_source(path)
    }

    fn always_reads(&self, path: &RelPath) -> bool {
        self.is_source(path)
    }

    fn may_read(&self, path: &RelPath) -> bool {
        self.is_source(path)
    }

    fn locate(&self, _unit: &Unit, role: Role, _host: &Host<'_>) -> Option<Result<Launch, Gap>> {
        (role != Role::Judge).then(|| Err(self.gap.clone()))
    }

    /// The gap is on the changed files. A deleted one cannot bear it, so then those that remain do.
    fn unaffected(&self, unit: &Unit, _old: &Snapshot, new: &Snapshot, changed: &[RelPath]) -> Unaffected {
        let changed: BTreeSet<_> = changed.iter().collect();
        if changed.iter().all(|path| !new.contains(path)) {
            return Unaffected::new();
        }
        unit.files.iter().filter(|file| !changed.contains(file)).cloned().collect()
    }
}

pub(crate) fn no_checker(subject: &str) -> Gap {
    let reason = format!("lspsteer has no checker for {subject}");
    Gap::new(GapKind::NotInstalled, reason, "add a server or a checker for it in lspsteer.toml")
}

/// Not a package's, and not a build's config.
fn is_own_source(path: &RelPath) -> bool {
    !is_in_node_modules(path) && !path.as_str().ends_with(".gradle.kts")
}
