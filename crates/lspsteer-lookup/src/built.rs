//! Sees through build output. A monorepo's package often imports another through its `dist/*.d.ts`, which
//! a server takes for a symbol of its own, unrelated to the source that it was built from.

use std::sync::Arc;

use lspsteer_core::lookup::{File, Location};
use lspsteer_core::{Declaration, RelPath};

use crate::declarations::files_with;
use crate::lookup::Lookup;
use crate::position::word_range;

/// Whether `path` is a declaration file that git ignores.
pub(crate) fn is_built(lookup: &Lookup<'_>, path: &RelPath) -> bool {
    path.file_name().contains(".d.") && lookup.snapshot.is_generated(path)
}

/// For a declaration in build output, its package's one source declaration of that name. Otherwise itself.
pub(crate) fn to_source(lookup: &Lookup<'_>, location: Location) -> Location {
    source(lookup, &location).unwrap_or(location)
}

fn source(lookup: &Lookup<'_>, location: &Location) -> Option<Location> {
    let path = location.path().filter(|path| is_built(lookup, path))?;
    let declared = |path: &RelPath, is_wanted: &dyn Fn(&Declaration) -> bool| {
        let declarations = lookup.codebase.declarations(&lookup.snapshot, path)?;
        declarations.iter().find(|declaration| is_wanted(declaration)).cloned()
    };
    let built = declared(path, &|declaration| declaration.position == location.range.start)?;
    let is_package =
        |folder: &RelPath| folder.join("package.json").is_some_and(|path| lookup.snapshot.contains(&path));
    let files = files_with(lookup, &path.ancestors().find(is_package)?, &[built.short_name()]);
    let mut namesakes =
        files.into_iter().filter(|path| !lookup.snapshot.is_generated(path)).filter_map(|path| {
            Some((declared(&path, &|declaration| declaration.name == built.name)?.position, path))
        });
    let (position, path) = namesakes.next().filter(|_| namesakes.next().is_none())?;
    let text = Arc::clone(lookup.snapshot.text(&path)?);
    Some(Location { file: File::Project(path), range: word_range(position, built.short_name()), text })
}
