//! Requirements that are not installed. What a checker says of their users is not what the project's check would.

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
    snapshot: &Snapshot,
    projects: &[(RelPath, Requirements)],
    installed: &BTreeSet<String>,
) -> Vec<Need> {
    let is_lacking = |(_, requirements): &&(RelPath, Requirements)| {
        !requirements.required.is_subset(installed) || !requirements.optional.is_subset(installed)
    };
    let lacking: Vec<_> = projects.iter().filter(is_lacking).collect();
    if lacking.is_empty() {
        return Vec::new();
    }
    let own = own_modules(snapshot);
    let is_unknown =
        |module: &String| !installed.contains(module) && !own.contains(module) && !is_standard_module(module);
    let unresolved = |file: &RelPath| {
        let named = snapshot.text(file).into_iter().flat_map(|text| imports::modules(text));
        named
            .map(|module| normalized(module.split('.').next().unwrap_or(module)))
            .filter(is_unknown)
            .collect::<BTreeSet<_>>()
    };
    let importers: Vec<_> = unit
        .files
        .iter()
        .map(|file| (file, unresolved(file)))
        .filter(|(_, modules)| !modules.is_empty())
        .collect();
    let need = |(folder, requirements): &(RelPath, Requirements)| {
        let is_missing = |name: &&String| !installed.contains(*name) && !own.contains(*name);
        let required: Vec<_> = requirements.required.iter().filter(is_missing).collect();
        let missing: Vec<_> =
            required.iter().copied().chain(requirements.optional.iter().filter(is_missing)).collect();
        // Nothing tells the modules of a distribution that is not there, unless their names are alike.
        let has_no_environment = !required.is_empty() && required.len() * 2 >= requirements.required.len();
        let is_explained =
            |module: &String| has_no_environment || missing.iter().any(|name| may_provide(name, module));
        let users =
            importers.iter().filter(|(file, modules)| file.is_in(folder) && modules.iter().any(is_explained));
        let files: BTreeSet<_> = users.clone().map(|(file, _)| (*file).clone()).collect();
        let is_imported = |name: &&&String| {
            users.clone().flat_map(|(_, modules)| modules).any(|module| may_provide(name, module))
        };
        let example = missing.iter().find(is_imported).or(missing.first()).filter(|_| !files.is_empty())?;
        let reason =
            format!("packages that the project declares are not installed, such as `{}`", quote(example, 80));
        let place =
            if folder.is_root() { String::new() } else { format!(" in {}", quote(folder.as_str(), 120)) };
        let extras = if requirements.required.contains(*example) {
            ""
        } else {
            ", with the extra or group that has it"
        };
        let gap =
            Gap::new(GapKind::Unready, reason, format!("run `{}`{place}{extras}", requirements.install));
        // Through the project's own modules, any file can see the types that are missing.
        let all = || unit.files.iter().filter(|file| file.is_in(folder)).cloned().collect();
        Some(Need { gap, files: if has_no_environment { all() } else { files }, is_certain })
    };
    lacking.into_iter().filter_map(need).collect()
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
