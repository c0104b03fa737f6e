//! The files that a config names for its program, and the imports that surely lead to one file of the project.

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use lspsteer_core::{Content, RelPath, Snapshot};
use serde_json::Value;

use super::modules::{EXTENSIONS, is_asset, stem};
use crate::plan::config::strings;
use crate::plan::{files_in, folder_of, is_in_node_modules};
use crate::typescript::manifests::match_star;
use crate::typescript::tsconfig::Tsconfig;

pub(super) struct Roots<'a> {
    config: &'a Tsconfig,
    files: Vec<RelPath>,
    include: GlobSet,
    exclude: GlobSet,
    /// A base that is out of sight may have lists of its own.
    is_known: bool,
}

/// Where an import leads.
pub(super) enum Target {
    /// To one of these, whatever the options are.
    Files(Vec<RelPath>),
    Nowhere,
    Unknown,
}

impl<'a> Roots<'a> {
    pub(super) fn new(config: &'a Tsconfig) -> Self {
        let list =
            |key: &'a str| setting(config, move |value| &value[key]).map(|paths| paths.collect::<Vec<_>>());
        let (files, include, exclude) = (list("files"), list("include"), list("exclude"));
        let is_known = config.outside_bases.is_empty() || include.is_some() && exclude.is_some();
        let everything = || if files.is_some() && is_known { Vec::new() } else { vec![home(config)] };
        let outputs = ["outDir", "declarationDir"]
            .into_iter()
            .filter_map(|key| setting(config, move |value| &value["compilerOptions"][key]));
        Self {
            config,
            include: globs(include.unwrap_or_else(everything), |name| !name.contains(['*', '?'])),
            exclude: globs(exclude.unwrap_or_else(|| outputs.flatten().collect()), |_| true),
            files: files.unwrap_or_default(),
            is_known,
        }
    }

    pub(super) fn may_have(&self, path: &RelPath) -> bool {
        self.files.contains(path)
            || self.include.is_match(path.as_str()) && !self.exclude.is_match(path.as_str())
    }

    pub(super) fn has(&self, snapshot: &Snapshot, path: &RelPath) -> bool {
        let is_read = path.extension().contains("ts") || self.reads_javascript();
        let is_skipped = |name: &str| {
            name.starts_with('.')
                || name.ends_with(".min.js")
                || ["bower_components", "jspm_packages"].contains(&name)
        };
        let is_matched = self.is_known && self.may_have(path) && !path.as_str().split('/').any(is_skipped);
        is_read
            && (self.files.contains(path)
                || is_matched && !is_in_node_modules(path) && !has_twin(snapshot, path))
    }

    fn reads_javascript(&self) -> bool {
        let is_jsconfig =
            self.config.chain.first().is_some_and(|(path, _)| path.file_name() == "jsconfig.json");
        self.config
            .option("allowJs")
            .as_bool()
            .unwrap_or(is_jsconfig || *self.config.option("checkJs") == true)
    }

    pub(super) fn target(&self, snapshot: &Snapshot, importer: &RelPath, import: &str) -> Target {
        if is_relative(import) {
            return folder_of(importer)
                .join(import)
                .map_or(Target::Unknown, |path| self.target_at(snapshot, &path));
        }
        if import.starts_with("node:") {
            return Target::Nowhere;
        }
        let base = setting(self.config, |value| &value["compilerOptions"]["baseUrl"])
            .and_then(|mut paths| paths.next());
        let declaring =
            self.config.chain.iter().find(|(_, value)| value["compilerOptions"]["paths"].is_object());
        let mut paths = Vec::new();
        for (pattern, targets) in self.config.option("paths").as_object().into_iter().flatten() {
            let (Some(star), Some((declaring, _))) = (match_star(pattern, import), declaring) else {
                continue;
            };
            let folder = base.clone().unwrap_or_else(|| folder_of(declaring));
            paths.extend(
                strings(targets).map(|target| resolved(self.config, &folder, &target.replacen('*', star, 1))),
            );
        }
        if paths.is_empty() {
            paths.extend(base.map(|base| base.join(import)));
        }
        // With no file there, it may mean a package.
        match &paths[..] {
            [Some(path)] => match self.target_at(snapshot, path) {
                Target::Nowhere
                    if !is_asset(import)
                        && import.trim_start_matches('@').starts_with(char::is_alphanumeric) =>
                {
                    Target::Unknown
                }
                target => target,
            },
            _ => Target::Unknown,
        }
    }

    fn target_at(&self, snapshot: &Snapshot, path: &RelPath) -> Target {
        let has = |name: &str| snapshot.files().contains_key(name);
        let is_link = |path: RelPath| {
            snapshot.files().get(&path).is_some_and(|entry| matches!(entry.content, Content::Link(_)))
        };
        let described = path
            .as_str()
            .rsplit_once('.')
            .is_some_and(|(name, extension)| has(&format!("{name}.d.{extension}.ts")));
        if path.is_root()
            || described
            || has(&format!("{path}/package.json"))
            || path.ancestors().any(is_link)
        {
            return Target::Unknown;
        }
        let stems = [stem(path.as_str()), path.as_str(), &format!("{path}/index")];
        let mut files: Vec<_> = stems.iter().flat_map(|stem| with_extensions(snapshot, stem)).collect();
        files.dedup();
        let folder = folder_of(path);
        let is_scanned =
            files_in(snapshot, &folder).any(|file| folder_of(file) == folder && !snapshot.is_generated(file));
        // A snapshot lacks the JavaScript that git ignores.
        let is_missing = is_scanned
            && !self.reads_javascript()
            && !snapshot.contains(path)
            && files_in(snapshot, path).next().is_none();
        match &files[..] {
            [_, ..] => Target::Files(files),
            [] if path.extension() != "json" && (is_asset(path.as_str()) || is_missing) => Target::Nowhere,
            [] => Target::Unknown,
        }
    }
}

pub(super) fn is_relative(import: &str) -> bool {
    matches!(import.split('/').next(), Some("." | ".."))
}

/// Whether another source differs only in its extension. Of the two, a pattern takes in one.
pub(super) fn has_twin(snapshot: &Snapshot, path: &RelPath) -> bool {
    with_extensions(snapshot, stem(path.as_str())).any(|other| other != *path)
}

fn with_extensions<'a>(snapshot: &'a Snapshot, stem: &'a str) -> impl Iterator<Item = RelPath> + 'a {
    let found = EXTENSIONS
        .iter()
        .filter_map(move |extension| snapshot.files().get_key_value(&*format!("{stem}{extension}")));
    found.map(|(path, _)| path.clone())
}

/// The paths of a setting, which count from the config that has it.
fn setting<'a>(
    config: &'a Tsconfig,
    pick: impl Fn(&'a Value) -> &'a Value,
) -> Option<impl Iterator<Item = RelPath> + 'a> {
    let (path, paths) =
        config.chain.iter().map(|(path, value)| (path, pick(value))).find(|(_, paths)| !paths.is_null())?;
    Some(strings(paths).filter_map(move |text| resolved(config, &folder_of(path), text)))
}

fn resolved(config: &Tsconfig, folder: &RelPath, text: &str) -> Option<RelPath> {
    let text = text.replace('\\', "/");
    match text.strip_prefix("${configDir}") {
        Some(rest) => home(config).join(rest.trim_start_matches('/')),
        None => folder.join(&text),
    }
}

fn home(config: &Tsconfig) -> RelPath {
    config.chain.first().map_or_else(RelPath::root, |(path, _)| folder_of(path))
}

/// Each covers what it names and, if its last name `may_be_folder`, everything below.
fn globs(patterns: Vec<RelPath>, may_be_folder: fn(&str) -> bool) -> GlobSet {
    let mut set = GlobSetBuilder::new();
    for pattern in patterns {
        let named = ["[", "]", "{", "}"]
            .iter()
            .fold(pattern.as_str().to_owned(), |text, plain| text.replace(plain, &format!("\\{plain}")));
        let below = if pattern.is_root() { "**".to_owned() } else { format!("{named}/**") };
        let texts = [Some(named), may_be_folder(pattern.file_name()).then_some(below)];
        for text in texts.into_iter().flatten() {
            if let Ok(glob) = GlobBuilder::new(&text).literal_separator(true).build() {
                set.add(glob);
            }
        }
    }
    set.build().unwrap_or_default()
}
