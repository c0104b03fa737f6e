//! Downloads a program from a GitHub release with curl, and checks it against the release's digest.

use std::env::consts::{ARCH, OS};
use std::fs;

use anyhow::{Context, bail};
use camino::Utf8Path;
use lspsteer_core::Problem;
use serde::Deserialize;
use sha2::{Digest, Sha256};

use super::installers::Installer;

pub(super) struct Release<'a> {
    /// `owner/name`.
    pub(super) repository: &'a str,
    /// `None` for the latest.
    pub(super) version: Option<&'a str>,
    pub(super) asset: &'a str,
}

#[derive(Deserialize)]
struct Listing {
    assets: Vec<Asset>,
}

#[derive(Deserialize)]
struct Asset {
    name: String,
    browser_download_url: String,
    /// `sha256:` and the hexadecimal digits.
    digest: Option<String>,
}

impl Release<'_> {
    pub(super) fn download(&self, installer: &Installer, program: &Utf8Path) -> anyhow::Result<()> {
        let Self { repository, version, asset } = self;
        let by_hand = |reason: String| {
            Problem::new(reason)
                .with_hint(format!("build it from https://github.com/{repository}, and put it on PATH"))
        };
        if !asset.contains(ARCH) || !asset.contains(OS) {
            bail!(by_hand(format!("its releases have no program for {OS} on {ARCH}")));
        }

        let api = installer.environment.get("LSPSTEER_GITHUB_API").unwrap_or("https://api.github.com");
        // Neither the listing nor a redirect may lead to a weaker protocol than the one we began with.
        let protocols = if api.starts_with("http://") { "=http,https" } else { "=https" };
        let curl = |arguments: &[&str]| {
            let options = [
                "--fail",
                "--location",
                "--silent",
                "--show-error",
                "--connect-timeout",
                "30",
                "--proto",
                protocols,
            ];
            installer.run("/".into(), "curl", &[&options[..], arguments].concat(), &[])
        };

        let release = version.map_or_else(|| "latest".to_owned(), |version| format!("tags/{version}"));
        let listing = curl(&["--url", &format!("{api}/repos/{repository}/releases/{release}")])?;
        let listing: Listing =
            serde_json::from_str(&listing).context("the release's listing cannot be read")?;
        let found = listing.assets.into_iter().find(|found| found.name == *asset);
        let Some(Asset { browser_download_url: url, digest: Some(digest), .. }) = found else {
            let version = version.unwrap_or("latest");
            bail!(by_hand(format!("release {version} has no {asset} with a digest to check it by")));
        };
        curl(&["--create-dirs", "--output", program.as_str(), "--url", &url])?;
        if digest != format!("sha256:{:x}", Sha256::digest(fs::read(program)?)) {
            bail!(Problem::new("the download does not match the release's digest").with_hint("try again"));
        }
        Ok(lspsteer_os::make_executable(program)?)
    }
}
