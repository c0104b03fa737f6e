//! Keeps the state folder bounded, for every project: one that was deleted has no daemon to do it.

use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_config::{Folders, write_private};
use lspsteer_os::remove;

use super::files::{StateFolder, age, entries, size_of};
use super::lease::{discard, trash};
use super::slot::{SHADOW_FOLDER, Slot};

/// Measuring build folders takes seconds, so all of a user's daemons and checks share one round.
const PAUSE: Duration = Duration::from_secs(30 * 60);
const LIFETIME: Duration = Duration::from_secs(14 * 24 * 3_600);
const OBSERVATIONS_FOR_A_UNIT: usize = 24;
const REPORTS_FOR_A_PROJECT: usize = 10;
const SESSIONS_FOR_A_PROJECT: usize = 200;
const TEXT_BYTES_FOR_A_PROJECT: u64 = 1 << 30;
/// For the caches and build folders that no checker is using, over all projects.
const SERVER_BYTES: u64 = 10 << 30;

/// Blocks. Whatever cannot be removed is left for next time.
pub(crate) fn expire(folders: &Folders) {
    let stamp = folders.state.join("last-expiry");
    if age(&stamp).is_some_and(|age| age < PAUSE) || !folders.state.is_dir() {
        return;
    }
    let _ = write_private(&stamp, b"");
    let mut slots = Vec::new();
    for project in entries(&folders.state.join("projects")) {
        let is_abandoned = newest_first(&project).iter().all(|(age, _)| *age > LIFETIME);
        if is_abandoned && discard(&project, folders).unwrap_or(false) {
            continue;
        }
        let state = StateFolder(project);
        for unit in entries(&state.observations()) {
            trim(&unit, OBSERVATIONS_FOR_A_UNIT, u64::MAX);
        }
        trim_reports(&state);
        trim(&state.sessions(), SESSIONS_FOR_A_PROJECT, u64::MAX);
        trim(&state.marks(), SESSIONS_FOR_A_PROJECT, u64::MAX);
        trim(&state.texts(), usize::MAX, TEXT_BYTES_FOR_A_PROJECT);
        slots.extend(newest_first(&state.servers()).into_iter().filter(|(_, slot)| slot.is_dir()));
    }
    slots.sort();
    let mut bytes = 0;
    for (age, folder) in slots {
        // Measured first, so that a checker which starts meanwhile finds its slot free.
        let size = size_of(&folder);
        if let Ok(Some(slot)) = Slot::try_take(folder) {
            if age > LIFETIME || bytes + size > SERVER_BYTES {
                let _ = remove(&slot.folder);
            } else {
                bytes += size;
                let _ = remove(&slot.folder.join(SHADOW_FOLDER));
            }
        }
    }
    let _ = remove(&trash(folders));
}

/// Also called for each new report, since a server can crash many times an hour.
pub(crate) fn trim_reports(state: &StateFolder) {
    trim(&state.reports(), REPORTS_FOR_A_PROJECT, u64::MAX);
}

/// Keeps the newest entries that are within both limits and the lifetime.
fn trim(folder: &Utf8Path, most: usize, most_bytes: u64) {
    let mut bytes = 0;
    for (index, (age, path)) in newest_first(folder).into_iter().enumerate() {
        bytes += size_of(&path);
        if index >= most || bytes > most_bytes || age > LIFETIME {
            let _ = remove(&path);
        }
    }
}

fn newest_first(folder: &Utf8Path) -> Vec<(Duration, Utf8PathBuf)> {
    let mut aged: Vec<_> = entries(folder).filter_map(|path| Some((age(&path)?, path))).collect();
    aged.sort();
    aged
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::time::SystemTime;

    use lspsteer_config::Environment;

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
        lspsteer_os::link(&home.join("project"), &unused.join("link")).unwrap();
        [&old, &used.folder, &unused].into_iter().for_each(|path| age(path));

        expire(&folders);
        assert_eq!(
            [&old, &new, &used.folder, &unused, &source].map(|path| path.exists()),
            [false, true, true, false, true]
        );
    }
}
