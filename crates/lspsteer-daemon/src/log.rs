//! The daemon's log: private, bounded, and never in the way. It holds no source text and no variables.

use std::io::{self, Write};

use anyhow::Context;
use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_config::Folders;
use lspsteer_engine::log_file;

/// At this size the log becomes `daemon.log.1`, in place of the one before.
const MOST_BYTES: u64 = 2 << 20;

pub(crate) fn start(file: Utf8PathBuf) {
    let level = std::env::var("LSPSTEER_LOG").ok().and_then(|level| level.parse().ok());
    let subscriber = tracing_subscriber::fmt()
        .with_max_level(level.unwrap_or(tracing::Level::INFO))
        .with_target(false)
        .log_internal_errors(false);
    let _ = subscriber.with_writer(move || Log(file.clone())).try_init();
    std::panic::set_hook(Box::new(|panic| {
        // A panic's message can quote source text.
        tracing::error!("a panic at {}", panic.location().map(ToString::to_string).unwrap_or_default());
    }));
}

/// What the project's daemons have logged, oldest first. Empty if none has run.
pub fn read_log(root: &Utf8Path, folders: &Folders) -> anyhow::Result<String> {
    let current = log_file(root, folders);
    let read = |file: &Utf8Path| match std::fs::read(file) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
        read => read.with_context(|| format!("cannot read {file}")),
    };
    Ok(String::from_utf8_lossy(&[read(&earlier(&current))?, read(&current)?].concat()).into_owned())
}

fn earlier(log: &Utf8Path) -> Utf8PathBuf {
    log.with_extension("log.1")
}

/// Opened for each line, since a daemon of another build may move it.
struct Log(Utf8PathBuf);

impl Write for Log {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        if self.0.metadata().is_ok_and(|about| about.len() > MOST_BYTES) {
            lspsteer_os::rename(&self.0, &earlier(&self.0))?;
        }
        lspsteer_os::append_private(&self.0)?.write(line)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
