//! The program as a user runs it: commands, output formats, config, trust and the daemon's start.
#![cfg(test)]

use lspsteer_testkit::project::Project;
use lspsteer_testkit::tools::Tool;

mod check;
mod checkers;
mod config;
mod formats;
mod manual;
mod start;

const PROGRAM: &str = env!("CARGO_BIN_EXE_lspsteer");

/// A project with no source file, which needs no server.
fn empty_project() -> Project {
    let project = Project::new(PROGRAM);
    project.commit();
    project
}

/// One old error, and an uncommitted change that breaks a file in each of two folders.
fn broken_project() -> Project {
    let project = Project::new(PROGRAM).with_tool(&Tool::TypeScript7.installed());
    project
        .write("tsconfig.json", r#"{ "compilerOptions": { "strict": true, "lib": ["es2022"] } }"#)
        .write("id.ts", "export function id(size: number): number {\n  return size;\n}\n")
        .write("old.ts", "export const old: string = 1;\n")
        .write("api/use.ts", "import { id } from \"../id\";\nid(1);\n")
        .write("web, 100%/use.ts", "import { id } from \"../id\";\n\"🍜\" + id(2);\n")
        .commit();
    project.write("id.ts", "export function id(size: string): number {\n  return size.length;\n}\n");
    project
}
