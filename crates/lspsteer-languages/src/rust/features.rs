//! The features of a workspace's packages, and the options that turn some of them on.

use std::collections::BTreeSet;

use cargo_metadata::{Edition, Metadata, Package};

#[derive(Clone, Copy)]
pub(super) struct Feature<'a> {
    pub(super) package: &'a Package,
    pub(super) name: &'a str,
}

pub(super) fn off_by_default(workspace: &Metadata) -> Vec<Feature<'_>> {
    let mut features = Vec::new();
    for package in &workspace.packages {
        let on = Feature { package, name: "default" }.implied();
        let off = package.features.keys().filter(|name| !on.contains(name.as_str()));
        features.extend(off.map(|name| Feature { package, name }));
    }
    features
}

pub(super) fn options<'a>(
    workspace: &Metadata,
    features: impl IntoIterator<Item = Feature<'a>>,
) -> Vec<String> {
    let spell = |Feature { package, name }: Feature<'_>| {
        // The resolver of editions before 2021 takes the root package's name for a dependency's.
        let is_root = package.manifest_path.parent() == Some(&workspace.workspace_root);
        let is_bare = is_root && (workspace.packages.len() == 1 || package.edition < Edition::E2021);
        if is_bare { name.to_owned() } else { format!("{}/{name}", package.name) }
    };
    vec!["--features".into(), features.into_iter().map(spell).collect::<Vec<_>>().join(",")]
}

impl<'a> Feature<'a> {
    /// Whether it turns on a feature or a dependency of one of these names.
    pub(super) fn involves(self, names: &BTreeSet<String>) -> bool {
        let mut parts = self.implied().into_iter().flat_map(|implied| implied.split(['/', ':', '?']));
        parts.any(|part| names.contains(part))
    }

    pub(super) fn involves_dependency(self) -> bool {
        self.implied().iter().any(|implied| implied.contains(['/', ':']))
    }

    /// The options that turn it on in place of those of its package's defaults that involve `rivals`, or else of
    /// them all. `None` if the package has no defaults.
    pub(super) fn options_without(
        self,
        rivals: &BTreeSet<String>,
        workspace: &'a Metadata,
    ) -> Option<Vec<String>> {
        let package = self.package;
        let defaults = package.features.get("default").filter(|defaults| !defaults.is_empty())?;
        let own = defaults.iter().filter(|name| package.features.contains_key(*name));
        let (dropped, mut kept): (Vec<_>, Vec<_>) =
            own.map(|name| Feature { package, name }).partition(|default| default.involves(rivals));
        if dropped.is_empty() {
            kept.clear();
        }
        let others =
            workspace.packages.iter().filter(|it| it.id != package.id && it.features.contains_key("default"));
        kept.extend(others.map(|package| Feature { package, name: "default" }).chain([self]));
        Some([vec!["--no-default-features".into()], options(workspace, kept)].concat())
    }

    /// Itself and all that it turns on, as the manifest spells them.
    fn implied(self) -> BTreeSet<&'a str> {
        let (mut implied, mut pending) = (BTreeSet::new(), vec![self.name]);
        while let Some(name) = pending.pop() {
            if implied.insert(name) {
                pending.extend(self.package.features.get(name).into_iter().flatten().map(String::as_str));
            }
        }
        implied
    }
}
