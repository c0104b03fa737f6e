//! The names that a TypeScript import may stand for, under any of the project's configs.

use std::collections::{BTreeSet, HashSet};

use lspsteer_core::{RelPath, Snapshot};
use serde_json::Value;

use super::roots::is_relative;
use crate::plan::config::strings;
use crate::syntax::graph::{Key, Name, folders, suffixes};
use crate::syntax::{Resolver, Visibility};
use crate::typescript::installed::Installed;
use crate::typescript::manifests::{Manifests, match_star, nested_strings, split_package};
use crate::typescript::tsconfig::{InSnapshot, Tsconfig};

pub(super) const EXTENSIONS: [&str; 11] =
    [".d.ts", ".d.mts", ".d.cts", ".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs"];
const COMPONENTS: [&str; 4] = ["vue", "svelte", "astro", "mdx"];
const NODE_MODULES: &str = "assert buffer child_process crypto events fs http https module net os path \
    process readline stream tls url util worker_threads zlib";

pub(super) struct ModuleNames<'a> {
    snapshot: &'a Snapshot,
    manifests: Manifests,
    /// Each pattern of `paths` with one of its targets.
    aliases: BTreeSet<(String, String)>,
    /// Packages and aliases by which an installed package can import the project's files.
    published: HashSet<Key>,
    /// Aliases that replace an installed package, also for the declarations of globals that import it.
    replacements: HashSet<Key>,
    /// The dependencies that are declared.
    installed: HashSet<String>,
    on_disk: &'a Installed,
    /// Dependencies that are links, perhaps under another name than their own.
    linked: HashSet<String>,
    jsx_sources: BTreeSet<String>,
    /// A config makes JSX call something other than `React`.
    has_jsx_factory: bool,
    has_references: bool,
    /// The folders of the packages that have components, which can pass on what the graph does not see.
    with_components: HashSet<RelPath>,
    /// A config has a base that cannot be read, which may set `moduleSuffixes`.
    may_have_suffixes: bool,
    /// A config may make a declaration file of the project stand for a package.
    may_have_stubs: bool,
}

impl<'a> ModuleNames<'a> {
    /// `None` if a config cannot be read, or lets any import mean any file.
    pub(super) fn new(snapshot: &'a Snapshot, on_disk: &'a Installed) -> Option<Self> {
        let mut modules = Self {
            snapshot,
            manifests: Manifests::read(snapshot),
            aliases: BTreeSet::new(),
            published: HashSet::new(),
            replacements: HashSet::new(),
            installed: HashSet::new(),
            on_disk,
            linked: on_disk.links.iter().cloned().collect(),
            jsx_sources: BTreeSet::from(["react".to_owned()]),
            has_jsx_factory: false,
            has_references: false,
            with_components: (snapshot.files().keys())
                .filter(|path| COMPONENTS.contains(&path.extension()))
                .flat_map(RelPath::ancestors)
                .collect(),
            may_have_suffixes: false,
            may_have_stubs: false,
        };
        modules.read_manifests()?;
        for config in (InSnapshot { snapshot, manifests: &modules.manifests }).all_configs() {
            modules.read_config(&config)?;
        }
        Some(modules)
    }

    fn read_manifests(&mut self) -> Option<()> {
        for (folder, manifest) in &self.manifests.by_folder {
            manifest.as_object()?;
            // The root package is not linked into its own `node_modules`.
            if manifest["name"].is_string() && manifest["private"] != true && !folder.is_root() {
                self.published.insert(Name::Below(folder.as_str()).key());
            }
        }
        for dependency in self.manifests.dependencies() {
            if dependency.is_link() { &mut self.linked } else { &mut self.installed }
                .insert(dependency.name.to_owned());
            self.published
                .extend(dependency.linked_folder().map(|folder| Name::Below(folder.as_str()).key()));
        }
        Some(())
    }

    fn read_config(&mut self, config: &Tsconfig) -> Option<()> {
        let is_set = |name| !config.option(name).is_null();
        if config.chain.iter().any(|(_, value)| value.is_null())
            || is_set("rootDirs")
            || is_set("moduleSuffixes")
        {
            return None;
        }
        self.may_have_suffixes |= !config.outside_bases.is_empty();
        self.may_have_stubs |= is_set("typeRoots") || is_set("baseUrl") || !config.outside_bases.is_empty();
        self.has_jsx_factory |=
            ["jsxFactory", "jsxFragmentFactory", "reactNamespace"].into_iter().any(is_set);
        self.has_references |= config.references().next().is_some();
        self.jsx_sources.extend(strings(config.option("jsxImportSource")).map(str::to_owned));
        // `baseUrl` and `paths` also apply inside installed packages.
        if let Some(base) = config.option("baseUrl").as_str() {
            let names = self.installed.iter().map(String::as_str).chain(NODE_MODULES.split(' '));
            let folders: Vec<_> = config
                .chain
                .iter()
                .filter_map(|(path, _)| {
                    path.parent()?.join(base.trim_start_matches("${configDir}").trim_start_matches('/'))
                })
                .collect();
            let paths = names.flat_map(|name| folders.iter().filter_map(move |folder| folder.join(name)));
            self.published.extend(paths.map(|path| Name::Exact(path.as_str()).key()));
        }
        for (pattern, targets) in config.option("paths").as_object().into_iter().flatten() {
            for target in strings(targets) {
                self.read_alias(pattern, target);
            }
        }
        Some(())
    }

    fn read_alias(&mut self, pattern: &str, target: &str) {
        let package = split_package(pattern).0;
        let mut packages = self.installed.iter().filter(|name| match_star(package, name).is_some());
        let fixed = ending(target.split('*').next().unwrap_or(target));
        self.may_have_stubs |= pattern.trim_start_matches('@').starts_with(char::is_alphanumeric);
        if pattern == "*" {
            self.published.insert(Name::ANYTHING.key());
        } else if packages.any(|name| self.manifests.folders_named(name).is_empty()) {
            let ends_with_target = |folder: &&str| suffixes(folder).any(|ending| ending == fixed);
            let below =
                self.snapshot.files().keys().flat_map(|path| folders(path.as_str())).filter(ends_with_target);
            self.replacements.extend(below.map(|folder| Name::Below(folder).key()));
            self.replacements.insert(named(&fixed));
        } else if !pattern.contains('*') {
            self.published.insert(named(&fixed));
        }
        self.aliases.insert((pattern.to_owned(), target.to_owned()));
    }

    fn relative(&self, offered: &HashSet<Key>, path: &RelPath, import: &str, wants: &mut Vec<Key>) -> bool {
        let Some(target) = path.parent().and_then(|folder| folder.join(import)) else { return false };
        wants.extend(self.manifests.by_folder.get(&target).map(|manifest| self.inside(&target, manifest)));
        let keys = [Name::Exact(stem(target.as_str())).key(), Name::Exact(target.as_str()).key()];
        wants.extend(keys);
        // Its declarations may be generated into another of the `rootDirs` of a base that cannot be read.
        wants.extend(is_asset(import).then(|| Name::Suffix(target.file_name()).key()));
        keys.iter().any(|key| offered.contains(key)) || is_asset(import)
    }

    fn bare(&self, offered: &HashSet<Key>, import: &str, wants: &mut Vec<Key>) -> bool {
        // `baseUrl` can be any folder.
        self.want_ending(&ending(import), wants);
        let mut is_known = false;
        for target in self.alias_targets(import) {
            self.want_ending(&target, wants);
            is_known |= offered.contains(&named(&target)) || is_asset(import);
        }
        let package = split_package(import).0;
        wants.extend(self.own_package(package));
        if !self.manifests.folders_named(package).is_empty() {
            is_known = true;
        } else if self.linked.contains(package) {
            return false;
        }
        if self.installed.contains(package) || self.on_disk.packages.contains(package) {
            wants.push(Name::Published.key());
            is_known = true;
        }
        is_known || import.starts_with("node:") || NODE_MODULES.split(' ').any(|name| name == package)
    }

    fn alias_targets(&self, import: &str) -> impl Iterator<Item = String> {
        let aliases = self.aliases.iter();
        aliases.filter_map(|(pattern, target)| {
            Some(ending(&target.replacen('*', match_star(pattern, import)?, 1)))
        })
    }

    fn own_package(&self, name: &str) -> impl Iterator<Item = Key> {
        let folders = self.manifests.folders_named(name).iter();
        folders
            .map(|folder| self.inside(folder, self.manifests.by_folder.get(folder).unwrap_or(&Value::Null)))
    }

    /// Any file of a package, or any at all if it may lead to others unseen.
    fn inside(&self, folder: &RelPath, manifest: &Value) -> Key {
        let mut entries = ["types", "typings", "main", "typesVersions"]
            .iter()
            .flat_map(|key| nested_strings(&manifest[key]));
        let leads_outside =
            self.with_components.contains(folder) || entries.any(|entry| entry.contains(".."));
        if leads_outside { Name::ANYTHING } else { Name::Below(folder.as_str()) }.key()
    }

    /// A module or a package whose path ends so.
    fn want_ending(&self, ending: &str, wants: &mut Vec<Key>) {
        let packages =
            self.manifests.by_folder.iter().filter(|(folder, _)| folder.as_str().ends_with(ending));
        wants.extend(packages.map(|(folder, manifest)| self.inside(folder, manifest)));
        wants.extend([named(ending), Name::Suffix(ending).key()]);
    }

    /// The module's name, and those that it has if a part of it is one of the `moduleSuffixes`.
    fn names<'p>(&self, module: &'p str) -> impl Iterator<Item = &'p str> {
        let start = module.rfind('/').map_or(0, |at| at + 1);
        let is_test = [".test", ".spec", ".stories"].iter().any(|ending| module.ends_with(ending));
        let may_have_suffix = self.may_have_suffixes && !is_test;
        let cuts =
            module.match_indices(['.', '_', '-']).filter(move |(at, _)| may_have_suffix && *at > start);
        cuts.map(|(at, _)| &module[..at]).chain([module])
    }
}

impl Resolver for ModuleNames<'_> {
    fn offers(&self, path: &RelPath, visibility: Option<Visibility>) -> Vec<Key> {
        let module = stem(path.as_str());
        // `style.d.css.ts` describes `style.css`.
        let described = module.rsplit_once(".d.").map(|(name, extension)| format!("{name}.{extension}"));
        let folder = |name| if name == "index" { Some("") } else { str::strip_suffix(name, "/index") };
        let names =
            self.names(module).flat_map(|name| [Some(name), folder(name)]).chain([described.as_deref()]);
        let names =
            names.flatten().flat_map(|name| suffixes(name).map(Name::Suffix).chain([Name::Exact(name)]));
        let mut keys: Vec<_> = names.chain(folders(path.as_str()).map(Name::Below)).map(Name::key).collect();

        let is_published = self.may_have_stubs && is_declaration(path) && !self.snapshot.is_generated(path)
            || keys.iter().any(|key| self.published.contains(key));
        // The compiler imports these by itself.
        let is_global = ["jsx-runtime", "jsx-dev-runtime", "tslib"].iter().any(|name| module.contains(name))
            || visibility.is_none_or(|visibility| visibility == Visibility::Global)
            || keys.iter().any(|key| self.replacements.contains(key));
        keys.extend(is_published.then(|| Name::Published.key()));
        keys.extend(is_global.then(|| Name::Global.key()));
        keys
    }

    fn wants(&self, offered: &HashSet<Key>, path: &RelPath, import: &str) -> Vec<Key> {
        let mut wants = Vec::new();
        let is_known = if is_relative(import) {
            self.relative(offered, path, import, &mut wants)
        } else {
            self.bare(offered, import, &mut wants)
        };
        // It may go through a link, a component, a package's `imports`, or a config that is not in the snapshot.
        wants.extend((!is_known).then(|| Name::ANYTHING.key()));
        wants
    }

    fn implied_wants(&self, path: &RelPath, visibility: Visibility) -> Vec<Key> {
        let mut wants = Vec::new();
        // An import of a referenced project's output is read from that project's sources.
        if visibility == Visibility::Imported
            && is_declaration(path)
            && (self.snapshot.is_generated(path) || self.has_references)
        {
            wants.push(Name::ANYTHING.key());
        }
        let sources = self.jsx_sources.iter().filter(|_| !path.extension().ends_with("ts"));
        for source in sources {
            wants.extend(self.installed.contains(source).then(|| Name::Published.key()));
            wants.extend(self.own_package(split_package(source).0));
            wants.extend(self.linked.contains(source).then(|| Name::ANYTHING.key()));
            for runtime in ["jsx-runtime", "jsx-dev-runtime"].map(|name| format!("{source}/{name}")) {
                self.alias_targets(&runtime).for_each(|target| self.want_ending(&target, &mut wants));
            }
        }
        self.alias_targets("tslib").for_each(|target| self.want_ending(&target, &mut wants));
        wants
    }

    fn hides_uses(&self, path: &RelPath) -> bool {
        self.has_jsx_factory && !path.extension().ends_with("ts")
    }
}

/// The names that a path must end with, whichever folder it starts from.
fn ending(path: &str) -> String {
    let last = path.rsplit("..").next().unwrap_or(path);
    let rest = if last.is_empty() || last.starts_with(['/', '\\']) { last } else { path };
    let names = rest.split(['/', '\\']).filter(|name| !matches!(*name, "" | "." | ".." | "${configDir}"));
    names.collect::<Vec<_>>().join("/")
}

/// The module whose path ends so.
fn named(ending: &str) -> Key {
    if ending.is_empty() { Name::ANYTHING } else { Name::Suffix(stem(ending)) }.key()
}

pub(super) fn stem(path: &str) -> &str {
    EXTENSIONS.iter().find_map(|extension| path.strip_suffix(extension)).unwrap_or(path)
}

pub(super) fn is_declaration(path: &RelPath) -> bool {
    path.file_name().contains(".d.")
}

pub(super) fn is_asset(import: &str) -> bool {
    [".css", ".scss", ".less", ".svg", ".png", ".jpg", ".json", ".html", ".md", ".txt"]
        .iter()
        .any(|extension| import.ends_with(extension))
}
