//! The checks that need a compiled package: the part of `go vet` that `go test` runs, and the linker.

use std::collections::{BTreeMap, BTreeSet};

use lspsteer_core::Gap;
use serde::Deserialize;

use super::codes;
use super::coverage::Coverage;
use super::listing::{Listing, Package};
use super::messages::{Messages, Printed};
use super::tokens::declares_main;

/// The checks that `go test` runs, each with the release of Go that began to.
const VET_CHECKS: [(&str, u32); 12] = [
    ("-atomic", 0),
    ("-bools", 0),
    ("-buildtag", 0),
    ("-errorsas", 0),
    ("-ifaceassert", 0),
    ("-nilfunc", 0),
    ("-printf", 0),
    ("-stringintconv", 0),
    ("-directive", 21),
    ("-slog", 21),
    ("-tests", 23),
    ("-stdversion", 27),
];

/// By package, then by check.
type VetReport = BTreeMap<String, BTreeMap<String, Vec<VetFinding>>>;

#[derive(Deserialize)]
struct VetFinding {
    posn: String,
    message: String,
}

/// One package that cannot be loaded would stop the whole command, so the sound ones are named.
pub(super) async fn vet(
    listing: &Listing,
    messages: &mut Messages<'_>,
    coverage: &mut Coverage,
) -> Result<(), Gap> {
    let failed: BTreeSet<&str> = listing.roots().filter(|it| it.has_failed()).map(Package::subject).collect();
    let sound = || listing.roots().filter(|it| !failed.contains(it.subject()) && !it.is_test_main());
    let packages: Vec<String> =
        sound().filter(|it| it.for_test.is_none()).map(|it| it.import_path.clone()).collect();
    if packages.is_empty() {
        return Ok(());
    }
    let checks = VET_CHECKS.iter().filter(|(_, since)| messages.toolchain.release >= *since);
    let options: Vec<&str> = checks.map(|(check, _)| *check).chain(["-json"]).collect();
    let output = messages.toolchain.run("vet", &options, &packages).await?;

    // Before Go 1.26 the findings are on stderr. It also has the warnings of a C compiler.
    let mut is_in_json = false;
    let json = output.stdout.lines().chain(output.stderr.lines()).filter(|&line| {
        let was_in_json = is_in_json;
        is_in_json = line == "{" || (is_in_json && line != "}");
        was_in_json || is_in_json
    });
    let json: String = json.collect();
    let reports: Result<Vec<VetReport>, _> = serde_json::Deserializer::from_str(&json).into_iter().collect();
    let mut is_understood = output.status.success() && reports.is_ok();
    for (check, findings) in reports.into_iter().flatten().flat_map(BTreeMap::into_values).flatten() {
        for VetFinding { posn, message } in findings {
            match Printed::parse(&format!("{posn}: {message}")) {
                Some(printed) => messages.add(&printed, None, &format!("{}{check}", codes::VET_PREFIX)),
                None => is_understood = false,
            }
        }
    }
    if !is_understood {
        coverage.add_gap(sound(), &messages.run.failure(&output), messages.run);
    }
    Ok(())
}

/// Linking takes seconds, so it is left to the commands in which it can fail.
pub(super) async fn link(
    listing: &Listing,
    messages: &mut Messages<'_>,
    coverage: &mut Coverage,
) -> Result<(), Gap> {
    let is_command =
        |it: &&Package| it.name == "main" && it.subject() == it.import_path && it.export.is_some();
    let commands: Vec<&Package> =
        listing.roots().filter(is_command).filter(|it| may_fail_to_link(listing, it, messages)).collect();
    if commands.is_empty() {
        return Ok(());
    }
    let folder = format!("{}/", messages.run.workspace.private.join("commands"));
    let packages: Vec<String> = commands.iter().map(|command| command.import_path.clone()).collect();
    let output = messages.toolchain.run("build", &["-o", &folder], &packages).await?;
    if output.status.success() {
        return Ok(());
    }
    let (mut command, mut is_understood) = ("", false);
    for line in output.stderr.lines() {
        if let Some(heading) = line.strip_prefix("# ") {
            command = heading;
        } else if let Some(error) = link_error(line) {
            messages.add_to_project(&format!("{command}: {error}"), codes::LINKER);
            is_understood = true;
        }
    }
    if !is_understood {
        coverage.add_gap(commands.into_iter(), &messages.run.failure(&output), messages.run);
    }
    Ok(())
}

fn may_fail_to_link(listing: &Listing, command: &Package, messages: &Messages<'_>) -> bool {
    let is_editable =
        |it: &&Package| it.dir.as_ref().is_some_and(|dir| !messages.toolchain.is_in_module_cache(dir));
    let has_link_names =
        |it: &Package| it.sources().any(|file| messages.text(&file).contains("//go:linkname "));
    !command.sources().any(|file| declares_main(&messages.text(&file)))
        || (listing.closure(command, |it| !it.standard).into_iter().filter(is_editable))
            .any(|it| it.has_foreign_code() || has_link_names(it))
}

/// Without the object files and offsets that come before it, which differ from run to run.
fn link_error(line: &str) -> Option<&str> {
    const OPENINGS: [&str; 7] = [
        "function main is undeclared",
        "relocation target ",
        "invalid reference to ",
        "duplicated definition of ",
        "undefined reference to ",
        "undefined symbol",
        "multiple definition of ",
    ];
    let start = OPENINGS.iter().find_map(|opening| line.find(opening))?;
    line[start..].split(';').next()
}
