//! The daemon's start and end.

use lspsteer_testkit::project::{Project, findings, run, wait_until};

use crate::{BAD_TIDES, CALLER, TIDES, harbour};

fn lives(pid: u32) -> bool {
    lspsteer_os::tree_resident_bytes(&[pid]) != [0]
}

/// The ids of the daemon and of its servers.
fn start(project: &Project) -> (u32, Vec<u32>) {
    project.lspsteer(&["symbols", TIDES]).succeeded();
    let status = project.status();
    let servers = status["servers"].as_array().unwrap().iter().filter(|server| server["pid"].is_u64());
    assert!(servers.clone().all(|server| server["rss_bytes"].as_u64() > Some(0)), "{status:#}");
    let servers: Vec<_> = servers.map(|server| server["pid"].as_u64().unwrap() as u32).collect();
    assert!(!servers.is_empty() && servers.iter().copied().all(lives), "{status:#}");
    (project.daemon_pid().unwrap(), servers)
}

#[test]
fn racing_clients_start_one_daemon_and_all_get_its_answer() {
    let project = harbour("typescript-7");
    project.write(TIDES, BAD_TIDES);
    std::thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| {
                assert_eq!(findings(&project.check(&[]), "introduced"), [format!("{CALLER} 2554")])
            });
        }
    });
    assert_eq!(project.lspsteer(&["logs"]).stdout.matches(" serves ").count(), 1);
}

#[test]
fn a_killed_daemon_leaves_no_server_and_the_next_takes_its_place() {
    let project = harbour("typescript-7");
    let (daemon, servers) = start(&project);
    run(project.command("taskkill").args(["/f", "/pid", &daemon.to_string()]), "").succeeded();
    wait_until("they have all ended", || !lives(daemon) && !servers.iter().copied().any(lives));
    assert_eq!(project.daemon_pid(), None);
    assert_ne!(start(&project).0, daemon);
}

#[test]
fn a_stop_lets_go_of_the_project_and_of_its_state() {
    let project = harbour("typescript-6");
    let (daemon, servers) = start(&project);
    assert_eq!(project.lspsteer(&["stop"]).succeeded().stdout.trim(), "Stopped the daemon.");
    assert!(!lives(daemon) && !servers.into_iter().any(lives));
    project.lspsteer(&["clean"]).succeeded();
    assert_eq!(project.lspsteer_home.join("state/projects").read_dir().unwrap().count(), 0);
    std::fs::rename(&project.root, project.scratch.join("moved")).unwrap();
}

#[test]
fn without_lspsteer_home_it_goes_by_the_profile_and_not_by_git_bashs_home() {
    let mut project = harbour("typescript-7");
    project.variables.remove("LSPSTEER_HOME");
    let (daemon, _) = start(&project);
    assert!(project.home.join(".local/state/lspsteer").is_dir());
    let path = project.variables.remove("PATH").unwrap();
    let project = project.with_variable("HOME", r"H:\").with_variable("Path", &path);
    assert_eq!(start(&project).0, daemon);
    assert!(project.lspsteer(&["doctor"]).stdout.contains("tsc"));
}
