//! Finds programs: in the project, then on `PATH`, then in our cache.

use std::fmt::Write;

use camino::{Utf8Path, Utf8PathBuf};

use super::Search;
use crate::catalog::Profile;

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
            folders.extend(["node_modules/.bin", ".venv/bin"].map(|name| above.join(name)));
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
        let is_usable = |path: &Utf8PathBuf| can_run(path) && (self.is_usable)(self, path);
        let program = profile.path.as_ref().unwrap_or(&profile.program);
        match place {
            Place::Folder(folder) => Some(folder.join(program)).filter(is_usable),
            Place::Cache => {
                let home = self.folders.servers.join(&profile.name);
                ["node_modules/.bin", "bin"].iter().map(|bin| home.join(bin).join(program)).find(is_usable)
            }
        }
    }

    /// The program at the path that the user gave, or else the nearest of its name.
    pub(crate) fn find(&self, profile: &Profile) -> Option<Utf8PathBuf> {
        let Some(named) = profile.path.as_ref().filter(|named| named.contains('/')) else {
            return self.places().iter().find_map(|place| self.find_in(place, profile));
        };
        let in_home = named.strip_prefix("~/").zip(self.environment.get("HOME"));
        let path =
            in_home.map_or_else(|| self.root.join(named), |(rest, home)| Utf8Path::new(home).join(rest));
        can_run(&path).then_some(path)
    }

    /// Relative entries are left out: the daemon is not in the folder that they meant.
    fn path_folders(&self) -> impl Iterator<Item = Utf8PathBuf> {
        let entries = std::env::split_paths(self.environment.get("PATH").unwrap_or_default());
        entries.filter(|entry| entry.is_absolute()).filter_map(|entry| entry.try_into().ok())
    }
}

pub(crate) fn can_run(path: &Utf8Path) -> bool {
    lspsteer_os::is_executable(path)
}

/// Differs after the file is replaced or written, or a folder gains or loses an entry.
pub(crate) fn stamp(path: &Utf8Path) -> String {
    let mut stamp = path.to_string();
    if let Some(file) = lspsteer_os::file_stamp(path) {
        let _ = write!(stamp, " {} {}", file.inode, file.content_digest);
    }
    stamp
}
