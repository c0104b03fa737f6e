//! Writes an edit to the project: every file, or none. This is the only code that changes a user's sources.
//!
//! New texts are first written beside their files, so what can fail (a full disk, a locked folder) fails
//! before anything has changed. What remains is renames, and each can be undone.

use std::{fs, io};

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_core::lookup::edits::FileChange;
use lspsteer_core::{ContentHash, Problem, RelPath};
use lspsteer_os::{RealPath, are_one_file, check_not_held, copy_owner_and_permissions, rename};

use crate::encoding::{decode, encode_like};
use crate::journal::{Journal, Step};

/// One change, by real paths.
struct Planned<'a> {
    change: &'a FileChange,
    from: Option<Utf8PathBuf>,
    to: Option<Utf8PathBuf>,
    staged: Option<Utf8PathBuf>,
}

struct Transaction {
    journal: Journal,
}

/// Makes `changes` below the real path `root`, if every file is still as they expect. If this process
/// is killed meanwhile, `recover` on the file `journal` puts things right.
pub fn apply(root: &Utf8Path, journal: &Utf8Path, changes: &[FileChange]) -> Result<(), Problem> {
    let mut plan = changes.iter().map(|change| Planned::new(root, change)).collect::<Result<Vec<_>, _>>()?;
    // A link to a file gives that file a second name, under which a server may edit it again.
    plan.sort_by(|left, right| left.to.cmp(&right.to));
    plan.dedup_by(|left, right| {
        (&left.from, &left.to, &left.change.new) == (&right.from, &right.to, &right.change.new)
    });
    let journal =
        Journal::begin(journal).map_err(|error| refused(format!("cannot write {journal}: {error}")))?;
    let mut transaction = Transaction { journal };
    match transaction.run(&mut plan) {
        Ok(()) => {
            transaction.finish(root, &plan);
            Ok(())
        }
        Err(problem) => Err(transaction.undo(problem)),
    }
}

impl<'a> Planned<'a> {
    fn new(root: &Utf8Path, change: &'a FileChange) -> Result<Self, Problem> {
        // An edit goes through a link to its file. A move or a deletion is of the link itself.
        let is_edit = change.from == change.to;
        let resolve = |path: &RelPath| {
            let absolute = path.to_absolute(root);
            let folders = absolute.ancestors().skip(usize::from(!is_edit));
            let existing = folders.into_iter().find(|part| part.symlink_metadata().is_ok()).unwrap_or(root);
            let mut real = existing.real().map_err(|error| failed(path, &error))?;
            real.extend(absolute.strip_prefix(existing).into_iter().flatten());
            match real.strip_prefix(root) {
                Ok(below) if !below.iter().any(|name| name == ".git") => Ok(real),
                _ => Err(refused(format!("{path} is {real}, which is outside the project's files"))),
            }
        };
        let (from, to) = (change.from.as_ref().map(resolve), change.to.as_ref().map(resolve));
        Ok(Self { change, from: from.transpose()?, to: to.transpose()?, staged: None })
    }

    /// The new text, in the encoding that the file has.
    fn new_bytes(&self) -> Result<Option<Vec<u8>>, Problem> {
        let (Some(text), path) = (&self.change.new, self.change.path()) else { return Ok(None) };
        let old = self.from.as_ref().map(fs::read).transpose().map_err(|error| failed(&path, &error))?;
        encode_like(&old.unwrap_or_default(), text).map(Some).ok_or_else(|| {
            Problem::new(format!(
                "{path} is neither UTF-8 nor UTF-16, so an edit would change its other characters"
            ))
            .with_hint("nothing was written; save that file as UTF-8, or make the change by hand")
        })
    }

    fn verify(&self) -> Result<(), Problem> {
        if let (Some(from), Some(path)) = (&self.from, &self.change.from) {
            check_not_held(from).map_err(|error| failed(path, &error))?;
            let is_same = match &self.change.old {
                Some(old) => fs::read(from).is_ok_and(|bytes| decode(&bytes) == **old),
                None => from.symlink_metadata().is_ok(),
            };
            if !is_same {
                return Err(Problem::new(format!("{path} changed while the edit was worked out"))
                    .with_hint("nothing was written; ask again"));
            }
            if self.change.new.is_some() && from.metadata().is_ok_and(|file| file.permissions().readonly()) {
                return Err(refused(format!("{path} is read-only")));
            }
        }
        Ok(())
    }
}

impl Transaction {
    fn run(&mut self, plan: &mut [Planned<'_>]) -> Result<(), Problem> {
        for planned in plan.iter_mut() {
            planned.verify()?;
            let bytes = planned.new_bytes()?;
            self.stage(planned, bytes).map_err(|error| failed(&planned.change.path(), &error))?;
        }
        for planned in plan {
            // Again, since staging a large edit takes long enough for an editor to save.
            planned.verify()?;
            self.commit(planned).map_err(|error| failed(&planned.change.path(), &error))?;
        }
        Ok(())
    }

    fn stage(&mut self, planned: &mut Planned<'_>, bytes: Option<Vec<u8>>) -> io::Result<()> {
        let Some(to) = &planned.to else { return Ok(()) };
        let missing: Vec<_> = to.ancestors().skip(1).take_while(|folder| !folder.exists()).collect();
        for folder in missing.into_iter().rev() {
            self.journal.announce(Step::CreateFolder(folder.to_owned()))?;
            fs::create_dir(folder)?;
        }
        let Some(bytes) = bytes else { return Ok(()) };
        let staged = self.spare_name(to);
        self.journal.announce(Step::CreateSpare(staged.clone()))?;
        let mut file = fs::File::create_new(&staged)?;
        if let Some(from) = &planned.from {
            copy_owner_and_permissions(from, &staged)?;
        }
        io::Write::write_all(&mut file, &bytes)?;
        lspsteer_os::flush(&file)?;
        planned.staged = Some(staged);
        Ok(())
    }

    fn commit(&mut self, planned: &Planned<'_>) -> io::Result<()> {
        match (&planned.from, &planned.to, &planned.staged) {
            (Some(from), Some(to), Some(staged)) if from == to => self.replace(to, staged),
            (Some(from), Some(to), None) => self.rename(from, to),
            (from, to, staged) => {
                if let Some(from) = from {
                    let backup = self.spare_name(from);
                    self.rename(from, &backup)?;
                }
                staged.as_ref().zip(to.as_ref()).map_or(Ok(()), |(staged, to)| self.rename(staged, to))
            }
        }
    }

    /// At no moment is `path` missing or half written.
    fn replace(&mut self, path: &Utf8Path, staged: &Utf8Path) -> io::Result<()> {
        let backup = self.spare_name(path);
        self.journal.announce(Step::CreateSpare(backup.clone()))?;
        // Shared folders of virtual machines have no hard links.
        fs::hard_link(path, &backup).or_else(|_| fs::copy(path, &backup).map(drop))?;
        let written = ContentHash::of(&fs::read(staged)?).to_string();
        self.journal.announce(Step::Replace { path: path.to_owned(), backup, written })?;
        rename(staged, path)
    }

    fn rename(&mut self, from: &Utf8Path, to: &Utf8Path) -> io::Result<()> {
        // Where case does not matter, `Cart.ts` exists as soon as `cart.ts` does.
        let is_recased = from.as_str().to_lowercase() == to.as_str().to_lowercase() && are_one_file(from, to);
        if to.symlink_metadata().is_ok() && !is_recased {
            return Err(io::ErrorKind::AlreadyExists.into());
        }
        self.journal.announce(Step::Rename { from: from.to_owned(), to: to.to_owned() })?;
        rename(from, to)
    }

    fn spare_name(&self, beside: &Utf8Path) -> Utf8PathBuf {
        self.journal.spare_name(beside)
    }

    /// The edit is made, so a leftover is not worth calling it a failure.
    fn finish(self, root: &Utf8Path, plan: &[Planned<'_>]) {
        self.journal.finish();
        for from in plan
            .iter()
            .filter(|planned| planned.from != planned.to)
            .filter_map(|planned| planned.from.as_ref())
        {
            let mut folders = from.ancestors().skip(1).take_while(|folder| *folder != root);
            let _ = folders.try_for_each(fs::remove_dir);
        }
    }

    fn undo(self, problem: Problem) -> Problem {
        let stuck = self.journal.undo();
        if stuck.is_empty() {
            problem
        } else {
            problem.with_hint(format!("undoing failed too: {}", stuck.join("; ")))
        }
    }
}

fn refused(message: String) -> Problem {
    Problem::new(message).with_hint("nothing was written")
}

fn failed(path: &RelPath, error: &io::Error) -> Problem {
    Problem::new(format!("cannot write {path}: {error}")).with_hint("every file is as it was")
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;
    use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};

    use super::*;

    struct Scratch {
        _folder: tempfile::TempDir,
        root: Utf8PathBuf,
    }

    /// `a`, `b` and `old/c`, each holding its own name.
    fn scratch() -> Scratch {
        let folder = tempfile::tempdir().unwrap();
        let root = Utf8Path::from_path(folder.path()).unwrap().real().unwrap().join("project");
        fs::create_dir_all(root.join("old")).unwrap();
        for name in ["a", "b", "old/c"] {
            fs::write(root.join(name), name).unwrap();
        }
        Scratch { _folder: folder, root }
    }

    fn apply(root: &Utf8Path, changes: &[FileChange]) -> Result<(), Problem> {
        super::apply(root, &root.join("../journal"), changes)
    }

    fn change(from: &str, to: &str, new: Option<&str>) -> FileChange {
        let path = |path: &str| RelPath::new(path).filter(|path| !path.is_root());
        FileChange {
            from: path(from),
            to: path(to),
            old: path(from).map(|_| from.into()),
            new: new.map(Into::into),
        }
    }

    fn listing(folder: &Utf8Path) -> BTreeMap<Utf8PathBuf, (String, u32)> {
        let mut files = BTreeMap::new();
        for path in folder.read_dir_utf8().unwrap().map(|entry| entry.unwrap().into_path()) {
            if path.is_dir() {
                files.extend(listing(&path));
            }
            files.insert(
                path.clone(),
                (fs::read_to_string(&path).unwrap_or_default(), path.metadata().unwrap().mode()),
            );
        }
        files
    }

    #[test]
    fn files_are_edited_moved_created_and_deleted_with_their_modes() {
        let Scratch { root, .. } = &scratch();
        fs::set_permissions(root.join("a"), fs::Permissions::from_mode(0o750)).unwrap();
        let changes = [
            change("a", "a", Some("A")),
            change("b", "", None),
            change("old/c", "new/c", Some("C")),
            change("", "d", Some("D")),
        ];
        apply(root, &changes).unwrap();
        let files = listing(root);
        let texts: Vec<_> = files
            .iter()
            .map(|(path, (text, _))| (path.strip_prefix(root).unwrap().as_str(), text.as_str()))
            .collect();
        assert_eq!(texts, [("a", "A"), ("d", "D"), ("new", ""), ("new/c", "C")]);
        assert_eq!(files[&root.join("a")].1 & 0o777, 0o750);
    }

    #[test]
    fn a_failure_after_some_files_were_replaced_leaves_every_file_as_it_was() {
        let Scratch { root, .. } = &scratch();
        let before = listing(root);
        // Changes are made in path order, and the last has a name that no file system takes.
        let changes = [
            change("a", "a", Some("A")),
            change("old/c", "new/c", None),
            change("b", &"z".repeat(300), Some("B")),
        ];
        assert!(apply(root, &changes).unwrap_err().message.starts_with("cannot write zzz"));
        assert_eq!(listing(root), before);
    }

    #[test]
    fn an_edit_that_is_killed_after_any_file_is_undone_but_for_what_was_written_since() {
        let changes =
            [change("a", "a", Some("A")), change("b", "", None), change("old/c", "new/c", Some("C"))];
        for (done, is_edited_since) in [(0, false), (1, false), (2, false), (3, false), (3, true)] {
            let Scratch { root, .. } = &scratch();
            let (mut before, journal) = (listing(root), root.join("../journal"));
            let mut transaction = Transaction { journal: Journal::begin(&journal).unwrap() };
            let mut plan: Vec<_> = changes.iter().map(|change| Planned::new(root, change).unwrap()).collect();
            plan.iter_mut()
                .for_each(|planned| transaction.stage(planned, planned.new_bytes().unwrap()).unwrap());
            plan[..done].iter().for_each(|planned| transaction.commit(planned).unwrap());
            assert_eq!(crate::recover(&journal), None, "it is still being written");
            drop(transaction);
            if is_edited_since {
                fs::write(root.join("a"), "newer").unwrap();
                before.get_mut(&root.join("a")).unwrap().0 = "newer".into();
            }
            assert!(crate::recover(&journal).unwrap().contains("undone"));
            assert_eq!(listing(root), before);
            assert_eq!(crate::recover(&journal), None);
        }
    }

    #[test]
    fn a_changed_file_or_a_taken_name_stops_everything() {
        let Scratch { root, .. } = &scratch();
        fs::write(root.join("b"), "newer").unwrap();
        let before = listing(root);
        let stale = apply(root, &[change("a", "a", Some("A")), change("b", "b", Some("B"))]);
        assert_eq!(stale.unwrap_err().message, "b changed while the edit was worked out");
        assert!(apply(root, &[change("a", "b", None)]).is_err());
        assert_eq!(listing(root), before);
    }

    #[test]
    fn utf16_stays_utf16_and_latin1_is_moved_but_never_edited() {
        let Scratch { root, .. } = &scratch();
        fs::write(root.join("a"), b"\xfe\xff\0a").unwrap();
        fs::write(root.join("b"), b"b\xe9").unwrap();
        let wide = FileChange { old: Some("\u{feff}a".into()), ..change("a", "a", Some("\u{feff}é")) };
        let latin = |to, new| FileChange { old: Some("b\u{fffd}".into()), ..change("b", to, new) };
        let refusal = apply(root, &[wide.clone(), latin("b", Some("B\u{fffd}"))]).unwrap_err();
        assert!(refusal.message.starts_with("b is neither UTF-8"));
        apply(root, &[wide, latin("d", None)]).unwrap();
        assert_eq!(
            ["a", "d"].map(|name| fs::read(root.join(name)).unwrap()),
            [&b"\xfe\xff\0\xe9"[..], b"b\xe9"]
        );
    }

    #[test]
    fn links_are_followed_only_inside_the_project() {
        let Scratch { root, .. } = &scratch();
        fs::write(root.join("../secret"), "out").unwrap();
        for (target, link) in [("../secret", "out"), ("..", "up"), ("a", "in")] {
            symlink(target, root.join(link)).unwrap();
        }
        for outside in
            [change("out", "out", Some("x")), change("a", "up/a", None), change("a", ".git/a", None)]
        {
            assert!(apply(root, &[outside]).unwrap_err().message.contains("outside the project"));
        }
        apply(root, &[FileChange { old: Some("a".into()), ..change("in", "in", Some("A")) }]).unwrap();
        assert!(root.join("in").is_symlink());
        assert_eq!(fs::read_to_string(root.join("a")).unwrap(), "A");
    }
}
