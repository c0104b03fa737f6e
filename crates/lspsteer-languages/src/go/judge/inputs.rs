//! What go read, apart from the module cache and its own library, which never change.

use lspsteer_checker::Inputs;

use super::embedded;
use super::listing::Listing;
use super::toolchain::Toolchain;

pub(super) fn of(listing: &Listing, toolchain: &Toolchain<'_>) -> Inputs {
    let mut inputs = Inputs::default();
    inputs.files.extend(toolchain.work_file.clone());
    for package in listing.packages.iter().filter(|it| !it.standard && !it.is_test_main()) {
        let Some(folder) = package.dir.as_ref().filter(|dir| !toolchain.is_in_module_cache(dir)) else {
            continue;
        };
        let others = package.paths([&package.ignored_go_files, &package.embed_files]);
        inputs.files.extend(package.sources().chain(package.foreign_files()).chain(others));
        inputs.files.extend(package.module.as_ref().and_then(|module| module.go_mod.clone()));
        // What a pattern looks for may not exist yet, and may be ignored by git.
        inputs.files.extend(embedded::searched(package).filter(|path| path != folder));
        // A scan sees the files that are added to the unit's own packages.
        if !folder.starts_with(toolchain.folder()) {
            inputs.files.insert(folder.clone());
        }
    }
    inputs
}
