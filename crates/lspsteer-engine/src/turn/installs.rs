//! The one gap that blocks a stop: packages that the turn itself declared, and did not install.

use lspsteer_checker::Unit;
use lspsteer_core::{Assessment, Difference, Gap, GapKind, RelPath, quote};

use super::view::TurnView;
use super::wording::signed;
use crate::check::Check;
use crate::context::Context;

/// The reason to send the agent back, with the command.
pub(super) async fn request(
    turn: &TurnView,
    check: &Check,
    assessment: &Assessment,
) -> anyhow::Result<Option<String>> {
    let gaps = assessment.coverage.gaps.iter().filter(|(gap, _)| gap.kind == GapKind::Uninstalled);
    let gaps: Vec<_> = gaps.map(|(gap, files)| (gap.clone(), files.clone())).collect();
    if gaps.is_empty() {
        return Ok(None);
    }
    let (history, difference) = (turn.history.clone(), check.difference.clone());
    let find = move |context: &Context| {
        let ecosystems = &context.project.configurations.ecosystems;
        let own = difference.changes.iter().map(|change| &change.path);
        let own: Vec<_> =
            own.filter(|path| history.is_changed_by_session(path) && ecosystems.is_manifest(path)).collect();
        let made = gaps.iter().find_map(|(gap, files)| {
            let manifest = own.iter().find(|path| has_declared_more(context, &difference, path, files))?;
            (!was_there(context, &difference, gap)).then_some((gap, manifest))
        });
        Ok(made.map(|(gap, manifest)| {
            signed(format!(
                "this turn added to {}, and its work cannot be checked: {}. Before you finish, {}.",
                quote(manifest.as_str(), 200),
                quote(&gap.reason, 300).trim_end_matches('.'),
                quote(&gap.hint, 240).trim_end_matches('.')
            ))
        }))
    };
    turn.context.blocking(find).await
}

/// Whether the manifest has grown, and is that of a unit with some of `files`.
fn has_declared_more(context: &Context, difference: &Difference, path: &RelPath, files: &[RelPath]) -> bool {
    let size = |lines: &Vec<(u32, &str)>| lines.iter().map(|(_, line)| line.trim().len()).sum::<usize>();
    let [removed, added] = difference.changed_lines(path);
    let reads_it =
        |unit: &Unit| context.inputs(unit).contains(path) && files.iter().any(|file| unit.has(file));
    size(&added) > size(&removed) && context.units(&difference.new).iter().any(reads_it)
}

fn was_there(context: &Context, difference: &Difference, gap: &Gap) -> bool {
    let old = &difference.old;
    let needs = |unit: &Unit| unit.subproject.readiness(unit, old, old, &context.host()).needs;
    context.units(old).iter().flat_map(needs).any(|need| need.gap == *gap)
}
