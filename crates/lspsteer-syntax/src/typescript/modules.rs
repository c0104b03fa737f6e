//! The names that a TypeScript import may stand for, under any of the project's configs.

use std::collections::{BTreeSet, HashMap, HashSet};

use lspsteer_core::{RelPath, Snapshot, without_bom};
use serde_json::Value;

use crate::graph::{Key, Name, folders, suffixes};

const EXTENSIONS: [&str; 11] =
    [".d.ts", ".d.mts", ".d.cts", ".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs"];
const NODE_MODULES: &str = "assert buffer child_process crypto events fs http https module net os path \
    process readline stream tls url util worker_threads zlib";

#[derive(Default)]
pub(crate) struct Modules {
    /// Each pattern of `paths` with one of its targets, which is cut down to a path's ending.
    aliases: BTreeSet<(String, String)>,
    /// The folders of the project's own packages, by name.
    workspace: HashMap<String, Vec<RelPath>>,
    manifests: HashSet<RelPath>,
    /// Packages and aliases by which an installed package can import the project's files.
    published: HashSet<Key>,
    installed: HashSet<String>,
    /// Dependencies that are links, perhaps under another name than their own.
    linked: HashSet<String>,
    jsx_runtimes: BTreeSet<String>,
    has_references: bool,
}

/// Whether `Modules` may read this file. A config can extend a JSON file of any name.
pub(crate) fn is_config(path: &RelPath) -> bool {
    path.extension() == "json"
}

impl Modules {
    /// `None` if a config cannot be read, or lets any import mean any file.
    pub(crate) fn new(snapshot: &Snapshot) -> Option<Self> {
        let mut modules = Self::default();
        let mut configs = Vec::new();
        for path in snapshot.files().keys().filter(|path| is_config(path)) {
            let name = path.file_name();
            if name == "package.json" {
                modules.read_manifest(path.parent()?, &json(snapshot, path)?);
            } else if name.starts_with("tsconfig") || name.starts_with("jsconfig") {
                configs.push(path.clone());
            }
        }
        let mut seen = HashSet::new();
        while let Some(path) = configs.pop() {
            if !seen.insert(path.clone()) {
                continue;
            }
            let config = json(snapshot, &path)?;
            modules.read_config(&config)?;
            for base in strings(&config["extends"]).filter(|base| base.starts_with('.')) {
                let base = path.parent()?.join(base)?;
                configs.push(if snapshot.contains(&base) {
                    base
                } else {
                    RelPath::new(&format!("{base}.json"))?
                });
            }
        }
        Some(modules)
    }

    pub(crate) fn is_published(&self, offers: &[Key]) -> bool {
        offers.iter().any(|key| self.published.contains(key))
    }

    pub(crate) fn wants(
        &self,
        snapshot: &Snapshot,
        offered: &HashSet<Key>,
        path: &RelPath,
        imports: &[Box<str>],
        is_global: bool,
    ) -> Vec<Key> {
        let mut wants = Vec::new();
        // An import of a referenced project's output is read from that project's sources.
        if !is_global
            && path.file_name().contains(".d.")
            && (snapshot.is_generated(path) || self.has_references)
        {
            wants.push(Name::ANYTHING.key());
        }
        let implied =
            self.jsx_runtimes.iter().filter(|_| !path.extension().ends_with("ts")).map(String::as_str);
        for import in imports.iter().map(|import| &**import).chain(implied) {
            let is_known = if matches!(import.split('/').next(), Some("." | "..")) {
                self.relative(snapshot, offered, path, import, &mut wants)
            } else {
                self.bare(offered, import, &mut wants)
            };
            // It may go through a link, a package's `imports`, or a config that is not in the snapshot.
            if !is_known {
                wants.push(Name::ANYTHING.key());
            }
        }
        wants
    }

    fn relative(
        &self,
        snapshot: &Snapshot,
        offered: &HashSet<Key>,
        path: &RelPath,
        import: &str,
        wants: &mut Vec<Key>,
    ) -> bool {
        let Some(target) = path.parent().and_then(|folder| folder.join(import)) else { return false };
        if self.manifests.contains(&target) {
            wants.push(Name::Below(target.as_str()).key());
        }
        let keys = [Name::Exact(stem(target.as_str())).key(), Name::Exact(target.as_str()).key()];
        wants.extend(keys);
        keys.iter().any(|key| offered.contains(key)) || snapshot.text(&target).is_some() || is_asset(import)
    }

    fn bare(&self, offered: &HashSet<Key>, import: &str, wants: &mut Vec<Key>) -> bool {
        // `baseUrl` can be any folder.
        wants.push(Name::Suffix(stem(import)).key());
        let mut is_known = false;
        for (pattern, target) in &self.aliases {
            let star = match pattern.split_once('*') {
                Some((before, after)) => {
                    import.strip_prefix(before).and_then(|rest| rest.strip_suffix(after))
                }
                None => (pattern == import).then_some(""),
            };
            let Some(target) = star.map(|star| target.replacen('*', star, 1)) else { continue };
            let key = Name::Suffix(stem(&target)).key();
            is_known |= offered.contains(&key) || is_asset(import);
            wants.push(key);
            let packages = self.manifests.iter().filter(|folder| folder.as_str().ends_with(&target));
            wants.extend(packages.map(|folder| Name::Below(folder.as_str()).key()));
        }
        let name_length = import.match_indices('/').nth(usize::from(import.starts_with('@')));
        let package = &import[..name_length.map_or(import.len(), |(at, _)| at)];
        if let Some(folders) = self.workspace.get(package) {
            wants.extend(folders.iter().map(|folder| Name::Below(folder.as_str()).key()));
            is_known = true;
        } else if self.linked.contains(package) {
            return false;
        }
        if self.installed.contains(package) {
            wants.push(Name::Published.key());
            is_known = true;
        }
        is_known || import.starts_with("node:") || NODE_MODULES.split(' ').any(|name| name == package)
    }

    fn read_manifest(&mut self, folder: RelPath, manifest: &Value) {
        if let Some(name) = manifest["name"].as_str() {
            self.workspace.entry(name.to_owned()).or_default().push(folder.clone());
            // The root package is not linked into its own `node_modules`.
            if manifest["private"] != true && !folder.is_root() {
                self.published.insert(Name::Below(folder.as_str()).key());
            }
        }
        self.manifests.insert(folder);
        let lists = ["dependencies", "devDependencies", "peerDependencies", "optionalDependencies"];
        for (name, version) in lists.iter().filter_map(|list| manifest[list].as_object()).flatten() {
            let version = version.as_str().unwrap_or_default();
            let is_link = ["file:", "link:", "portal:", "workspace:", ".", "/"]
                .iter()
                .any(|start| version.starts_with(start));
            if is_link { &mut self.linked } else { &mut self.installed }.insert(name.clone());
        }
    }

    fn read_config(&mut self, config: &Value) -> Option<()> {
        let options = &config["compilerOptions"];
        if !options["rootDirs"].is_null() || !options["moduleSuffixes"].is_null() {
            return None;
        }
        self.has_references |= !config["references"].is_null();
        self.jsx_runtimes
            .extend(strings(&options["jsxImportSource"]).map(|source| format!("{source}/jsx-runtime")));
        for (pattern, targets) in options["paths"].as_object().into_iter().flatten() {
            for target in strings(targets) {
                let target =
                    target.rsplit("../").next()?.trim_start_matches("${configDir}/").trim_start_matches("./");
                // Aliases also apply inside installed packages, whose imports never look like `@/*`.
                if !pattern.contains('*') {
                    self.published.insert(Name::Suffix(stem(target)).key());
                } else if pattern == "*" {
                    self.published.insert(Name::ANYTHING.key());
                }
                self.aliases.insert((pattern.clone(), target.to_owned()));
            }
        }
        Some(())
    }
}

/// The names that the file at `path` answers to.
pub(crate) fn offers(path: &RelPath) -> Vec<Key> {
    let module = stem(path.as_str());
    // `style.d.css.ts` describes `style.css`.
    let described = module.rsplit_once(".d.").map(|(name, extension)| format!("{name}.{extension}"));
    let folder = if module == "index" { Some("") } else { module.strip_suffix("/index") };
    let component = module.strip_suffix(path.extension()).and_then(|name| name.strip_suffix('.'));
    let names = [Some(module), described.as_deref(), folder, component].into_iter().flatten();
    let names = names.flat_map(|name| suffixes(name).map(Name::Suffix).chain([Name::Exact(name)]));
    names.chain(folders(path.as_str()).map(Name::Below)).map(Name::key).collect()
}

fn stem(path: &str) -> &str {
    EXTENSIONS.iter().find_map(|extension| path.strip_suffix(extension)).unwrap_or(path)
}

fn is_asset(import: &str) -> bool {
    [".css", ".scss", ".svg", ".png", ".jpg", ".json"].iter().any(|extension| import.ends_with(extension))
}

fn json(snapshot: &Snapshot, path: &RelPath) -> Option<Value> {
    jsonc_parser::cst::CstRootNode::parse(without_bom(snapshot.text(path)?), &Default::default())
        .ok()?
        .to_serde_value()
}

/// A string, or the strings in a list.
fn strings(value: &Value) -> impl Iterator<Item = &str> {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice).iter().filter_map(Value::as_str)
}
