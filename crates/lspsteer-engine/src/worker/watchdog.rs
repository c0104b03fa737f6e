//! Tells a hung server from a slow one. It only ever ends a wait: silence never counts as an answer.

use std::time::Duration;

use lspsteer_checker::LastHeard;
use lspsteer_config::Timeouts;
use lspsteer_core::{Gap, GapKind};
use tokio::time::{Instant, sleep};

const TICK: Duration = Duration::from_millis(500);
/// A server that is silent and uses no processor time is stopped or deadlocked, not slow. It gets
/// this share of `timeouts.hang` or `timeouts.load`, so that a wrapper around a remote server can be given longer.
const STALL_SHARE: u32 = 8;
const SHORTEST_STALL: Duration = Duration::from_secs(15);

/// It counts only the time in which a job waits, and keeps the count from one job to the next, since
/// a series of short waits on a dead server is a hang too.
pub(super) struct Watchdog {
    /// `None` for a checker that runs once for each job.
    server: Option<(u32, LastHeard)>,
    has_answered: bool,
    last_heard: Option<Instant>,
    silence: Duration,
    stall: Duration,
    processor_time: Duration,
}

impl Watchdog {
    pub(super) fn new(server: Option<(u32, LastHeard)>) -> Self {
        Self {
            server,
            has_answered: false,
            last_heard: None,
            silence: Duration::ZERO,
            stall: Duration::ZERO,
            processor_time: Duration::ZERO,
        }
    }

    pub(super) fn has_answered(&self) -> bool {
        self.has_answered
    }

    pub(super) fn note_answer(&mut self) {
        (self.has_answered, self.silence, self.stall) = (true, Duration::ZERO, Duration::ZERO);
    }

    /// Ends once the checker is to be given up.
    pub(super) async fn hang(&mut self, name: &str, timeouts: &Timeouts) -> Gap {
        let is_loaded = self.has_answered && self.server.is_some();
        let (most_silence, setting) =
            if is_loaded { (timeouts.hang, "hang") } else { (timeouts.load, "load") };
        if most_silence.is_zero() {
            return std::future::pending().await;
        }
        let Some((pid, last_heard)) = self.server.clone() else {
            sleep(most_silence).await;
            return hung(name, most_silence, setting);
        };
        let most_stall = SHORTEST_STALL.max(most_silence / STALL_SHARE);
        loop {
            sleep(TICK).await;
            let heard = Some(last_heard());
            if std::mem::replace(&mut self.last_heard, heard) != heard {
                (self.silence, self.stall) = (Duration::ZERO, Duration::ZERO);
                continue;
            }
            self.silence += TICK;
            let used = lspsteer_os::tree_cpu_time(pid);
            self.stall = if std::mem::replace(&mut self.processor_time, used) == used {
                self.stall + TICK
            } else {
                Duration::ZERO
            };
            if self.silence >= most_silence || self.stall >= most_stall {
                return hung(name, self.silence, setting);
            }
        }
    }
}

fn hung(name: &str, silence: Duration, setting: &str) -> Gap {
    Gap::new(
        GapKind::Failed,
        format!("{name} did not answer for {} s", silence.as_secs()),
        format!("if it is only slow, raise `timeouts.{setting}`"),
    )
}
