//! The daemon's log: private, bounded, and never in the way. It holds no source text and no variables.

use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;

use camino::Utf8PathBuf;
use lspsteer_config::Folders;

/// At this size the log becomes `daemon.log.1`, in place of the one before.
const MOST_BYTES: u64 = 2 << 20;

pub(crate) fn start(file: Utf8PathBuf) {
    let subscriber = tracing_subscriber::fmt()
        .with_max_level(tracing::Level::INFO)
        .with_target(false)
        .log_internal_errors(false);
    let _ = subscriber.with_writer(move || Log(file.clone())).try_init();
    std::panic::set_hook(Box::new(|panic| {
        // A panic's message can quote source text.
        tracing::error!("a panic at {}", panic.location().map(ToString::to_string).unwrap_or_default());
    }));
}

/// Opened for each line, so that it survives `lspsteer clean`.
struct Log(Utf8PathBuf);

impl Write for Log {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        if self.0.metadata().is_ok_and(|about| about.len() > MOST_BYTES) {
            std::fs::rename(&self.0, format!("{}.1", self.0))?;
        }
        Folders::create_private(self.0.parent().ok_or(io::ErrorKind::InvalidInput)?)?;
        File::options().append(true).create(true).mode(0o600).open(&self.0)?.write(line)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
