//! The files that only some builds have. gopls loads one build, and a rename has to cover them all.

use lspsteer_core::lookup::words::mentions;
use lspsteer_core::{Position, RelPath, Snapshot};

use super::outline::SHAPES;
use crate::plan::{files_in, folder_of};

pub(crate) fn without_constraints(path: &RelPath, text: &str) -> Option<String> {
    let plain = text.replace("//go:build ", "//   build ").replace("// +build ", "//  build ");
    (path.extension() == "go" && plain != text).then_some(plain)
}

/// Two files of one package can declare one name only if no build has both.
pub(crate) fn twins(
    snapshot: &Snapshot,
    path: &RelPath,
    position: Position,
) -> Option<Vec<(RelPath, Position)>> {
    let (text, folder) = (snapshot.text(path).filter(|_| path.extension() == "go")?, folder_of(path));
    let own = SHAPES.declarations(text)?.into_iter().find(|declaration| declaration.position == position)?;
    let twin = |other: &RelPath| {
        let is_related = |other: &&str| package(other) == package(text) && mentions(other, own.short_name());
        let declarations =
            SHAPES.declarations(snapshot.text(other).map(|text| &**text).filter(is_related)?)?;
        Some((
            other.clone(),
            declarations.into_iter().find(|declaration| declaration.name == own.name)?.position,
        ))
    };
    let beside = files_in(snapshot, &folder)
        .filter(|other| *other != path && other.extension() == "go" && folder_of(other) == folder);
    Some(beside.filter_map(twin).collect())
}

fn package(text: &str) -> Option<&str> {
    text.lines().find_map(|line| line.strip_prefix("package ")?.split_whitespace().next())
}
