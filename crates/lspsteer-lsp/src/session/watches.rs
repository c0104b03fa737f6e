//! The places that a server asks to have watched, which is the protocol's only word on what it reads.

use camino::{Utf8Path, Utf8PathBuf};
use lsp_types::{BaseUri, DidChangeWatchedFilesNotification, GlobPattern, Notification};
use lspsteer_checker::Inputs;
use lspsteer_os::{on_disk, top_of};
use serde::Deserialize;

use super::Session;
use crate::reply::readable;
use crate::uri;

const ONLY_DELETIONS: u32 = 4;

/// The protocol's kinds are bits, which a server adds up.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Watcher {
    glob_pattern: GlobPattern,
    kind: Option<u32>,
}

impl Session {
    /// What the server names by an absolute path. A pattern stands for the folder that its first wildcard is in.
    pub fn watched(&self) -> Inputs {
        let state = self.connection.state();
        let registrations = state.registrations(DidChangeWatchedFilesNotification::METHOD.as_str());
        watched(&self.root, registrations.flat_map(|options| readable(&options["watchers"])))
    }
}

fn watched(root: &Utf8Path, watchers: impl Iterator<Item = Watcher>) -> Inputs {
    let mut inputs = Inputs::default();
    for watcher in watchers.filter(|watcher| watcher.kind != Some(ONLY_DELETIONS)) {
        let Some((mut path, pattern)) = base_and_pattern(root, &watcher.glob_pattern) else { continue };
        let mut names = pattern.split(std::path::is_separator).filter(|name| !name.is_empty()).peekable();
        path.extend(std::iter::from_fn(|| names.next_if(|name| !name.contains(['*', '?', '[', '{']))));
        match names.next() {
            Some(_) => inputs.folders.insert(on_disk(path)),
            None => inputs.files.insert(on_disk(path)),
        };
    }
    inputs
}

fn base_and_pattern<'a>(root: &Utf8Path, glob: &'a GlobPattern) -> Option<(Utf8PathBuf, &'a str)> {
    match glob {
        GlobPattern::RelativePattern(relative) => {
            let base = match &relative.base_uri {
                BaseUri::WorkspaceFolder(folder) => &folder.uri,
                BaseUri::Uri(uri) => uri,
            };
            Some((uri::to_path(base.as_ref())?, &relative.pattern))
        }
        // Servers do not escape the root, whose name may look like a wildcard.
        GlobPattern::Pattern(pattern) => {
            let path = Some(Utf8Path::new(pattern)).filter(|path| path.is_absolute())?;
            let below = |base: &Utf8Path| Some((base.to_owned(), path.strip_prefix(base).ok()?.as_str()));
            below(root).or_else(|| below(top_of(path)))
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn every_form_of_an_absolute_pattern_gives_a_file_or_a_folder() {
        let watchers = json!([
            {"globPattern": "**/*.toy"},
            {"globPattern": 3},
            {"globPattern": "/[p]/made/a.toy", "kind": 7},
            {"globPattern": "/lib/toys/**/*.{toy,json}"},
            {"globPattern": {"baseUri": "file:///a%20b", "pattern": "toy.json"}},
            {"globPattern": {"baseUri": {"uri": "file:///c", "name": "c"}, "pattern": "d/*.toy"}},
            {"globPattern": {"baseUri": "file:///", "pattern": "gone"}, "kind": 4},
        ]);
        let Inputs { files, folders } = watched("/[p]".into(), readable(&watchers));
        assert_eq!(Vec::from_iter(files), ["/[p]/made/a.toy", "/a b/toy.json"]);
        assert_eq!(Vec::from_iter(folders), ["/c/d", "/lib/toys"]);
    }
}
