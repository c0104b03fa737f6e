//! Runs every installable profile against its real server, through the `lspsteer` program.
//!
//! Each file in `projects/` is a small project with one old error and the same seven kinds of change.
//! The language's batch checker confirms what each file expects.
#![allow(clippy::unwrap_used)]

mod dotnet_and_dart;
mod fixture;
mod java_builds;
mod trial;
mod yarn;

use lspsteer_testkit::needs;
use lspsteer_testkit::tools::Tool;

use crate::trial::Trial;

const TSC: &str = "tsc --pretty false";

#[needs(TypeScript7)]
#[test]
fn typescript_7() {
    Trial::new("typescript", "typescript", Tool::TypeScript7, TSC).run();
}

#[needs(TypeScript6)]
#[test]
fn typescript_6() {
    Trial::new("typescript", "tsserver", Tool::TypeScript6, TSC).run();
}

#[needs(TypeScript59)]
#[test]
fn typescript_5_9() {
    Trial::new("typescript", "tsserver", Tool::TypeScript59, TSC).run();
}

#[needs(TypeScript50)]
#[test]
fn typescript_5_0() {
    Trial::new("typescript", "tsserver", Tool::TypeScript50, TSC).run();
}

#[needs(Pyright)]
#[test]
fn pyright() {
    Trial::new("python", "pyright", Tool::Pyright, "pyright | grep ' - error'").chosen().run();
}

#[needs(OldestPyright)]
#[test]
fn oldest_pyright() {
    Trial::new("python", "pyright", Tool::OldestPyright, "pyright | grep ' - error'").chosen().run();
}

fn mypy_trial(tool: Tool) -> Trial {
    let config = "[tool.mypy]\nfiles = [\".\"]\npython_version = \"3.11\"\n";
    Trial::new("python", "mypy", tool, "mypy | grep ': error'").with_file("pyproject.toml", config)
}

#[needs(Mypy)]
#[test]
fn mypy() {
    mypy_trial(Tool::Mypy).run();
}

#[needs(OlderMypy)]
#[test]
fn oldest_mypy() {
    mypy_trial(Tool::OlderMypy).run();
}

#[needs(Basedpyright)]
#[test]
fn basedpyright() {
    Trial::new("python", "basedpyright", Tool::Basedpyright, "basedpyright | grep ' - error'").chosen().run();
}

#[needs(Ty)]
#[test]
fn ty() {
    Trial::new("python", "ty", Tool::Ty, "ty check --output-format concise | grep 'error\\['").chosen().run();
}

#[needs(Pylsp)]
#[test]
fn pylsp() {
    Trial::new("python", "pylsp", Tool::Pylsp, "pyflakes .").chosen().without_types().run();
}

#[needs(RustAnalyzer)]
#[test]
fn cargo_with_rust_analyzer() {
    let oracle =
        "cargo check --workspace --all-targets --keep-going --message-format short 2>&1 | grep ': error'";
    Trial::new("rust", "cargo", Tool::RustAnalyzer, oracle).run();
}

#[needs(Go)]
#[test]
fn gopls() {
    Trial::new("go", "gopls", Tool::Go, "go build -gcflags=-e ./... 2>&1").run();
}

#[needs(Clangd)]
#[test]
fn clangd_with_compile_flags() {
    let oracle = "clang -fsyntax-only @compile_flags.txt *.c 2>&1 | grep 'error: '";
    Trial::new("c", "clangd", Tool::Clangd, oracle).run();
}

#[needs(Clangd)]
#[test]
fn clangd_with_a_compilation_database() {
    let oracle = "grep -o 'clang [^,]*cpp' build/compile_commands.json | sh 2>&1 | grep 'error: '";
    Trial::new("cpp", "clangd", Tool::Clangd, oracle).run();
}

#[needs(Svelte, TypeScript6)]
#[test]
fn svelteserver() {
    Trial::new("svelte", "svelteserver", Tool::Svelte, "svelte-check --output machine | grep ' ERROR '")
        .beside(Tool::TypeScript6)
        .run();
}

const JAVAC: &str = "javac -d out -XDshould-stop.ifError=FLOW $(find . -name '*.java') 2>&1 | grep ': error'";

#[needs(Jdtls)]
#[test]
fn jdtls_with_a_plain_folder() {
    Trial::new("java", "jdtls", Tool::Jdtls, JAVAC).run();
}

#[needs(LuaLanguageServer)]
#[test]
fn lua_language_server() {
    let oracle = "lua-language-server --check . --checklevel Warning --logpath ../log --metapath ../meta";
    Trial::new("lua", "lua-language-server", Tool::LuaLanguageServer, oracle).run();
}

#[needs(Dotnet)]
#[test]
fn dotnet() {
    let oracle = "DOTNET_CLI_TELEMETRY_OPTOUT=1 dotnet build --disable-build-servers | grep ': error'";
    Trial::new("csharp", "dotnet", Tool::Dotnet, oracle).run();
}

#[needs(Dart)]
#[test]
fn dart() {
    let oracle = "dart --suppress-analytics analyze --format=machine | grep -v ^INFO | tr '|' :";
    Trial::new("dart", "dart-analyzer", Tool::Dart, oracle).run();
}
