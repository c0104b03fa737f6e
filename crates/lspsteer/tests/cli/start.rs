//! Finding, starting and stopping the daemon.

use std::collections::BTreeSet;
use std::fs;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

use lspsteer_testkit::needs;
use lspsteer_testkit::project::{Project, is_running, run, wait_until};

use crate::{PROGRAM, broken_project, empty_project};

fn started(project: &Project) -> u32 {
    project.lspsteer(&["check"]).succeeded();
    project.daemon_pid().unwrap()
}

fn daemons(project: &Project) -> BTreeSet<u32> {
    let ending = format!("--stage serve {}", project.root);
    let processes = project.shell("ps -A -ww -o pid= -o args=");
    let daemons = processes.lines().filter(|line| line.ends_with(&ending));
    daemons.map(|line| line.split_whitespace().next().unwrap().parse().unwrap()).collect()
}

fn socket_folder(project: &Project) -> camino::Utf8PathBuf {
    let environment = lspsteer_config::Environment(project.variables.clone());
    lspsteer_config::Folders::locate(&environment).unwrap().sockets
}

#[test]
fn status_restart_and_stop_start_nothing() {
    let project = empty_project();
    assert!(project.lspsteer(&["status"]).succeeded().stdout.contains("not running"));
    project.lspsteer(&["restart"]).succeeded();
    assert_eq!(project.lspsteer(&["stop"]).succeeded().stdout, "No daemon is running.\n");
    assert!(!project.lspsteer_home.exists());
}

#[needs(TypeScript7)]
#[test]
fn restart_replaces_the_server_and_stop_ends_it() {
    let project = broken_project();
    let server_pid = || {
        project.check(&["--all"]);
        project.status()["servers"][0]["pid"].as_u64().map(|pid| pid as u32)
    };
    let first = server_pid().unwrap();
    assert!(project.lspsteer(&["status"]).stdout.contains(&format!("pid {first},")));
    assert_eq!(project.lspsteer(&["restart", "klingon"]).status, 2);
    project.lspsteer(&["restart", "typescript"]).succeeded();
    assert!(!is_running(first));

    project.write("new.ts", "export {};\n");
    let pids = [server_pid().unwrap(), project.daemon_pid().unwrap()];
    project.lspsteer(&["stop"]).succeeded();
    assert_eq!(pids.map(is_running), [false, false]);
}

#[test]
fn twenty_cold_starts_give_one_daemon_and_twenty_answers() {
    let project = empty_project();
    let start =
        |_| project.command(PROGRAM).arg("check").stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    for client in (0..20).map(start).collect::<Vec<_>>() {
        let output = client.unwrap().wait_with_output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
    }
    let winner = BTreeSet::from([project.daemon_pid().unwrap()]);
    wait_until("the daemons that lost have exited", || daemons(&project) == winner);
}

#[test]
fn clients_that_race_with_stop_all_get_answers() {
    let project = empty_project();
    for _ in 0..10 {
        started(&project);
        let mut stop = project.command(PROGRAM).arg("stop").stdout(Stdio::null()).spawn().unwrap();
        project.lspsteer(&["check"]).succeeded();
        assert!(stop.wait().unwrap().success());
    }
}

#[test]
fn long_and_differing_folders_reach_one_daemon() {
    let project = empty_project();
    let long = project.scratch.join("x".repeat(200));
    fs::create_dir(&long).unwrap();
    let names = ["HOME", "TMPDIR", "XDG_RUNTIME_DIR", "LSPSTEER_HOME"];
    let mut project = names.iter().fold(project, |project, name| project.with_variable(name, long.as_str()));
    let first = started(&project);
    project.variables.retain(|name, _| !names[..3].contains(&name.as_str()));
    assert_eq!(started(&project), first);
    project.lspsteer(&["stop"]).succeeded();
    fs::remove_dir_all(socket_folder(&project)).unwrap();
}

#[test]
fn a_leftover_or_deleted_socket_needs_no_help() {
    let project = empty_project();
    let killed = started(&project);
    project.shell(&format!("kill -KILL {killed}"));
    wait_until("the daemon has died", || !is_running(killed));
    assert_eq!(project.daemon_pid(), None);

    let orphaned = started(&project);
    project.shell(&format!("rm '{}'/*.sock", socket_folder(&project)));
    assert_ne!(started(&project), orphaned);
    wait_until("the daemon with no socket has exited", || !is_running(orphaned));
}

#[test]
fn a_frozen_daemon_makes_a_check_incomplete_and_can_be_stopped() {
    let project = empty_project();
    let frozen = started(&project);
    project.shell(&format!("kill -STOP {frozen}"));
    assert_eq!(project.check(&["--timeout", "0"])["verdict"], "incomplete");
    project.lspsteer(&["stop"]).succeeded();
    assert!(!is_running(frozen));
}

#[test]
fn two_builds_keep_their_own_daemons_and_stop_ends_both() {
    let project = empty_project();
    // A copy made by this process could be open for writing in another test's child when it is run.
    project.shell(&format!("cp '{PROGRAM}' ../other-build"));
    let other = || {
        let status = project.shell("../other-build check >&2 && ../other-build status --json");
        serde_json::from_str::<serde_json::Value>(&status).unwrap()["daemon"]["pid"].as_u64().unwrap() as u32
    };
    let pids = [started(&project), other()];
    assert_ne!(pids[0], pids[1]);
    assert_eq!([started(&project), other()], pids);
    assert_eq!(project.lspsteer(&["stop"]).succeeded().stdout, "Stopped 2 daemons.\n");
    assert_eq!(pids.map(is_running), [false, false]);
}

#[test]
fn the_daemon_keeps_nothing_of_the_client() {
    let project = empty_project().with_variable("API_TOKEN", "hunter2");
    // This returns only when every copy of the pipes is closed, those on descriptors 3 and 9 included.
    project.shell("lspsteer check 3>&1 9>&2");
    let pid = project.daemon_pid().unwrap();
    let group = |pid: u32| project.shell(&format!("ps -o pgid= -p {pid}")).trim().parse::<u32>().unwrap();
    assert!(![pid, group(std::process::id())].contains(&group(pid)));
    if cfg!(target_os = "linux") {
        assert_eq!(fs::read_link(format!("/proc/{pid}/cwd")).unwrap().to_str(), Some("/"));
        assert!(!project.read(format!("/proc/{pid}/environ")).contains("hunter2"));
    }
}

#[test]
fn a_daemon_that_cannot_bind_tells_the_client_why() {
    let project = empty_project();
    started(&project);
    let socket = project.shell(&format!("ls '{}'/*.sock", socket_folder(&project)));
    project.lspsteer(&["stop"]).succeeded();
    fs::create_dir(socket.trim().replace(".sock", ".lock")).unwrap();
    let output = project.lspsteer(&["check"]).succeeded();
    assert!(
        output.stderr.contains("cannot listen in") && output.stderr.contains("Is a directory"),
        "{output:#?}"
    );
}

#[test]
fn a_daemon_in_the_foreground_serves_alone_until_a_signal() {
    let project = empty_project();
    let mut daemon = project.command(PROGRAM).arg("daemon").stdout(Stdio::piped()).spawn().unwrap();
    let greeting = BufReader::new(daemon.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    assert!(greeting.starts_with("Serving "));
    assert_eq!(started(&project), daemon.id());

    let second = run(project.command(PROGRAM).arg("daemon").arg(&project.root).current_dir("/"), "");
    assert!(second.status == 2 && second.stderr.contains("already serves"), "{second:#?}");
    project.shell(&format!("kill -INT {}", daemon.id()));
    assert!(daemon.wait().unwrap().success());
}
