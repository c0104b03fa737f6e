//! Our folder of servers. `NAME` is a link to `NAME@HASH`, which holds one version.
//!
//! A Python environment cannot be moved once it is made, so a version is filled where it stays, and
//! the link is what makes it visible. Discovery therefore never sees half an install.

use std::fs::{self, File};
use std::io;

use anyhow::ensure;
use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_config::{Folders, short_hash};
use lspsteer_languages::installed_program;

pub(super) struct Cache {
    folder: Utf8PathBuf,
    _lock: File,
}

impl Cache {
    /// Waits for any other install to end.
    pub(super) fn lock(folder: &Utf8Path) -> io::Result<Self> {
        Folders::create_private(folder)?;
        let lock = lspsteer_os::open_lock(&folder.with_extension("lock"))?;
        lock.lock()?;
        Ok(Self { folder: folder.to_owned(), _lock: lock })
    }

    pub(super) fn has(&self, server: &str, pins: &str, program: &str) -> bool {
        let link = self.folder.join(server);
        leads_to(&link, &version_name(server, pins)) && holds(&link, program)
    }

    /// If `fill` fails, a version that was installed before stays in use.
    pub(super) fn add(
        &self,
        server: &str,
        pins: &str,
        program: &str,
        fill: impl FnOnce(&Utf8Path) -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        let (link, version) = (self.folder.join(server), version_name(server, pins));
        // This very version has lost its program.
        if leads_to(&link, &version) {
            lspsteer_os::remove(&link)?;
        }
        self.remove_unlinked()?;
        let install = || {
            let folder = self.folder.join(&version);
            fs::create_dir(&folder)?;
            fill(&folder)?;
            ensure!(holds(&folder, program), "its installer made no program `{program}`");
            let new_link = self.folder.join(format!("{server}@link"));
            lspsteer_os::link(Utf8Path::new(&version), &new_link)?;
            // Windows puts no link in the place of one to a folder.
            let replace = || lspsteer_os::rename(&new_link, &link);
            Ok(replace().or_else(|_| lspsteer_os::remove(&link).and_then(|()| replace()))?)
        };
        install().and(self.remove_unlinked().map_err(Into::into))
    }

    /// Removes older versions, and what a failed or killed install left.
    fn remove_unlinked(&self) -> io::Result<()> {
        for entry in self.folder.read_dir_utf8()? {
            let entry = entry?;
            let Some((server, _)) = entry.file_name().split_once('@') else { continue };
            if !leads_to(&self.folder.join(server), entry.file_name()) {
                lspsteer_os::remove(entry.path())?;
            }
        }
        Ok(())
    }
}

fn version_name(server: &str, pins: &str) -> String {
    format!("{server}@{}", short_hash(pins))
}

fn leads_to(link: &Utf8Path, version: &str) -> bool {
    link.read_link_utf8().is_ok_and(|target| target.file_name() == Some(version))
}

/// A Python environment whose interpreter was removed is broken too.
fn holds(folder: &Utf8Path, program: &str) -> bool {
    let python = folder.join("bin/python");
    installed_program(folder, program).is_some() && (python.exists() || !python.is_symlink())
}
