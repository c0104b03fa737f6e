//! Each party is killed or stopped in mid-request. Nothing that a daemon starts outlives it.

use std::collections::BTreeSet;

use lspsteer_testkit::project::{is_running, wait_until};
use lspsteer_testkit::scripted::{Action, Fault, Script};

use crate::bench::{Bench, assert_broken, assert_has, walk};
use crate::processes::{Client, descendants, signal, wait_for_end};

/// The server, its child, and the guard of their group.
const DESCENDANTS: usize = 3;

struct MidRequest {
    bench: Bench,
    client: Client,
    daemon: u32,
    server: u32,
    descendants: BTreeSet<u32>,
}

/// The server and its child ignore SIGTERM and the end of their input. Later servers have no child.
fn mid_request() -> MidRequest {
    let bench = Bench::new(&Script { is_stubborn: true, has_child: true, ..Script::default() });
    let server = bench.warm_up();
    let client = bench.break_it().held_check();
    let daemon = bench.daemon_pid().unwrap();
    let descendants = descendants(daemon);
    assert!(descendants.len() == DESCENDANTS && descendants.contains(&server), "{descendants:?}");
    MidRequest { bench, client, daemon, server, descendants }
}

#[test]
fn a_killed_server_takes_its_child_with_it_and_the_check_goes_on() {
    let MidRequest { bench: _bench, client, daemon, server, descendants: before } = mid_request();
    signal("KILL", server);
    assert_broken(&client.finish().json());
    wait_for_end(before);
    assert_eq!(descendants(daemon).len(), DESCENDANTS - 1);
}

/// With the default `timeouts.hang`, this would take two minutes if the stop were taken for slowness.
#[test]
fn a_stopped_server_is_replaced_and_the_check_goes_on() {
    let MidRequest { bench, client, daemon, server, descendants: before } = mid_request();
    signal("STOP", server);
    assert_broken(&client.finish().json());
    wait_for_end(before);
    assert_eq!(descendants(daemon).len(), DESCENDANTS - 1);
    let report = walk(&bench.state().join("reports")).into_iter().find(|file| file.ends_with("README.txt"));
    assert_has(bench.read(report.unwrap()), "did not answer for 1");
}

#[test]
fn a_killed_daemon_leaves_nothing_even_if_its_server_is_stopped_and_the_check_goes_on() {
    let MidRequest { bench, client, daemon, server, descendants } = mid_request();
    signal("STOP", server);
    signal("KILL", daemon);
    wait_for_end(descendants);
    assert_broken(&client.finish().json());
    assert_ne!(bench.daemon_pid(), Some(daemon));
}

#[test]
fn a_stopped_daemon_answers_once_it_is_continued() {
    let MidRequest { bench, client, daemon, descendants: before, .. } = mid_request();
    signal("STOP", daemon);
    bench.server.release();
    let second = Client::check(&bench);
    signal("CONT", daemon);
    assert_broken(&client.finish().json());
    assert_broken(&second.finish().json());
    assert_eq!(descendants(daemon), before);
}

#[test]
fn stop_ends_a_stopped_daemon_and_all_that_it_started() {
    let MidRequest { bench, client, daemon, descendants, .. } = mid_request();
    drop(client);
    for pid in descendants.iter().chain([&daemon]) {
        signal("STOP", *pid);
    }
    bench.lspsteer(&["stop"]).succeeded();
    wait_for_end(descendants.into_iter().chain([daemon]));
}

#[test]
fn a_killed_or_stopped_client_holds_up_nobody() {
    let MidRequest { bench, client, daemon, descendants: before, .. } = mid_request();
    let killed = Client::check(&bench);
    signal("STOP", client.pid());
    drop(killed);
    bench.server.release();
    assert_broken(&bench.check(&[]));
    signal("CONT", client.pid());
    assert_broken(&client.finish().json());
    assert_eq!(descendants(daemon), before);
    signal("KILL", daemon);
    wait_for_end(before);
}

#[test]
fn a_killed_check_without_a_daemon_leaves_nothing() {
    let faults = vec![Fault::on_pull(Action::Hold)];
    let bench = Bench::new(&Script { faults, is_stubborn: true, has_child: true, ..Script::default() });
    let client = Client::start(bench.break_it(), &["check", "--no-daemon"], "");
    bench.server.wait_until_held();
    let descendants = descendants(client.pid());
    assert_eq!(descendants.len(), DESCENDANTS);
    drop(client);
    wait_for_end(descendants);
}

#[test]
fn sigint_and_sigterm_shut_down_cleanly() {
    for name in ["INT", "TERM"] {
        let bench = Bench::healthy();
        let server = bench.warm_up();
        let daemon = bench.daemon_pid().unwrap();
        signal(name, daemon);
        wait_for_end([daemon]);
        assert!(!is_running(server) && bench.count("shutdown") == 1);
        assert_eq!(walk(&bench.folders().sockets), [""; 0]);
        assert_has(bench.log(), "stopping, since a signal came");
    }
}

#[test]
fn an_idle_server_stops_and_returns_on_demand() {
    let mut bench = Bench::healthy();
    bench.set("TIMEOUTS_SERVER_IDLE", "0.3");
    wait_for_end([bench.warm_up()]);
    assert_eq!(bench.wait_for_state("stopped")["detail"], "it was idle");

    bench.set("TIMEOUTS_SERVER_IDLE", "0");
    assert_broken(&bench.break_it().check(&[]));
    let returned = bench.server_status()["pid"].clone();
    let uptime = || bench.status()["daemon"]["uptime_seconds"].as_u64().unwrap();
    let later = uptime() + 2;
    wait_until("the daemon has aged", || uptime() >= later);
    assert!(returned.is_u64() && bench.server_status()["pid"] == returned);
}

#[test]
fn an_idle_daemon_exits_but_not_under_a_request() {
    let mut bench = Bench::healthy();
    bench.set("TIMEOUTS_DAEMON_IDLE", "0.3");
    let client = bench.break_it().held_check();
    let daemon = bench.daemon_pid().unwrap();
    assert_eq!(bench.check(&["--timeout", "2"])["verdict"], "incomplete");
    assert!(is_running(daemon));
    bench.server.release();
    assert_broken(&client.finish().json());
    wait_for_end([daemon, bench.server.starts()[0].pid]);
    assert_has(bench.log(), "stopping, since it was idle");
}

#[test]
fn a_daemon_exits_when_its_worktree_is_deleted_even_if_it_is_made_again() {
    for again in ["", "git worktree add -q ../second"] {
        let bench = Bench::healthy();
        let status = bench
            .shell("git worktree add -q ../second; cd ../second; lspsteer check >&2; lspsteer status --json");
        let daemon = serde_json::from_str::<serde_json::Value>(&status).unwrap()["daemon"]["pid"].as_u64();
        bench.shell(&format!("git worktree remove ../second; {again}"));
        wait_for_end([daemon.unwrap() as u32, bench.server.starts()[0].pid]);
    }
}
