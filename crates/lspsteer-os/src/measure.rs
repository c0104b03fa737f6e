//! Reads the system's table of processes: who started whom, and what each uses.

use std::collections::HashMap;
use std::time::Duration;

use sysinfo::{MemoryRefreshKind, Pid, Process, ProcessRefreshKind, ProcessesToUpdate, System};

/// The resident size of each process together with its descendants; 0 for one that is gone.
pub fn tree_resident_bytes(pids: &[u32]) -> Vec<u64> {
    if pids.is_empty() {
        return Vec::new();
    }
    let table = ProcessTable::read();
    pids.iter().map(|&pid| resident_bytes(table.tree(pid))).collect()
}

/// The processor time that a process and its live descendants have used. It falls when one exits.
pub fn tree_cpu_time(pid: u32) -> Duration {
    let kind = ProcessRefreshKind::nothing().with_cpu();
    Duration::from_millis(total(ProcessTable::read().tree(pid), kind, Process::accumulated_cpu_time))
}

/// The resident size of this process alone.
pub fn own_resident_bytes() -> u64 {
    resident_bytes([std::process::id()])
}

/// The memory that this machine or container allows.
pub fn machine_memory_bytes() -> u64 {
    let Ok(mut system) = System::new() else { return 0 };
    system.refresh_memory_specifics(MemoryRefreshKind::nothing().with_ram());
    let machine = system.total_memory();
    system.cgroup_limits().map_or(machine, |limits| limits.total_memory.min(machine))
}

pub(crate) struct ProcessTable {
    children: HashMap<u32, Vec<u32>>,
}

impl ProcessTable {
    pub(crate) fn read() -> Self {
        let mut children = HashMap::<u32, Vec<u32>>::new();
        if let Some(system) = refreshed(ProcessesToUpdate::All, ProcessRefreshKind::nothing()) {
            for (pid, process) in system.processes() {
                children.entry(process.parent().map_or(0, Pid::as_u32)).or_default().push(pid.as_u32());
            }
        }
        Self { children }
    }

    /// `root`, then its descendants.
    pub(crate) fn tree(&self, root: u32) -> impl Iterator<Item = u32> {
        let mut pending = vec![root];
        std::iter::from_fn(move || {
            let pid = pending.pop()?;
            // The table is not read at one instant, so a reused id can lead back to the root.
            pending.extend(self.children.get(&pid).into_iter().flatten().filter(|&&child| child != root));
            Some(pid)
        })
    }
}

fn resident_bytes(pids: impl IntoIterator<Item = u32>) -> u64 {
    total(pids, ProcessRefreshKind::nothing().with_memory(), Process::memory)
}

fn total(pids: impl IntoIterator<Item = u32>, kind: ProcessRefreshKind, amount: fn(&Process) -> u64) -> u64 {
    let pids: Vec<Pid> = pids.into_iter().map(Pid::from_u32).collect();
    refreshed(ProcessesToUpdate::Some(&pids), kind)
        .map_or(0, |system| system.processes().values().map(amount).sum())
}

fn refreshed(processes: ProcessesToUpdate<'_>, kind: ProcessRefreshKind) -> Option<System> {
    let mut system = System::new().ok()?;
    // With tasks, each Linux thread is listed as a process and counted again.
    system.refresh_processes_specifics(processes, true, kind.without_tasks());
    Some(system)
}
