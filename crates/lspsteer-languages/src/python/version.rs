//! Tells which release of pyright a program is, or is based on.

use camino::Utf8Path;
use serde_json::Value;

use super::discover::site_packages;
use crate::discover::Search;

/// The last number of a version such as 1.1.414. `program` is the server or the batch command named `batch`.
pub(super) fn pyright_release(search: &Search<'_>, program: &Utf8Path, batch: &str) -> Option<u32> {
    let release = |version: &str| version.strip_prefix("1.1.")?.parse().ok();
    let in_manifest = |folder: &Utf8Path| {
        let manifest: Value =
            serde_json::from_slice(&std::fs::read(folder.join("package.json")).ok()?).ok()?;
        release(manifest["version"].as_str().filter(|_| manifest["name"] == batch)?)
    };
    // Starting Node takes a good part of an edit's time, so the files of npm's and pip's layouts come first.
    let real = lspsteer_os::real_program(program)?;
    let of_npm = [real.with_file_name(""), program.with_file_name("..").join(batch)];
    let of_pip = real.ancestors().nth(2).into_iter().flat_map(site_packages);
    let of_pip = of_pip.flat_map(|packages| [packages.join(batch), packages.join(batch).join("dist")]);
    of_npm.into_iter().chain(of_pip).find_map(|folder| in_manifest(&folder)).or_else(|| {
        let variables = [("PYRIGHT_PYTHON_IGNORE_WARNINGS", "1"), ("PYTHONDONTWRITEBYTECODE", "1")];
        search
            .ask(&program.with_file_name(batch), &["--version"], &variables)?
            .split_whitespace()
            .find_map(release)
    })
}
