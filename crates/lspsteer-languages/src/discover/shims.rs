//! Asks shims and proxies what they run, since their files do not tell. Answers are kept for a while.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use camino::Utf8Path;
use lspsteer_os::Command;

use super::Search;
use super::programs::stamp;

const ASK_TIME: Duration = Duration::from_secs(20);
/// A shim can lead to another version with no file of its own changing.
const OUTPUT_LIFE: Duration = Duration::from_secs(120);
/// The user may be installing what was missing.
const FAILURE_LIFE: Duration = Duration::from_secs(6);

#[derive(Default)]
pub(crate) struct Replies(Mutex<HashMap<String, Reply>>);

struct Reply {
    output: Option<String>,
    expiry: Instant,
}

impl Search<'_> {
    /// What a program prints, if anything. `variables` are set for it, and must hold any that change its answer.
    pub(crate) fn ask(
        &self,
        program: &Utf8Path,
        arguments: &[&str],
        variables: &[(&str, &str)],
    ) -> Option<String> {
        let key = format!("{} {arguments:?} {} {variables:?}", stamp(program), self.folder());
        if let Some(reply) = self.catalog.replies.fresh().get(&key) {
            return reply.output.clone();
        }
        let output = self.run(program, arguments, variables);
        let life = if output.is_some() { OUTPUT_LIFE } else { FAILURE_LIFE };
        self.catalog
            .replies
            .fresh()
            .insert(key, Reply { output: output.clone(), expiry: Instant::now() + life });
        output
    }

    fn run(&self, program: &Utf8Path, arguments: &[&str], variables: &[(&str, &str)]) -> Option<String> {
        let mut command = Command {
            program: program.to_owned(),
            arguments: arguments.iter().map(ToString::to_string).collect(),
            environment: self.environment.0.clone(),
            folder: self.folder().ancestors().find(|above| above.is_dir())?.to_owned(),
            ..Command::default()
        };
        command
            .environment
            .extend(variables.iter().map(|(name, value)| (name.to_string(), value.to_string())));
        // The caller may be inside a runtime, or outside any, so this one has a thread of its own.
        let runner = std::thread::spawn(move || {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().ok()?;
            runtime
                .block_on(async { tokio::time::timeout(ASK_TIME, lspsteer_os::output(&command, drop)).await })
                .ok()?
                .ok()
        });
        Some(runner.join().ok()??.stdout).filter(|printed| !printed.trim().is_empty())
    }
}

impl Replies {
    fn fresh(&self) -> MutexGuard<'_, HashMap<String, Reply>> {
        let mut replies = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        replies.retain(|_, reply| reply.expiry > Instant::now());
        replies
    }
}
