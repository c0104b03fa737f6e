//! The errors that go finds before it compiles: in `go.mod`, in imports, and in what makes up a package.

use lspsteer_core::{Gap, GapKind, quote};
use lspsteer_os::Output;

use super::coverage::masked;
use super::listing::{Listing, Package, PackageError};
use super::messages::{Messages, Printed};
use super::tokens::import_offset;

/// What go says, with no place, when `go.mod`, `go.work` or a file that goes with them must be changed.
const ABOUT_MODULE_FILES: &[&str] = &[
    "updates to go.mod needed",
    "missing go.sum entry",
    "inconsistent vendoring",
    "listed in go.work file",
    "appears multiple times in workspace",
    "conflicting replacements",
    "missing module declaration",
    "malformed go.sum",
    "malformed module path",
    "go.mod: no such file",
    "(replaced by ",
];

/// Go listed no package. Files the error if it is the project's, and gives the gap of every file.
pub(super) fn in_module_files(output: &Output, messages: &mut Messages<'_>) -> Result<Gap, Gap> {
    if let Some(gap) = download_gap(&output.stderr) {
        return Err(gap);
    }
    let lines = output.stderr.lines().filter(|line| !line.starts_with("go: downloading "));
    let text = lines.map(|line| line.trim_start_matches("go: ")).collect::<Vec<_>>().join("\n");
    let mut printed = Printed::parse_all(&text);
    printed.retain(|error| error.file.ends_with("go.mod") || error.file.ends_with("go.work"));
    printed.iter().for_each(|error| messages.add(error, None, ""));
    if printed.is_empty() {
        if !ABOUT_MODULE_FILES.iter().any(|sign| text.contains(sign)) {
            let is_refusal = output.status.code() == Some(1) && output.stderr.starts_with("go: ");
            return Err(if is_refusal {
                setup_gap(&messages.run.without_root(&text))
            } else {
                messages.run.failure(output)
            });
        }
        let toolchain = messages.toolchain;
        let config = toolchain.work_file.clone().unwrap_or_else(|| toolchain.folder().join("go.mod"));
        messages.add_at(&config, 0, &quote(&messages.run.without_root(&text), 500), "");
    }
    Ok(masked("go stopped at an error in go.mod or go.work"))
}

/// Files the error of a package that go could not load, and gives the gap of that package and its importers.
pub(super) fn in_package(
    listing: &Listing,
    package: &Package,
    error: &PackageError,
    messages: &mut Messages<'_>,
) -> Gap {
    if let Some(gap) = download_gap(&error.err) {
        return gap;
    }
    // Go blames only the first importer that it meets, and one package of a circle.
    let is_filed = if error.err.starts_with("import cycle not allowed") {
        in_circle(listing, package, error, messages)
    } else if package.sources().next().is_none() {
        let importers = listing.packages.iter().filter(|it| it.imports.contains(&package.import_path));
        importers.fold(false, |any, it| at_imports(it, package.path(), &error.err, messages) | any)
    } else {
        false
    };
    if !is_filed {
        let line =
            if error.pos.is_empty() { error.err.clone() } else { format!("{}: {}", error.pos, error.err) };
        let printed = Printed::parse_all(&line);
        printed.iter().for_each(|error| messages.add(error, package.dir.as_deref(), ""));
        if printed.is_empty() {
            match package.paths([&package.invalid_go_files]).next() {
                Some(file) => messages.add_at(&file, 0, &error.err, ""),
                None => messages.add_to_project(&format!("{}: {}", package.path(), error.err), ""),
            }
        }
    }
    masked("go did not compile these files, because of an error in an import or in what makes up a package")
}

pub(super) fn download_gap(printed: &str) -> Option<Gap> {
    if printed.contains("toolchain not available") || printed.contains("GOTOOLCHAIN=") {
        let words = quote(printed.lines().next_back().unwrap_or_default().trim_start_matches("go: "), 200);
        let reason = format!("the project needs a version of Go that is not installed ({words})");
        return Some(Gap::new(
            GapKind::Setup,
            reason,
            "run `go version` in the module, or install that version",
        ));
    }
    let gap = || {
        Gap::new(GapKind::Uninstalled, "go needs modules that are not downloaded", "run `go mod download`")
    };
    printed.contains("disabled by GOPROXY=off").then(gap)
}

pub(super) fn setup_gap(printed: &str) -> Gap {
    Gap::new(GapKind::Setup, format!("go failed: {}", quote(printed, 200)), "run `go vet ./...` to see why")
}

/// An error at each import of the circle.
fn in_circle(
    listing: &Listing,
    package: &Package,
    error: &PackageError,
    messages: &mut Messages<'_>,
) -> bool {
    let stack = error.import_stack.as_deref().unwrap_or_default();
    let stack: Vec<&str> = stack.iter().map(|path| path.trim_end_matches(" (test)")).collect();
    let Some((last, way)) = stack.split_last() else { return false };
    let mut circle = way[way.iter().position(|path| path == last).unwrap_or(0)..].to_vec();
    let mut is_filed = false;
    for _ in 0..circle.len() {
        let message = format!("{}: {} imports {}", error.err, circle.join(" imports "), circle[0]);
        let is_importer = |it: &&Package| it.path() == circle[0] && it.for_test == package.for_test;
        for importer in listing.packages.iter().filter(is_importer) {
            is_filed |= at_imports(importer, circle[1 % circle.len()], &message, messages);
        }
        circle.rotate_left(1);
    }
    is_filed
}

/// Whether the importer has such an import.
fn at_imports(importer: &Package, import: &str, message: &str, messages: &mut Messages<'_>) -> bool {
    let imports =
        importer.sources().filter_map(|file| Some((import_offset(&messages.text(&file), import)?, file)));
    let imports: Vec<_> = imports.collect();
    imports.iter().for_each(|(offset, file)| messages.add_at(file, *offset, message, "BrokenImport"));
    !imports.is_empty()
}
