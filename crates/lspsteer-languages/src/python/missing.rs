//! Requirements that are not installed. What a checker says of their users is not what the project's check would.

use std::cell::LazyCell;
use std::collections::BTreeSet;

use camino::Utf8PathBuf;
use lspsteer_checker::{Need, Unit};
use lspsteer_core::{Diagnostic, Gap, GapKind, RelPath, Snapshot, quote};

use super::imports;
use super::lockfiles::normalized;
use super::requirements::Requirements;
use super::syntax::is_standard_module;

/// The normalized names of the distributions and modules in these folders.
pub(super) fn installed(site_packages: &[Utf8PathBuf]) -> BTreeSet<String> {
    let entries = site_packages.iter().filter_map(|folder| folder.read_dir_utf8().ok()).flatten().flatten();
    entries
        .map(|entry| {
            normalized(entry.file_name().trim_end_matches(".py").split('-').next().unwrap_or_default())
        })
        .collect()
}

/// `projects` has the requirements of each folder with files of the unit.
pub(super) fn needs(
    unit: &Unit,
    [old, new]: [&Snapshot; 2],
    projects: &[(RelPath, Requirements)],
    installed: &BTreeSet<String>,
) -> Vec<Need> {
    let own = LazyCell::new(|| own_modules(new));
    let is_missing =
        |name: &String| !installed.contains(name) && !is_standard_module(name) && !own.contains(name);
    let unresolved = |snapshot: &Snapshot, file: &RelPath| {
        let named = snapshot.text(file).into_iter().flat_map(|text| imports::modules(text));
        named
            .map(|module| normalized(module.split('.').next().unwrap_or(module)))
            .filter(is_missing)
            .collect::<BTreeSet<_>>()
    };
    let need = |(folder, requirements): &(RelPath, Requirements)| {
        let files = || unit.files.iter().filter(|file| file.is_in(folder));
        let lacking: Vec<_> =
            requirements.required.iter().filter(|name| !installed.contains(*name)).collect();
        // Through the project's own modules, any file can then see the types that are missing.
        if !lacking.is_empty()
            && lacking.len() * 2 >= requirements.required.len()
            && files().any(|file| !unresolved(new, file).is_empty())
        {
            let gap = gap(folder, requirements, lacking[0]);
            return Some(Need { gap, files: files().cloned().collect(), is_apart: false, is_certain });
        }
        // The project's own check may go without an extra too, so only an import that the change adds is in doubt.
        let declared = || {
            lacking
                .iter()
                .copied()
                .chain(requirements.optional.iter().filter(|name| !installed.contains(*name)))
        };
        let wanted = |file: &RelPath| {
            let added = &unresolved(new, file) - &unresolved(old, file);
            declared().find(|name| added.iter().any(|module| may_provide(name, module)))
        };
        let changed = files().filter(|file| declared().next().is_some() && old.hash(file) != new.hash(file));
        let users: Vec<_> = changed.filter_map(|file| Some((file.clone(), wanted(file)?))).collect();
        let gap = gap(folder, requirements, users.first()?.1);
        Some(Need {
            gap,
            files: users.into_iter().map(|(file, _)| file).collect(),
            is_apart: false,
            is_certain,
        })
    };
    projects.iter().filter_map(need).collect()
}

fn gap(folder: &RelPath, requirements: &Requirements, example: &String) -> Gap {
    let reason =
        format!("packages that the project declares are not installed, such as `{}`", quote(example, 80));
    let place = if folder.is_root() { String::new() } else { format!(" in {}", quote(folder.as_str(), 120)) };
    let extras =
        if requirements.required.contains(example) { "" } else { ", with the extra or group that has it" };
    Gap::new(GapKind::Uninstalled, reason, format!("run `{}`{place}{extras}", requirements.install))
}

/// Every name that an import of the project's own code can start with.
fn own_modules(snapshot: &Snapshot) -> BTreeSet<String> {
    let modules = snapshot
        .files()
        .keys()
        .filter_map(|path| path.as_str().strip_suffix(".py").or(path.as_str().strip_suffix(".pyi")));
    // Inside a package, a name is no top-level module.
    let names = modules.flat_map(|module| {
        let ends = module.match_indices('/').map(|(at, _)| at).chain([module.len()]);
        let is_package = |folder: &str| {
            RelPath::new(&format!("{folder}/__init__.py")).is_some_and(|path| snapshot.contains(&path))
        };
        let tops = ends.map(|end| module[..end].rsplit_once('/').unwrap_or(("", &module[..end])));
        tops.take_while(move |(above, _)| above.is_empty() || !is_package(above)).map(|(_, name)| name)
    });
    names.collect::<BTreeSet<_>>().into_iter().map(normalized).collect()
}

fn may_provide(distribution: &str, module: &str) -> bool {
    const UNLIKE: [(&str, &str); 8] = [
        ("beautifulsoup4", "bs4"),
        ("pillow", "pil"),
        ("scikit_learn", "sklearn"),
        ("opencv", "cv2"),
        ("protobuf", "google"),
        ("mysqlclient", "mysqldb"),
        ("pycryptodome", "crypto"),
        ("pymupdf", "fitz"),
    ];
    let (distribution_letters, module_letters) = (distribution.replace('_', ""), module.replace('_', ""));
    distribution_letters.contains(&module_letters)
        || module_letters.starts_with(&distribution_letters)
        || UNLIKE.iter().any(|(name, own)| distribution.starts_with(name) && module == *own)
}

fn is_certain(diagnostic: &Diagnostic) -> bool {
    diagnostic.is_syntax || matches!(diagnostic.code.as_str(), "config" | "reportUndefinedVariable")
}
