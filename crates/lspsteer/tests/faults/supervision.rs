//! Servers that crash, hang or load slowly.

use lspsteer_testkit::project::{is_running, wait_until};
use lspsteer_testkit::scripted::{Action, Fault, Script};

use crate::bench::{Bench, assert_broken, assert_has, assert_incomplete};
use crate::processes::{Client, signal, wait_for_end};

#[test]
fn a_crash_is_retried_within_the_same_check() {
    let bench = Bench::healthy();
    bench.warm_up();
    bench.set_fault(Fault::on_pull(Action::Exit(1)).times(1));
    assert_broken(&bench.break_it().check(&[]));
    let status = bench.server_status();
    assert!(status["restarts"] == 1 && status["state"] == "ready", "{status:#}");
}

#[test]
fn a_server_that_dies_while_idle_is_noticed_and_returns_on_demand() {
    let bench = Bench::healthy();
    signal("KILL", bench.warm_up());
    assert_has(&bench.wait_for_state("stopped")["detail"], "SIGKILL");
    assert_broken(&bench.break_it().check(&[]));
}

#[test]
fn a_hung_server_is_cancelled_then_terminated_then_killed_with_its_group() {
    let mut bench = Bench::new(&Script { is_stubborn: true, has_child: true, ..Script::default() });
    let witness = r#"(trap 'echo > "$HOME/terminated"' TERM; echo > "$HOME/ready"; for _ in 1 2; do sleep 600 & wait; done) &"#;
    bench.wrap_server(witness, "");
    bench.warm_up();
    wait_until("the witness listens", || bench.home.join("ready").exists());
    bench.set("TIMEOUTS_HANG", "3");
    let client = bench.break_it().held_check();

    wait_until("the group gets SIGTERM", || bench.home.join("terminated").exists());
    assert!(bench.count("$/cancelRequest") > 0);
    assert_broken(&client.finish().json());
    let hung = &bench.server.starts()[0];
    assert!(!is_running(hung.pid));
    wait_for_end(hung.child_pid);
}

#[test]
fn a_slow_first_load_is_not_a_hang() {
    let mut bench = Bench::with_fault(Fault::on("initialize", Action::Hold).times(1));
    bench.set("TIMEOUTS_HANG", "0.5");
    let client = Client::check(bench.break_it());
    bench.server.wait_until_held();
    assert_incomplete(&bench.check(&["--timeout", "2"]), "had not answered");
    bench.set("TIMEOUTS_HANG", "120");
    assert_eq!(bench.server_status()["state"], "loading");
    bench.server.release();
    assert_broken(&client.finish().json());
    assert_eq!(bench.server_status()["restarts"], 0);
}

#[test]
fn a_load_that_never_ends_is_given_up() {
    let mut bench = Bench::with_fault(Fault::on("initialize", Action::Silence).times(1));
    bench.set("TIMEOUTS_LOAD", "3");
    assert_broken(&bench.break_it().check(&[]));
    assert!(!is_running(bench.server.starts()[0].pid));
}

#[test]
fn a_slow_server_that_reports_progress_or_has_no_limit_is_not_hung() {
    for (action, limit, wait) in [(Action::HoldWithProgress, "2", "3"), (Action::Hold, "0", "1.5")] {
        let mut bench = Bench::healthy();
        let pid = bench.warm_up();
        bench.set("TIMEOUTS_HANG", limit);
        bench.set_fault(Fault::on_pull(action).times(1));
        let client = Client::check(bench.break_it());
        bench.server.wait_until_held();
        assert_incomplete(&bench.check(&["--timeout", wait]), "had not answered");
        bench.server.release();
        assert_broken(&client.finish().json());
        assert_eq!(bench.server_status()["pid"], pid);
    }
}

#[test]
fn after_repeated_deaths_a_server_rests_and_status_says_why() {
    let bench = Bench::healthy();
    bench.warm_up();
    bench.set_fault(Fault::on_pull(Action::Exit(7)));
    assert_incomplete(&bench.break_it().check(&[]), "it rests");
    let status = bench.server_status();
    assert_eq!(status["state"], "resting");
    assert_has(&status["detail"], "failed 4 times in a row: scripted exited with status 7");
    let starts = bench.server.starts().len();
    assert_incomplete(&bench.check(&[]), "it rests");
    assert_eq!(bench.server.starts().len(), starts);

    bench.server.set_script(&Script::default());
    bench.lspsteer(&["restart"]).succeeded();
    assert_broken(&bench.check(&[]));
}

#[test]
fn a_server_returns_by_itself_after_its_rest() {
    let bench = Bench::healthy();
    bench.warm_up();
    bench.set_fault(Fault::on_pull(Action::Exit(7)).times(4));
    assert_incomplete(&bench.break_it().check(&[]), "it rests");
    bench.wait_for_state("stopped");
    assert_broken(&bench.check(&[]));
}

#[test]
fn a_server_whose_settings_change_is_replaced_and_not_left_running() {
    let bench = Bench::healthy();
    let first = bench.warm_up();
    bench.write_user_config(&format!("{}args = ['--other']\n", bench.server.config()));
    assert_broken(&bench.break_it().check(&[]));
    wait_for_end([first]);
    assert_eq!(bench.server.starts()[1].arguments, ["--other"]);
}

#[test]
fn core_dumps_are_off_and_hard_limits_are_set_only_on_request() {
    let bench = Bench::healthy();
    let limits = |keys: &str| {
        bench.wrap_server(r#"echo $(ulimit -c) $(ulimit -t) > "$HOME/limits""#, keys);
        bench.lspsteer(&["restart"]).succeeded();
        bench.warm_up();
        bench.read(bench.home.join("limits"))
    };
    assert_eq!(limits("cpu_seconds = 500\n"), "0 500\n");
    assert_eq!(limits(""), format!("0 {}", bench.shell("ulimit -t")));
}
