//! Asks shims and proxies what they run, since their files do not tell. Answers are kept for a while.

use std::collections::HashMap;
use std::io::Read;
use std::process::{Command, Stdio};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError, mpsc};
use std::time::{Duration, Instant};

use camino::Utf8Path;

use super::Search;
use super::programs::stamp;

const ASK_TIME: Duration = Duration::from_secs(20);
/// A shim can lead to another version with no file of its own changing.
const OUTPUT_LIFE: Duration = Duration::from_secs(120);
/// The user may be installing what was missing.
const FAILURE_LIFE: Duration = Duration::from_secs(6);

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
        if let Some(reply) = fresh_replies().get(&key) {
            return reply.output.clone();
        }
        let output = self.run(program, arguments, variables);
        let life = if output.is_some() { OUTPUT_LIFE } else { FAILURE_LIFE };
        fresh_replies().insert(key, Reply { output: output.clone(), expiry: Instant::now() + life });
        output
    }

    fn run(&self, program: &Utf8Path, arguments: &[&str], variables: &[(&str, &str)]) -> Option<String> {
        let folder = self.folder();
        let mut child = Command::new(program)
            .args(arguments)
            .env_clear()
            .envs(&self.environment.0)
            .envs(variables.iter().copied())
            .current_dir(folder.ancestors().find(|above| above.is_dir())?)
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .ok()?;
        let (sender, receiver) = mpsc::channel();
        let stdout = child.stdout.take()?;
        std::thread::spawn(move || sender.send(std::io::read_to_string(stdout.take(4096))));
        let output = receiver.recv_timeout(ASK_TIME).ok().and_then(Result::ok);
        let _ = child.kill();
        let _ = child.wait();
        output.filter(|output| !output.trim().is_empty())
    }
}

fn fresh_replies() -> MutexGuard<'static, HashMap<String, Reply>> {
    static REPLIES: LazyLock<Mutex<HashMap<String, Reply>>> = LazyLock::new(Mutex::default);
    let mut replies = REPLIES.lock().unwrap_or_else(PoisonError::into_inner);
    replies.retain(|_, reply| reply.expiry > Instant::now());
    replies
}
