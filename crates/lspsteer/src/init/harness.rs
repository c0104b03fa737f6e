//! What each harness needs written, and what it will ask the user.

use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_config::Environment;
use lspsteer_hook::{END_TIMEOUT, EVENT_TIMEOUT, OWN_READ_ONLY_TOOLS, STOP_TIMEOUT};
use serde_json::{Value, json};

use super::json::{self, Entry};
use super::piece::{Content, Piece, Role};
use super::plan::Plan;

/// The same everywhere, since Cursor also runs Claude Code's hooks and merges only identical commands.
/// The braces take the here-document that Cursor appends, and `true` makes a missing program harmless.
const COMMAND: &str = "{ lspsteer hook || true; }";
const USER_COMMAND: &str = "{ lspsteer hook --user || true; }";

const RULE: &str = include_str!("files/rule.md");
const RULE_NOTICE: &str = "<!-- Written by `lspsteer init`, which keeps it up to date. Delete this line to keep your own changes. -->";
const CURSOR_RULE_HEADER: &str =
    "---\ndescription: Using lspsteer's notes on type errors\nalwaysApply: true\n---";
const OPENCODE_RULE: &str = ".opencode/lspsteer.md";

/// Codex comes before Pi, whose rule goes into `AGENTS.md` once that exists.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Harness {
    Claude,
    Cursor,
    Codex,
    Gemini,
    Kimi,
    Pi,
    OpenCode,
}

/// Where the harness is started, and by whom.
pub(super) struct Site<'a> {
    pub(super) folder: &'a Utf8Path,
    pub(super) environment: &'a Environment,
}

impl Harness {
    pub(super) const ALL: [Self; 7] =
        [Self::Claude, Self::Cursor, Self::Codex, Self::Gemini, Self::Kimi, Self::Pi, Self::OpenCode];

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Claude => "Claude Code",
            Self::Cursor => "Cursor",
            Self::Codex => "Codex",
            Self::Gemini => "Gemini",
            Self::Kimi => "Kimi",
            Self::Pi => "Pi",
            Self::OpenCode => "OpenCode",
        }
    }

    pub(super) fn flag(self) -> String {
        self.name().trim_end_matches(" Code").to_lowercase()
    }

    pub(super) fn approval(self) -> &'static str {
        match self {
            Self::Claude => {
                "It will ask you to trust the folder and to approve the MCP server. Both default to no."
            }
            Self::Cursor => "Trust the workspace, and enable lspsteer in Cursor's MCP settings.",
            Self::Codex => {
                "It will ask you to trust the folder. It skips hooks until you approve them in /hooks."
            }
            Self::Gemini => {
                "It will ask you to trust the folder, warn once about new hooks, and ask before each MCP tool."
            }
            Self::Kimi => "It will ask you to trust the folder.",
            Self::Pi => "It will ask you to trust the project. Until you have, `pi -p` needs --approve.",
            Self::OpenCode => "It asks for no approval.",
        }
    }

    /// Whether its JSON files may have comments.
    pub(super) fn reads_comments(self) -> bool {
        matches!(self, Self::Cursor | Self::Gemini | Self::OpenCode)
    }

    pub(super) fn is_default_in(self, folder: &Utf8Path) -> bool {
        let signs: &[&str] = match self {
            Self::Claude | Self::Cursor => return true,
            Self::Codex => &[".codex"],
            Self::Gemini => &[".gemini", "GEMINI.md"],
            Self::Kimi => &[".kimi-code"],
            Self::Pi => &[".pi"],
            Self::OpenCode => &[".opencode", "opencode.json", "opencode.jsonc"],
        };
        signs.iter().any(|sign| folder.join(sign).exists())
    }

    /// Rules and user-level files are shared, so they say nothing about this harness in this project.
    pub(super) fn is_wired(self, site: &Site) -> bool {
        self.has_piece(site, |piece| piece.role != Role::Rule && !piece.is_users())
    }

    pub(super) fn has(self, role: Role, site: &Site) -> bool {
        self.has_piece(site, |piece| piece.role == role)
    }

    fn has_piece(self, site: &Site, counts: impl Fn(&Piece) -> bool) -> bool {
        let plan = Plan::new(site.folder, None);
        let is_there = |piece: &Piece| plan.text(&piece.path).is_some_and(|text| piece.is_in(&text));
        self.pieces(site, &plan).iter().any(|piece| counts(piece) && is_there(piece))
    }

    pub(super) fn pieces(self, site: &Site, plan: &Plan) -> Vec<Piece> {
        match self {
            Self::Claude => claude(),
            Self::Cursor => cursor(),
            Self::Codex => codex(),
            Self::Gemini => gemini(plan),
            Self::Kimi => kimi(site.environment),
            Self::Pi => pi(plan),
            Self::OpenCode => opencode(plan),
        }
    }
}

/// No hook has a matcher: any tool that lspsteer does not know may write.
fn claude() -> Vec<Piece> {
    let events = "SessionStart UserPromptSubmit PreToolUse PostToolUse PostToolUseFailure PostToolBatch \
                  SubagentStart SubagentStop Stop SessionEnd";
    // By name: approving the whole server would cover the tools that write.
    let approvals = OWN_READ_ONLY_TOOLS
        .iter()
        .map(|tool| Entry::Item { path: &["permissions", "allow"], text: format!("mcp__lspsteer__{tool}") });
    vec![
        server(".mcp.json", json!({"type": "stdio", "command": "lspsteer", "args": ["mcp"]})),
        hooks(".claude/settings.json", events, group_with_seconds),
        Piece::new(".claude/settings.json", Role::Tools, Content::Json(approvals.collect())),
        // Creating CLAUDE.md would hide the user's AGENTS.md.
        Piece::new(".claude/rules/lspsteer.md", Role::Rule, Content::Whole(format!("{RULE_NOTICE}\n{RULE}"))),
    ]
}

fn cursor() -> Vec<Piece> {
    let events = "sessionStart beforeSubmitPrompt preToolUse postToolUse postToolUseFailure subagentStop stop sessionEnd";
    let arguments = ["mcp", "--root", "${workspaceFolder}"];
    let rule = format!("{CURSOR_RULE_HEADER}\n{RULE_NOTICE}\n{RULE}");
    vec![
        server(".cursor/mcp.json", json!({"type": "stdio", "command": "lspsteer", "args": arguments})),
        hooks(
            ".cursor/hooks.json",
            events,
            |timeout| json!({"command": COMMAND, "timeout": timeout.as_secs()}),
        )
        .with_entry(Entry::Required { name: "version", value: json!(1) }),
        Piece::new(".cursor/rules/lspsteer.mdc", Role::Rule, Content::Whole(rule)),
    ]
}

fn codex() -> Vec<Piece> {
    let events =
        "SessionStart UserPromptSubmit PreToolUse PostToolUse SubagentStart SubagentStop Stop SessionEnd";
    vec![
        Piece::new(".codex/config.toml", Role::Tools, Content::TomlServer),
        hooks(".codex/hooks.json", events, group_with_seconds),
        rule_section("AGENTS.md"),
    ]
}

/// No tool is approved: a project's `tools.allowed` would replace the list in the user's own settings.
fn gemini(plan: &Plan) -> Vec<Piece> {
    let path = ".gemini/settings.json";
    let group = |timeout: Duration| {
        let milliseconds = timeout.as_secs() * 1000;
        json!({"hooks": [{"name": "lspsteer", "type": "command", "command": COMMAND, "timeout": milliseconds}]})
    };
    let settings = plan.text(path.into()).and_then(|text| json::value(&text)).unwrap_or_default();
    let names = &settings["context"]["fileName"];
    let is_plain = |name: &&str| name.ends_with(".md") && !name.contains('/');
    vec![
        server(path, json!({"command": "lspsteer", "args": ["mcp"]})),
        hooks(path, "SessionStart BeforeAgent BeforeTool AfterTool AfterAgent SessionEnd", group),
        rule_section(names.as_str().or(names[0].as_str()).filter(is_plain).unwrap_or("GEMINI.md")),
    ]
}

fn kimi(environment: &Environment) -> Vec<Piece> {
    let events = "SessionStart UserPromptSubmit PreToolUse PostToolUse PostToolUseFailure SubagentStart \
                  SubagentStop Stop SessionEnd";
    let events = events.split_whitespace().map(|event| (event, timeout(event))).collect();
    let own_home = environment.get("KIMI_CODE_HOME").map(Utf8PathBuf::from);
    let home = own_home.or_else(|| Some(Utf8Path::new(environment.get("HOME")?).join(".kimi-code")));
    let config = home.and_then(|home| camino::absolute_utf8(home.join("config.toml")).ok());
    let hooks = Content::TomlHooks { command: USER_COMMAND, events };
    let mut pieces = vec![
        server(".kimi-code/mcp.json", json!({"command": "lspsteer", "args": ["mcp"]})),
        rule_section(".kimi-code/AGENTS.md"),
    ];
    pieces.extend(config.map(|path| Piece::new(path, Role::Hooks, hooks)));
    pieces
}

fn pi(plan: &Plan) -> Vec<Piece> {
    // Pi reads CLAUDE.md only while there is no AGENTS.md, so creating that would hide it.
    let only_claude = plan.text("AGENTS.md".into()).is_none() && plan.text("CLAUDE.md".into()).is_some();
    let extension = Content::Whole(include_str!("files/pi.ts").to_owned());
    vec![
        server(".pi/mcp.json", json!({"command": "lspsteer", "args": ["mcp"], "exposure": "direct"})),
        Piece::new(".pi/extensions/lspsteer.ts", Role::Hooks, extension),
        rule_section(if only_claude { "CLAUDE.md" } else { "AGENTS.md" }),
    ]
}

fn opencode(plan: &Plan) -> Vec<Piece> {
    let config =
        if plan.text("opencode.jsonc".into()).is_some() { "opencode.jsonc" } else { "opencode.json" };
    let value = json!({"type": "local", "command": ["lspsteer", "mcp"], "enabled": true});
    let entries = vec![
        Entry::Server { parent: "mcp", value },
        Entry::Item { path: &["instructions"], text: OPENCODE_RULE.to_owned() },
    ];
    let plugin = Content::Whole(include_str!("files/opencode.js").to_owned());
    vec![
        Piece::new(config, Role::Tools, Content::Json(entries)),
        Piece::new(".opencode/plugins/lspsteer.js", Role::Hooks, plugin),
        Piece::new(OPENCODE_RULE, Role::Rule, Content::Whole(format!("{RULE_NOTICE}\n{RULE}"))),
    ]
}

fn server(path: &str, value: Value) -> Piece {
    Piece::new(path, Role::Tools, Content::Json(vec![Entry::Server { parent: "mcpServers", value }]))
}

fn hooks(path: &str, events: &'static str, value: impl Fn(Duration) -> Value) -> Piece {
    let entry = |event| Entry::Hook { event, value: value(timeout(event)) };
    Piece::new(path, Role::Hooks, Content::Json(events.split_whitespace().map(entry).collect()))
}

fn rule_section(path: &str) -> Piece {
    Piece::new(path, Role::Rule, Content::Section(RULE))
}

fn group_with_seconds(timeout: Duration) -> Value {
    json!({"hooks": [{"type": "command", "command": COMMAND, "timeout": timeout.as_secs()}]})
}

fn timeout(event: &str) -> Duration {
    match event {
        "Stop" | "stop" | "AfterAgent" => STOP_TIMEOUT,
        "SessionEnd" | "sessionEnd" => END_TIMEOUT,
        _ => EVENT_TIMEOUT,
    }
}
