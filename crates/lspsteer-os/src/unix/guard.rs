//! A shell that leads a process group, and kills it when lspsteer is gone.
//!
//! The guard starts first and the child joins its group, so the child is never unguarded. The
//! group's id is the guard's, which the system cannot reuse until we have reaped the guard.

use std::io;
use std::process::Stdio;

use rustix::process::{Pid, Signal};
use tokio::process::{Child, ChildStdin, Command};

/// Nothing is ever written to the pipe, so `read` returns when the system closes our end. If the
/// whole group was stopped, the system resumes it with SIGHUP and SIGCONT once it is orphaned.
const SCRIPT: &str = "trap '' HUP INT QUIT TERM TSTP TTIN TTOU; read _; kill -s KILL 0";

pub(crate) struct Guard {
    shell: Child,
    /// Closed on exec, so no other child keeps it open.
    _pipe: Option<ChildStdin>,
}

impl Guard {
    pub(crate) fn spawn() -> io::Result<Self> {
        let mut shell = Command::new("/bin/sh")
            .args(["-c", SCRIPT, "lspsteer-guard"])
            .env_clear()
            .current_dir("/")
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()?;
        Ok(Self { _pipe: shell.stdin.take(), shell })
    }

    /// `None` once the group has been ended, when its id may be somebody else's.
    pub(crate) fn group(&self) -> Option<Pid> {
        Pid::from_raw(self.shell.id()? as i32)
    }

    pub(crate) fn signal_group(&self, signal: Signal) {
        if let Some(group) = self.group() {
            // It fails only if every member has exited already.
            let _ = rustix::process::kill_process_group(group, signal);
        }
    }

    pub(crate) async fn end_group(&mut self) -> io::Result<()> {
        self.signal_group(Signal::KILL);
        self.shell.wait().await.map(drop)
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        self.signal_group(Signal::KILL);
    }
}
