//! Paths inside a project. They never depend on a working directory.

use std::borrow::Borrow;
use std::fmt;
use std::path::{MAIN_SEPARATOR_STR, is_separator};
use std::sync::Arc;

use camino::{Utf8Component, Utf8Path, Utf8PathBuf};

/// A path below the project root, with `/` between its names and no `.` or `..`.
/// The root itself is the empty path.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RelPath(Arc<str>);

impl RelPath {
    pub fn root() -> Self {
        Self("".into())
    }

    /// Resolves `.` and `..`. Gives `None` for an absolute path or one that leaves the root.
    pub fn new(path: &str) -> Option<Self> {
        Self::root().join(path)
    }

    /// The part of `path` below `root`, by spelling alone. `lspsteer_os::on_disk` puts another program's right.
    pub fn below(root: &Utf8Path, path: &Utf8Path) -> Option<Self> {
        Self::new(path.strip_prefix(root).ok()?.as_str())
    }

    /// `path`, taken from this folder. Gives `None` if it is absolute or leaves the root.
    pub fn join(&self, path: &str) -> Option<Self> {
        if let Some(Utf8Component::Prefix(_) | Utf8Component::RootDir) =
            Utf8Path::new(path).components().next()
        {
            return None;
        }
        let mut joined = String::with_capacity(self.0.len() + path.len() + 1);
        joined.push_str(&self.0);
        for name in path.split(is_separator) {
            match name {
                "" | "." => {}
                ".." if joined.is_empty() => return None,
                ".." => joined.truncate(joined.rfind('/').unwrap_or(0)),
                _ => {
                    if !joined.is_empty() {
                        joined.push('/');
                    }
                    joined.push_str(name);
                }
            }
        }
        Some(Self(joined.into()))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn is_root(&self) -> bool {
        self.0.is_empty()
    }

    pub fn to_absolute(&self, root: &Utf8Path) -> Utf8PathBuf {
        match MAIN_SEPARATOR_STR {
            _ if self.is_root() => root.to_owned(),
            "/" => root.join(&*self.0),
            // Not `join`, which would take a first name such as `c:` for a drive.
            other => [root.as_str().trim_end_matches(other), &self.0.replace('/', other)].join(other).into(),
        }
    }

    pub fn file_name(&self) -> &str {
        self.0.rsplit_once('/').map_or(&self.0, |(_, name)| name)
    }

    /// What follows the last dot of the file name; empty if there is no dot.
    pub fn extension(&self) -> &str {
        self.file_name().rsplit_once('.').map_or("", |(_, extension)| extension)
    }

    pub fn parent(&self) -> Option<Self> {
        let folder = self.0.rsplit_once('/').map_or("", |(folder, _)| folder);
        (!self.is_root()).then(|| Self(folder.into()))
    }

    /// This path, then each folder above it, ending with the root.
    pub fn ancestors(&self) -> impl Iterator<Item = Self> + use<> {
        std::iter::successors(Some(self.clone()), Self::parent)
    }

    /// Whether this path is `folder` or lies below it.
    pub fn is_in(&self, folder: &Self) -> bool {
        let rest = self.0.strip_prefix(&*folder.0);
        folder.is_root() || rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    }
}

impl Borrow<str> for RelPath {
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for RelPath {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(if self.is_root() { "." } else { &self.0 })
    }
}

impl fmt::Debug for RelPath {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn path(text: &str) -> RelPath {
        RelPath::new(text).unwrap()
    }

    #[test]
    fn dots_are_resolved_and_cannot_leave_the_root() {
        assert_eq!(path("./a//b/../c.ts").as_str(), "a/c.ts");
        assert_eq!(path("a/b").join("../../c"), Some(path("c")));
        assert_eq!(RelPath::new("a/../.."), None);
        assert_eq!(RelPath::new("/a"), None);
    }

    #[test]
    fn a_folder_holds_whole_names_only() {
        assert!(path("src/a.ts").is_in(&path("src")));
        assert!(path("src").is_in(&RelPath::root()));
        assert!(!path("src2/a.ts").is_in(&path("src")));
    }
}
