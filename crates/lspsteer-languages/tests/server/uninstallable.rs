//! The profiles of servers that no package provides, against the scripted server.

use lspsteer_core::GapKind;
use lspsteer_testkit::scripted::{Action, Fault, Reporting, Script, ScriptedServer};
use serde_json::Value;

use crate::bench::Bench;

const RECORDING: &str = include_str!("../../../../fixtures/servers/scheme-langserver.jsonl");

/// The recorded client's saved texts, and a script that gives the real server's replies in order.
fn scheme_recording() -> (Vec<String>, Script) {
    let lines =
        RECORDING.lines().map(|line| serde_json::from_str::<Value>(line).expect("JSON")["message"].take());
    let messages: Vec<_> = lines.collect();
    let texts = messages.iter().filter_map(|message| message["params"]["text"].as_str().map(str::to_owned));
    let replies = messages.windows(2).filter_map(|pair| {
        let method = pair[0]["method"].as_str()?;
        Some(Fault::on(method, Action::Reply(pair[1].get("result")?.clone())).times(1))
    });
    (texts.collect(), Script::with_faults(replies))
}

#[tokio::test]
async fn scheme_langserver_is_understood_as_it_was_recorded() {
    let (texts, script) = scheme_recording();
    let scripted = ScriptedServer::new(&script);
    let config = scripted.config_as("scheme-langserver")
        + "options = { top_environment = \"r7rs\", multi_thread = true }";
    let mut bench = Bench::new(&config, &[("main.sls", &texts[2])]);
    let mut server = bench.start();
    assert_eq!(bench.observe(&mut server).await.unwrap(), [""; 0]);
    let missing_library = bench.observe_with(&mut server, &[("main.sls", &texts[0])]).await.unwrap();
    assert_eq!(missing_library, ["main.sls:3:24 error library-not-found"]);
    bench.write("main.sls", &texts[1]);
    assert_eq!(bench.observe(&mut server).await.unwrap(), ["main.sls:1:1 syntax syntax-error"]);

    // It drops a change that has no range, so text must come with a save.
    let received = scripted.received();
    assert!(received.iter().all(|message| message["method"] != "textDocument/didChange"));
    let saved: Vec<_> = received.iter().filter_map(|message| message["params"]["text"].as_str()).collect();
    assert_eq!(saved, texts[..2]);
    let private = bench.scratch.join("private");
    assert_eq!(
        scripted.starts()[0].arguments.join(" "),
        format!(
            "--log-path {private}/scheme-langserver.log --cache-path {private}/cache --top-environment r7rs --multi-thread enable --type-inference enable"
        )
    );

    server.write_report(&bench.scratch.join("report")).unwrap();
    let log = std::fs::read_to_string(bench.scratch.join("report/ready-for-analyse.log")).unwrap();
    let lines: Vec<_> = log.lines().collect();
    let read = lines
        .chunks(3)
        .filter(|entry| entry[0] == "read-message")
        .map(|entry| serde_json::from_str::<Value>(entry[2]).unwrap());
    assert_eq!(read.collect::<Vec<_>>(), received);

    bench.write("new.sls", "");
    assert!(server.needs_restart(&bench.disk));
}

#[test]
fn scheme_langserver_is_given_only_a_plain_file_as_its_log() {
    let scripted = ScriptedServer::new(&Script::default());
    for setting in ["options.log_path = \"special\"", "args = [\"--log-path=special\"]"] {
        let bench = Bench::new(&(scripted.config_as("scheme-langserver") + setting), &[("main.sls", "")]);
        assert!(bench.resolve().is_ok());
        assert!(
            std::process::Command::new("mkfifo").arg(bench.root.join("special")).status().unwrap().success()
        );
        assert_eq!(bench.resolve().err().map(|gap| gap.kind), Some(GapKind::Setup));
    }
}

#[tokio::test]
async fn solargraph_reports_what_it_finds_and_is_never_final() {
    let scripted =
        ScriptedServer::new(&Script { reporting: Reporting::UnversionedPush, ..Script::default() });
    let mut bench = Bench::new(&scripted.config_as("solargraph"), &[("a.rb", "x = 1\n")]);
    let mut server = bench.start();
    assert_eq!(bench.observe(&mut server).await.unwrap(), ["a.rb Unprovable"]);
    bench.write("a.rb", "x = ERROR\n");
    assert_eq!(bench.observe(&mut server).await.unwrap(), ["a.rb:1:5 error error", "a.rb Unprovable"]);
    assert_eq!(scripted.starts()[0].arguments, ["stdio"]);
}
