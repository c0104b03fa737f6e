//! A user's own server, healthy and broken. No fault may give a final answer.

use std::time::Duration;

use lspsteer_core::{Gap, GapKind, View};
use lspsteer_testkit::scripted::{Action, Fault, Reporting, Script, ScriptedServer};
use serde_json::json;

use crate::bench::{Bench, PATIENCE, path, write_program};

const FILES: [(&str, &str); 2] = [("a.toy", "give x\n🍜 ERROR\n"), ("b.toy", "need x\n")];
const HEALTHY: [&str; 1] = ["a.toy:2:3 error error"];

fn bench(script: &Script, more_config: &str) -> (Bench, ScriptedServer) {
    let scripted = ScriptedServer::new(script);
    (Bench::new(&(scripted.config() + more_config), &FILES), scripted)
}

async fn observe_with_fault(action: Action) -> Result<Vec<String>, Gap> {
    let (bench, _scripted) =
        bench(&Script::with_faults([Fault::on_pull(action)]), "[limits]\nmessage_bytes = 100000");
    bench.observe(&mut bench.start()).await
}

fn pushing(reporting: Reporting) -> Script {
    Script { reporting, ..Script::default() }
}

#[tokio::test]
async fn edits_overlays_and_deletions_reach_dependents() {
    for (script, signal) in
        [(Script::default(), "pull"), (pushing(Reporting::VersionedPush), "versioned-push")]
    {
        let (mut bench, scripted) = bench(&script, &format!("signal = \"{signal}\""));
        let mut server = bench.start();
        assert_eq!(bench.observe(&mut server).await.unwrap(), HEALTHY);
        assert_eq!(
            bench.observe_with(&mut server, &[("a.toy", "")]).await.unwrap(),
            ["b.toy:1:1 error need"]
        );
        assert_eq!(bench.observe(&mut server).await.unwrap(), HEALTHY);
        bench.write("a.toy", "\u{feff}WARNING\r\ngive x\r\n");
        assert_eq!(bench.observe(&mut server).await.unwrap(), ["a.toy:1:1 warning warning"]);
        bench.delete("a.toy");
        assert_eq!(bench.observe(&mut server).await.unwrap(), ["b.toy:1:1 error need"]);
        assert_eq!(scripted.starts().len(), 1);
    }
}

#[tokio::test]
async fn an_error_or_an_unreadable_reply_is_a_gap() {
    let without_range = json!({"kind": "full", "items": [{"message": "where?"}]});
    let replies =
        [json!(null), json!({"kind": "unchanged", "resultId": "1"}), json!({"items": 3}), without_range];
    for action in replies.map(Action::Reply).into_iter().chain([Action::Error(-32603)]) {
        assert_eq!(observe_with_fault(action).await.unwrap(), ["a.toy Failed", "b.toy Failed"]);
    }
}

#[tokio::test]
async fn an_exit_or_a_broken_stream_ends_the_server() {
    let faults = [
        (Action::Exit(7), "scripted exited with status 7"),
        (
            Action::Print("Content-Length: many\r\n\r\n".into()),
            "scripted sent a message with an unreadable length",
        ),
        (
            Action::Print("Content-Length: 3\r\n\r\n{{{".into()),
            "scripted sent a message that is not JSON-RPC",
        ),
        (Action::HugeMessage(200_000), "over `limits.message_bytes`"),
    ];
    for (action, reason) in faults {
        let gap = observe_with_fault(action).await.unwrap_err();
        assert!(gap.kind == GapKind::Failed && gap.reason.contains(reason), "{gap:?}");
    }
}

#[tokio::test]
async fn junk_and_a_flood_on_stderr_do_no_harm() {
    for action in [Action::Print("Loading...\nno line end".into()), Action::Stderr("noise\n".into(), 200_000)]
    {
        assert_eq!(observe_with_fault(action).await.unwrap(), HEALTHY);
    }
}

#[tokio::test]
async fn a_cancelled_request_is_sent_again() {
    let (bench, _scripted) =
        bench(&Script::with_faults([Fault::on_pull(Action::Error(-32802)).times(3)]), "");
    assert_eq!(bench.observe(&mut bench.start()).await.unwrap(), HEALTHY);
}

#[tokio::test]
async fn silence_and_a_stale_version_give_no_answer_and_a_dropped_wait_loses_nothing() {
    let silent = Script::with_faults([Fault::on_pull(Action::Silence).if_text_has("need")]);
    for (script, signal) in [(silent, "pull"), (pushing(Reporting::StalePush), "versioned-push")] {
        let (bench, scripted) = bench(&script, &format!("signal = \"{signal}\""));
        let (mut server, view, files) = (bench.start(), View::of(bench.disk.clone()), [path("b.toy")]);
        let has_read = |method: &str| scripted.received().iter().any(|message| message["method"] == method);
        // The last try begins after the server has shown that it is up and reading.
        let mut was_up = false;
        while !std::mem::replace(&mut was_up, has_read("textDocument/didOpen")) {
            assert!(
                tokio::time::timeout(Duration::from_millis(200), server.observe(&view, &files))
                    .await
                    .is_err()
            );
        }
        if signal == "pull" {
            scripted.set_script(&Script::default());
            assert_eq!(bench.observe(&mut server).await.unwrap(), HEALTHY);
            assert!(has_read("$/cancelRequest"));
        }
    }
}

#[tokio::test]
async fn a_server_without_pull_is_heard_but_proves_nothing() {
    let (bench, _scripted) = bench(&pushing(Reporting::UnversionedPush), "");
    let found = bench.observe(&mut bench.start()).await.unwrap();
    assert_eq!(found, [HEALTHY[0], "a.toy Unprovable", "b.toy Unprovable"]);
}

#[tokio::test]
async fn a_server_that_dies_as_it_starts_is_quoted() {
    let bench = Bench::new("[servers.own]\npath = \"./own\"\nextensions = [\"toy\"]", &FILES);
    write_program(&bench.root.join("own"), "echo 'Error: no runtime' >&2; echo '  at main' >&2; exit 3");
    assert_eq!(
        bench.start().exited().await.reason,
        "own exited with status 3 as it started: Error: no runtime"
    );
}

#[tokio::test]
async fn an_exit_is_seen_though_a_grandchild_holds_the_pipes() {
    let (bench, _scripted) =
        bench(&Script { has_child: true, ..Script::with_faults([Fault::on_pull(Action::Exit(1))]) }, "");
    assert_eq!(bench.observe(&mut bench.start()).await.unwrap_err().reason, "scripted exited with status 1");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_slow_load_is_awaited_and_a_stubborn_server_is_ended() {
    let script = Script { is_stubborn: true, ..Script::with_faults([Fault::on("initialize", Action::Hold)]) };
    let (bench, scripted) = bench(&script, "");
    let mut server = bench.start();
    let last_heard = server.last_heard().unwrap();
    let (started, pid) = (last_heard(), bench.pid());
    assert_ne!(lspsteer_os::tree_resident_bytes(&[pid]), [0]);
    scripted.wait_until_held();
    assert_eq!(last_heard(), started);
    scripted.release();
    assert_eq!(bench.observe(&mut server).await.unwrap(), HEALTHY);
    assert!(last_heard() > started);
    tokio::time::timeout(PATIENCE, server.stop()).await.unwrap();
    assert_eq!(lspsteer_os::tree_resident_bytes(&[pid]), [0]);
}

#[tokio::test]
async fn secrets_reach_neither_the_server_nor_a_report() {
    let (mut bench, scripted) = bench(&Script::default(), "");
    bench.set("MY_TOKEN", "unlisted-value");
    bench.set("LANG", "listed-value");
    let mut server = bench.start();
    bench.observe(&mut server).await.unwrap();
    let environment = &scripted.starts()[0].environment;
    assert_eq!((environment.contains_key("LANG"), environment.contains_key("MY_TOKEN")), (true, false));

    let report = bench.scratch.join("report");
    server.write_report(&report).unwrap();
    let read = |name| std::fs::read_to_string(report.join(name)).unwrap();
    assert!(read("command.json").contains("LANG") && !read("command.json").contains("listed-value"));
    assert_eq!(read("documents/b.toy"), "need x\n");
    let first: serde_json::Value =
        serde_json::from_str(read("traffic.jsonl").lines().next().unwrap()).unwrap();
    assert_eq!((&first["from"], &first["message"]["method"]), (&json!("client"), &json!("initialize")));
}

#[tokio::test]
async fn what_a_server_watches_by_an_absolute_path_is_an_input() {
    let (mut bench, scripted) = bench(&Script::default(), "");
    let (mut server, view) = (bench.start(), View::of(bench.disk.clone()));
    assert_eq!(server.observe(&view, &[path("a.toy")]).await.unwrap().inputs, None);

    let (library, rules) = (bench.scratch.join("library"), bench.root.join("rules.yaml"));
    let patterns =
        [&library, &bench.scratch, &bench.scratch.join("private")].map(|folder| folder.join("**/*.toy"));
    let watchers = Vec::from_iter(patterns.iter().chain([&rules]).map(|glob| json!({"globPattern": glob})));
    let registration = json!({"id": "1", "method": "workspace/didChangeWatchedFiles", "registerOptions": {"watchers": watchers}});
    let params = json!({"registrations": [registration]});
    let body = json!({"id": "watch", "method": "client/registerCapability", "params": params}).to_string();
    let frame = format!("Content-Length: {}\r\n\r\n{body}", body.len());
    scripted.set_script(&Script::with_faults([Fault::on_pull(Action::Print(frame))]));
    let inputs = server.observe(&view, &[path("a.toy")]).await.unwrap().inputs.unwrap();
    assert_eq!((inputs.files, inputs.folders), ([rules].into(), [library, bench.root.clone()].into()));

    bench.write("notes.yaml", "");
    assert!(!server.needs_restart(&bench.disk));
    bench.write("rules.yaml", "");
    assert!(server.needs_restart(&bench.disk));
}
