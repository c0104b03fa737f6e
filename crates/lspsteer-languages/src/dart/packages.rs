//! Whether `pub get` has fetched what each package declares.

use std::collections::BTreeSet;
use std::fs;

use camino::Utf8Path;
use lspsteer_checker::{Need, Unit};
use lspsteer_core::{Gap, GapKind, RelPath, Snapshot, quote};
use serde_json::Value;

use crate::plan::{config, folder_of};

pub(super) fn needs(unit: &Unit, snapshot: &Snapshot, root: &Utf8Path) -> Vec<Need> {
    let manifests: Vec<_> = unit.files.iter().filter(|file| file.file_name() == "pubspec.yaml").collect();
    let folders: BTreeSet<_> = manifests.iter().map(|manifest| folder_of(manifest)).collect();
    let need = |manifest: &RelPath| {
        let (folder, declared) = (folder_of(manifest), config::read_yaml(snapshot, manifest));
        let is_own = |file: &&RelPath| {
            file.ancestors().find(|above| folders.contains(above)).as_ref() == Some(&folder)
        };
        let files = || unit.files.iter().filter(is_own);
        let dependencies = ["dependencies", "dev_dependencies"].map(|key| declared[key].as_object());
        let dependencies: Vec<_> =
            dependencies.into_iter().flatten().flat_map(|table| table.keys()).map(String::as_str).collect();
        // A package finds even its own files by that name only after a `pub get`.
        let is_imported = |name: &&str| {
            let address = format!("package:{name}/");
            files().filter_map(|file| snapshot.text(file)).any(|text| text.contains(&address))
        };
        let fetched = fetched(&folder.to_absolute(root));
        let own_name = declared["name"].as_str().filter(|name| !fetched.contains(*name)).filter(is_imported);
        let missing = dependencies.iter().copied().find(|name| !fetched.contains(*name)).or(own_name)?;
        let program = if dependencies.contains(&"flutter") { "flutter" } else { "dart" };
        let place =
            if folder.is_root() { String::new() } else { format!(" in {}", quote(folder.as_str(), 200)) };
        let reason = format!("the package `{}` has not been resolved", quote(missing, 80));
        Some(Need {
            gap: Gap::new(GapKind::Uninstalled, reason, format!("run `{program} pub get`{place}")),
            files: files().cloned().collect(),
            is_apart: false,
            is_certain: |diagnostic| diagnostic.is_syntax,
        })
    };
    manifests.into_iter().filter_map(need).collect()
}

/// The packages in the nearest list, which in a workspace is its root's.
fn fetched(folder: &Utf8Path) -> BTreeSet<String> {
    let list =
        folder.ancestors().find_map(|above| fs::read(above.join(".dart_tool/package_config.json")).ok());
    let list: Value = serde_json::from_slice(&list.unwrap_or_default()).unwrap_or_default();
    let packages = list["packages"].as_array().into_iter().flatten();
    packages.filter_map(|package| Some(package["name"].as_str()?.to_owned())).collect()
}
