//! OpenCode. The plugin that `init` writes sends a handler's `input` and `output`, or an `event`,
//! with the handler's name as `handler`, `cwd`, and for a subagent the topmost session as `parent`.
//! With `session.idle` it says whether the turn was `interrupted`.

use serde_json::json;

use super::Definition;
use crate::event::{Event, Kind};
use crate::payload::Payload;
use crate::piece::{Content, Entry, Piece, Role, Surroundings, adapter, rule_file};
use crate::tools::Tools;

pub(super) const DEFINITION: Definition = Definition {
    name: "OpenCode",
    approval: "It asks for no approval.",
    signs: Some(&[".opencode", "opencode.json", "opencode.jsonc"]),
    reads_comments: true,
    shows_user_text: true,
    parse: |payload, _| parse(payload),
    render: super::render_for_adapter,
    pieces,
    trusts: super::has_no_plugin,
};

const RULE_PATH: &str = ".opencode/lspsteer.md";

const TOOLS: Tools = Tools {
    editors: &[("edit", "filePath"), ("write", "filePath"), ("multiedit", "filePath")],
    patch_field: Some("patchText"),
    folder_field: Some("workdir"),
    readers: "read grep glob list lsp webfetch websearch codesearch todoread todowrite question skill task \
              plan_enter plan_exit invalid",
    own_prefixes: &["lspsteer_"],
};

fn parse(payload: &Payload) -> Option<Event> {
    let folder = payload.folder("cwd")?;
    let (input, output, notice) =
        (payload.object("input"), payload.object("output"), payload.object("event"));
    let session = input.text("sessionID").or_else(|| notice.object("properties").text("sessionID"))?;
    let parent = payload.text("parent");
    let call = |source: &Payload| {
        TOOLS.call(&input.text("tool")?, &source.object("args"), input.text("callID"), &folder)
    };
    let name = notice.text("type").or_else(|| payload.text("handler"))?;
    let kind = match (name.as_str(), &parent) {
        ("session.created", None) => Kind::SessionStart,
        ("chat.message", None) => {
            let parts: Vec<Payload> = output.list("parts");
            if parts.iter().all(|part| part.is_true("synthetic")) {
                return None;
            }
            let text = parts.iter().filter_map(|part| part.text("text")).collect();
            Kind::Prompt { id: output.object("message").text("id"), text }
        }
        ("chat.message", Some(_)) => Kind::SubagentStart,
        ("tool.execute.before", _) => Kind::BeforeTool(call(&output)?),
        ("tool.execute.after" | "tool.failed", _) => Kind::AfterTool(call(&input)?),
        ("session.idle", None) if payload.is_true("interrupted") => Kind::Abort,
        ("session.idle", None) => Kind::Stop { running_subagents: None },
        ("session.idle", Some(_)) => Kind::SubagentStop,
        ("session.deleted", None) => Kind::SessionEnd,
        _ => return None,
    };
    let subagent = parent.is_some().then(|| session.clone());
    let mut event = Event { subagent, ..Event::new(parent.unwrap_or(session), folder, kind) };
    event.reaches_model &= name != "tool.failed";
    Some(event)
}

fn pieces(surroundings: &dyn Surroundings) -> Vec<Piece> {
    let program = surroundings.program();
    let config =
        if surroundings.text("opencode.jsonc".into()).is_some() { "opencode.jsonc" } else { "opencode.json" };
    let value = json!({"type": "local", "command": program.server_words(), "enabled": true});
    let entries = vec![
        Entry::Server { parent: "mcp", value },
        Entry::Item { path: &["instructions"], text: RULE_PATH.to_owned() },
    ];
    vec![
        Piece::new(config, Role::Tools, Content::Json(entries)),
        adapter(".opencode/plugins/lspsteer.js", include_str!("opencode.js"), program),
        rule_file(RULE_PATH, "", program),
    ]
}
