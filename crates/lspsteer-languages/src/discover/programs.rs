//! Finds programs: in the project, then on `PATH`, then in our cache.

use std::fmt::Write;
use std::os::unix::fs::MetadataExt;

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
        let owner = |path: &Utf8Path| path.metadata().map(|metadata| metadata.uid()).ok();
        owner(folder).is_some_and(|found| {
            folder.starts_with(self.root) || found == 0 || Some(found) == owner(self.root)
        })
    }

    pub(crate) fn on_path(&self, program: &str) -> Option<Utf8PathBuf> {
        let folders = std::env::join_paths(self.path_folders()).ok()?;
        which::which_in_global(program, Some(folders)).ok()?.find_map(|path| path.try_into().ok())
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
        let entries = self.environment.get("PATH").unwrap_or_default().split(':');
        entries.filter(|entry| entry.starts_with('/')).map(Utf8PathBuf::from)
    }
}

pub(crate) fn can_run(path: &Utf8Path) -> bool {
    path.metadata().is_ok_and(|metadata| metadata.is_file() && metadata.mode() & 0o111 != 0)
}

/// Differs after the file is replaced or written, or a folder gains or loses an entry.
pub(crate) fn stamp(path: &Utf8Path) -> String {
    let mut stamp = path.to_string();
    if let Ok(file) = path.metadata() {
        let _ = write!(stamp, " {} {} {}.{}", file.ino(), file.size(), file.mtime(), file.mtime_nsec());
    }
    stamp
}
