//! `lspsteer report`, `logs` and `clean`, and the report that a crash leaves.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};

use camino::Utf8PathBuf;
use lspsteer_testkit::project::{is_running, run};
use lspsteer_testkit::scripted::{self, Action, Fault, Script};
use serde_json::Value;

use crate::bench::{BAD_GIVER, Bench, GIVER, assert_broken, assert_has, walk};
use crate::processes::Client;
use crate::session::Session;

/// The folder that the command says it wrote.
#[track_caller]
fn report(bench: &Bench, arguments: &[&str]) -> Utf8PathBuf {
    let said = bench.lspsteer(&[&["report"], arguments].concat()).succeeded().stdout;
    assert_has(&said, "holds source code");
    said.lines().next().unwrap().strip_prefix("wrote a report to ").unwrap().into()
}

#[track_caller]
fn read(bench: &Bench, folder: &Utf8PathBuf, name: &str) -> String {
    let files = walk(folder);
    bench.read(
        files.iter().find(|file| file.ends_with(name)).unwrap_or_else(|| panic!("no {name} in {files:#?}")),
    )
}

#[test]
fn a_report_has_versions_commands_stderr_and_traffic_that_can_be_replayed() {
    let bench = Bench::with_fault(Fault::on("initialized", Action::Stderr("a warning".into(), 1)));
    bench.warm_up();
    assert_broken(&bench.break_it().check(&[]));
    let folder = report(&bench, &[]);
    assert!(folder.starts_with(bench.state()));
    assert_has(read(&bench, &folder, "README.txt"), env!("CARGO_PKG_VERSION"));
    assert_has(read(&bench, &folder, "command.json"), scripted::program().as_str());
    assert_has(read(&bench, &folder, "daemon.log"), "started scripted");
    assert_eq!(read(&bench, &folder, "stderr.log"), "a warning");

    let mut server = Command::new(scripted::program());
    server.envs(bench.server.starts().remove(0).environment).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut server = server.stderr(Stdio::piped()).spawn().unwrap();
    let mut replies = BufReader::new(server.stdout.take().unwrap());
    let mut last_replies = String::new();
    for line in read(&bench, &folder, "traffic.jsonl").lines() {
        let entry: Value = serde_json::from_str(line).unwrap();
        let body = entry["message"].to_string();
        if entry["from"] == "client" {
            write!(server.stdin.as_ref().unwrap(), "Content-Length: {}\r\n\r\n{body}", body.len()).unwrap();
            continue;
        }
        let mut header = String::new();
        while !header.ends_with("\r\n\r\n") {
            assert!(replies.read_line(&mut header).unwrap() > 0);
        }
        let mut reply = vec![0; header["Content-Length:".len()..].trim().parse().unwrap()];
        std::io::Read::read_exact(&mut replies, &mut reply).unwrap();
        last_replies += str::from_utf8(&reply).unwrap();
    }
    assert!(server.wait().unwrap().success());
    assert_has(last_replies, "need anchor");
}

#[test]
fn a_report_in_mid_check_has_the_open_documents_and_the_check_goes_on() {
    let bench = Bench::healthy();
    bench.warm_up();
    let client = bench.break_it().held_check();
    assert_eq!(read(&bench, &report(&bench, &[]), GIVER), BAD_GIVER);
    assert_broken(&client.finish().json());
}

#[test]
fn a_crash_saves_a_report_that_outlasts_the_daemon_and_only_the_latest_ten_are_kept() {
    let bench = Bench::with_fault(Fault::on_pull(Action::Exit(9)).times(1));
    assert_broken(&bench.break_it().check(&[]));
    assert_has(bench.log(), "saved a report, which holds source code");
    bench.lspsteer(&["stop"]).succeeded();
    let crash = report(&bench, &[]).join("latest-crash");
    assert_has(read(&bench, &crash, "README.txt"), "exited with status 9");
    assert_has(read(&bench, &crash, "traffic.jsonl"), "textDocument/diagnostic");
    assert_eq!(read(&bench, &crash, GIVER), BAD_GIVER);
    assert_eq!(bench.daemon_pid(), None);

    let latest = std::iter::repeat_with(|| report(&bench, &[])).take(11).last().unwrap();
    assert!(latest.exists() && bench.state().join("reports").read_dir().unwrap().count() == 10);
}

#[test]
fn a_report_needs_no_valid_config_and_overwrites_nothing() {
    let bench = Bench::healthy();
    bench.write("lspsteer.toml", "stpo = 1\n").write("../full/README.txt", "mine");
    let folder = report(&bench, &["--output", "../full"]);
    assert_has(read(&bench, &folder, "status.json"), "stpo");
    let refused = bench.lspsteer(&["report", "--output", "../full/README.txt"]);
    assert!(refused.status == 2 && refused.stderr.contains("cannot write a report"), "{refused:#?}");
    assert_eq!(bench.read("../full/README.txt"), "mine");
}

#[test]
fn logs_prints_the_log_or_its_end_and_starts_nothing() {
    let bench = Bench::healthy();
    assert_has(bench.log(), "No daemon has logged");
    assert!(!bench.folders().state.exists());
    bench.warm_up();
    bench.lspsteer(&["stop"]).succeeded();
    let log = bench.log();
    assert_has(&log, "started scripted");
    assert_eq!(bench.lspsteer(&["logs", "-n", "1"]).stdout.trim_end(), log.lines().last().unwrap());
}

#[test]
fn clean_removes_what_can_be_rebuilt_and_nothing_that_the_user_saved_or_a_link_leads_to() {
    let bench = Bench::uncommitted(&Script::default());
    bench.write("lspsteer.toml", "servers.scripted.args = ['--trusted']\n").write("vendor/kept.txt", "kept");
    bench.write(bench.folders().servers.join("pyright/kept.txt"), "kept");
    bench.shell("lspsteer trust; lspsteer baseline");
    Session::begin(&bench, "one");
    let server = bench.warm_up();
    bench.shell(&format!(
        "cd '{}'/servers/*/; mkdir shadow; ln -s '{}/vendor' shadow",
        bench.state(),
        bench.root
    ));

    assert_has(bench.lspsteer(&["clean"]).succeeded().stdout, "Removed the state of 1 project");
    assert!(!is_running(server) && bench.daemon_pid().is_none());
    assert_eq!(walk(&bench.folders().state.join("projects")), [""; 0]);
    assert!(!bench.folders().state.join("trash").exists());
    assert_eq!(bench.lspsteer(&["clean"]).succeeded().stdout, "Removed nothing.\n");
    assert_eq!(bench.read("vendor/kept.txt"), bench.read(bench.folders().servers.join("pyright/kept.txt")));
    assert_broken(&bench.break_it().check(&[]));
    assert_eq!(bench.server.starts().pop().unwrap().arguments, ["--trusted"]);
}

#[test]
fn clean_all_leaves_alone_what_a_daemon_or_a_check_is_using() {
    let bench = Bench::healthy();
    let [mut stopped, mut checking] = [Bench::healthy(), Bench::healthy()];
    stopped.set("HOME", bench.lspsteer_home.as_str());
    checking.set("HOME", bench.lspsteer_home.as_str());
    let server = bench.warm_up();
    stopped.shell("lspsteer check; lspsteer stop");
    bench.set_fault(Fault::on_pull(Action::Hold).times(1));
    let client = Client::start(checking.break_it(), &["check", "--json", "--no-daemon"], "");
    bench.server.wait_until_held();

    let clean_all =
        || run(bench.command(&bench.program).args(["clean", "--all"]).current_dir(&bench.home), "");
    assert_eq!(clean_all().succeeded().stdout.matches("left alone").count(), 2);
    assert_eq!([&bench, &stopped, &checking].map(|bench| bench.state().exists()), [true, false, true]);
    assert!(is_running(server));
    bench.server.release();
    assert_broken(&client.finish().json());

    assert_has(bench.lspsteer(&["clean", "--all"]).succeeded().stdout, "2 projects");
    assert_eq!(walk(&bench.folders().state), [bench.folders().state.join("projects")]);
}
