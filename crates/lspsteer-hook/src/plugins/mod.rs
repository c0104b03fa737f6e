//! Makes the plugins in the repository's `plugins` folder from the pieces that `init` writes, and keeps them so.
//! `UPDATE_EXPECT=1` rewrites them.

use std::collections::BTreeMap;
use std::fs;

use camino::Utf8Path;
use lspsteer_config::Environment;
use serde_json::{Value, json};

use crate::Harness;
use crate::piece::{Content, Entry, RULE, Role, Surroundings};
use crate::program::Program;

const VERSION: &str = env!("CARGO_PKG_VERSION");
const DESCRIPTION: &str = "Tells the agent exactly what its change broke, anywhere in the project";
/// As npm names systems and processors.
const PLATFORMS: [(&str, &str); 4] =
    [("darwin", "arm64"), ("darwin", "x64"), ("linux", "arm64"), ("linux", "x64")];

/// A project with no files, in which lspsteer is this plugin's.
struct Plugin {
    harness: Harness,
    program: Program,
    environment: Environment,
}

impl Surroundings for Plugin {
    fn environment(&self) -> &Environment {
        &self.environment
    }

    fn program(&self) -> Program {
        self.program
    }

    fn text(&self, _: &Utf8Path) -> Option<String> {
        None
    }

    fn json(&self, _: &Utf8Path) -> Option<Value> {
        None
    }
}

impl Plugin {
    fn new(harness: Harness, program: Program) -> Self {
        Self { harness, program, environment: Environment::default() }
    }

    fn content(&self, role: Role) -> Content {
        self.harness.pieces(self).into_iter().find(|piece| piece.role == role).unwrap().content
    }

    fn json(&self, role: Role) -> Value {
        let Content::Json(entries) = self.content(role) else { panic!("{:?} has no JSON", self.harness) };
        let mut file = json!({});
        for entry in entries {
            match entry {
                Entry::Server { parent, value } => file[parent]["lspsteer"] = value,
                Entry::Hook { event, value } => file["hooks"][event] = json!([value]),
                Entry::Required { name, value } => file[name] = value,
                Entry::Item { .. } => {}
            }
        }
        file
    }

    fn server(&self, options: &[&str]) -> Value {
        let mut file = self.json(Role::Tools);
        let arguments = file["mcpServers"]["lspsteer"]["args"].as_array_mut().unwrap();
        arguments.extend(options.iter().map(|option| json!(option)));
        file
    }

    fn whole(&self, role: Role) -> String {
        let Content::Whole(text) = self.content(role) else { panic!("{:?} has no file", self.harness) };
        text.split_inclusive('\n').filter(|line| !line.contains(crate::piece::OWN_FILE_MARK)).collect()
    }
}

fn files() -> BTreeMap<String, String> {
    let claude = Plugin::new(Harness::Claude, Program::InPlugin("${CLAUDE_PLUGIN_ROOT}"));
    let cursor = Plugin::new(Harness::Cursor, Program::InPlugin("${CURSOR_PLUGIN_ROOT}"));
    let gemini = Plugin::new(Harness::Gemini, Program::InPlugin("${extensionPath}"));
    let pi = Plugin::new(Harness::Pi, Program::OnPath);

    let owner = json!({"name": "lspsteer"});
    let manifest = json!({"name": "lspsteer", "version": VERSION, "description": DESCRIPTION, "author": owner, "license": "MIT"});
    let marketplace = |source: &str| {
        let plugin = json!({"name": "lspsteer", "source": source, "description": DESCRIPTION});
        json!({"name": "lspsteer", "owner": owner, "metadata": {"description": DESCRIPTION}, "plugins": [plugin]})
    };
    let name = |(system, processor)| format!("@lspsteer/{system}-{processor}");
    let programs: Value = PLATFORMS.into_iter().map(|platform| (name(platform), VERSION)).collect();
    let dependent = json!({"name": "lspsteer-plugin", "version": VERSION, "optionalDependencies": programs});
    // Claude Code installs a plugin's packages only from a lockfile.
    let mut lockfile = json!({"name": "lspsteer-plugin", "version": VERSION, "lockfileVersion": 3, "packages": {"": dependent}});
    for platform @ (system, processor) in PLATFORMS {
        lockfile["packages"][format!("node_modules/{}", name(platform))] =
            json!({"version": VERSION, "optional": true, "os": [system], "cpu": [processor]});
    }

    let json = [
        (".claude-plugin/marketplace.json", marketplace("./plugins/claude")),
        ("plugins/claude/.claude-plugin/plugin.json", manifest.clone()),
        ("plugins/claude/.mcp.json", claude.server(&["--plugin"])),
        ("plugins/claude/hooks/hooks.json", claude.json(Role::Hooks)),
        ("plugins/claude/package.json", dependent),
        ("plugins/claude/package-lock.json", lockfile),
        (".cursor-plugin/marketplace.json", marketplace("plugins/cursor")),
        ("plugins/cursor/.cursor-plugin/plugin.json", manifest),
        ("plugins/cursor/mcp.json", cursor.server(&["--plugin", "--trusted"])),
        ("plugins/cursor/hooks/hooks.json", cursor.json(Role::Hooks)),
        (
            "plugins/gemini/gemini-extension.json",
            json!({
                "name": "lspsteer", "version": VERSION, "description": DESCRIPTION, "contextFileName": "GEMINI.md",
                "mcpServers": gemini.server(&["--plugin", "--trusted"])["mcpServers"],
            }),
        ),
        ("plugins/gemini/hooks/hooks.json", gemini.json(Role::Hooks)),
        (
            "plugins/pi/package.json",
            json!({
                "name": "pi-lspsteer", "version": VERSION, "description": DESCRIPTION, "license": "MIT", "type": "module",
                "keywords": ["pi-package"], "pi": {"extensions": ["./index.ts"]},
                "peerDependencies": {"@earendil-works/pi-coding-agent": "*"}, "optionalDependencies": programs,
            }),
        ),
    ];
    let text = [
        ("plugins/cursor/rules/lspsteer.mdc", cursor.whole(Role::Rule)),
        ("plugins/gemini/GEMINI.md", RULE.to_owned()),
        ("plugins/pi/extension.ts", pi.whole(Role::Hooks)),
        ("plugins/pi/index.ts", include_str!("pi_package.ts").to_owned()),
        ("plugins/pi/rule.md", RULE.to_owned()),
    ];
    let launchers = ["claude", "cursor", "gemini", "pi"]
        .map(|plugin| (format!("plugins/{plugin}/bin/lspsteer"), include_str!("launcher.sh").to_owned()));
    let json = json.map(|(path, value)| (path, format!("{value:#}\n")));
    json.into_iter().chain(text).map(|(path, text)| (path.to_owned(), text)).chain(launchers).collect()
}

#[test]
fn the_plugins_are_what_init_would_write() {
    let repository = Utf8Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    for (name, text) in files() {
        let path = repository.join(&name);
        if std::env::var_os("UPDATE_EXPECT").is_some() {
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(&path, &text).unwrap();
            if name.ends_with("bin/lspsteer") {
                lspsteer_os::make_executable(&path).unwrap();
            }
        }
        assert!(
            fs::read_to_string(&path).is_ok_and(|own| own == text),
            "{name} is out of date; UPDATE_EXPECT=1 rewrites it"
        );
    }
}
