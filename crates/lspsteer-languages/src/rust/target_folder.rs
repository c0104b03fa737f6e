//! Our own target folder. The dependency files that rustc leaves there say which files each
//! compilation read, even one that failed.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::time::SystemTime;
use std::{fs, io};

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_core::{RelPath, Snapshot};
use lspsteer_os::RealPath;

use crate::rust::inputs::is_by_path;
use crate::rust::messages::Messages;
use crate::rust::paths::Paths;

pub(crate) struct TargetFolder {
    private: Utf8PathBuf,
    path: Utf8PathBuf,
}

/// One run of rustc on files of the project.
pub(crate) struct Compilation {
    pub(crate) has_failed: bool,
    /// The target's root file comes first.
    pub(crate) files: Vec<RelPath>,
    /// All that it read, in the snapshot or not.
    pub(crate) inputs: Vec<Utf8PathBuf>,
}

impl TargetFolder {
    pub(crate) fn open(private: &Utf8Path) -> io::Result<Self> {
        fs::create_dir_all(private.join("target"))?;
        let private = private.real()?;
        Ok(Self { path: private.join("target"), private })
    }

    pub(crate) fn path(&self) -> &Utf8Path {
        &self.path
    }

    pub(crate) fn mirror(&self) -> Utf8PathBuf {
        self.private.join("mirror")
    }

    /// Removes what was compiled from files that have been written since the last run. Cargo only looks for
    /// newer times, so it misses a file that `mv` put back.
    pub(crate) fn remove_outdated(&self, snapshot: &Snapshot, paths: &Paths) -> io::Result<()> {
        let record = self.private.join("files-of-last-run");
        let hasher = BuildHasherDefault::<DefaultHasher>::new();
        let keys =
            snapshot.files().iter().map(|(path, entry)| hasher.hash_one((path, entry.hash, entry.stamp)));
        let keys: Vec<[u8; 8]> = keys.map(u64::to_le_bytes).collect();

        let recorded = fs::read(&record).unwrap_or_default();
        let seen: HashSet<&[u8; 8]> = recorded.as_chunks().0.iter().collect();
        let written = snapshot.files().keys().zip(&keys).filter(|(_, key)| !seen.contains(key));
        let written: HashSet<&RelPath> = written.map(|(path, _)| path).collect();
        if !written.is_empty() {
            self.remove_compiled_from(&written, modified(&record).ok(), paths)?;
        }
        fs::write(&record, keys.as_flattened())
    }

    /// The file system's time, which can lag behind the clock.
    pub(crate) fn now(&self) -> io::Result<SystemTime> {
        let mark = self.private.join("start-of-last-build");
        fs::write(&mark, "\n")?;
        modified(&mark)
    }

    /// The compilations of the run that began at `started`, with those that were up to date.
    pub(crate) fn compilations(
        &self,
        messages: &Messages,
        started: SystemTime,
        paths: &Paths,
    ) -> io::Result<Vec<Compilation>> {
        // Whether each is of a package by path.
        let mut succeeded = HashMap::new();
        for artifact in &messages.artifacts {
            // A build script has its id in the name of its folder.
            let named = artifact.filenames.iter().flat_map(|product| product.ancestors().take(2));
            succeeded
                .extend(named.filter_map(compilation_id).map(|id| (id, is_by_path(&artifact.package_id))));
        }

        let mut compilations = Vec::new();
        for listing in self.outputs()?.iter().filter(|output| output.extension() == Some("d")) {
            let success = compilation_id(listing).and_then(|id| succeeded.get(id));
            if success.map_or(modified(listing)? >= started, |&is_by_path| is_by_path) {
                let inputs = inputs(listing, paths)?;
                let files = inputs.iter().filter_map(|input| paths.file(input)).collect();
                compilations.push(Compilation { has_failed: success.is_none(), files, inputs });
            }
        }
        Ok(compilations)
    }

    fn remove_compiled_from(
        &self,
        written: &HashSet<&RelPath>,
        last_run: Option<SystemTime>,
        paths: &Paths,
    ) -> io::Result<()> {
        // What a build script reads is in no dependency file.
        let has_old_data = written
            .iter()
            .filter(|path| path.extension() != "rs")
            .any(|path| last_run.is_none() || modified(&path.to_absolute(paths.root())).ok() <= last_run);

        let outputs = self.outputs()?;
        let mut stale = HashSet::new();
        for listing in outputs.iter().filter(|output| output.extension() == Some("d")) {
            let inputs = inputs(listing, paths)?;
            let mut files = inputs.iter().filter_map(|input| paths.file(input));
            let is_script = listing.file_name().is_some_and(|name| name.starts_with("build_script_"));
            if files.any(|file| written.contains(&file) || (is_script && has_old_data)) {
                stale.extend(compilation_id(listing));
            }
        }
        for output in &outputs {
            if compilation_id(output).is_some_and(|id| stale.contains(id)) {
                fs::remove_file(output)?;
            }
        }
        Ok(())
    }

    /// What rustc wrote, wherever this version of cargo has it put.
    fn outputs(&self) -> io::Result<Vec<Utf8PathBuf>> {
        let (mut outputs, mut folders) = (Vec::new(), vec![self.path.clone()]);
        while let Some(folder) = folders.pop() {
            for entry in folder.read_dir_utf8()?.flatten() {
                if !entry.file_type()?.is_dir() {
                    outputs.extend(compilation_id(entry.path()).is_some().then(|| entry.into_path()));
                } else if !matches!(entry.file_name(), "incremental" | ".fingerprint") {
                    folders.push(entry.into_path());
                }
            }
        }
        Ok(outputs)
    }
}

/// The `0123456789abcdef` of `libname-0123456789abcdef.rmeta`.
fn compilation_id(output: &Utf8Path) -> Option<&str> {
    let (_, id) = output.file_stem()?.rsplit_once('-')?;
    (id.len() == 16 && id.bytes().all(|digit| digit.is_ascii_hexdigit())).then_some(id)
}

/// After its rules, a dependency file names each input on a line of its own: `src/lib.rs:`.
fn inputs(listing: &Utf8Path, paths: &Paths) -> io::Result<Vec<Utf8PathBuf>> {
    let bytes = fs::read(listing)?;
    let text = String::from_utf8_lossy(&bytes);
    let inputs = text.lines().filter(|line| !line.starts_with('#')).filter_map(|line| line.strip_suffix(':'));
    Ok(inputs.map(|input| paths.absolute(Utf8Path::new(&input.replace("\\ ", " ")))).collect())
}

fn modified(path: &Utf8Path) -> io::Result<SystemTime> {
    path.metadata()?.modified()
}
