//! Keeps the state folder bounded, for every project: one that was deleted has no daemon to do it.

use std::fs;
use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_config::Folders;

use super::{Slot, StateFolder};

const LIFETIME: Duration = Duration::from_secs(14 * 24 * 3_600);
const OBSERVATIONS_FOR_A_UNIT: usize = 24;
const REPORTS_FOR_A_PROJECT: usize = 10;
const SESSIONS_FOR_A_PROJECT: usize = 200;
const TEXT_BYTES_FOR_A_PROJECT: u64 = 1 << 30;
/// For the caches and build folders that no checker is using, over all projects.
const SERVER_BYTES: u64 = 10 << 30;

/// Blocks. Whatever cannot be removed is left for next time.
pub(crate) fn expire(folders: &Folders) {
    let mut slots = Vec::new();
    for (_, project) in newest_first(&folders.state.join("projects")) {
        let state = StateFolder(project.clone());
        for (_, unit) in newest_first(&state.observations()) {
            trim(&unit, OBSERVATIONS_FOR_A_UNIT, u64::MAX);
        }
        trim(&state.reports(), REPORTS_FOR_A_PROJECT, u64::MAX);
        trim(&state.sessions(), SESSIONS_FOR_A_PROJECT, u64::MAX);
        trim(&state.texts(), usize::MAX, TEXT_BYTES_FOR_A_PROJECT);
        slots.extend(newest_first(&state.servers()).into_iter().filter(|(_, slot)| slot.is_dir()));
        if newest_first(&project).iter().all(|(age, _)| *age > LIFETIME) && !is_in_use(&state) {
            remove(&project);
        }
    }
    slots.sort();
    let mut bytes = 0;
    for (age, folder) in slots.into_iter().filter(|(_, folder)| folder.is_dir()) {
        let size = size_of(&folder);
        if let Ok(Some(slot)) = Slot::try_take(folder) {
            bytes += size;
            remove(&if age > LIFETIME || bytes > SERVER_BYTES {
                slot.folder.clone()
            } else {
                slot.folder.join(crate::worker::SHADOW_FOLDER)
            });
        }
    }
}

fn is_in_use(state: &StateFolder) -> bool {
    let mut slots = newest_first(&state.servers()).into_iter().filter(|(_, slot)| slot.is_dir());
    slots.any(|(_, slot)| !matches!(Slot::try_take(slot), Ok(Some(_))))
}

/// Keeps the newest entries that are within both limits and the lifetime.
fn trim(folder: &Utf8Path, most: usize, most_bytes: u64) {
    let mut bytes = 0;
    for (index, (age, path)) in newest_first(folder).into_iter().enumerate() {
        bytes += size_of(&path);
        if index >= most || bytes > most_bytes || age > LIFETIME {
            remove(&path);
        }
    }
}

fn newest_first(folder: &Utf8Path) -> Vec<(Duration, Utf8PathBuf)> {
    let entries = folder.read_dir_utf8().into_iter().flatten().flatten();
    let mut aged: Vec<_> = entries
        .filter_map(|entry| {
            Some((entry.metadata().ok()?.modified().ok()?.elapsed().unwrap_or_default(), entry.into_path()))
        })
        .collect();
    aged.sort();
    aged
}

/// Links lead into users' projects, and are never followed.
fn size_of(path: &Utf8Path) -> u64 {
    match path.symlink_metadata() {
        Ok(about) if about.is_dir() => {
            path.read_dir_utf8().into_iter().flatten().flatten().map(|entry| size_of(entry.path())).sum()
        }
        about => about.map_or(0, |about| about.len()),
    }
}

fn remove(path: &Utf8Path) {
    let _ = fs::remove_file(path).or_else(|_| fs::remove_dir_all(path));
}

#[cfg(test)]
mod tests {
    use std::time::SystemTime;

    use lspsteer_config::{Environment, write_private};

    use super::*;

    #[test]
    fn old_state_goes_and_what_is_new_in_use_or_linked_stays() {
        let home = tempfile::tempdir().unwrap();
        let home = Utf8Path::from_path(home.path()).unwrap();
        let folders =
            Folders::locate(&Environment([("LSPSTEER_HOME".into(), home.to_string())].into())).unwrap();
        let state = StateFolder::new(&folders, "/project".into());
        let age = |path: &Utf8Path| {
            fs::File::open(path).unwrap().set_modified(SystemTime::now() - LIFETIME * 2).unwrap()
        };
        let (old, new, source) =
            (state.texts().join("old"), state.texts().join("new"), home.join("project/a.ts"));
        for file in [&old, &new, &source] {
            write_private(file, b"text").unwrap();
        }
        let (used, unused) = (
            Slot::take(&state.servers(), "server").unwrap(),
            Slot::take(&state.servers(), "server").unwrap().folder,
        );
        std::os::unix::fs::symlink(home.join("project"), unused.join("link")).unwrap();
        [&old, &used.folder, &unused].into_iter().for_each(|path| age(path));

        expire(&folders);
        assert_eq!(
            [&old, &new, &used.folder, &unused, &source].map(|path| path.exists()),
            [false, true, true, false, true]
        );
    }
}
