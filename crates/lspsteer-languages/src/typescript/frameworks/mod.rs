//! The packages whose own check is not plain `tsc`.

mod angular;
mod astro;
mod deno;
mod pretty;
mod svelte;
mod unit;
pub(super) mod vue;

use std::collections::BTreeMap;
use std::sync::Arc;

use lspsteer_core::{RelPath, Snapshot};

pub(super) use self::unit::own_unit;
use super::manifests::Manifests;
use crate::catalog::{Catalog, Definition};
use crate::plan::{config, folder_of, is_in_node_modules};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Framework {
    /// `vue-tsc`, which is tsc with one more kind of file.
    Vue,
    /// tsc, with a content mapper for the components that have this extension.
    Mapped(&'static str),
    Svelte,
    Astro,
    Angular,
    Deno,
}

/// Each kind of component, with the package that checks it.
const COMPONENTS: [(&str, &str, Framework); 3] = [
    ("vue", "vue-tsc", Framework::Vue),
    ("svelte", "svelte-check", Framework::Svelte),
    ("astro", "@astrojs/check", Framework::Astro),
];

pub(crate) struct Frameworks {
    pub(super) manifests: Arc<Manifests>,
    pub(super) by_folder: BTreeMap<RelPath, Framework>,
}

impl Framework {
    /// Of its components.
    pub(super) fn extension(self) -> Option<&'static str> {
        match self {
            Self::Mapped(extension) => Some(extension),
            Self::Angular => Some("html"),
            _ => COMPONENTS
                .iter()
                .find(|(_, _, framework)| *framework == self)
                .map(|(extension, _, _)| *extension),
        }
    }

    /// Whether TypeScript's own unit checks it. Otherwise it has a unit of its own.
    pub(super) fn is_compiled_as_typescript(self) -> bool {
        matches!(self, Self::Vue | Self::Mapped(_))
    }

    /// `base` with this framework's components among its sources.
    pub(super) fn extend(self, base: &Definition) -> Definition {
        let mut language = (*base.language).clone();
        language
            .extensions
            .extend(self.extension().map(|extension| (extension.to_owned(), extension.to_owned())));
        Definition { language: Arc::new(language), ..base.clone() }
    }
}

impl Frameworks {
    pub(crate) fn find(snapshot: &Snapshot, catalog: &Catalog) -> Self {
        let (manifests, mut by_folder) = (Arc::new(Manifests::read(snapshot)), BTreeMap::new());
        let is_enabled = |name: &str| {
            !catalog.disabled_names.contains(name) && !catalog.disabled_names.contains("typescript")
        };
        for path in
            snapshot.files().keys().filter(|path| !snapshot.is_generated(path) && !is_in_node_modules(path))
        {
            let package = || manifests.nearest(path);
            let found = match COMPONENTS.iter().find(|(extension, _, _)| path.extension() == *extension) {
                Some(&(extension, checker, framework)) => package()
                    .filter(|folder| is_enabled(extension) && !by_folder.contains_key(*folder))
                    .and_then(|folder| {
                        // svelteserver would run that config, which writes to the project.
                        let is_kit = framework == Framework::Svelte && has_kit_in_vite(snapshot, folder);
                        let own = (is_kit || manifests.provides(folder, checker)).then_some(framework);
                        Some((
                            folder.clone(),
                            is_mapped(snapshot, folder, extension)
                                .then_some(Framework::Mapped(extension))
                                .or(own)?,
                        ))
                    }),
                None if matches!(path.file_name(), "deno.json" | "deno.jsonc") && is_enabled("deno") => {
                    // A package that is also published for Deno is still checked by its own compiler.
                    Some((folder_of(path), Framework::Deno))
                        .filter(|(folder, _)| !manifests.declares(folder, "typescript"))
                }
                None if path.file_name().starts_with("tsconfig") && is_enabled("angular") => {
                    let has_options =
                        snapshot.text(path).is_some_and(|text| text.contains("\"angularCompilerOptions\""));
                    package()
                        .filter(|folder| has_options && manifests.provides(folder, "@angular/compiler-cli"))
                        .map(|folder| (folder.clone(), Framework::Angular))
                }
                None => None,
            };
            by_folder.extend(found);
        }
        // Astro's checker is the one that reads the other kinds of component too.
        for (folder, framework) in &mut by_folder {
            if is_enabled("astro")
                && manifests.declares(folder, "@astrojs/check")
                && !matches!(framework, Framework::Mapped(_))
            {
                *framework = Framework::Astro;
            }
        }
        Self { manifests, by_folder }
    }

    /// Whether the file is a component that its package's own checker answers for.
    pub(crate) fn checks_component(&self, path: &RelPath) -> bool {
        let framework = self.manifests.nearest(path).and_then(|folder| self.by_folder.get(folder));
        framework.is_some_and(|framework| framework.extension() == Some(path.extension()))
            && !is_in_node_modules(path)
    }
}

/// Whether the folder is a SvelteKit application whose only config is Vite's.
pub(crate) fn has_kit_in_vite(snapshot: &Snapshot, folder: &RelPath) -> bool {
    let configs = |name: &'static str| {
        let paths =
            ["js", "mjs", "cjs", "ts", "mts"].map(|ending| folder.join(&format!("{name}.config.{ending}")));
        paths.into_iter().flatten().filter_map(|path| snapshot.text(&path))
    };
    configs("svelte").next().is_none() && configs("vite").any(|text| text.contains("@sveltejs/kit/vite"))
}

/// A mapper's package says which files it takes, and its name is all that a snapshot has of that.
fn is_mapped(snapshot: &Snapshot, folder: &RelPath, extension: &str) -> bool {
    let mappers =
        folder.join("tsconfig.json").map(|path| config::read(snapshot, &path)["contentMappers"].clone());
    mappers.is_some_and(|mappers| mappers.to_string().contains(extension))
}
