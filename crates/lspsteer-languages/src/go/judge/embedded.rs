//! The files that `//go:embed` names. Go embeds no link, and a shadow has links in place of most data.

use std::collections::BTreeMap;

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_checker::Workspace;
use lspsteer_os::RealPath;

use super::listing::{Listing, Package};

/// The paths that a package's patterns name, or the folders that their first wildcards are in.
pub(super) fn searched(package: &Package) -> impl Iterator<Item = Utf8PathBuf> {
    let Package { embed_patterns, test_embed_patterns, x_test_embed_patterns, .. } = package;
    [embed_patterns, test_embed_patterns, x_test_embed_patterns].into_iter().flatten().filter_map(|pattern| {
        let pattern = Utf8Path::new(pattern.trim_start_matches("all:"));
        let fixed = pattern.ancestors().find(|path| !path.as_str().contains(['*', '?', '[']))?;
        Some(package.dir.as_ref()?.join(fixed)).filter(|_| fixed.is_relative() && !fixed.starts_with(".."))
    })
}

/// What go's `-overlay` must put in the place of links, if those made a pattern fail in a shadow.
pub(super) fn links_in_shadow(
    listing: &Listing,
    workspace: &Workspace,
) -> BTreeMap<Utf8PathBuf, Utf8PathBuf> {
    let has_failed_pattern =
        |it: &&Package| it.error.as_ref().is_some_and(|error| error.err.starts_with("pattern "));
    let failed = listing.packages.iter().filter(has_failed_pattern).filter(|_| workspace.is_shadow());
    // The patterns of a test are listed with the package that it tests.
    let folders: Vec<_> = failed.map(|package| &package.dir).collect();
    let packages = listing.packages.iter().filter(|package| folders.contains(&&package.dir));
    let (mut links, mut pending) = (BTreeMap::new(), Vec::from_iter(packages.flat_map(searched)));
    pending.sort();
    pending.dedup();
    while let Some(path) = pending.pop() {
        let below = path.strip_prefix(&workspace.root).ok();
        // The project's own links fail there too.
        if below.is_some_and(|below| workspace.live_root.join(below).is_symlink()) {
            continue;
        }
        let Ok(real) = path.real() else { continue };
        match path.read_dir_utf8() {
            // Beside the project, only a link that is named leads to more of it.
            Ok(entries) => pending.extend(
                (entries.flatten().filter(|entry| below.is_some() || !entry.path().is_symlink()))
                    .map(|entry| entry.into_path()),
            ),
            Err(_) if real != path && path.extension() != Some("go") => drop(links.insert(path, real)),
            Err(_) => {}
        }
    }
    links
}
