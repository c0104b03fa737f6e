//! Caps memory by measuring it: for each server's process tree, and for all of the user's daemons together.
//!
//! Each daemon posts what it uses in a shared folder, reads the others' posts, works out the same order
//! as they do, and stops only its own servers. A checker starts only when there is room for it.

use std::time::Duration;

use camino::Utf8PathBuf;
use lspsteer_config::{Folders, Limits};
use lspsteer_core::{Gap, GapKind};
use serde::{Deserialize, Serialize};

use super::handle::{CheckerState, Order, Worker};
use crate::{lock, state};

const FORMAT: u32 = 1;
/// A post that was not renewed for this long is a dead daemon's.
const POST_LIFETIME: Duration = Duration::from_secs(20);
/// What a checker is taken to need until it has been measured.
const USUAL_BYTES: u64 = 256 << 20;
const OVER_BUDGET: &str = "all of lspsteer's servers together used more memory than `limits.total_memory_mb`";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Usage {
    last_used: u128,
    pid: u32,
    bytes: u64,
    is_idle: bool,
}

/// Blocks. By default one server may have half of the machine's memory, and so may all of them together.
pub(super) fn enforce_memory_limits(workers: &[Worker], limits: &Limits, folders: &Folders) {
    let running: Vec<_> = workers.iter().filter_map(|worker| Some((worker, worker.vitals().pid?))).collect();
    if running.is_empty() {
        return withdraw_from_memory_budget(folders);
    }
    let default_mb = default_mb();
    let sizes = lspsteer_os::tree_resident_bytes(&running.iter().map(|(_, pid)| *pid).collect::<Vec<_>>());
    let mut own = Vec::new();
    for (&(worker, pid), bytes) in running.iter().zip(sizes) {
        lock(&worker.vitals).bytes = Some(bytes);
        let limit_mb = worker.launch.memory_mb.or(limits.server_memory_mb).unwrap_or(default_mb);
        if bytes >> 20 > limit_mb {
            let reason = format!("{} used more than its {limit_mb} MB of memory", worker.launch.name);
            let hint = match worker.launch.memory_mb {
                Some(_) => format!("raise `servers.{}.memory_mb`", worker.launch.name),
                None => "raise `limits.server_memory_mb`".to_owned(),
            };
            let _ = worker.orders.send(Order::Fail { pid, gap: Gap::new(GapKind::Failed, reason, hint) });
        } else {
            own.push(Usage {
                last_used: worker.vitals().last_used,
                pid,
                bytes,
                is_idle: !worker.is_claimed(),
            });
        }
    }
    let _ = state::save(&own_post(folders), FORMAT, &own);
    own.extend(others_usage(folders));
    stop_all(workers, &over_budget(own, budget(limits)));
}

/// Blocks. Stops idle servers until there is room for a checker that last had `bytes`. Tells whether it may start:
/// without room it waits for those that are at work, and starts all the same once there are none.
pub(super) fn make_room(bytes: Option<u64>, others: &[Worker], limits: &Limits, folders: &Folders) -> bool {
    let (mut usage, mut is_any_at_work) = (others_usage(folders), false);
    for worker in others {
        let vitals = worker.vitals();
        let is_at_work =
            matches!(vitals.state, CheckerState::Loading | CheckerState::Busy) && worker.is_claimed();
        if vitals.pid.is_none() && !is_at_work {
            continue;
        }
        is_any_at_work |= is_at_work;
        // One that is loading has not reached its size yet.
        let measured = vitals.bytes.unwrap_or(USUAL_BYTES);
        let bytes = if vitals.state == CheckerState::Loading { measured.max(USUAL_BYTES) } else { measured };
        let (pid, is_idle) = (vitals.pid.unwrap_or(0), !worker.is_claimed());
        usage.push(Usage { last_used: vitals.last_used, pid, bytes, is_idle });
    }
    let room = budget(limits).saturating_sub(bytes.unwrap_or(USUAL_BYTES));
    let over = over_budget(usage.clone(), room);
    stop_all(others, &over);
    let kept = usage.iter().filter(|server| !over.contains(&server.pid));
    !is_any_at_work || kept.map(|server| server.bytes).sum::<u64>() <= room
}

pub(super) fn withdraw_from_memory_budget(folders: &Folders) {
    let _ = std::fs::remove_file(own_post(folders));
}

/// Where the machine's memory is not known, only the user's own limits hold.
fn default_mb() -> u64 {
    Some((lspsteer_os::machine_memory_bytes() >> 20) / 2).filter(|mb| *mb > 0).unwrap_or(u64::MAX)
}

fn budget(limits: &Limits) -> u64 {
    limits.total_memory_mb.unwrap_or_else(default_mb).saturating_mul(1 << 20)
}

fn stop_all(workers: &[Worker], pids: &[u32]) {
    for worker in workers.iter().filter(|worker| worker.vitals().pid.is_some_and(|pid| pids.contains(&pid))) {
        drop(worker.stop(OVER_BUDGET));
    }
}

/// The idle servers to stop, least recently used first.
fn over_budget(mut servers: Vec<Usage>, budget: u64) -> Vec<u32> {
    servers.sort();
    let mut total: u64 = servers.iter().map(|server| server.bytes).sum();
    let mut over = Vec::new();
    for server in servers.iter().filter(|server| server.is_idle) {
        if total <= budget {
            break;
        }
        total -= server.bytes;
        over.push(server.pid);
    }
    over
}

fn others_usage(folders: &Folders) -> Vec<Usage> {
    let own = own_post(folders);
    let mut usage = Vec::new();
    for post in state::entries(&folders.state.join("memory")).filter(|post| *post != own) {
        if state::age(&post).is_some_and(|age| age > POST_LIFETIME) {
            let _ = std::fs::remove_file(post);
        } else if post.extension() == Some("json") {
            usage.extend(state::load::<Vec<Usage>>(&post, FORMAT).ok().flatten().unwrap_or_default());
        }
    }
    usage
}

fn own_post(folders: &Folders) -> Utf8PathBuf {
    folders.state.join(format!("memory/{}.json", std::process::id()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_least_recently_used_idle_servers_go_until_the_rest_fit() {
        let server = |pid, last_used, is_idle| Usage { last_used, pid, bytes: 10, is_idle };
        let servers = vec![server(1, 9, true), server(2, 1, false), server(3, 5, true), server(4, 2, true)];
        assert_eq!(over_budget(servers.clone(), 40), [0; 0]);
        assert_eq!(over_budget(servers.clone(), 25), [4, 3]);
        assert_eq!(over_budget(servers, 0), [4, 3, 1]);
    }
}
