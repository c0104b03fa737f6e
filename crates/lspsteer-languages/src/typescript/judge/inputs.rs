//! What tsc read, and what it looked for and did not find.

use std::collections::BTreeSet;

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_checker::Inputs;
use lspsteer_core::RelPath;

use super::build::Outcome;
use super::layout::join;
use super::output::Error;
use crate::plan::config;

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
fn with_bases(mut pending: Vec<Utf8PathBuf>) -> BTreeSet<Utf8PathBuf> {
    let mut found = BTreeSet::new();
    while let Some(path) = pending.pop() {
        if !found.insert(path.clone()) {
            continue;
        }
        let text = std::fs::read_to_string(&path).unwrap_or_default();
        let value = config::parse(&RelPath::root(), &text).unwrap_or_default();
        let real = path.canonicalize_utf8().unwrap_or_else(|_| path.clone());
        for base in config::strings(&value["extends"]) {
            let targets = if base.starts_with(['.', '/']) {
                vec![join(&join(&path, "..".into()), base.into())]
            } else {
                let name = base.split('/').take(if base.starts_with('@') { 2 } else { 1 });
                let name = Utf8PathBuf::from_iter(name);
                let mut lists = real.ancestors().map(|above| above.join("node_modules"));
                let Some(list) = lists.find(|list| list.join(&name).exists()) else { continue };
                let manifest = list.join(name).join("package.json");
                pending.extend(exported_configs(&manifest));
                found.insert(manifest);
                vec![list.join(base), list.join(base).join("tsconfig.json")]
            };
            let spellings = targets.into_iter().flat_map(|target| [format!("{target}.json").into(), target]);
            pending.extend(spellings.filter(|file: &Utf8PathBuf| file.is_file()));
        }
    }
    found
}

/// The JSON files that a package's manifest gives out under other names.
fn exported_configs(manifest: &Utf8Path) -> Vec<Utf8PathBuf> {
    let text = std::fs::read_to_string(manifest).unwrap_or_default();
    let named = text.split('"').filter(|name| name.ends_with(".json"));
    named.map(|name| join(&join(manifest, "..".into()), name.into())).filter(|file| file.is_file()).collect()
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
    if !name.starts_with(['.', '/']) {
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
