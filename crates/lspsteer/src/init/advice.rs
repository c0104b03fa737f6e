//! What `init` and `doctor` say about the wiring: what is there, what is wrong, and what to approve.

use lspsteer_core::{Problem, quote};
use lspsteer_hook::Harness;
use lspsteer_hook::piece::Role;
use lspsteer_hook::program::pinned_programs;

use super::json;
use super::merge::Direction;
use super::plan::Plan;
use super::site::Site;
use crate::output::{self, BOLD};
use crate::project::Project;

/// Parts of the folders that npx, pnpm, uvx and pipx put on PATH for one run.
const FLEETING: [&str; 4] = ["/_npx/", "/dlx/", "/uv/archive-", "/.cache/pipx/"];

pub(super) fn print(harnesses: &[Harness], site: &Site, project: &Project) -> anyhow::Result<()> {
    for &harness in harnesses {
        let has_hooks = site.has_hooks(harness);
        let parts = if has_hooks { "hooks, MCP tools and a rule" } else { "MCP tools and a rule, no hooks" };
        let mut text = format!("\n{BOLD}{}{BOLD:#}: {parts}\n  {}", harness.name(), harness.approval());
        if !has_hooks && site.takes_user_level_hooks(harness) {
            let flag = harness.flag();
            text +=
                &format!("\n  Its hooks go in your user-level config: `lspsteer init --{flag}` adds them.");
        }
        output::print_styled(text)?;
    }
    let faults = harnesses.iter().filter_map(|&harness| fault(harness, site));
    faults.chain(missing_program(harnesses, site)).for_each(|problem| output::warn(&problem));
    output::print("\n")?;
    // The agents are wired, whatever keeps the project from being surveyed.
    if let Err(error) = crate::setup::offer_install(project) {
        output::warn(&Problem::new(format!("cannot tell which servers are needed: {error:#}")));
    }
    Ok(())
}

/// What keeps a wired harness from working as `init` meant it to.
pub(super) fn fault(harness: Harness, site: &Site) -> Option<Problem> {
    let mut plan = Plan::new(site.folder, None);
    let has_hooks = site.has_hooks(harness);
    let command = format!("lspsteer init --{}{}", harness.flag(), if has_hooks { "" } else { " --no-hooks" });
    for piece in site.pieces(harness, &plan).iter().filter(|piece| has_hooks || piece.role != Role::Hooks) {
        let file = quote(piece.path.as_str(), 500);
        match plan.apply(piece, Direction::Add) {
            Err(problem) => return Some(problem),
            Ok(true) => {
                let message = format!("lspsteer's entries in {file} are missing or out of date");
                return Some(Problem::new(message).with_hint(format!("run `{command}`")));
            }
            Ok(false) => {}
        }
        let is_strict = !harness.reads_comments() && piece.path.extension() == Some("json");
        let text = plan.text(&piece.path).filter(|_| is_strict);
        if let Some(line) = text.as_deref().and_then(json::first_line_that_is_not_strict) {
            let message = format!(
                "{file}:{line}: {} ignores a file that has comments or trailing commas",
                harness.name()
            );
            return Some(
                Problem::new(message).with_hint("take them out; `lspsteer init` leaves your text as it is"),
            );
        }
    }
    None
}

/// Committed files name the program without a path, so that they work for everyone.
/// User-level hooks never look in a project.
pub(super) fn missing_program(harnesses: &[Harness], site: &Site) -> Option<Problem> {
    let needs_path = |harness: &Harness| site.takes_user_level_hooks(*harness) && site.has_hooks(*harness);
    if !pinned_programs(site.folder).is_empty() && !harnesses.iter().any(needs_path) {
        return None;
    }
    if let Some(found) =
        lspsteer_os::find_program("lspsteer", site.environment.get("PATH").unwrap_or_default())
    {
        let problem = Problem::new("`lspsteer` is on PATH for this run alone, so agents cannot run it");
        let hint =
            "install it, such as with `npm install --save-dev lspsteer`, and run `lspsteer init` again";
        return FLEETING
            .iter()
            .any(|part| lspsteer_os::with_slashes(found.as_str()).contains(part))
            .then(|| problem.with_hint(hint));
    }
    let program = std::env::current_exe().ok();
    let folder = program.as_deref().and_then(|program| program.parent()?.to_str()).unwrap_or("its folder");
    let hint = format!("add {folder} to PATH in your shell's profile, then start the agent from a new shell");
    Some(Problem::new("`lspsteer` is not on PATH, so agents cannot run it").with_hint(hint))
}
