//! A harness with a checker of its own. Its "agent" breaks a link between two pages, is told, and mends it.
//!
//! `cargo run --package lspsteer-embed --example harness`
#![allow(clippy::print_stdout)]

use std::fs;
use std::sync::Arc;

use anyhow::{Context, ensure};
use lspsteer_embed::{Checker, Complaint, Environment, Options, Project, Utf8Path, Verdict, async_trait};

/// Each line `see NAME` in a page has to name a file.
struct Links;

#[async_trait]
impl Checker for Links {
    fn name(&self) -> &str {
        "links"
    }

    fn version(&self) -> &str {
        "1"
    }

    fn extensions(&self) -> &[&str] {
        &["page"]
    }

    async fn check(&self, root: &Utf8Path, files: &[&Utf8Path]) -> anyhow::Result<Vec<Complaint>> {
        let mut complaints = Vec::new();
        for &path in files {
            for (text, line) in fs::read_to_string(root.join(path))?.lines().zip(1..) {
                if let Some(name) = text.strip_prefix("see ").filter(|name| !root.join(name).exists()) {
                    let (code, message) = ("dead-link".to_owned(), format!("There is no page {name}."));
                    complaints.push(Complaint { path: path.to_owned(), line, column: 5, code, message });
                }
            }
        }
        Ok(complaints)
    }
}

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let (root, state) = (tempfile::tempdir()?, tempfile::tempdir()?);
    let page = |name: &str| root.path().join(name);
    fs::write(page("home.page"), "see tides.page\nsee long-gone.page\n")?;
    fs::write(page("tides.page"), "High at noon.\n")?;

    let mut environment = Environment::current();
    environment.0.insert("LSPSTEER_HOME".to_owned(), state.path().display().to_string());
    let mut options = Options::default();
    options.environment = Some(environment);
    options.checkers.push(Arc::new(Links));
    let project = Project::open(&root, options)?;
    let session = project.session();
    let turn = session.begin_turn().await?;

    let call = turn.begin_command().await?;
    fs::rename(page("tides.page"), page("sea.page"))?;
    println!("After the command:\n{}\n", call.end().await?.unwrap_or_default());

    let report = turn.verdict().await?;
    ensure!(report.introduced.len() == 1, "only one dead link is new:\n{}", report.note);
    println!("At the stop:\n{}\n", turn.stop().await?.model.context("the agent was let go")?);

    let call = turn.begin_edit(["home.page"]).await?;
    fs::write(page("home.page"), "see sea.page\nsee long-gone.page\n")?;
    call.end().await?;
    let report = turn.verdict().await?;
    ensure!(report.verdict == Verdict::Clean && turn.stop().await?.model.is_none(), "{}", report.note);
    println!("After the fix:\n{}", report.note);

    session.end().await?;
    project.close().await;
    Ok(())
}
