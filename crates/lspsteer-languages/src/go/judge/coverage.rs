//! Files each package's errors, and decides from them which files the compiler saw to their end.

use std::collections::HashMap;

use lspsteer_core::{Gap, GapKind, RelPath, quote};

use super::listing::{Listing, Package, PackageError};
use super::messages::{Messages, Printed};
use super::{codes, load_errors};
use crate::generic::batch::{Extent, Run};

/// The files of the listed packages, each with the reason why it may have more errors.
pub(super) struct Coverage(HashMap<RelPath, Option<Gap>>);

/// What went wrong in a package itself.
struct Fault {
    /// `None` if the compiler checked all of the package.
    own: Option<Gap>,
    of_importers: Gap,
}

impl Coverage {
    pub(super) fn new(listing: &Listing, messages: &mut Messages<'_>) -> Self {
        let faults: HashMap<&str, Fault> = (listing.packages.iter())
            .filter_map(|package| Some((package.import_path.as_str(), fault(listing, package, messages)?)))
            .collect();
        let mut files = HashMap::new();
        for package in
            listing.packages.iter().filter(|it| !it.standard && !it.is_copy() && !it.is_test_main())
        {
            let gap = match faults.get(package.import_path.as_str()) {
                Some(fault) => fault.own.clone(),
                None if package.has_failed() => Some(gap_from_imports(listing, package, &faults)),
                None => None,
            };
            // A test variant comes after its package, and has that package's files too.
            let sources = package.sources().filter(|path| !messages.toolchain.is_in_module_cache(path));
            for file in sources.filter_map(|path| messages.run.place(&path)) {
                files.entry(file).or_insert_with(|| gap.clone());
            }
        }
        Self(files)
    }

    /// Puts a gap on the files of these packages.
    pub(super) fn add_gap<'a>(
        &mut self,
        packages: impl Iterator<Item = &'a Package>,
        gap: &Gap,
        run: &Run<'_>,
    ) {
        for file in packages.flat_map(Package::sources).filter_map(|path| run.place(&path)) {
            self.0.entry(file).or_default().get_or_insert_with(|| gap.clone());
        }
    }

    pub(super) fn extent(&self, file: &RelPath) -> Extent {
        match self.0.get(file) {
            Some(Some(gap)) => Extent::Partial(gap.clone()),
            None if file.extension() == "go" => Extent::Outside,
            // Go read the configs, and accepted them.
            Some(None) | None => Extent::Whole,
        }
    }
}

pub(super) fn masked(reason: &str) -> Gap {
    Gap::new(GapKind::Masked, reason, "fix the errors that `go vet ./...` reports, and the rest get checked")
}

fn fault(listing: &Listing, package: &Package, messages: &mut Messages<'_>) -> Option<Fault> {
    let error = package.error.as_ref()?;
    let stopped = |gap: Gap| Some(Fault { own: Some(gap.clone()), of_importers: gap });
    if is_from_loading(package, error) {
        return stopped(load_errors::in_package(listing, package, error, messages));
    }
    let mut printed = Printed::parse_all(&error.err);
    printed.retain(|printed| !printed.is_remark());
    let has_crashed = ["internal compiler error", "signal: "].iter().any(|sign| error.err.contains(sign));
    if printed.is_empty() || package.standard || has_crashed && printed.iter().all(|it| it.code().is_empty())
    {
        let words = error.err.lines().filter(|line| !line.starts_with('#')).collect::<Vec<_>>().join(" ");
        let reason = format!(
            "go could not build {}: {}",
            package.path(),
            quote(&messages.run.without_root(&words), 200)
        );
        let kind = if has_crashed { GapKind::Failed } else { GapKind::Setup };
        return stopped(Gap::new(kind, reason, "run `go build ./...` to see why"));
    }
    let is_cut_short = printed.iter().any(|error| cuts_checking_short(error, package));
    for error in printed.iter().filter(|error| error.message != "too many errors") {
        messages.add(error, package.dir.as_deref(), error.code());
    }
    let path = package.path();
    Some(Fault {
        own: is_cut_short
            .then(|| masked(&format!("errors in {path} stopped go before it had checked all of it"))),
        of_importers: masked(&format!("go did not compile the packages that need {path}, which has errors")),
    })
}

/// What a tool printed has a heading. A tool that could not run has none, and none of the other signs.
fn is_from_loading(package: &Package, error: &PackageError) -> bool {
    !error.err.starts_with("# ")
        && (!error.pos.is_empty()
            || error.import_stack.as_ref().is_some_and(|stack| !stack.is_empty())
            || !package.invalid_go_files.is_empty()
            || package.sources().next().is_none()
            || Printed::parse(&error.err).is_some())
}

/// Cgo, the C compiler and the assembler run before the Go compiler.
fn cuts_checking_short(error: &Printed<'_>, package: &Package) -> bool {
    error.message.starts_with("syntax error")
        || error.message == "too many errors"
        || error.code() == codes::FOREIGN
        || (package.has_foreign_code() && error.code().is_empty())
}

/// A gap that a command ends is worth more to a reader than one that follows from an error.
fn gap_from_imports(listing: &Listing, package: &Package, faults: &HashMap<&str, Fault>) -> Gap {
    let failed = listing.closure(package, Package::has_failed);
    // A package that uses cgo does not list `runtime/cgo` among its imports.
    let paths = failed.iter().map(|it| it.import_path.as_str()).chain(["runtime/cgo"]);
    let gaps = paths.filter_map(|path| Some(&faults.get(path)?.of_importers));
    gaps.min_by_key(|gap| gap.kind == GapKind::Masked).cloned().unwrap_or_else(|| {
        let reason = format!("go did not compile {}, and gave no reason", package.path());
        Gap::new(GapKind::Failed, reason, "run `go vet ./...` to see why")
    })
}
