//! Runs an agent's real CLI against a scripted model.

use lspsteer_testkit::project::{Project, run};
use lspsteer_testkit::tools::Tool;
use serde_json::{Value, json};

pub(crate) const RULE: &str = "`incomplete` is not a pass: some files";

/// Gives what was new in each request to the model. `options` are those of `drive.py`.
pub(crate) fn play(project: &Project, agent: Tool, script: &Value, options: &[&str]) -> Vec<String> {
    let name = match agent {
        Tool::ClaudeCode => "claude".to_owned(),
        Tool::QwenCode => "qwen".to_owned(),
        _ => format!("{agent:?}").to_lowercase(),
    };
    let installed = agent.installed();
    project.write("../script.json", script.to_string()).shell("rm -rf ../out");
    let mut command = project.command("python3");
    command.arg("-B").arg(format!("{}/agents/drive.py", crate::FIXTURES)).arg(&name);
    command.args(["--cli", installed.program(&name).as_str(), "--project", ".", "--timeout", "300"]);
    command.args(["--script", "../script.json", "--out", "../out"]);
    let folders: String = installed.path.iter().map(|folder| format!("{folder}:")).collect();
    command.args(["--env", &format!("PATH={folders}{}", project.variables["PATH"])]);
    for name in ["LSPSTEER_HOME", "LSPSTEER_TIMEOUTS_AFTER_EDIT"] {
        command.args(["--env", &format!("{name}={}", project.variables[name])]);
    }
    let ran = run(command.args(options), "");
    assert_eq!(
        ran.status,
        0,
        "{ran:#?}\n{}\n{}",
        project.read("../out/stderr.txt"),
        project.read("../out/sent.txt")
    );
    project.read("../out/sent.txt").split("=== request").skip(1).map(str::to_owned).collect()
}

pub(crate) fn tool(name: &str, input: &Value) -> Value {
    json!({"tool": name, "input": input})
}

pub(crate) fn stop() -> Value {
    json!({"text": "Done."})
}
