//! Console events for this process, and control over others.

use std::io;

use tokio::signal::windows::{ctrl_break, ctrl_c, ctrl_close};
use winsafe::guard::CloseHandleGuard;
use winsafe::{HPROCESS, co};

use crate::measure::ProcessTable;

/// While it is held, its id is given to no other process.
pub struct OtherProcess(CloseHandleGuard<HPROCESS>);

impl OtherProcess {
    pub(super) fn with_id(id: u32) -> Option<Self> {
        HPROCESS::OpenProcess(co::PROCESS::TERMINATE | co::PROCESS::SYNCHRONIZE, false, id).ok().map(Self)
    }

    /// There is no way to ask. Its jobs end its servers.
    pub fn ask_to_end(&self) {
        self.kill();
    }

    pub fn resume(&self) {}

    pub fn kill(&self) {
        let _ = self.0.TerminateProcess(1);
    }

    pub fn is_listed(&self) -> bool {
        self.0.WaitForSingleObject(Some(0)).is_ok_and(|wait| wait == co::WAIT::TIMEOUT)
    }
}

pub fn interruption() -> io::Result<impl Future<Output = ()>> {
    let (mut interrupt, mut pause, mut close) = (ctrl_c()?, ctrl_break()?, ctrl_close()?);
    Ok(async move {
        tokio::select! { _ = interrupt.recv() => {}, _ = pause.recv() => {}, _ = close.recv() => {} }
    })
}

/// What they start later inherits it.
pub fn lower_priority(pid: u32) {
    for pid in ProcessTable::read().tree(pid) {
        if let Ok(process) = HPROCESS::OpenProcess(co::PROCESS::SET_INFORMATION, false, pid) {
            let _ = process.SetPriorityClass(co::PRIORITY_CLASS::BELOW_NORMAL);
        }
    }
}

/// Windows keeps no dumps unless its administrator asks for them.
pub fn turn_core_dumps_off() {}
