//! Packages that are installed by themselves, as a library's examples are. They get the library from a registry.

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_core::{RelPath, Snapshot, without_bom};
use serde_json::Value;

use super::manifests::{Manifests, nested_strings};
use crate::plan::{folder_of, own_files};

/// These say in other ways which packages are linked.
const OTHER_WORKSPACES: [&str; 3] = ["lerna.json", "rush.json", "deno.json"];

/// Whether the package in `folder` is below another, and no install would link it to any.
pub(crate) fn is_standalone(manifests: &Manifests, root: &Utf8Path, folder: &RelPath) -> bool {
    let may_take_it_in = |above: RelPath| {
        let place = above.to_absolute(root);
        let manifest = manifests.by_folder.get(&above).unwrap_or(&Value::Null);
        let of_pnpm = pnpm_workspace(place.join("pnpm-workspace.yaml"));
        let patterns =
            [nested_strings(&manifest["workspaces"]), nested_strings(&of_pnpm["packages"])].concat();
        let may_match = |pattern: &&str| {
            let plain: Vec<_> =
                pattern.split('/').take_while(|name| !name.contains(['*', '{', '?', '['])).collect();
            above == *folder || above.join(&plain.join("/")).is_none_or(|start| folder.is_in(&start))
        };
        patterns.iter().any(may_match) || OTHER_WORKSPACES.iter().any(|name| place.join(name).exists())
    };
    folder.ancestors().skip(1).any(|above| manifests.by_folder.contains_key(&above))
        && manifests.needed(folder).next().is_some()
        && !manifests.dependencies().any(|dependency| dependency.folder == folder && dependency.is_link())
        && !folder.ancestors().any(may_take_it_in)
}

/// Whether a source or a config in `folder` names a path outside it.
pub(super) fn looks_outside(snapshot: &Snapshot, folder: &RelPath) -> bool {
    own_files(snapshot, folder).any(|file| {
        let text = snapshot.text(file).map_or("", |text| text);
        let mut paths =
            text.split(['"', '\'', '`']).filter(|word| word.starts_with("..") || word.starts_with("./.."));
        paths.any(|path| folder_of(file).join(path).is_none_or(|target| !target.is_in(folder)))
    })
}

fn pnpm_workspace(file: Utf8PathBuf) -> Value {
    let text = std::fs::read_to_string(file).unwrap_or_default();
    serde_yaml_ng::from_str(without_bom(&text)).unwrap_or_default()
}
