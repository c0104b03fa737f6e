//! Keeps mypy's cache honest. It knows a file by its size and the whole second of its time, so it misses a second
//! edit within that second, and a file that was put back with its old time.

use std::collections::HashMap;
use std::time::{Duration, SystemTime};
use std::{fs, io};

use lspsteer_core::{ContentHash, RelPath};

use crate::generic::batch::Run;

/// Each is an argument that mypy compares with every file. Past this many, its cache is dropped.
const MOST_STAND_INS: usize = 64;

/// By path and by what mypy knows of a file, the content that it had when that was first seen.
type Seen = HashMap<String, String>;

/// The options that show mypy a copy, with a time of its own, of each file that it could take for an earlier one.
pub(super) fn stand_ins(run: &Run<'_>) -> io::Result<Vec<String>> {
    let private = &run.workspace.private;
    let (record, copies) = (private.join("seen.json"), private.join("stand-ins"));
    let mut earlier: Seen =
        serde_json::from_slice(&fs::read(&record).unwrap_or_default()).unwrap_or_default();
    let (mut seen, mut mistakable) = (Seen::new(), Vec::new());
    for (path, entry) in
        run.snapshot.files().iter().filter(|(path, _)| matches!(path.extension(), "py" | "pyi"))
    {
        let Some(key) = key_of(run, path) else { continue };
        let first = earlier.remove(&key).unwrap_or_else(|| entry.hash.to_string());
        mistakable.extend((first != entry.hash.to_string()).then_some((path, entry.hash)));
        seen.insert(key, first);
    }
    if mistakable.len() > MOST_STAND_INS {
        let _ = fs::remove_dir_all(private.join("cache"));
        fs::remove_file(record)?;
        return stand_ins(run);
    }
    // A run that was cut short leaves the cache at an earlier state, which a file may come back to.
    seen.extend(earlier.into_iter().take(MOST_STAND_INS * 4));
    fs::write(record, serde_json::to_vec(&seen)?)?;
    fs::create_dir_all(&copies)?;
    let mut options = Vec::new();
    for (index, (path, hash)) in mistakable.into_iter().enumerate() {
        let (real, copy) = (path.to_absolute(&run.workspace.root), copies.join(index.to_string()));
        fs::write(&copy, fs::read(&real)?)?;
        fs::File::options().write(true).open(&copy)?.set_modified(time_of(hash))?;
        options.extend(["--shadow-file".to_owned(), real.into_string(), copy.into_string()]);
    }
    Ok(options)
}

fn key_of(run: &Run<'_>, path: &RelPath) -> Option<String> {
    let about = path.to_absolute(&run.workspace.root).metadata().ok()?;
    let second = about.modified().ok()?.duration_since(SystemTime::UNIX_EPOCH).ok()?.as_secs();
    Some(format!("{path} {} {second}", about.len()))
}

fn time_of(hash: ContentHash) -> SystemTime {
    SystemTime::UNIX_EPOCH
        + Duration::from_secs(u64::from_str_radix(&hash.to_string()[..7], 16).unwrap_or_default())
}
