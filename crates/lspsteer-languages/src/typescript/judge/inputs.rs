//! What tsc read, and what it looked for and did not find.

use std::cell::RefCell;
use std::collections::BTreeSet;

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_checker::Inputs;
use lspsteer_core::RelPath;
use lspsteer_os::RealPath;
use serde_json::Value;

use super::build::Outcome;
use super::layout::join;
use super::output::Error;
use crate::plan::config;
use crate::typescript::tsconfig::{ConfigFiles, Tsconfig};

/// The errors whose first quotation is a module or a file that was not found, or that has no types.
const UNRESOLVED_CODES: [u32; 8] = [2307, 2688, 2732, 2792, 2882, 5083, 6053, 7016];
const EXTENSIONS: [&str; 12] =
    ["ts", "tsx", "d.ts", "js", "jsx", "mts", "d.mts", "mjs", "cts", "d.cts", "cjs", "json"];
const INDEX_FILES: [&str; 6] =
    ["package.json", "index.ts", "index.tsx", "index.d.ts", "index.js", "index.jsx"];

pub(super) fn collect(root: &Utf8Path, configs: Vec<Utf8PathBuf>, outcomes: &[&Outcome]) -> Inputs {
    let built: BTreeSet<_> = outcomes.iter().flat_map(|outcome| &outcome.outputs).collect();
    let listed = outcomes.iter().flat_map(|outcome| &outcome.printed.files);
    let read: BTreeSet<_> = listed.filter(|file| !built.contains(file) && !is_library(file)).collect();

    let mut inputs = Inputs { files: with_bases(configs), folders: BTreeSet::new() };
    let mut seen = BTreeSet::new();
    for file in read {
        inputs.files.insert(file.clone());
        for folder in file.ancestors().skip(1).take_while(|&folder| seen.insert(folder)) {
            // The names in it count, so that a package which a generator adds there shows.
            if folder.ends_with("node_modules") {
                inputs.files.insert(folder.to_owned());
            }
            inputs.files.extend(Some(folder.join("package.json")).filter(|manifest| manifest.is_file()));
        }
    }
    for error in outcomes.iter().flat_map(|outcome| &outcome.printed.errors) {
        add_unresolved(&mut inputs, root, error);
    }
    inputs
}

/// tsc does not list configs, and those in packages are in no snapshot.
pub(super) fn with_bases(configs: Vec<Utf8PathBuf>) -> BTreeSet<Utf8PathBuf> {
    let disk = Disk::default();
    for config in configs {
        Tsconfig::read(&disk, config);
    }
    disk.read.into_inner()
}

#[derive(Default)]
struct Disk {
    /// Or looked for in vain.
    read: RefCell<BTreeSet<Utf8PathBuf>>,
}

impl ConfigFiles for Disk {
    type Path = Utf8PathBuf;

    fn is_file(&self, path: &Utf8PathBuf) -> bool {
        path.is_file()
    }

    fn read(&self, path: &Utf8PathBuf) -> Value {
        self.read.borrow_mut().insert(path.clone());
        config::parse(&RelPath::root(), &std::fs::read_to_string(path).unwrap_or_default())
            .unwrap_or_default()
    }

    fn join(&self, folder: &Utf8PathBuf, rest: &str) -> Option<Utf8PathBuf> {
        Some(join(folder, rest.into()))
    }

    fn packages(&self, config: &Utf8PathBuf, name: &str) -> Vec<Utf8PathBuf> {
        let real = config.real().unwrap_or_else(|_| config.clone());
        let mut places = real.ancestors().map(|above| above.join("node_modules").join(name));
        Vec::from_iter(places.find(|place| place.exists()))
    }
}

/// The compiler's own declarations, which its version stands for.
fn is_library(file: &Utf8Path) -> bool {
    file.file_name().is_some_and(|name| name.starts_with("lib.") && name.ends_with(".d.ts"))
        && file.with_file_name("lib.es5.d.ts").is_file()
}

fn add_unresolved(inputs: &mut Inputs, root: &Utf8Path, error: &Error) {
    let Some(name) = error.message.split('\'').nth(1).filter(|_| UNRESOLVED_CODES.contains(&error.code))
    else {
        return;
    };
    if !name.starts_with('.') && !Utf8Path::new(name).has_root() {
        inputs.folders.insert(root.to_owned());
        return;
    }
    let folder = error.place.as_ref().and_then(|(importer, _)| importer.parent());
    let target = join(folder.unwrap_or(root), name.into());
    match target.extension() {
        Some("json") => drop(inputs.files.insert(target)),
        Some(written) if EXTENSIONS.contains(&written) => {
            inputs.files.extend(EXTENSIONS.map(|extension| target.with_extension(extension)));
            inputs.files.insert(target);
        }
        written => {
            inputs
                .files
                .extend(EXTENSIONS.map(|extension| Utf8PathBuf::from(format!("{target}.{extension}"))));
            inputs.files.extend(INDEX_FILES.map(|index| target.join(index)));
            inputs.files.extend(written.map(|written| target.with_extension(format!("d.{written}.ts"))));
        }
    }
}
