//! One file has many spellings. lspsteer's own is [`native`], and has the case that the disk has.

use std::borrow::Cow;
use std::io;
use std::path::{MAIN_SEPARATOR, is_separator};

use camino::{Utf8Path, Utf8PathBuf};
use unicode_normalization::UnicodeNormalization;

use crate::native;

/// Whether this system's disks usually take `Cart.ts` and `cart.ts` for one name.
pub const IGNORES_CASE: bool = cfg!(any(windows, target_os = "macos"));

pub trait RealPath {
    /// The absolute path without links. It has no `\\?\`, which tools on Windows neither take nor print.
    fn real(&self) -> io::Result<Utf8PathBuf>;
}

impl RealPath for Utf8Path {
    #[allow(clippy::disallowed_methods)]
    fn real(&self) -> io::Result<Utf8PathBuf> {
        self.canonicalize_utf8().map(native)
    }
}

/// Resolves the links in as much of `path` as exists.
pub fn real_path(path: &Utf8Path) -> Utf8PathBuf {
    resolve_start(native(path.to_owned()), |_, _| true)
}

/// Our spelling of an absolute path that another program gave. No link is followed, and the file need not exist.
pub fn on_disk(path: impl Into<Utf8PathBuf>) -> Utf8PathBuf {
    let path = native(path.into());
    if !IGNORES_CASE || !path.is_absolute() {
        return path;
    }
    resolve_start(path, |start, real| comparable(start.as_str()) == comparable(real.as_str()))
}

/// Puts the real path in place of the longest start of `path` that has one which `fits`.
fn resolve_start(path: Utf8PathBuf, fits: impl Fn(&Utf8Path, &Utf8Path) -> bool) -> Utf8PathBuf {
    let resolve = |start: &Utf8Path| {
        let mut real = start.real().ok().filter(|real| fits(start, real))?;
        real.extend(path.strip_prefix(start).ok()?);
        Some(real)
    };
    path.ancestors().find_map(resolve).unwrap_or(path)
}

/// Equal for any two spellings that may be one file here. macOS also takes `é` as one character or as two.
pub fn comparable(path: &str) -> Cow<'_, str> {
    if !IGNORES_CASE {
        return path.into();
    }
    let small = with_slashes(path).to_lowercase();
    if small.is_ascii() { small.into() } else { small.nfc().collect() }
}

/// For URIs, globs and TypeScript, which have `/` on every system.
pub fn with_slashes(path: &str) -> Cow<'_, str> {
    if MAIN_SEPARATOR == '/' { path.into() } else { path.replace(MAIN_SEPARATOR, "/").into() }
}

/// `/`, or the drive or share that an absolute path is on.
pub fn top_of(path: &Utf8Path) -> &Utf8Path {
    path.ancestors().last().unwrap_or(path)
}

/// An absolute path as `/a/b`, without its drive or share.
pub fn from_top(path: &Utf8Path) -> String {
    format!("/{}", with_slashes(path.strip_prefix(top_of(path)).unwrap_or(path).as_str()))
}

/// How tools write an absolute path in their text. The same place in the list is the same manner for any path.
pub fn spellings(path: &Utf8Path) -> Vec<String> {
    if MAIN_SEPARATOR == '/' {
        return vec![path.to_string()];
    }
    let own = native(path.to_owned()).into_string();
    let manners = [own.replace('\\', r"\\"), with_slashes(&own).into_owned(), own];
    let with_small_drive = |mut text: String| {
        text.get_mut(..1).into_iter().for_each(str::make_ascii_lowercase);
        text
    };
    manners.into_iter().flat_map(|text| [with_small_drive(text.clone()), text]).collect()
}

/// `text`, with each path below the folder `from` leading below `to`.
pub fn replace_folder(text: &str, from: &Utf8Path, to: &Utf8Path) -> String {
    let pairs = spellings(from).into_iter().zip(spellings(to));
    let (mut rest, mut replaced) = (text, String::new());
    // One pass, since `to` may lie below `from`.
    while let Some((at, (from, to))) =
        pairs.clone().filter_map(|pair| Some((rest.find(&pair.0)?, pair))).min_by_key(|(at, _)| *at)
    {
        replaced.extend([&rest[..at], to.trim_end_matches(is_separator)]);
        rest = &rest[at + from.len()..];
    }
    replaced + rest
}
