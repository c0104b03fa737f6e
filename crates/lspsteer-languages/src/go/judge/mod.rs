//! Go's judge: what `go build ./...` finds, and what `go test ./...` finds before it runs a test.
//!
//! One `go list -export` compiles every package and its tests, and says what became of each. `go vet` and the
//! linker then see the packages that compiled.

mod codes;
mod coverage;
mod embedded;
mod inputs;
mod late_passes;
mod listing;
mod load_errors;
mod messages;
mod tokens;
mod toolchain;

pub(super) use codes::is_found_late;

use lspsteer_checker::{Report, async_trait};
use lspsteer_core::Gap;
use lspsteer_os::{Command, Output};

use self::coverage::Coverage;
use self::listing::Listing;
use self::messages::Messages;
use self::toolchain::Toolchain;
use crate::generic::batch::{Batch, Extent, Run};

pub(super) struct GoBuild {
    /// The `go` program. Its arguments are build flags, such as `-tags`, and its variables keep it offline.
    pub(super) go: Command,
}

#[async_trait]
impl Batch for GoBuild {
    async fn check(&self, run: &Run<'_>) -> Result<Report, Gap> {
        let mut toolchain = Toolchain::open(&self.go, run).await?;
        let mut listed = list(&toolchain).await?;
        let links = listed.as_ref().map(|listing| embedded::links_in_shadow(listing, run.workspace));
        if let Some(links) = links.ok().filter(|links| !links.is_empty()) {
            toolchain.lay_over(&links)?;
            listed = list(&toolchain).await?;
        }
        let mut messages = Messages::new(run, &toolchain);
        let listing = match listed {
            Ok(listing) => listing,
            Err(output) => {
                let gap = load_errors::in_module_files(&output, &mut messages)?;
                return Ok(run.report(messages.diagnostics, None, |_| Extent::Partial(gap.clone())));
            }
        };
        // A pattern that cannot be expanded is listed as a package with no folder.
        if let Some(error) =
            listing.roots().find(|root| root.dir.is_none()).and_then(|root| root.error.as_ref())
        {
            return Err(load_errors::setup_gap(&run.without_root(&error.err)));
        }

        let mut coverage = Coverage::new(&listing, &mut messages);
        late_passes::vet(&listing, &mut messages, &mut coverage).await?;
        late_passes::link(&listing, &mut messages, &mut coverage).await?;
        let inputs = inputs::of(&listing, &toolchain);
        Ok(run.report(messages.diagnostics, Some(inputs), |file| coverage.extent(file)))
    }
}

/// The inner error is what go printed instead of a list.
async fn list(toolchain: &Toolchain<'_>) -> Result<Result<Listing, Output>, Gap> {
    let output = toolchain.run("list", listing::OPTIONS, &toolchain.patterns).await?;
    Ok(Listing::parse(&output.stdout).filter(|_| output.status.success()).ok_or(output))
}
