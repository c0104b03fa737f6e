//! What `analysis_options.yaml` says of which files count.

use globset::{GlobBuilder, GlobSet};
use lspsteer_core::{RelPath, Snapshot};

use crate::plan::{config, folder_of};

pub(super) const OPTIONS: &str = "analysis_options.yaml";

/// The files of the project that a config includes.
pub(super) fn included(snapshot: &Snapshot, path: &RelPath) -> Vec<RelPath> {
    let options = config::read_yaml(snapshot, path);
    let named = config::strings(&options["include"]).filter_map(|name| folder_of(path).join(name));
    named.filter(|file| snapshot.contains(file)).collect()
}

/// The files that `dart analyze` leaves out. The server answers for them like any other.
pub(super) fn excluded(snapshot: &Snapshot) -> GlobSet {
    let mut globs = GlobSet::builder();
    for path in snapshot.files().keys().filter(|path| path.file_name() == OPTIONS) {
        let folder = globset::escape(folder_of(path).as_str());
        for file in included(snapshot, path).iter().chain([path]) {
            for pattern in config::strings(&config::read_yaml(snapshot, file)["analyzer"]["exclude"]) {
                // Dart's `**` crosses folders even within a name, as in `**.g.dart`.
                let pattern = format!("{folder}/{}", pattern.replace("**.", "**/*."));
                if let Ok(glob) =
                    GlobBuilder::new(pattern.trim_start_matches('/')).literal_separator(true).build()
                {
                    globs.add(glob);
                }
            }
        }
    }
    globs.build().unwrap_or_default()
}
