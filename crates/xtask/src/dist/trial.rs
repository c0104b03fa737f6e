//! Installs what `dist` wrote as a user would, with no Rust on `PATH`, and puts each install to work.

use std::fs;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_os::RealPath;
use serde_json::{Value, json};

use super::VERSION;
use super::platform::{OLDEST_GLIBC, Platform};
use crate::run::{Run, target_folder};
use crate::tools::{self, Set};

/// A project with TypeScript, and a user who has only Node, Python and the system's tools.
struct Bench {
    root: Utf8PathBuf,
    variables: Vec<(&'static str, String)>,
}

pub(crate) fn try_packages() -> Result<()> {
    let tools = tools::install(Set::Basic).and_then(|_| tools::install(Set::Packers))?;
    let (dist, platform) = (target_folder().join("dist"), Platform::of_this_machine()?);
    let portable = format!("-manylinux_2_{OLDEST_GLIBC}_");
    let is_portable = fs::read_to_string(dist.join("SHA256SUMS"))?.contains(&portable);
    ensure!(is_portable || !platform.is_linux(), "the program needs a later glibc than 2.{OLDEST_GLIBC}");
    let own = platform.npm_package();
    let packages = json!({
        "private": true,
        "devDependencies": {"lspsteer": format!("file:{dist}/lspsteer-{VERSION}.tgz")},
        // Nothing is in a registry before it is released.
        "overrides": {&own: format!("file:{dist}/{}-{VERSION}.tgz", own.replace('@', "").replace('/', "-"))},
    });
    let mut for_pnpm = packages.clone();
    for_pnpm["pnpm"]["overrides"] = packages["overrides"].clone();
    let installs = [
        (
            r#"python3 -m venv .venv; .venv/bin/pip install --quiet --no-index "$DIST"/*.whl"#,
            None,
            ".venv/bin/lspsteer",
        ),
        (
            "npm install --offline --no-audit --no-fund --no-update-notifier --ignore-scripts",
            Some(&packages),
            "node_modules/.bin/lspsteer",
        ),
        (
            r#""$TOOLS"/pnpm/node_modules/.bin/pnpm install --offline --silent"#,
            Some(&for_pnpm),
            "node_modules/.bin/lspsteer",
        ),
        (r#"LSPSTEER_DOWNLOAD_URL="file://$DIST" sh "$DIST/install.sh""#, None, "lspsteer"),
    ];
    for (install, manifest, program) in installs {
        eprintln!("xtask: trying `{install}`");
        let scratch = tempfile::Builder::new().prefix("lspsteer-trial-").tempdir()?;
        let bench = Bench::new(&Utf8PathBuf::try_from(scratch.path().to_owned())?.real()?, &tools, &dist)?;
        if let Some(manifest) = manifest {
            fs::write(bench.root.join("package.json"), manifest.to_string())?;
        }
        if program == "lspsteer" {
            bench.refuse_bad_installs()?;
        }
        bench.shell(install)?;
        let outcome = bench.work(program);
        bench.shell(&format!("{program} stop")).and(outcome)?;
        if program.starts_with("node_modules") {
            bench.refuse_other_platform()?;
        }
    }
    Ok(())
}

impl Bench {
    fn new(scratch: &Utf8Path, tools: &Utf8Path, dist: &Utf8Path) -> Result<Self> {
        let (root, programs) = (scratch.join("project"), scratch.join("programs"));
        fs::create_dir(&root).and(fs::create_dir(&programs))?;
        let links = r#"ln -s "$(node -p process.execPath)" "$(command -v npm)" "$(command -v git)" .
            ln -s "$(python3 -c 'import sys; print(sys.executable)')" python3
            for name in cat chmod cp curl dirname env grep gzip ls mkdir mktemp mv readlink rm sed sh sha256sum shasum tar uname; do
              if found=$(command -v $name); then ln -s "$found" .; fi
            done"#;
        Command::new("sh").args(["-ec", links]).current_dir(&programs).run()?;
        let variables = vec![
            ("HOME", scratch.join("home").into_string()),
            ("PATH", format!("{programs}:{scratch}/home/.local/bin:{tools}/typescript-7/node_modules/.bin")),
            ("LSPSTEER_HOME", scratch.join("state").into_string()),
            ("LSPSTEER_TIMEOUTS_AFTER_EDIT", "60".to_owned()),
            ("DIST", dist.to_string()),
            ("TOOLS", tools.to_string()),
        ];
        let bench = Self { root, variables };
        bench.shell(
            r#"mkdir "$HOME"; git init -q
            printf 'node_modules\n.venv\n' > .gitignore
            echo '{"compilerOptions": {"strict": true}}' > tsconfig.json
            echo 'export const depth: number = 1;' > sea.ts
            git add -A; git -c user.name=a -c user.email=a@example.invalid commit -qm start"#,
        )?;
        Ok(bench)
    }

    /// `demo`, `init`, a turn through the hook that it wrote, its MCP entry, and `check`.
    fn work(&self, program: &str) -> Result<()> {
        self.expect(&format!("{program} demo"), "2 new errors")?;
        self.expect(&format!("{program} init --claude 2>&1 | grep -c warning || true"), "0")?;
        let config =
            |name: &str| anyhow::Ok(serde_json::from_slice::<Value>(&fs::read(self.root.join(name))?)?);
        let settings = config(".claude/settings.json")?;
        let hook =
            settings["hooks"]["Stop"][0]["hooks"][0]["command"].as_str().context("init wrote no hook")?;
        let event = |name: &str| {
            let payload = json!({
                "hook_event_name": name, "session_id": "one", "cwd": self.root, "prompt": "Go on.",
                "tool_name": "Write", "tool_use_id": "1", "tool_input": {"file_path": "sea.ts"},
            });
            format!("{hook} <<'END'\n{payload}\nEND")
        };
        self.shell(&event("UserPromptSubmit")).and(self.shell(&event("PreToolUse")))?;
        fs::write(self.root.join("sea.ts"), "export const depth: number = 'deep';\n")?;
        self.expect(&event("PostToolUse"), "sea.ts:1:14")?;
        // With no Node to be found, a launcher would fail.
        self.shell("mv ../programs/node ../node")?;
        let hook_needs_no_node = self.expect(&event("Stop"), "lspsteer: ");
        self.shell("mv ../node ../programs/node").and(hook_needs_no_node)?;

        let server = &config(".mcp.json")?["mcpServers"]["lspsteer"];
        let words = [&server["command"]].into_iter().chain(server["args"].as_array().into_iter().flatten());
        let words: Vec<_> = words.filter_map(Value::as_str).map(|word| format!("'{word}'")).collect();
        let client = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "a", "version": "1"}});
        let greeting = json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": client});
        self.expect(&format!("echo '{greeting}' | {}", words.join(" ")), VERSION)?;
        self.expect(&format!("{program} check || echo status $?"), "status 1")
    }

    fn refuse_other_platform(&self) -> Result<()> {
        let pretend = r#"Object.defineProperty(process, "platform", { value: "aix" }); require("lspsteer/launcher.js")"#;
        self.expect_one_line(&format!("node -e '{pretend}'"), "there is no binary for aix-")
    }

    fn refuse_bad_installs(&self) -> Result<()> {
        self.shell(
            r#"mkdir ../other ../damaged; printf '#!/bin/sh\necho Haiku' > ../other/uname; chmod +x ../other/uname
            cp "$DIST"/SHA256SUMS "$DIST"/*.tar.gz ../damaged; for archive in ../damaged/*.gz; do echo >> "$archive"; done"#,
        )?;
        let install = r#"TMPDIR="$HOME" sh "$DIST/install.sh""#;
        self.expect_one_line(
            &format!(r#"PATH="$PWD/../other:$PATH" {install}"#),
            "there is no binary for Haiku",
        )?;
        self.expect_one_line(
            &format!(r#"LSPSTEER_DOWNLOAD_URL="file://$HOME/none" {install}"#),
            "cannot download",
        )?;
        self.expect_one_line(
            &format!(r#"LSPSTEER_DOWNLOAD_URL="file://$PWD/../damaged" {install}"#),
            "does not match",
        )?;
        let left = self.shell(r#"ls -A "$HOME""#)?;
        ensure!(left.is_empty(), "a failed install left {left}");
        Ok(())
    }

    fn expect_one_line(&self, failing: &str, text: &str) -> Result<()> {
        let printed = self.shell(&format!("! {failing} 2>&1"))?;
        ensure!(printed.lines().count() == 1 && printed.contains(text), "`{failing}` printed:\n{printed}");
        Ok(())
    }

    fn expect(&self, script: &str, text: &str) -> Result<()> {
        let printed = self.shell(script)?;
        ensure!(printed.contains(text), "`{script}` did not print {text:?}, but:\n{printed}");
        Ok(())
    }

    fn shell(&self, script: &str) -> Result<String> {
        let variables = self.variables.iter().map(|(name, value)| (name, value));
        Command::new("/bin/sh")
            .args(["-ec", script])
            .current_dir(&self.root)
            .env_clear()
            .envs(variables)
            .read()
    }
}
