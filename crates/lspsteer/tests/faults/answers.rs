//! A check reflects every write that finished before it began, or says that it is incomplete.

use lspsteer_testkit::needs;
use lspsteer_testkit::project::{Project, findings, wait_until};
use lspsteer_testkit::scripted::{Action, Fault, Reporting, Script};
use lspsteer_testkit::tools::Tool;
use serde_json::json;

use crate::bench::{BAD_GIVER, BROKEN, Bench, GIVER, assert_broken, assert_has, assert_incomplete};
use crate::processes::Client;
use crate::session::Session;

const PULL: &str = "textDocument/diagnostic";

/// The edit is harmless, so only the fault stands between it and `clean`.
#[track_caller]
fn is_never_clean(action: Action, timeout: &str, reason: &str) {
    let bench = Bench::healthy();
    bench.warm_up();
    let asked = bench.count(PULL);
    bench.set_fault(Fault::on_pull(action));
    bench.write(GIVER, "give anchor\ngive rope\n");
    assert_incomplete(&bench.check(&["--timeout", timeout]), reason);
    wait_until("the fault has happened", || bench.count(PULL) > asked);
    assert_incomplete(&bench.check(&["--timeout", "0.2"]), "");

    // No answer is stored in the place of one.
    bench.lspsteer(&["stop"]).succeeded();
    bench.server.set_script(&Script::default());
    assert_eq!(bench.check(&[])["verdict"], "clean");
    assert_broken(&bench.break_it().check(&[]));
}

#[test]
fn a_silent_server_is_never_clean() {
    is_never_clean(Action::Silence, "0.5", "had not answered");
}

#[test]
fn a_server_that_stops_reading_is_never_clean() {
    is_never_clean(Action::StopReading, "0.5", "had not answered");
}

#[test]
fn a_server_that_answers_with_an_error_is_never_clean() {
    is_never_clean(Action::Error(-32603), "150", "a scripted error");
}

#[test]
fn a_server_that_exits_is_never_clean() {
    is_never_clean(Action::Exit(0), "150", "exited with status 0");
}

#[test]
fn a_server_that_answers_with_nothing_is_never_clean() {
    is_never_clean(Action::Reply(json!(null)), "150", "scripted");
}

#[test]
fn an_empty_list_for_an_older_version_is_never_clean() {
    let bench = Bench::new(&Script { reporting: Reporting::StalePush, ..Script::default() });
    bench.write(GIVER, "give anchor\na new ERROR\n");
    bench.check(&["--timeout", "0.2"]);
    wait_until("the server has the file", || bench.count("textDocument/didOpen") > 0);
    assert_incomplete(&bench.check(&["--timeout", "0.5"]), "scripted");
}

#[test]
fn a_gap_does_not_erase_the_errors_that_are_known() {
    let bench = Bench::healthy();
    bench.add_many_files().write("far.toy", "POISON\n").commit();
    bench.warm_up();
    bench.set_fault(Fault::on_pull(Action::Exit(1)).if_text_has("POISON"));
    bench.write(GIVER, "give anchor\nERROR\n");
    let report = bench.check(&[]);
    assert_eq!(findings(&report, "introduced"), ["giver.toy:2:1 error"], "{report:#}");
    assert_has(&report["coverage"]["gaps"], "far.toy");
}

#[test]
fn a_dead_server_lets_the_agent_stop_and_the_user_is_told() {
    let bench = Bench::with_fault(Fault::on_pull(Action::Exit(1)));
    let session = Session::begin(&bench, "one");
    session.edit(GIVER, BAD_GIVER).omits(BROKEN);
    session.stop().lets_go().tells_user("not verified").tells_user("exited with status 1");
}

#[test]
fn a_file_that_changes_during_a_check_is_checked_again() {
    let bench = Bench::healthy();
    bench.warm_up();
    bench.write(GIVER, "give anchor\ngive rope\n");
    let client = bench.held_check();
    bench.break_it().server.release();
    assert_broken(&client.finish().json());
}

#[test]
fn an_answer_is_not_believed_if_a_file_changed_and_changed_back_meanwhile() {
    let bench = Bench::healthy();
    bench.warm_up();
    let client = bench.break_it().held_check();
    bench.write("old.toy", "give anchor\n").write("old.toy", "an old ERROR\n");
    let asked_about_giver = || {
        let received = bench.server.received();
        let pulls = received.iter().filter(|message| message["method"] == PULL);
        pulls.filter(|message| message["params"].to_string().contains(GIVER)).count()
    };
    wait_until("the edited file has been asked about", || asked_about_giver() == 2);
    bench.server.release();
    assert_broken(&client.finish().json());
    assert!(asked_about_giver() > 2);
}

#[test]
fn a_check_does_not_join_one_that_began_before_a_write() {
    let bench = Bench::healthy();
    bench.warm_up();
    bench.write(GIVER, "give anchor\ngive rope\n");
    let earlier = bench.held_check();
    assert_broken(&bench.break_it().check(&[]));
    assert_broken(&earlier.finish().json());
}

#[test]
fn two_worktrees_that_are_edited_at_once_each_get_their_own_answer() {
    let bench = Bench::healthy();
    bench.shell("git worktree add -q ../second");
    let client = bench.break_it().held_check();
    bench.write("../second/new.toy", "need anchor\nERROR\n");
    let second = bench.shell("cd ../second; lspsteer check --json || lspsteer stop >&2");
    assert_eq!(findings(&serde_json::from_str(&second).unwrap(), "introduced"), ["new.toy:2:1 error"]);
    bench.server.release();
    assert_broken(&client.finish().json());
}

#[needs(Pyright)]
#[test]
fn two_clients_with_different_virtual_environments_each_get_their_own_answer() {
    let pyright = Tool::Pyright.installed();
    let mut project = Project::new(crate::PROGRAM).with_tool(&pyright);
    project.write("pyrightconfig.json", "{}").commit();
    project.write("main.py", "import tides\n\nheight: int = tides.height\n");
    for (name, kind) in [("whole", "int"), ("worded", "str")] {
        project.shell(&format!(
            "python3 -m venv --without-pip ../{name}; cd ../{name}/lib/*/site-packages; echo 'height: {kind}' > tides.pyi"
        ));
    }
    let mut start = |name: &str| {
        project.variables.insert("VIRTUAL_ENV".into(), project.scratch.join(name).into());
        Client::check(&project)
    };
    for _ in 0..2 {
        let [whole, worded] = [start("whole"), start("worded")].map(|client| client.finish().json());
        assert_eq!(whole["verdict"], "clean", "{whole:#}");
        assert_eq!(findings(&worded, "introduced"), ["main.py:3:15 reportAssignmentType"], "{worded:#}");
    }
}

/// The note's types come from a hover, which makes pyright meet the error a second time.
#[needs(Pyright)]
#[test]
fn an_error_that_was_shown_with_its_types_goes_when_another_file_fixes_it() {
    let pyright = Tool::Pyright.installed();
    let project = Project::new(crate::PROGRAM).with_tool(&pyright);
    project.write("pyrightconfig.json", "{}").write("py/__init__.py", "").write("py/tide.py", "height = 1\n");
    project.write("py/chart.py", "from .tide import height\n").commit();
    project.write("py/chart.py", "from .tide import height\nlabel: str = height\n");
    assert_eq!(findings(&project.check(&[]), "introduced"), ["py/chart.py:2:14 reportAssignmentType"]);
    project.write("py/other.py", "");
    project.lspsteer(&["hover", "py/chart.py:2:14"]).succeeded();
    project.write("py/tide.py", "height = 'high'\n");
    assert_eq!(findings(&project.check(&[]), "introduced"), [""; 0]);
}

#[test]
fn a_file_edited_earlier_that_is_slow_to_check_does_not_cost_the_latest_edit_its_note() {
    let mut bench = Bench::healthy();
    bench.set("TIMEOUTS_AFTER_EDIT", "5");
    bench.warm_up();
    let session = Session::begin(&bench, "one");
    session.edit("a-slow.toy", "SLOW\n").is_silent();
    bench.set_fault(Fault::on_pull(Action::Hold).if_text_has("SLOW"));
    session.edit("latest.toy", "a new ERROR\n").says("latest.toy:1");
    bench.server.release();
}
