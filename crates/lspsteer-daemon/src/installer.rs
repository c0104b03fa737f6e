//! Runs `lspsteer install` for a user who set `auto_install`. Each language is tried once a daemon.

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::Duration;

use camino::Utf8PathBuf;
use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Shared};
use lspsteer_os::Command;

use crate::context::Context;
use crate::lock;

const LONGEST_INSTALL: Duration = Duration::from_secs(15 * 60);

#[derive(Default)]
pub(crate) struct Installer {
    attempts: Mutex<HashMap<String, Shared<BoxFuture<'static, ()>>>>,
}

impl Installer {
    /// Ends when the attempt for `language` has. The attempt goes on if this future is dropped.
    pub(crate) async fn install(&self, context: &Context, language: &str) {
        let start = || tokio::spawn(attempt(context.clone())).map(drop).boxed().shared();
        let attempt = lock(&self.attempts).entry(language.to_owned()).or_insert_with(start).clone();
        attempt.await;
    }
}

async fn attempt(context: Context) {
    match tokio::time::timeout(LONGEST_INSTALL, run(&context)).await {
        Ok(Ok(status)) if status.success() => tracing::info!("auto_install has finished"),
        // What an installer prints can hold a registry's login.
        Ok(Ok(_)) => tracing::warn!("auto_install failed; run `lspsteer install` to see why"),
        Ok(Err(error)) => tracing::warn!("auto_install failed: {error:#}"),
        Err(_) => tracing::warn!("auto_install took too long, and was ended"),
    }
}

async fn run(context: &Context) -> anyhow::Result<std::process::ExitStatus> {
    let command = Command {
        program: Utf8PathBuf::try_from(std::env::current_exe()?)?,
        arguments: vec!["install".into()],
        environment: context.environment.0.clone(),
        folder: context.root().to_owned(),
        ..Command::default()
    };
    Ok(lspsteer_os::output(&command, |_| {}).await?.status)
}
