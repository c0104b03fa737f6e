//! Links to folders inside the project. A checker follows them and knows each file there by a second
//! path, so a snapshot holds the file under both: an edit then changes both, and reaches their importers.

use std::ops::Bound;

use crate::{Content, Entry, RelPath, Snapshot};

impl Snapshot {
    /// The second paths of the files that `is_linked` accepts, with their entries. A link inside a
    /// linked folder is not followed, and neither is one that leads to a folder above it.
    pub fn linked_files(&self, is_linked: impl Fn(&RelPath) -> bool) -> Vec<(RelPath, Entry)> {
        let links = self.files().iter().filter_map(|(link, entry)| Some((link, linked_folder(link, entry)?)));
        let mut files = Vec::new();
        for (link, folder) in links {
            let prefix = format!("{folder}/");
            let from_there =
                self.files().range::<str, _>((Bound::Included(prefix.as_str()), Bound::Unbounded));
            let inside = from_there
                .map_while(|(path, entry)| Some((link.join(path.as_str().strip_prefix(&prefix)?)?, entry)));
            files.extend(
                inside
                    .filter(|(path, entry)| !matches!(entry.content, Content::Link(_)) && is_linked(path))
                    .map(|(path, entry)| (path, entry.clone())),
            );
        }
        files
    }

    /// The file's own path, if `path` leads to it through a link to a folder.
    pub fn original(&self, path: &RelPath) -> Option<RelPath> {
        let mut folders = path.as_str().match_indices('/').map(|(at, _)| path.as_str().split_at(at));
        folders.find_map(|(folder, rest)| {
            let (link, entry) = self.files().get_key_value(folder)?;
            linked_folder(link, entry)?.join(&rest[1..])
        })
    }
}

fn linked_folder(link: &RelPath, entry: &Entry) -> Option<RelPath> {
    let Content::Link(target) = &entry.content else { return None };
    link.parent()?.join(target).filter(|folder| !link.is_in(folder))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_linked_folder_gives_second_paths_and_a_loop_gives_none() {
        let path = |text| RelPath::new(text).unwrap();
        let link = |at, target: &str| {
            (path(at), Some(Entry { content: Content::Link(target.into()), ..Entry::of_text(target.into()) }))
        };
        let snapshot = Snapshot::of_texts([("lib/a.ts", "1"), ("library.ts", "2")]).with([
            link("app/shared", "../lib"),
            link("lib/loop", ".."),
            link("out", "../x"),
        ]);
        assert_eq!(
            snapshot.linked_files(|_| true).into_iter().map(|(path, _)| path).collect::<Vec<_>>(),
            [path("app/shared/a.ts")]
        );
        assert_eq!(snapshot.original(&path("app/shared/a.ts")), Some(path("lib/a.ts")));
        assert_eq!(snapshot.original(&path("lib/a.ts")), None);
    }
}
