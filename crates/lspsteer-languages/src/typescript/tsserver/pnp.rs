//! Yarn Plug'n'Play. Packages stay in archives, which only Yarn's build of TypeScript reads, under Yarn's loader.

use camino::{Utf8Path, Utf8PathBuf};

use crate::discover::{Search, stamp};

pub(in crate::typescript) const LOADER: &str = ".pnp.cjs";

const RUNNER: &str = include_str!("pnp.js");
/// Prints the version and the folder of the TypeScript that a folder, or else the top workspace, depends on.
const FINDER: &str =
    "const manifest = require.resolve('typescript/package.json', { paths: process.argv.slice(1) });
                      require(manifest).version + ' ' + require('path').dirname(manifest)";

/// The TypeScript of a project that Yarn installed in this way.
#[derive(Clone)]
pub(in crate::typescript) struct Packed {
    pub(in crate::typescript) node: Utf8PathBuf,
    pub(in crate::typescript) loader: Utf8PathBuf,
    pub(in crate::typescript) version: String,
    /// Inside an archive.
    package: Utf8PathBuf,
    root: Utf8PathBuf,
}

impl Packed {
    pub(in crate::typescript) fn find(search: &Search<'_>, loader: &Utf8Path) -> Option<Self> {
        let node = search.on_path("node")?;
        let folders = [search.package_folder.as_str(), loader.parent()?.as_str()];
        let arguments = [&["--require", loader.as_str(), "--print", FINDER], &folders[..]].concat();
        // The variable has no reader. It keeps an answer from outliving the installation that gave it.
        let printed = search.ask(&node, &arguments, &[("LSPSTEER_PNP_STAMP", &stamp(loader))])?;
        let (version, package) = printed.lines().next_back()?.split_once(' ')?;
        let (loader, root) = (loader.to_owned(), search.root.to_owned());
        Some(Self { node, loader, version: version.to_owned(), package: package.into(), root })
    }

    /// What makes Node run `tsc` or `tsserver`, from the root of the project or of a copy of it.
    pub(in crate::typescript) fn arguments(&self, program: &str) -> Vec<String> {
        let program = self.package.join(format!("lib/{program}.js"));
        ["--require", self.loader.as_str(), "--eval", RUNNER, "--", self.root.as_str(), program.as_str()]
            .map(str::to_owned)
            .into()
    }
}
