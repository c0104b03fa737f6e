//! Memory, background work, sharing, and installing on demand.

use lspsteer_testkit::needs;
use lspsteer_testkit::project::{Project, findings, is_running, wait_until};
use lspsteer_testkit::scripted::{Action, Fault, Script};
use lspsteer_testkit::tools::Tool;

use crate::bench::{BAD_GIVER, BROKEN, Bench, GIVER, assert_broken, assert_has, assert_incomplete};
use crate::processes::{Client, wait_for_end};
use crate::session::Session;

#[test]
fn a_server_over_its_memory_limit_is_ended_and_the_check_goes_on() {
    let mut bench = Bench::healthy();
    bench.set("LIMITS_SERVER_MEMORY_MB", "80");
    let first = bench.warm_up();
    let faults = [Fault::on_pull(Action::Allocate(100)).times(1), Fault::on_pull(Action::Hold).times(1)];
    bench.server.set_script(&Script::with_faults(faults));
    assert_broken(&bench.break_it().check(&[]));
    assert!(!is_running(first));
    bench.lspsteer(&["report", "--output", "../report"]).succeeded();
    assert_has(bench.read("../report/latest-crash/README.txt"), "more than its 80 MB of memory");
}

#[test]
fn the_memory_of_a_servers_children_counts() {
    let bench = Bench::healthy();
    // A wrapper that does not give way to the server, as the launchers in npm packages do not.
    bench.wrap_server(r#""$0"; exit"#, "memory_mb = 80\n");
    bench.set_fault(Fault::on("initialize", Action::Allocate(100)).times(1));
    wait_for_end([bench.warm_up()]);
    assert_has(bench.log(), "scripted failed");
}

#[test]
fn one_budget_over_two_daemons_stops_the_least_recently_used_server() {
    let mut first = Bench::with_fault(Fault::on("initialize", Action::Allocate(100)));
    let mut second = Bench::healthy();
    second.set("HOME", first.lspsteer_home.as_str());
    first.set("LIMITS_TOTAL_MEMORY_MB", "180");
    second.set("LIMITS_TOTAL_MEMORY_MB", "180");
    let older = first.warm_up();
    assert_broken(&second.break_it().check(&[]));
    let newer = second.server_status()["pid"].as_u64().unwrap() as u32;
    wait_for_end([older]);
    assert_has(&first.wait_for_state("stopped")["detail"], "limits.total_memory_mb");
    assert!(is_running(newer));

    assert_broken(&first.break_it().check(&[]));
    wait_for_end([newer]);
    assert_eq!(first.server_status()["state"], "ready");
    second.lspsteer(&["stop"]).succeeded();
}

#[test]
fn twenty_clients_at_once_share_one_server() {
    let bench = Bench::healthy();
    bench.write("new.toy", "give rope\n");
    for client in [(); 20].map(|()| Client::check(&bench)) {
        assert_eq!(client.finish().succeeded().json()["existing"], 1);
    }
    let starts = bench.server.received().into_iter().filter(|message| message["method"] == "initialize");
    assert_eq!(starts.filter(|start| start.to_string().contains(bench.root.as_str())).count(), 1);
}

#[test]
fn background_work_yields_to_a_note_that_an_agent_waits_for() {
    let bench = Bench::with_fault(Fault::on_pull(Action::Hold).if_text_has("SLOW"));
    bench.add_many_files().write("slow.toy", "SLOW\n").commit();
    let session = Session::begin(&bench, "one");
    bench.server.wait_until_held();
    session.edit("new.toy", "ERROR\n").says("new.toy:1:1");
    assert!(bench.count("$/cancelRequest") > 0);
}

#[test]
fn with_background_off_nothing_runs_unless_someone_waits() {
    let mut bench = Bench::healthy();
    bench.set("BACKGROUND", "off");
    let session = Session::begin(&bench, "one");
    assert_eq!(bench.server_status()["state"], "stopped");
    bench.lspsteer(&["stop"]).succeeded();
    assert_eq!(bench.server.starts().len(), 0);
    session.edit(GIVER, BAD_GIVER);
    session.stop().blocks_for(BROKEN);

    bench.write("new.toy", "give rope\n");
    drop(bench.held_check());
    wait_until("the abandoned check is cancelled", || bench.count("$/cancelRequest") > 0);
}

/// A TypeScript project with one new error and no server, where `script` stands in for npm.
fn with_npm(script: &str) -> Project {
    let project = Project::new(crate::PROGRAM);
    project.shell(r#"ln -s "$(command -v node)" ../bin"#);
    project.write("../npm", format!("#!/bin/sh\necho called >> \"$HOME/calls\"\n{script}\n"));
    // A program that this process has written can be "busy" while another test's child starts.
    project.shell("cat ../npm > ../bin/npm; chmod +x ../bin/npm; ln -s \"$(command -v ln)\" ../bin");
    project.write("tsconfig.json", "{}").commit();
    project.write("a.ts", "export const depth: number = 'deep';\n");
    project.without_servers()
}

#[needs(TypeScript7)]
#[test]
fn auto_install_installs_once_and_only_when_the_user_set_it() {
    let typescript = Tool::TypeScript7.installed();
    let project = with_npm(&format!("ln -s '{}/node_modules' .", typescript.folder));
    assert_eq!(project.check(&[])["verdict"], "incomplete");
    assert!(!project.home.join("calls").exists());

    project.write_user_config("auto_install = true\n");
    for report in [(); 3].map(|()| Client::check(&project)).map(|client| client.finish().json()) {
        assert_eq!(findings(&report, "introduced"), ["a.ts:1:14 2322"], "{report:#}");
    }
    assert_eq!(project.read(project.home.join("calls")), "called\n");
}

#[test]
fn a_failed_auto_install_is_a_gap_and_is_not_repeated() {
    let project = with_npm("exit 1");
    project.write_user_config("auto_install = true\n");
    for _ in 0..2 {
        assert_incomplete(&project.check(&[]), "lspsteer install");
    }
    assert_eq!(project.read(project.home.join("calls")), "called\n");
    assert_has(project.lspsteer(&["logs"]).stdout, "auto_install failed");
}
