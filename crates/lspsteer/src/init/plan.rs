//! The files as `init` would leave them. Nothing is written until every one has been read and merged.

use std::fs;
use std::io::{self, ErrorKind, Write};

use anyhow::Context;
use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_core::{Problem, quote};
use lspsteer_hook::piece::Piece;
use lspsteer_os::{RealPath, check_not_held, copy_owner_and_permissions};
use similar::TextDiff;
use tempfile::NamedTempFile;

use super::merge::{self, Direction};

const UNCHANGED: &str = "nothing was changed";
const NOTHING_TO_CHANGE: &str = "Nothing to change.";

pub(super) struct Plan<'a> {
    folder: &'a Utf8Path,
    /// The folder that a project's files must stay in, once links are followed.
    boundary: Option<&'a Utf8Path>,
    files: Vec<File>,
}

#[derive(Clone)]
struct File {
    /// As the harness knows it.
    path: Utf8PathBuf,
    /// With links resolved.
    target: Utf8PathBuf,
    /// `None` if there is no such file.
    old: Option<String>,
    new: Option<String>,
}

impl<'a> Plan<'a> {
    pub(super) fn new(folder: &'a Utf8Path, boundary: Option<&'a Utf8Path>) -> Self {
        Self { folder, boundary, files: Vec::new() }
    }

    pub(super) fn target(&self, piece: &Piece) -> Utf8PathBuf {
        resolve(&self.folder.join(&piece.path), 0)
    }

    /// What the file holds with the plan so far, if it can be read.
    pub(super) fn text(&self, path: &Utf8Path) -> Option<String> {
        let target = resolve(&self.folder.join(path), 0);
        match self.files.iter().find(|file| file.target == target) {
            Some(file) => file.new.clone(),
            None => read(&target).ok().flatten(),
        }
    }

    /// Tells whether the piece changed anything.
    pub(super) fn apply(&mut self, piece: &Piece, direction: Direction) -> Result<bool, Problem> {
        let (path, target) = (&piece.path, self.target(piece));
        let index = match self.files.iter().position(|file| file.target == target) {
            Some(index) => index,
            None => {
                let old = read(&target).map_err(|error| unreadable(path, &error))?;
                self.files.push(File { path: path.clone(), target, new: old.clone(), old });
                self.files.len() - 1
            }
        };
        let file = &mut self.files[index];
        let text = file.new.as_deref().unwrap_or_default();
        // A flaw's line is to be that of the user's text, before any other piece is in it.
        let tried = merge::edit(piece, file.old.as_deref().unwrap_or_default(), direction);
        let edited = tried.and_then(|_| merge::edit(piece, text, direction)).map_err(|flaw| {
            Problem::new(format!("{path}:{}: {}", flaw.line, flaw.message))
                .with_hint(format!("{UNCHANGED}; fix that line, and run `lspsteer init` again"))
        })?;
        if edited == text {
            return Ok(false);
        }
        // A repository could otherwise have us write to a file of the user's, or to git's hooks.
        let is_inside = |root| file.target.strip_prefix(root).is_ok_and(|rest| !rest.starts_with(".git"));
        if !piece.is_users() && self.boundary.is_some_and(|root| !is_inside(root)) {
            let message = format!("{path} leads to {}, outside the project's files", file.target);
            return Err(
                Problem::new(message).with_hint(format!("{UNCHANGED}; add --follow-links to edit it there"))
            );
        }
        // Deleting a link's target would leave the link dangling.
        let is_link = self.folder.join(path).is_symlink();
        let spent = is_link.then(|| if path.extension() == Some("json") { "{}\n" } else { "" }.to_owned());
        file.new = if edited.is_empty() { spent } else { Some(edited) };
        Ok(true)
    }

    pub(super) fn diff(&self) -> String {
        let diff = |file: &File| {
            let name = |text: &Option<String>| if text.is_some() { file.path.as_str() } else { "/dev/null" };
            let (old, new) =
                (file.old.as_deref().unwrap_or_default(), file.new.as_deref().unwrap_or_default());
            // The lines around ours can hold API keys, and an agent may be the reader.
            let diff = TextDiff::from_lines(old, new);
            diff.unified_diff().context_radius(0).header(name(&file.old), name(&file.new)).to_string()
        };
        let diffs: String = self.changes().map(diff).collect();
        if diffs.is_empty() { NOTHING_TO_CHANGE.to_owned() } else { diffs }
    }

    pub(super) fn summary(&self) -> String {
        let line = |file: &File| {
            let verb = match (&file.old, &file.new) {
                (None, _) => "Created",
                (_, None) => "Deleted",
                _ => "Updated",
            };
            format!("{verb} {}\n", quote(file.path.as_str(), 500))
        };
        let lines: String = self.changes().map(line).collect();
        if lines.is_empty() { NOTHING_TO_CHANGE.to_owned() } else { lines }
    }

    pub(super) fn write(&self) -> anyhow::Result<()> {
        let result = self.replace_files();
        // Only empty folders can be removed, and they are ours or were emptied by us.
        for file in self.changes().filter(|file| !file.target.exists()) {
            let depth = if file.path.is_absolute() { 1 } else { file.path.components().count() - 1 };
            for folder in self.folder.join(&file.path).ancestors().skip(1).take(depth) {
                let _ = fs::remove_dir(folder);
            }
        }
        result
    }

    /// Writes every new text beside its file first, so that a full disk or a locked folder changes none.
    fn replace_files(&self) -> anyhow::Result<()> {
        let staged = self.changes().map(stage).collect::<anyhow::Result<Vec<_>>>()?;
        for (done, (file, staged)) in self.changes().zip(staged).enumerate() {
            if let Err(error) = commit(file, staged) {
                let stuck: Vec<_> = self
                    .changes()
                    .take(done)
                    .filter(|file| restore(file).is_err())
                    .map(|file| file.path.as_str())
                    .collect();
                let hint = if stuck.is_empty() {
                    UNCHANGED.to_owned()
                } else {
                    format!("these were changed: {}", stuck.join(", "))
                };
                return Err(Problem::new(format!("cannot write {}: {error}", file.path))
                    .with_hint(hint)
                    .into());
            }
        }
        Ok(())
    }

    fn changes(&self) -> impl Iterator<Item = &File> {
        self.files.iter().filter(|file| file.old != file.new)
    }
}

fn commit(file: &File, staged: Option<NamedTempFile>) -> io::Result<()> {
    staged.map_or_else(|| fs::remove_file(&file.target), |staged| lspsteer_os::persist(staged, &file.target))
}

fn restore(file: &File) -> anyhow::Result<()> {
    let reverse = File { old: file.new.clone(), new: file.old.clone(), ..file.clone() };
    Ok(commit(&reverse, stage(&reverse)?)?)
}

fn stage(file: &File) -> anyhow::Result<Option<NamedTempFile>> {
    let path = &file.path;
    let old = fs::metadata(&file.target).ok();
    if old.as_ref().is_some_and(|old| old.permissions().readonly()) {
        let hint = format!("{UNCHANGED}; make it writable, or see the changes with --dry-run");
        return Err(Problem::new(format!("{path} is read-only")).with_hint(hint).into());
    }
    check_not_held(&file.target).map_err(|error| {
        Problem::new(format!("cannot write {path}: {error}"))
            .with_hint(format!("{UNCHANGED}; close it there, and run `lspsteer init` again"))
    })?;
    let write = |text: &String| -> io::Result<NamedTempFile> {
        let folder = file.target.parent().ok_or(ErrorKind::InvalidInput)?;
        fs::create_dir_all(folder)?;
        // A harness keeps its keys in user-level config.
        let mut staged = lspsteer_os::temporary_file(folder, old.is_some() || path.is_absolute())?;
        if old.is_some() {
            copy_owner_and_permissions(&file.target, staged.path().try_into().map_err(io::Error::other)?)?;
        }
        staged.write_all(text.as_bytes())?;
        lspsteer_os::flush(staged.as_file())?;
        Ok(staged)
    };
    file.new.as_ref().map(write).transpose().with_context(|| format!("cannot write {path}, so {UNCHANGED}"))
}

fn read(target: &Utf8Path) -> io::Result<Option<String>> {
    match fs::metadata(target) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Ok(metadata) if !metadata.is_file() => Err(io::Error::other("it is not a regular file")),
        _ => fs::read_to_string(target)
            .map(Some)
            .map_err(|error| check_not_held(target).err().unwrap_or(error)),
    }
}

fn unreadable(path: &Utf8Path, error: &io::Error) -> Problem {
    if error.kind() == ErrorKind::InvalidData {
        return Problem::new(format!("{path} is not UTF-8"))
            .with_hint(format!("{UNCHANGED}; save it as UTF-8"));
    }
    Problem::new(format!("cannot read {path}: {error}")).with_hint(UNCHANGED)
}

/// Follows every link in `path`, dangling ones too. A loop is left for reading to report.
fn resolve(path: &Utf8Path, links: usize) -> Utf8PathBuf {
    if let Ok(real) = path.real() {
        return real;
    }
    let (Some(parent), Some(name)) = (path.parent(), path.components().next_back()) else {
        return path.to_owned();
    };
    let mut parent = resolve(parent, links);
    match parent.join(name).read_link_utf8() {
        Ok(target) if links < 8 => resolve(&parent.join(target), links + 1),
        _ if name.as_str() == ".." && parent.pop() => parent,
        _ => parent.join(name),
    }
}
