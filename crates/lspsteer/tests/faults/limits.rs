//! Past a stated limit, the answer is a clear refusal or a named gap, and raising the limit lifts it.

use lspsteer_testkit::mcp::McpClient;
use lspsteer_testkit::scripted::{Action, Fault};
use serde_json::json;

use crate::bench::{Bench, GIVER, assert_broken, assert_has, assert_incomplete};
use crate::session::Session;

#[test]
fn a_changed_file_over_the_size_limit_is_a_named_gap() {
    let mut bench = Bench::healthy();
    bench.write("huge.toy", "x".repeat((8 << 20) + 1));
    let report = bench.check(&[]);
    assert_incomplete(&report, "limits.file_bytes");
    assert_eq!(report["coverage"]["gaps"][0]["paths"], json!(["huge.toy"]));
    bench.write("huge.toy", "x".repeat(100));
    bench.set("LIMITS_FILE_BYTES", "99");
    assert_incomplete(&bench.check(&[]), "99 bytes");
    bench.set("LIMITS_FILE_BYTES", "100");
    assert_eq!(bench.check(&[])["verdict"], "clean");
}

#[test]
fn a_project_over_the_file_limit_is_refused_and_traps_no_agent() {
    let mut bench = Bench::healthy();
    bench.set("LIMITS_FILES", "2");
    let refused = bench.break_it().lspsteer(&["check"]);
    assert_eq!(refused.status, 2);
    assert_has(&refused.stderr, "more than 2 files");
    assert_has(&refused.stderr, "limits.files");
    Session::unannounced(&bench, "one").stop().lets_go().tells_user("more than 2 files");
    bench.set("LIMITS_FILES", "3");
    assert_broken(&bench.check(&[]));
}

#[test]
fn a_message_over_the_limit_is_a_named_gap() {
    let mut bench = Bench::with_fault(Fault::on_pull(Action::HugeMessage(20_000)));
    bench.set("LIMITS_MESSAGE_BYTES", "10000");
    assert_incomplete(&bench.break_it().check(&[]), "limits.message_bytes");
    bench.set("LIMITS_MESSAGE_BYTES", "30000");
    bench.lspsteer(&["restart"]).succeeded();
    assert_broken(&bench.check(&[]));
}

#[test]
fn a_file_with_5000_errors_gives_short_replies_with_the_true_total() {
    let bench = Bench::healthy();
    let errors =
        |range: std::ops::Range<u32>| range.map(|number| format!("ERROR {number}\n")).collect::<String>();
    let mut mcp = McpClient::start(&bench);
    let session = Session::begin(&bench, "one");
    let after_edit = session.edit("many.toy", &errors(0..5000)).model;
    let report = bench.check(&[]);
    assert_eq!(report["introduced"].as_array().unwrap().len(), 5000);
    let replies = [
        (after_edit, 2000),
        (report["note"].as_str().unwrap().to_owned(), 6000),
        (mcp.call("typecheck_scope", json!({})), 6000),
        (mcp.call("get_diagnostics", json!({"file": "many.toy"})), 10_000),
        (session.stop().model, 6000),
    ];
    for (reply, most_bytes) in replies {
        assert!(
            reply.len() <= most_bytes && reply.replace(',', "").contains("5000 "),
            "{}: {reply:.300}",
            reply.len()
        );
    }

    // The cut comes after the comparison, so one new error is not lost behind the old ones.
    bench.commit();
    bench.write("many.toy", format!("give rope\n{}", errors(0..5001))).write(GIVER, "give anchor\n");
    let report = bench.check(&[]);
    assert_has(&report["note"], "many.toy:5002:1");
    assert!(report["introduced"][1].is_null() && report["existing"] == 5001, "{}", report["note"]);
}
