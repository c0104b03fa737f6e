//! What an edit is about to do to the disk, written down first, so that one which fails or is killed can be undone.

use std::fs::{self, File};
use std::io::{self, BufRead, Write};

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_core::ContentHash;
use serde::{Deserialize, Serialize};

const SPARE_START: &str = ".lspsteer-";

/// The last of a journal's steps may not have been taken.
#[derive(Serialize, Deserialize)]
pub(crate) enum Step {
    CreateFolder(Utf8PathBuf),
    CreateSpare(Utf8PathBuf),
    Rename {
        from: Utf8PathBuf,
        to: Utf8PathBuf,
    },
    /// `path` gets a file with the hash `written`, and `backup` is a link to the old one.
    Replace {
        path: Utf8PathBuf,
        backup: Utf8PathBuf,
        written: String,
    },
    /// The edit is whole, and only spare files are left to remove.
    Finish,
}

/// It is locked for as long as its process lives, and empty while no edit is under way.
pub(crate) struct Journal {
    file: File,
    steps: Vec<Step>,
}

/// Finishes or undoes an edit whose process has gone, and says so. It costs one `stat` if there is none.
pub fn recover(path: &Utf8Path) -> Option<String> {
    path.metadata().ok().filter(|about| about.len() > 0)?;
    let file = lspsteer_os::open_lock(path).ok()?;
    file.try_lock().ok()?;
    let lines = io::BufReader::new(&file).lines().map_while(Result::ok);
    let steps: Vec<Step> = lines.map_while(|line| serde_json::from_str(&line).ok()).collect();
    let journal = Journal { file, steps };
    if matches!(journal.steps.last(), Some(Step::Finish)) {
        journal.finish();
        return Some("an edit that was killed has been finished".to_owned());
    }
    Some(
        ["an edit that was killed has been undone".to_owned()]
            .into_iter()
            .chain(journal.undo())
            .collect::<Vec<_>>()
            .join("; "),
    )
}

impl Journal {
    pub(crate) fn begin(path: &Utf8Path) -> io::Result<Self> {
        path.parent().map_or(Ok(()), lspsteer_os::create_private_folder)?;
        recover(path);
        let file = lspsteer_os::open_lock(path)?;
        file.lock()?;
        Ok(Self { file, steps: Vec::new() })
    }

    pub(crate) fn announce(&mut self, step: Step) -> io::Result<()> {
        self.file.write_all(format!("{}\n", serde_json::to_string(&step)?).as_bytes())?;
        self.steps.push(step);
        Ok(())
    }

    pub(crate) fn spare_name(&self, beside: &Utf8Path) -> Utf8PathBuf {
        beside.with_file_name(format!("{SPARE_START}{}-{}.tmp", std::process::id(), self.steps.len()))
    }

    /// The edit is made, so a leftover is not worth calling it a failure.
    pub(crate) fn finish(mut self) {
        let _ = self.announce(Step::Finish);
        for step in &self.steps {
            if let Step::CreateSpare(spare) | Step::Rename { to: spare, .. } = step
                && spare.file_name().is_some_and(|name| name.starts_with(SPARE_START))
            {
                let _ = fs::remove_file(spare);
            }
        }
        let _ = self.file.set_len(0);
    }

    /// A file that has been written since stays. Gives what is left for the user to do.
    pub(crate) fn undo(self) -> Vec<String> {
        let exists = |path: &Utf8Path| path.symlink_metadata().is_ok();
        let holds = |path: &Utf8Path, hash: &str| {
            fs::read(path).is_ok_and(|bytes| ContentHash::of(&bytes).to_string() == hash)
        };
        let mut stuck: Vec<(&Utf8PathBuf, &Utf8PathBuf)> = Vec::new();
        for step in self.steps.iter().rev() {
            let (kept, path) = match step {
                Step::CreateFolder(folder) => {
                    let _ = fs::remove_dir(folder);
                    continue;
                }
                Step::CreateSpare(spare) if stuck.iter().all(|(kept, _)| *kept != spare) => {
                    let _ = fs::remove_file(spare);
                    continue;
                }
                Step::Rename { from, to }
                    if exists(to) && (!exists(from) || lspsteer_os::are_one_file(from, to)) =>
                {
                    (to, from)
                }
                Step::Replace { path, backup, written } if holds(path, written) => (backup, path),
                _ => continue,
            };
            stuck.extend(lspsteer_os::rename(kept, path).is_err().then_some((kept, path)));
        }
        let _ = self.file.set_len(0);
        stuck.iter().map(|(kept, path)| format!("move {kept} back to {path}")).collect()
    }
}
