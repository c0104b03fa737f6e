//! Runs `lspsteer install` for a user who set `auto_install`. Each language is tried once a daemon.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};
use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Shared};
use lspsteer_checker::async_trait;
use lspsteer_config::Environment;
use lspsteer_engine::Installer;
use lspsteer_os::Command;

const LONGEST_INSTALL: Duration = Duration::from_secs(15 * 60);

#[derive(Default)]
pub(crate) struct AutoInstaller {
    attempts: Mutex<HashMap<String, Shared<BoxFuture<'static, ()>>>>,
}

#[async_trait]
impl Installer for AutoInstaller {
    /// The attempt goes on if this future is dropped.
    async fn install(&self, language: &str, root: &Utf8Path, environment: &Environment) {
        let start = || tokio::spawn(attempt(root.to_owned(), environment.clone())).map(drop).boxed().shared();
        let attempt = {
            let mut attempts = self.attempts.lock().unwrap_or_else(PoisonError::into_inner);
            attempts.entry(language.to_owned()).or_insert_with(start).clone()
        };
        attempt.await;
    }
}

async fn attempt(root: Utf8PathBuf, environment: Environment) {
    match tokio::time::timeout(LONGEST_INSTALL, run(root, environment)).await {
        Ok(Ok(status)) if status.success() => tracing::info!("auto_install has finished"),
        // What an installer prints can hold a registry's login.
        Ok(Ok(_)) => tracing::warn!("auto_install failed; run `lspsteer install` to see why"),
        Ok(Err(error)) => tracing::warn!("auto_install failed: {error:#}"),
        Err(_) => tracing::warn!("auto_install took too long, and was ended"),
    }
}

async fn run(root: Utf8PathBuf, environment: Environment) -> anyhow::Result<std::process::ExitStatus> {
    let command = Command {
        program: Utf8PathBuf::try_from(std::env::current_exe()?)?,
        arguments: vec!["install".into()],
        environment: environment.0,
        folder: root,
        ..Command::default()
    };
    Ok(lspsteer_os::output(&command, |_| {}).await?.status)
}
