//! rustup's proxies, which exist whether or not their components do.

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_os::RealPath;

use crate::discover::Search;

pub(super) fn is_installed(search: &Search<'_>, program: &Utf8Path) -> bool {
    !is_proxy(program) || behind(search, program).is_some()
}

/// The program that a proxy runs, if it is one and its component is installed.
pub(super) fn behind(search: &Search<'_>, proxy: &Utf8Path) -> Option<Utf8PathBuf> {
    let name = proxy.file_name().filter(|_| is_proxy(proxy))?;
    let mut variables = vec![("RUSTUP_AUTO_INSTALL", "0")];
    variables
        .extend(search.environment.get("RUSTUP_TOOLCHAIN").map(|toolchain| ("RUSTUP_TOOLCHAIN", toolchain)));
    Some(search.ask(&proxy.with_file_name("rustup"), &["which", name], &variables)?.trim().into())
}

/// Whether the program is the same file as the `rustup` beside it.
fn is_proxy(program: &Utf8Path) -> bool {
    let real = [program, &program.with_file_name("rustup")].map(RealPath::real);
    matches!(real, [Ok(program), Ok(rustup)] if lspsteer_os::are_one_file(&program, &rustup))
}
