//! The user's own `git` program, for reading only. It already knows their worktrees and object formats.

mod conversion;
mod index;
mod moves;

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{ChildStdout, Command, Stdio};

use anyhow::{Context, bail};
use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_core::{Problem, RelPath, quote};
use lspsteer_os::file_stamp;

pub(crate) use self::conversion::{Conversion, Converter, LargeFilePointer};
pub use self::moves::{HeadStep, StepKind};
use crate::root::{common_git_folder, git_folder, is_worktree};

/// A git hook that runs lspsteer sets these for its own repository and index.
const INHERITED_VARIABLES: &[&str] =
    &["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX"];

pub struct Git {
    root: Utf8PathBuf,
}

/// What a commit holds.
#[derive(Default)]
pub(crate) struct Tree {
    pub(crate) blobs: Vec<Blob>,
    /// Each with its commit.
    pub(crate) submodules: Vec<(RelPath, String)>,
}

pub(crate) struct Blob {
    pub(crate) path: RelPath,
    pub(crate) id: String,
    /// `None` if a partial clone lacks it.
    pub(crate) size: Option<u64>,
    pub(crate) is_link: bool,
}

impl Git {
    /// `None` if `root` is not a git worktree.
    pub fn at(root: &Utf8Path) -> Option<Self> {
        is_worktree(root).then(|| Self { root: root.to_owned() })
    }

    /// The commit that `revision` names, if there is one.
    pub fn resolve(&self, revision: &str) -> anyhow::Result<Option<String>> {
        let output = self
            .command(&[
                "rev-parse",
                "--verify",
                "--quiet",
                "--end-of-options",
                &format!("{revision}^{{commit}}"),
            ])
            .output()
            .map_err(not_run)?;
        match output.status.code() {
            Some(0) => Ok(Some(String::from_utf8_lossy(&output.stdout).trim().to_owned())),
            Some(1) => Ok(None),
            _ => Err(refusal(&output.stderr)),
        }
    }

    /// The commits whose changes a stopped merge, cherry-pick or rebase is bringing in. Costs no process.
    pub fn merge_parents(&self) -> Vec<String> {
        let Some(git) = git_folder(&self.root) else { return Vec::new() };
        // Git leaves `REBASE_HEAD` behind after some rebases.
        let is_rebasing = ["rebase-merge", "rebase-apply"].iter().any(|mark| git.join(mark).exists());
        let mut marks =
            ["MERGE_HEAD", "CHERRY_PICK_HEAD"].into_iter().chain(is_rebasing.then_some("REBASE_HEAD"));
        let commits = marks.find_map(|mark| std::fs::read_to_string(git.join(mark)).ok()).unwrap_or_default();
        commits.lines().filter(|line| is_id(line)).map(str::to_owned).collect()
    }

    /// The newest commit in the history of `HEAD` that a remote has too.
    pub(crate) fn last_commit_of_remotes(&self) -> Option<String> {
        let own = self.run(&["rev-list", "--boundary", "HEAD", "--not", "--remotes", "--"]).ok()?;
        if own.is_empty() {
            return self.resolve("HEAD").ok()?;
        }
        String::from_utf8_lossy(&own).lines().find_map(|line| Some(line.strip_prefix('-')?.to_owned()))
    }

    /// Differs whenever `HEAD` may name another commit. Costs no process.
    pub(crate) fn head_token(&self) -> Option<String> {
        let (git, common) = (git_folder(&self.root)?, common_git_folder(&self.root)?);
        let head = std::fs::read_to_string(git.join("HEAD")).ok()?;
        let branch =
            head.strip_prefix("ref:").and_then(|name| std::fs::read_to_string(common.join(name.trim())).ok());
        let tables = [
            common.join("packed-refs"),
            common.join("reftable/tables.list"),
            git.join("reftable/tables.list"),
        ];
        Some(format!(
            "{head}{branch:?}{:?}",
            tables.map(|table| file_stamp(&table).map(|stamp| stamp.digest))
        ))
    }

    /// `folder` is where this repository lies in the project, and is put in front of each path.
    pub(crate) fn tree(&self, commit: &str, folder: &RelPath) -> anyhow::Result<Tree> {
        let output = self.run(&["ls-tree", "-r", "-z", "--long", "--full-tree", commit])?;
        let mut tree = Tree::default();
        for (about, path) in records(&output).filter_map(|record| record.split_once('\t')) {
            match (&about.split_whitespace().collect::<Vec<_>>()[..], folder.join(path)) {
                (&[mode, "blob", id, size], Some(path)) => tree.blobs.push(Blob {
                    path,
                    id: id.to_owned(),
                    size: size.parse().ok(),
                    is_link: mode == "120000",
                }),
                (&[_, "commit", id, _], Some(path)) => tree.submodules.push((path, id.to_owned())),
                _ => {}
            }
        }
        Ok(tree)
    }

    /// Hands `take` each blob with its bytes.
    pub(crate) fn read<'b>(
        &self,
        blobs: &[&'b Blob],
        mut take: impl FnMut(&'b Blob, Vec<u8>),
    ) -> anyhow::Result<()> {
        if blobs.is_empty() {
            return Ok(());
        }
        let ids: String = blobs.iter().flat_map(|blob| [&blob.id, "\n"]).collect();
        converse(self.command(&["cat-file", "--batch"]), &ids, |mut output| {
            for &blob in blobs {
                let mut header = String::new();
                output.read_line(&mut header)?;
                let Some(size) = header.split_whitespace().nth(2).and_then(|size| size.parse::<usize>().ok())
                else {
                    let message = format!("this clone lacks the old content of {}", blob.path);
                    bail!(Problem::new(message).with_hint("fetch it, for example with `git diff REVISION`"));
                };
                let mut bytes = vec![0; size + 1];
                output.read_exact(&mut bytes)?;
                bytes.pop();
                take(blob, bytes);
            }
            Ok(())
        })
    }

    fn run(&self, arguments: &[&str]) -> anyhow::Result<Vec<u8>> {
        let output = self.command(arguments).output().map_err(not_run)?;
        if output.status.success() { Ok(output.stdout) } else { Err(refusal(&output.stderr)) }
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new("git");
        command
            .current_dir(&self.root)
            .args(["-c", "core.fsmonitor=false"])
            .args(arguments)
            .stdin(Stdio::null());
        command.env("GIT_OPTIONAL_LOCKS", "0").env("GIT_NO_LAZY_FETCH", "1").env("GIT_TERMINAL_PROMPT", "0");
        for name in INHERITED_VARIABLES {
            command.env_remove(name);
        }
        command
    }
}

/// Writes `input` to the command while `read` takes its output.
fn converse<T>(
    mut command: Command,
    input: &str,
    read: impl FnOnce(BufReader<ChildStdout>) -> anyhow::Result<T>,
) -> anyhow::Result<T> {
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .map_err(not_run)?;
    let (mut pipe, output) = child.stdin.take().zip(child.stdout.take()).context("git has no pipes")?;
    let result = std::thread::scope(|scope| {
        scope.spawn(move || pipe.write_all(input.as_bytes()));
        read(BufReader::new(output))
    });
    child.wait()?;
    result
}

fn is_id(word: &str) -> bool {
    word.len() >= 40 && word.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn records(output: &[u8]) -> impl Iterator<Item = &str> {
    output
        .split(|&byte| byte == 0)
        .filter(|record| !record.is_empty())
        .filter_map(|record| str::from_utf8(record).ok())
}

fn not_run(error: std::io::Error) -> anyhow::Error {
    Problem::new(format!("cannot run git: {error}")).with_hint("install git, or put it on PATH").into()
}

fn refusal(stderr: &[u8]) -> anyhow::Error {
    Problem::new(format!("git failed: {}", quote(&String::from_utf8_lossy(stderr), 400))).into()
}
