//! What a run read. Neither checker lists that beside its JSON, so it follows from the search paths and the imports.

use std::collections::BTreeSet;

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_checker::Inputs;
use lspsteer_core::RelPath;
use serde_json::Value;

use super::Judging;
use crate::generic::batch::without_dots;
use crate::plan::config;
use crate::python::discover::site_packages;
use crate::python::imports;
use crate::python::keys::ConfigFormat;
use crate::python::plan::DEFAULT_BASELINE;
use crate::python::shadow::editable_paths;

/// A package up to this size counts whole, since a generator may rewrite any of it. Of a larger one, only the
/// modules that the project names count.
const SMALL_PACKAGE_FILES: usize = 200;
/// Each costs a `stat` at every scan.
const MOST_INSTALLED_FILES: usize = 1_500;

/// The absolute paths that a checker's configs name.
#[derive(Default)]
pub(super) struct ConfiguredPaths {
    configs: Vec<Utf8PathBuf>,
    searched: Vec<Utf8PathBuf>,
    pub(super) baselines: Vec<Utf8PathBuf>,
}

impl Judging<'_> {
    pub(super) async fn inputs(&self) -> Option<Inputs> {
        let (run, folder) = (self.run, &self.command.folder);
        let ConfiguredPaths { configs, mut searched, baselines } = self.configured_paths();
        let variable = self
            .command
            .environment
            .get("PYTHONPATH")
            .into_iter()
            .flat_map(|list| lspsteer_os::split_path_list(list));
        searched.extend(variable.map(|entry| folder.join(entry)).chain([folder.clone()]));
        let texts = run.unit.files.iter().filter_map(|file| run.snapshot.text(file));
        let modules: BTreeSet<_> = texts.flat_map(|text| imports::modules(text)).map(str::to_owned).collect();
        let prefix = self.tools.interpreter.as_deref().and_then(crate::python::environments::prefix_of);
        let mut installed = self.tools.site_packages.clone();
        let roots = [run.workspace.root.clone(), run.workspace.live_root.clone()];

        let find = move || {
            installed.extend(prefix.iter().flat_map(|prefix| site_packages(prefix)));
            searched.extend(
                installed.iter().flat_map(|folder| editable_paths(folder)).filter(|path| path.is_absolute()),
            );
            let searched = searched.into_iter().map(|path| without_dots(&path));
            let (wide, folders): (BTreeSet<_>, _) = searched.partition(|folder| is_too_wide(folder, &roots));
            let mut files = imported_files(&installed.into_iter().chain(wide).collect(), &modules);
            files.retain(|file| is_installed(file) || !roots.iter().any(|root| file.starts_with(root)));
            files.extend(configs.into_iter().chain(baselines).map(|path| without_dots(&path)));
            Inputs { files, folders }
        };
        tokio::task::spawn_blocking(find).await.ok()
    }

    /// From the disk, since a config can extend one outside the project.
    pub(super) fn configured_paths(&self) -> ConfiguredPaths {
        let mut paths = ConfiguredPaths::default();
        if self.judge.starter.keys.keeps_baseline_file {
            paths.baselines.push(self.command.folder.join(DEFAULT_BASELINE));
        }
        let mut next = self.chain.first().map(|config| config.to_absolute(&self.run.workspace.root));
        while let Some(file) =
            next.take().map(|file| without_dots(&file)).filter(|file| !paths.configs.contains(file))
        {
            let values = read(&file, self.judge.format);
            let named = |value: &Value| -> Vec<_> {
                // A pattern such as `packages/*/src` counts as the folder that it starts from.
                let plain =
                    config::strings(value).map(|text| text.split('/').take_while(|name| !name.contains('*')));
                plain.map(|names| file.with_file_name("").join(names.collect::<Vec<_>>().join("/"))).collect()
            };
            let environments = values["executionEnvironments"].as_array().into_iter().flatten();
            for table in environments.chain([&values, &values["environment"]]) {
                let keys = ["root", "include", "extraPaths", "extra-paths", "stubPath"];
                paths.searched.extend(keys.iter().flat_map(|key| named(&table[key])));
            }
            paths.baselines.extend(["baselineFile", "baseline"].iter().flat_map(|key| named(&values[key])));
            next = named(&values["extends"]).pop();
            paths.configs.push(file);
        }
        paths
    }
}

fn read(file: &Utf8Path, format: ConfigFormat) -> Value {
    let parse =
        || config::parse(&RelPath::new(file.file_name()?)?, &std::fs::read_to_string(file).ok()?).ok();
    let values = parse().unwrap_or_default();
    let sections: &[&str] = match format {
        ConfigFormat::Pyright => &["basedpyright", "pyright"],
        ConfigFormat::Ty => &["ty"],
    };
    sections.iter().find_map(|section| values["tool"].get(section)).unwrap_or(&values).clone()
}

fn is_installed(path: &Utf8Path) -> bool {
    path.iter().any(|name| matches!(name, "site-packages" | "dist-packages"))
}

/// Installed packages, the standard library and a folder around the project are too large to walk at every scan.
fn is_too_wide(folder: &Utf8Path, roots: &[Utf8PathBuf]) -> bool {
    is_installed(folder)
        || folder.join("os.py").exists()
        || roots.iter().any(|root| root != folder && root.starts_with(folder))
}

/// Never a folder: its names change whenever Python writes a `__pycache__`.
fn imported_files(search_paths: &BTreeSet<Utf8PathBuf>, modules: &BTreeSet<String>) -> BTreeSet<Utf8PathBuf> {
    let (mut named, mut packages) = (BTreeSet::new(), BTreeSet::new());
    for (top, module) in search_paths.iter().flat_map(|top| modules.iter().map(move |module| (top, module))) {
        let mut path = top.clone();
        for (depth, name) in module.split('.').enumerate() {
            path.push(name);
            let forms = [
                path.with_extension("py"),
                path.with_extension("pyi"),
                path.join("__init__.py"),
                path.join("__init__.pyi"),
            ];
            // A module that a package lacks can be generated later. A missing package shows among the installed ones.
            let is_missing = depth > 0 && !forms.iter().any(|form| form.exists());
            named.extend(forms.into_iter().filter(|form| is_missing || form.exists()));
            if depth == 0 {
                packages.extend(
                    [top.join(format!("{name}-stubs")), path.clone()]
                        .into_iter()
                        .filter(|path| path.is_dir()),
                );
            }
            if !path.is_dir() {
                break;
            }
        }
    }
    let mut small: Vec<_> = packages.iter().filter_map(|package| files_of_small_package(package)).collect();
    small.sort_by_key(Vec::len);
    let markers = packages.iter().map(|package| package.join("py.typed"));
    named.into_iter().chain(markers).chain(small.into_iter().flatten()).take(MOST_INSTALLED_FILES).collect()
}

fn files_of_small_package(package: &Utf8Path) -> Option<Vec<Utf8PathBuf>> {
    let (mut files, mut waiting) = (Vec::new(), vec![package.to_owned()]);
    while let Some(folder) = waiting.pop() {
        for entry in folder.read_dir_utf8().ok()?.flatten() {
            if matches!(entry.path().extension(), Some("py" | "pyi")) {
                files.push(entry.into_path());
            } else if entry.file_name() != "__pycache__" && entry.file_type().is_ok_and(|kind| kind.is_dir())
            {
                waiting.push(entry.into_path());
            }
        }
        if files.len() + waiting.len() > SMALL_PACKAGE_FILES {
            return None;
        }
    }
    Some(files)
}
