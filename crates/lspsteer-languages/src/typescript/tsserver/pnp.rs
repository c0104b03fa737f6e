//! Yarn Plug'n'Play. Packages stay in archives, which only Yarn's build of TypeScript reads, under Yarn's loader.

use camino::{Utf8Path, Utf8PathBuf};
use serde::Deserialize;

use crate::discover::{Search, stamp};

pub(in crate::typescript) const LOADER: &str = ".pnp.cjs";

const RUNNER: &str = include_str!("pnp.js");
/// Prints what is `Installed`, for the TypeScript that a folder, or else the top workspace, depends on.
const FINDER: &str = "
    const folders = process.argv.slice(1), manifest = require.resolve('typescript/package.json', { paths: folders });
    const packages = require('module').findPnpApi(manifest).getAllLocators();
    JSON.stringify({
        version: require(manifest).version,
        package: require('path').dirname(manifest),
        has_virtual_workspace: packages.some(({ reference }) => /^virtual:.*#(workspace|portal):/.test(reference)),
    })";

/// The TypeScript of a project that Yarn installed in this way.
#[derive(Clone)]
pub(in crate::typescript) struct Packed {
    pub(in crate::typescript) node: Utf8PathBuf,
    pub(in crate::typescript) loader: Utf8PathBuf,
    pub(in crate::typescript) installed: Installed,
    root: Utf8PathBuf,
}

#[derive(Clone, Deserialize)]
pub(in crate::typescript) struct Installed {
    pub(in crate::typescript) version: String,
    /// Inside an archive.
    package: Utf8PathBuf,
    /// A workspace with peer dependencies is imported by a second path, which unsaved text does not reach.
    pub(in crate::typescript) has_virtual_workspace: bool,
}

impl Packed {
    pub(in crate::typescript) fn find(search: &Search<'_>, loader: &Utf8Path) -> Option<Self> {
        let node = search.on_path("node")?;
        let folders = [search.package_folder.as_str(), loader.parent()?.as_str()];
        let arguments = [&["--require", loader.as_str(), "--print", FINDER], &folders[..]].concat();
        // The variable has no reader. It keeps an answer from outliving the installation that gave it.
        let printed = search.ask(&node, &arguments, &[("LSPSTEER_PNP_STAMP", &stamp(loader))])?;
        let installed = serde_json::from_str(printed.lines().next_back()?).ok()?;
        Some(Self { node, loader: loader.to_owned(), installed, root: search.root.to_owned() })
    }

    /// What makes Node run `tsc` or `tsserver`, from the root of the project or of a copy of it.
    pub(in crate::typescript) fn arguments(&self, program: &str) -> Vec<String> {
        let program = self.installed.package.join(format!("lib/{program}.js"));
        ["--require", self.loader.as_str(), "--eval", RUNNER, "--", self.root.as_str(), program.as_str()]
            .map(str::to_owned)
            .into()
    }
}

/// What a virtual path stands for: `FOLDER/__virtual__/NAME/N/REST` is `REST`, from `N` levels above `FOLDER`.
pub(super) fn behind_virtual(path: &Utf8Path) -> Option<Utf8PathBuf> {
    let path = lspsteer_os::with_slashes(path.as_str());
    let (folder, below) = path.split_once("/__virtual__/")?;
    let mut parts = below.splitn(3, '/').skip(1);
    let above = Utf8Path::new(folder).ancestors().nth(parts.next()?.parse().ok()?)?;
    Some(above.join(parts.next().unwrap_or_default()))
}
