//! Every recorded payload, and mutations of them.

use std::collections::BTreeMap;
use std::fs;

use camino::Utf8Path;
use lspsteer_config::Environment;
use lspsteer_ipc::hook::HookReply;
use serde_json::{Value, json};

use crate::event::{Event, Kind, Writes};
use crate::harness::Harness;
use crate::payload::Payload;
use crate::record::Record;
use crate::route::route;

/// Each payload as `lspsteer hook` gets it, by its path in `fixtures/payloads` without the extension.
fn payloads() -> BTreeMap<String, Value> {
    let fixtures = Utf8Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures/payloads");
    let mut payloads = BTreeMap::new();
    for folder in fixtures.read_dir_utf8().unwrap().map(Result::unwrap).filter(|entry| entry.path().is_dir())
    {
        for file in folder.path().read_dir_utf8().unwrap().map(Result::unwrap) {
            let (harness, name) = (folder.file_name(), file.path().file_stem().unwrap());
            let mut value: Value = serde_json::from_slice(&fs::read(file.path()).unwrap()).unwrap();
            if ["pi", "opencode"].contains(&harness) {
                value["lspsteer_adapter"] = json!(harness);
                value["session_id"] = json!("session");
                value["cwd"] = json!("/project");
                let words = if name.starts_with("tool") { 3 } else { 2 };
                value["handler"] = json!(name.split('.').take(words).collect::<Vec<_>>().join("."));
            }
            payloads.insert(format!("{harness}/{name}"), value);
        }
    }
    payloads
}

fn parse(bytes: &[u8]) -> Option<Event> {
    let payload = Payload::read(bytes)?;
    Harness::detect(&payload)?.parse(&payload, &Environment::default())
}

fn describe(value: &Value) -> String {
    let Some(event) = parse(value.to_string().as_bytes()) else { return "nothing".to_owned() };
    let writes = |writes: &Writes| match writes {
        Writes::Files(files) => files.iter().map(|file| file.as_str()).collect::<Vec<_>>().join(" "),
        Writes::Nothing => "nothing".to_owned(),
        Writes::Anywhere(folder) => format!("anywhere from {folder}"),
    };
    let kind = match &event.kind {
        Kind::Prompt { .. } => "Prompt".to_owned(),
        Kind::BeforeTool(call) => format!("BeforeTool {}", writes(&call.writes)),
        Kind::AfterTool(call) => format!("AfterTool {}", writes(&call.writes)),
        Kind::BatchEnd(calls) => {
            format!("BatchEnd {:?}", calls.iter().map(|call| writes(&call.writes)).collect::<Vec<_>>())
        }
        other => format!("{other:?}"),
    };
    let subagent = if event.subagent.is_some() { ", of a subagent" } else { "" };
    let payload = Payload::read(value.to_string().as_bytes()).unwrap();
    let reply = HookReply { model: event.reaches_model.then(|| "NOTE".to_owned()), user: None };
    let output = Harness::detect(&payload).unwrap().render(&payload, &reply);
    format!("{kind}{subagent}{}", output.map(|output| format!("\n    {output}")).unwrap_or_default())
}

#[test]
fn every_payload_gives_its_event_and_takes_a_note_in_its_own_shape() {
    let actual: String =
        payloads().iter().map(|(name, value)| format!("{name}: {}\n", describe(value))).collect();
    let expected = include_str!("../../../fixtures/payloads/expected.txt");
    assert!(actual == expected, "fixtures/payloads/expected.txt differs from:\n{actual}");
}

#[test]
fn a_call_without_an_id_has_the_same_one_before_and_after() {
    let payloads = payloads();
    let id = |name: &str| match parse(payloads[name].to_string().as_bytes()).unwrap().kind {
        Kind::BeforeTool(call) | Kind::AfterTool(call) => call.id,
        other => panic!("{other:?}"),
    };
    assert_eq!(id("gemini/BeforeTool"), id("gemini/AfterTool"));
    assert_ne!(id("gemini/AfterTool"), id("gemini/AfterTool.write_file"));
    assert_ne!(id("gemini/AfterTool.shell"), id("gemini/AfterTool.shell-failed"));
}

#[test]
fn only_tools_that_may_write_are_events() {
    let with_tool = |name: &str| {
        let mut value = payloads()["claude/PreToolUse"].clone();
        value["tool_name"] = json!(name);
        describe(&value)
    };
    for name in ["Read", "Grep", "Agent", "mcp__lspsteer__lsp_hover"] {
        assert_eq!(with_tool(name), "nothing");
    }
    for name in ["Bash", "Novel", "mcp__other__lsp_hover", "mcp__lspsteer__lsp_rename"] {
        assert_eq!(with_tool(name), "BeforeTool anywhere from /project");
    }
}

#[test]
fn a_bom_half_a_surrogate_pair_and_deep_nesting_change_nothing() {
    let plain = payloads()["codex/PostToolUse"].to_string();
    let deep = format!("{{\"extra\":{}{},{}", "[".repeat(9999), "]".repeat(9999), &plain[1..]);
    for text in [format!("\u{feff}\u{feff}{plain}\r\n"), plain.replace("const n", "const \\ud83d"), deep] {
        assert_eq!(parse(text.as_bytes()).unwrap(), parse(plain.as_bytes()).unwrap());
    }
}

#[test]
fn text_for_the_user_never_blocks() {
    let payload = Payload::read(payloads()["claude/Stop"].to_string().as_bytes()).unwrap();
    let reply = HookReply { model: None, user: Some("not verified".to_owned()) };
    assert_eq!(Harness::Claude.render(&payload, &reply), Some(json!({"systemMessage": "not verified"})));
}

/// A fixed sequence, so that a failure can be repeated.
struct Dice(u64);

impl Dice {
    fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % limit.max(1)
    }

    fn mutate(&mut self, value: &mut Value, donor: &Value) {
        let odd =
            json!([null, true, -1, "", "/", "..", "/project/../\u{0}", "*** Add File:", [], [null], {}]);
        match value {
            Value::Object(fields) if !fields.is_empty() && self.below(20) > 0 => {
                let name = fields.keys().nth(self.below(fields.len())).unwrap().clone();
                match (self.below(4), donor.get(&name)) {
                    (0, _) => drop(fields.remove(&name)),
                    (1, Some(other)) => fields[&name] = other.clone(),
                    _ => self.mutate(&mut fields[&name], donor),
                }
            }
            Value::Array(items) if !items.is_empty() => self.mutate(&mut items[0], donor),
            _ => *value = odd[self.below(11)].clone(),
        }
    }
}

#[test]
fn mutated_payloads_never_panic_or_reach_a_project_that_is_not_home() {
    let payloads: Vec<Value> = payloads().into_values().collect();
    let home = Utf8Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut record = Record { homes: vec![home.to_owned()], ..Record::default() };
    let number = |name, default: u64| std::env::var(name).map_or(default, |text| text.parse().unwrap());
    let rounds = number("PROPTEST_CASES", 20_000);
    let (mut dice, mut events) = (Dice(number("PROPTEST_RNG_SEED", 1)), 0);
    for round in 0..rounds {
        let mut value = payloads[dice.below(payloads.len())].clone();
        for _ in 0..=dice.below(3) {
            let donor = &payloads[dice.below(payloads.len())];
            dice.mutate(&mut value, donor);
        }
        let mut bytes = value.to_string().into_bytes();
        let at = dice.below(bytes.len());
        match dice.below(8) {
            0 => bytes.truncate(at),
            1 => bytes[at] = dice.below(256) as u8,
            _ => {}
        }
        let Some(event) = parse(&bytes) else { continue };
        events += 1;
        let messages = route(&event, &mut record, None, round.to_string());
        assert!(messages.keys().all(|root| root == home), "{}", String::from_utf8_lossy(&bytes));
    }
    assert!(events > rounds / 10, "only {events} mutations were events");
}
