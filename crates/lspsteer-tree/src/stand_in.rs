//! Puts something in a private folder that reads as a part of the live tree: a link, or a copy where no link can be
//! made. That is so for files on Windows, and for folders on a share. A hard link would let a write through.

use std::fs;
use std::io::{self, ErrorKind};

use camino::Utf8Path;

/// A larger file is data, which a checker does not read.
const LARGEST_COPY: u64 = 64 << 20;
/// What a project takes from the folders above it, such as `../tsconfig.base.json`.
const CONFIG_EXTENSIONS: [&str; 10] =
    ["json", "jsonc", "toml", "yaml", "yml", "ini", "cfg", "props", "targets", "work"];
const LARGEST_CONFIG: u64 = 1 << 20;

/// A relative `target` is taken from the folder of `at`.
pub fn stand_in(target: &Utf8Path, at: &Utf8Path) -> io::Result<()> {
    link_or(target, at, |original| copy(original, at))
}

/// For what lies beside the project, which may be all of the user's documents. Only a config or packages are copied.
pub fn stand_in_for_neighbour(target: &Utf8Path, at: &Utf8Path) -> io::Result<()> {
    link_or(target, at, |original| {
        let is_config = original.extension().is_some_and(|own| CONFIG_EXTENSIONS.contains(&own))
            && !original.file_name().is_some_and(|name| name.starts_with('.'))
            && original.metadata().is_ok_and(|about| about.is_file() && about.len() <= LARGEST_CONFIG);
        if is_config || original.ends_with("node_modules") { copy(original, at) } else { Ok(()) }
    })
}

fn link_or(
    target: &Utf8Path,
    at: &Utf8Path,
    otherwise: impl FnOnce(&Utf8Path) -> io::Result<()>,
) -> io::Result<()> {
    match lspsteer_os::link(target, at) {
        Err(error) if error.kind() == ErrorKind::Unsupported => {
            otherwise(&at.with_file_name("").join(target))
        }
        linked => linked,
    }
}

fn copy(original: &Utf8Path, at: &Utf8Path) -> io::Result<()> {
    // What cannot be read here could not be read through a link either.
    let Ok(about) = original.metadata() else { return Ok(()) };
    let name = original.file_name().unwrap_or_default();
    if about.is_file() {
        let is_wanted = about.len() <= LARGEST_COPY && name != ".env" && !name.starts_with(".env.");
        return if is_wanted && fs::File::open(original).is_ok() {
            fs::copy(original, at).map(drop)
        } else {
            Ok(())
        };
    }
    // A link may lead to a folder above itself.
    let real = lspsteer_os::real_path(original);
    let leads_up = original.is_symlink()
        && original.ancestors().skip(1).any(|above| lspsteer_os::real_path(above).starts_with(&real));
    if leads_up || name == ".git" || original.join("CACHEDIR.TAG").exists() || at.starts_with(&real) {
        return Ok(());
    }
    fs::create_dir(at)?;
    let mut entries = original.read_dir_utf8().into_iter().flatten().flatten();
    entries.try_for_each(|entry| copy(entry.path(), &at.join(entry.file_name())))
}
