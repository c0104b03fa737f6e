//! Finds programs: in the project, then on `PATH`, then in our cache.

use std::fmt::Write;

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_os::{program_at, split_path_list};

use super::Search;
use crate::catalog::Profile;

/// Where a project's own programs are. A Python environment that was made on Windows has the last.
pub(crate) const PROJECT_FOLDERS: [&str; 3] = ["node_modules/.bin", ".venv/bin", ".venv/Scripts"];

/// A folder that may hold programs.
pub(crate) enum Place {
    Folder(Utf8PathBuf),
    /// Each server's own folder in our cache.
    Cache,
}

impl Search<'_> {
    /// Best first.
    pub(crate) fn places(&self) -> Vec<Place> {
        let mut folders = self.first_places.clone();
        for above in self.package_folder.ancestors() {
            folders.extend(PROJECT_FOLDERS.map(|name| above.join(name)));
        }
        folders.retain(|folder| self.is_trusted(folder));
        folders.extend(self.path_folders());
        folders.into_iter().map(Place::Folder).chain([Place::Cache]).collect()
    }

    /// Whether the folder exists, and is not one that another user planted above the project, as in `/tmp`.
    pub(crate) fn is_trusted(&self, folder: &Utf8Path) -> bool {
        if folder.starts_with(self.root) {
            folder.exists()
        } else {
            lspsteer_os::is_owned_like(folder, self.root)
        }
    }

    pub(crate) fn on_path(&self, program: &str) -> Option<Utf8PathBuf> {
        lspsteer_os::find_program(program, self.environment.get("PATH")?)
    }

    pub(crate) fn find_in(&self, place: &Place, profile: &Profile) -> Option<Utf8PathBuf> {
        let program = profile.path.as_ref().unwrap_or(&profile.program);
        let found = match place {
            Place::Folder(folder) => program_at(&folder.join(program)),
            Place::Cache => installed_program(&self.folders.servers.join(&profile.name), program),
        };
        found.filter(|path| (self.is_usable)(self, path))
    }

    /// The program at the path that the user gave, or else the nearest of its name.
    pub(crate) fn find(&self, profile: &Profile) -> Option<Utf8PathBuf> {
        let Some(named) = profile.path.as_ref().filter(|named| named.contains(std::path::is_separator))
        else {
            return self.places().iter().find_map(|place| self.find_in(place, profile));
        };
        let in_home = named.strip_prefix("~/").zip(self.environment.home());
        let path =
            in_home.map_or_else(|| self.root.join(named), |(rest, home)| Utf8Path::new(home).join(rest));
        program_at(&path)
    }

    /// Relative entries are left out: the daemon is not in the folder that they meant.
    fn path_folders(&self) -> impl Iterator<Item = Utf8PathBuf> {
        split_path_list(self.environment.get("PATH").unwrap_or_default()).filter(|entry| entry.is_absolute())
    }
}

/// A program in a folder that npm, pip, conda, Go or gem has installed into.
pub fn installed_program(folder: &Utf8Path, name: &str) -> Option<Utf8PathBuf> {
    // On Windows, conda puts Python at the top.
    ["node_modules/.bin", "bin", "Scripts", ""]
        .iter()
        .find_map(|programs| program_at(&folder.join(programs).join(name)))
}

/// Differs after the file is replaced or written, or a folder gains or loses an entry.
pub(crate) fn stamp(path: &Utf8Path) -> String {
    let mut stamp = path.to_string();
    if let Some(file) = lspsteer_os::file_stamp(path) {
        let _ = write!(stamp, " {} {}", file.inode, file.content_digest);
    }
    stamp
}
