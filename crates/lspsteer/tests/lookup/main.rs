//! The MCP server and the look-up commands, end to end against real language servers.

#![cfg(test)]

mod commands;
mod completeness;
mod edits;
mod languages;
mod naming;
mod notes;
mod programs;
mod protocol;
mod steering;

use lspsteer_testkit::project::Project;
use lspsteer_testkit::tools::Tool;

const PROGRAM: &str = env!("CARGO_BIN_EXE_lspsteer");
const TSCONFIG: (&str, &str) = (
    "tsconfig.json",
    r#"{"compilerOptions": {"strict": true, "noEmit": true, "types": [], "target": "es2022",
        "module": "esnext", "moduleResolution": "bundler", "lib": ["es2022"]}}"#,
);

/// A committed project whose files all have CRLF line ends.
fn project(tool: Tool, files: &[(&str, &str)]) -> Project {
    let project = Project::new(PROGRAM).with_tool(&tool.installed());
    // A loaded machine must not cost a note its types.
    project.write_user_config("[timeouts]\nafter_edit = 60\n");
    for (path, text) in files {
        project.write(path, crlf(text));
    }
    project.commit();
    project
}

/// As [`project`], for TypeScript 7 with one strict config.
fn typescript_project(files: &[(&str, &str)]) -> Project {
    project(Tool::TypeScript7, &[&[TSCONFIG], files].concat())
}

fn crlf(text: &str) -> String {
    text.replace('\n', "\r\n")
}
