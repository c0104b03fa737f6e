//! Files that git converts between its blobs and the disk: by a filter, `ident` or `working-tree-encoding`.
//!
//! A filter that stores content elsewhere is never run, since it may download and it writes to `.git`.

use std::io::ErrorKind;
use std::process::Command;
use std::time::Duration;

use camino::Utf8PathBuf;
use sha2::{Digest, Sha256};

use super::Git;
use crate::root::common_git_folder;

/// Parts of the names of filters that, like Git LFS, keep a pointer in git, and the content on a server.
const FETCHING_FILTERS: &[&str] = &["annex", "fat", "media", "bigstore", "xet"];
/// A filter may wait for a passphrase that nobody can give.
const FILTER_TIME: Duration = Duration::from_secs(20);
/// Keeps a command line within every system's limit.
const PATHS_IN_A_CALL: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Conversion {
    /// At most its line ends differ, which no hash of ours sees.
    None,
    /// By git alone.
    BuiltIn,
    /// By a program that the repository's config names.
    Filter,
    /// By Git LFS. A blob that is no pointer is the file itself.
    LargeFile,
    FetchingFilter,
}

/// What Git LFS commits in place of a file.
#[derive(Clone)]
pub(crate) struct LargeFilePointer {
    digest: String,
    pub(crate) size: u64,
}

/// Runs a repository's conversions, with the attributes of one commit. Paths are relative to the repository.
pub(crate) struct Converter<'a> {
    git: &'a Git,
    commit: &'a str,
    has_hung: bool,
}

impl LargeFilePointer {
    pub(crate) const MOST_BYTES: u64 = 1_024;

    pub(crate) fn parse(blob: &[u8]) -> Option<Self> {
        let text = str::from_utf8(blob).ok().filter(|text| text.starts_with("version https://git-lfs"))?;
        let value = |key| text.lines().find_map(|line| line.strip_prefix(key));
        let digest = value("oid sha256:")
            .filter(|digest| digest.len() == 64 && digest.bytes().all(|byte| byte.is_ascii_hexdigit()))?;
        Some(Self { digest: digest.to_owned(), size: value("size ")?.parse().ok()? })
    }

    pub(crate) fn names(&self, bytes: &[u8]) -> bool {
        bytes.len() as u64 == self.size && format!("{:x}", Sha256::digest(bytes)) == self.digest
    }

    /// `None` unless this clone has the content.
    pub(crate) fn content(&self, git: &Git) -> Option<Vec<u8>> {
        std::fs::read(self.object(git)?).ok().filter(|bytes| self.names(bytes))
    }

    pub(crate) fn object(&self, git: &Git) -> Option<Utf8PathBuf> {
        let name = format!("lfs/objects/{}/{}/{}", &self.digest[..2], &self.digest[2..4], self.digest);
        Some(common_git_folder(&git.root)?.join(name)).filter(|object| object.is_file())
    }
}

impl<'a> Converter<'a> {
    pub(crate) fn new(git: &'a Git, commit: &'a str) -> Self {
        Self { git, commit, has_hung: false }
    }

    /// One for each path.
    pub(crate) fn conversions(&self, paths: &[&str]) -> Vec<Conversion> {
        if paths.is_empty() {
            return Vec::new();
        }
        let command =
            self.command(&["check-attr", "--stdin", "-z", "filter", "ident", "working-tree-encoding"]);
        let input: String = paths.iter().flat_map(|path| [path, "\0"]).collect();
        let output = super::converse(command, &input, |output| Ok(std::io::read_to_string(output)?));
        let output = output.unwrap_or_default();
        let is_given = |value: &&str| !matches!(*value, "" | "unspecified" | "unset");
        let mut values = output.split('\0').skip(2).step_by(3);
        let next = || match [(); 3].map(|()| values.next().filter(is_given)) {
            [Some(name), ..] if name.contains("lfs") => Conversion::LargeFile,
            [Some(name), ..] if name.split(['-', '_']).any(|part| FETCHING_FILTERS.contains(&part)) => {
                Conversion::FetchingFilter
            }
            [Some(_), ..] => Conversion::Filter,
            [None, None, None] => Conversion::None,
            _ => Conversion::BuiltIn,
        };
        std::iter::repeat_with(next).take(paths.len()).collect()
    }

    /// For each path, the blob that git would make of the file on disk. Nothing is stored.
    pub(crate) fn ids_on_disk(&mut self, paths: &[&str]) -> Vec<Option<String>> {
        let mut ids = Vec::new();
        for paths in paths.chunks(PATHS_IN_A_CALL) {
            let output = self.run(&[&["hash-object", "--"], paths].concat()).unwrap_or_default();
            let output = String::from_utf8_lossy(&output);
            let mut lines = output.lines();
            ids.extend(paths.iter().map(|_| lines.next().map(str::to_owned)));
        }
        ids
    }

    /// The blob as a checkout would write it to `path`.
    pub(crate) fn checked_out(&mut self, path: &str, id: &str) -> Option<Vec<u8>> {
        self.run(&["cat-file", "--filters", &format!("--path={path}"), id])
    }

    fn run(&mut self, arguments: &[&str]) -> Option<Vec<u8>> {
        if self.has_hung {
            return None;
        }
        let output = lspsteer_os::output_within(self.command(arguments).env("LANGUAGE", "C"), FILTER_TIME);
        self.has_hung = output.as_ref().is_err_and(|error| error.kind() == ErrorKind::TimedOut);
        let output = output.ok().filter(|output| output.status.success())?;
        // When a filter that is not `required` fails, git says so, passes the content through, and exits with 0.
        let has_failed = String::from_utf8_lossy(&output.stderr).contains("error: ");
        (!has_failed).then_some(output.stdout)
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.git.command(arguments);
        // Git before 2.41 ignores the first, and takes the attributes on disk.
        command.env("GIT_ATTR_SOURCE", self.commit).env("GIT_LFS_SKIP_SMUDGE", "1");
        command
    }
}
