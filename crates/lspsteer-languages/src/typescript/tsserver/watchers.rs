//! What tsserver has asked to have watched. It hears of a change only through a watcher that it matches.

use std::collections::{BTreeMap, HashMap};

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_lsp::items;
use serde_json::{Value, json};

use super::places::path;
use super::pnp::behind_virtual;

#[derive(Default)]
pub(super) struct Watchers(HashMap<u64, Watcher>);

struct Watcher {
    path: Utf8PathBuf,
    /// The path that tsserver knows it by, if that is a virtual one of Yarn.
    alias: Option<Utf8PathBuf>,
    /// How far below the path it sees: 0 for a file.
    depth: usize,
    ignores_updates: bool,
}

impl Watchers {
    pub(super) fn note(&mut self, event: &str, body: &Value) {
        let Some(id) = body["id"].as_u64() else { return };
        let depth = match event {
            "createFileWatcher" => 0,
            "createDirectoryWatcher" if body["recursive"] == true => usize::MAX,
            "createDirectoryWatcher" => 1,
            "closeFileWatcher" => return drop(self.0.remove(&id)),
            _ => return,
        };
        let named = Utf8Path::new(body["path"].as_str().unwrap_or_default());
        let real = behind_virtual(named);
        let (path, alias) = (comparable(real.as_deref().unwrap_or(named)), real.map(|_| named.to_owned()));
        self.0.insert(id, Watcher { path, alias, depth, ignores_updates: body["ignoreUpdate"] == true });
    }

    /// The arguments of each `watchChange` that these file events of LSP come to.
    pub(super) fn events(&self, changes: &Value) -> Vec<Value> {
        let mut by_path: HashMap<&str, Vec<_>> = HashMap::new();
        for (id, watcher) in &self.0 {
            by_path.entry(watcher.path.as_str().trim_end_matches('/')).or_default().push((*id, watcher));
        }
        // tsserver takes the kinds in one message in an order of its own, so each has a message.
        let mut events: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for change in items(changes) {
            let (file, kind) = (path(&change["uri"]), kind(&change["type"]));
            for (depth, above) in comparable(&file).ancestors().enumerate() {
                for (id, watcher) in by_path.get(above.as_str().trim_end_matches('/')).into_iter().flatten() {
                    if depth <= watcher.depth && !(watcher.ignores_updates && kind == "updated") {
                        events.entry((*id, kind)).or_default().push(
                            lspsteer_os::with_slashes(watcher.spell(&file, depth).as_str()).into_owned(),
                        );
                    }
                }
            }
        }
        events.into_iter().map(|((id, kind), files)| json!({"id": id, kind: files})).collect()
    }
}

impl Watcher {
    /// The path by which tsserver knows a file that lies `depth` levels below.
    fn spell(&self, file: &Utf8Path, depth: usize) -> Utf8PathBuf {
        let Some(alias) = &self.alias else { return file.to_owned() };
        alias.iter().chain(file.iter().skip(file.iter().count() - depth)).collect()
    }
}

fn kind(change_type: &Value) -> &'static str {
    match change_type.as_u64() {
        Some(1) => "created",
        Some(3) => "deleted",
        _ => "updated",
    }
}

/// Where the file system ignores case, tsserver names some paths in lower case.
fn comparable(path: &Utf8Path) -> Utf8PathBuf {
    lspsteer_os::comparable(path.as_str()).into_owned().into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_goes_to_each_open_watcher_that_sees_it() {
        let mut watchers = Watchers::default();
        watchers.note("createFileWatcher", &json!({"id": 1, "path": "/p/src/a.ts"}));
        watchers.note("createDirectoryWatcher", &json!({"id": 2, "path": "/p", "recursive": false}));
        let deep = json!({"id": 3, "path": "/p", "recursive": true, "ignoreUpdate": true});
        watchers.note("createDirectoryWatcher", &deep);
        watchers.note("createFileWatcher", &json!({"id": 4, "path": "/p/b.ts"}));
        watchers.note("closeFileWatcher", &json!({"id": 4}));
        let virtual_folder = "/p/.yarn/__virtual__/src-1a/1/src";
        watchers
            .note("createDirectoryWatcher", &json!({"id": 5, "path": virtual_folder, "ignoreUpdate": true}));
        let changes = json!([
            {"uri": "file:///p/src/a.ts", "type": 2},
            {"uri": "file:///p/b.ts", "type": 3},
            {"uri": "file:///p/src/c.ts", "type": 1},
            {"uri": "file:///pp/d.ts", "type": 1},
        ]);
        let expected = [
            json!({"id": 1, "updated": ["/p/src/a.ts"]}),
            json!({"id": 2, "deleted": ["/p/b.ts"]}),
            json!({"id": 3, "created": ["/p/src/c.ts"]}),
            json!({"id": 3, "deleted": ["/p/b.ts"]}),
            json!({"id": 5, "created": [format!("{virtual_folder}/c.ts")]}),
        ];
        assert_eq!(watchers.events(&changes), expected);
    }
}
