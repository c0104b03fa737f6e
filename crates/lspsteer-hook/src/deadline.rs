//! How long a hook waits. Every limit is below the harness's, which would drop the reply.

use std::time::Duration;

use lspsteer_config::Timeouts;

use crate::event::Kind;

/// What `init` allows the harness for a stop. The defaults need less than half of it.
pub(crate) const STOP_TIMEOUT: Duration = Duration::from_secs(120);
/// What `init` allows for the end of a session. Codex takes no more.
pub(crate) const END_TIMEOUT: Duration = Duration::from_secs(3);
/// What `init` allows for any other event.
pub(crate) const EVENT_TIMEOUT: Duration = Duration::from_secs(60);

pub(crate) const INPUT: Duration = Duration::from_secs(3);
/// For a tool's events after the daemon missed a deadline, so that a stuck one does not slow every call.
pub(crate) const AFTER_A_MISS: Duration = Duration::from_secs(2);

/// How long the daemon may take: its own wait for servers, and time to start and to scan.
pub(crate) fn for_daemon(kind: &Kind, timeouts: &Timeouts) -> Duration {
    // A running turn keeps the settings that it began with, so shorter ones must not cut it off.
    let defaults = Timeouts::default();
    let wanted = match kind {
        Kind::Stop { .. } => timeouts.stop.max(defaults.stop) + Duration::from_secs(8),
        Kind::Abort | Kind::SessionEnd => Duration::from_secs(1),
        _ => timeouts.after_edit.max(defaults.after_edit) + Duration::from_millis(6500),
    };
    wanted.min(last_resort(kind) - Duration::from_secs(1))
}

/// When to give up on everything, a hung file system included.
pub(crate) fn last_resort(kind: &Kind) -> Duration {
    match kind {
        Kind::Stop { .. } => STOP_TIMEOUT - Duration::from_secs(4),
        Kind::SessionEnd => END_TIMEOUT - Duration::from_secs(1),
        _ => EVENT_TIMEOUT - Duration::from_secs(4),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_setting_takes_a_wait_past_the_harness_or_below_the_default() {
        let all = |seconds| {
            let wait = Duration::from_secs(seconds);
            Timeouts { stop: wait, after_edit: wait, ..Timeouts::default() }
        };
        let stop = Kind::Stop { running_subagents: None };
        for (kind, timeout) in
            [(stop, STOP_TIMEOUT), (Kind::SessionStart, EVENT_TIMEOUT), (Kind::SessionEnd, END_TIMEOUT)]
        {
            assert!(for_daemon(&kind, &all(9999)) < last_resort(&kind) && last_resort(&kind) < timeout);
            assert_eq!(for_daemon(&kind, &all(0)), for_daemon(&kind, &Timeouts::default()));
        }
    }
}
