//! `doctor` with real servers, and with each thing that can be wrong.

use lspsteer_testkit::needs;
use lspsteer_testkit::project::{Output, Project};
use lspsteer_testkit::tools::Tool;

use crate::{cached, project, stand_in};

/// Also asserts that it leaves nothing in the project, and no daemon.
fn doctor(project: &Project) -> Output {
    let files = || project.shell("git status --porcelain --ignored --untracked-files=all");
    let before = files();
    let output = project.lspsteer(&["doctor"]);
    assert_eq!((files(), project.daemon_pid()), (before, None), "{output:#?}");
    output
}

#[track_caller]
fn assert_says(output: &Output, status: i32, parts: &[&str]) {
    assert!(
        output.status == status && parts.iter().all(|part| output.stdout.contains(part)),
        "{}{output:?}",
        output.stdout
    );
}

fn finds_the_known_error(tool: Tool, server: &str, files: &[(&str, &str)]) {
    let tool = tool.installed();
    let project = project().with_tool(&tool);
    for (path, text) in files {
        project.write(path, text);
    }
    let output = doctor(&project);
    let is_proof = |line: &str| {
        line.starts_with("ok")
            && line.contains(&format!(": {server} ("))
            && line.ends_with("found a known error")
    };
    assert!(output.status == 0 && output.stdout.lines().any(is_proof), "{}", output.stdout);
}

#[needs(Basedpyright, Pylsp, Pyright, Ty)]
#[test]
fn each_python_server_is_proved() {
    let servers = [
        (Tool::Pyright, "pyright"),
        (Tool::Basedpyright, "basedpyright"),
        (Tool::Ty, "ty"),
        (Tool::Pylsp, "pylsp"),
    ];
    for (tool, server) in servers {
        finds_the_known_error(
            tool,
            server,
            &[("a.py", ""), ("lspsteer.toml", &format!("languages.python.server = '{server}'"))],
        );
    }
}

#[needs(Clangd, Go, Jdtls, RustAnalyzer)]
#[test]
fn each_compiled_language_is_proved() {
    let manifest = "[package]\nname = \"a\"\nversion = \"0.1.0\"\n";
    finds_the_known_error(Tool::RustAnalyzer, "cargo", &[("Cargo.toml", manifest), ("src/lib.rs", "")]);
    finds_the_known_error(Tool::Go, "gopls", &[("api/go.mod", "module a\n"), ("api/a.go", "package a\n")]);
    finds_the_known_error(Tool::Clangd, "clangd", &[("compile_flags.txt", ""), ("a.c", "")]);
    finds_the_known_error(Tool::Jdtls, "jdtls", &[("A.java", "")]);
}

#[needs(LuaLanguageServer, Svelte)]
#[test]
fn svelte_and_lua_are_proved() {
    finds_the_known_error(Tool::Svelte, "svelteserver", &[("A.svelte", "")]);
    finds_the_known_error(Tool::LuaLanguageServer, "lua-language-server", &[("a.lua", "")]);
}

#[needs(TypeScript6, TypeScript7)]
#[test]
fn the_server_tried_is_the_projects_own() {
    let (on_path, own) = (Tool::TypeScript7.installed(), Tool::TypeScript6.installed());
    let project = project().with_tool(&on_path);
    project.write("web/tsconfig.json", "{}").write("web/a.ts", "").write(".gitignore", "node_modules\n");
    project.write("web/package.json", r#"{"devDependencies": {"typescript": "^6"}}"#);
    project.write("web/package-lock.json", "{}");
    std::os::unix::fs::symlink(own.folder.join("node_modules"), project.root.join("web/node_modules"))
        .unwrap();
    let proof = format!("tsserver ({}/node_modules/typescript/bin/tsserver) found a known error", own.folder);
    assert_says(&doctor(&project), 0, &[&proof]);
}

#[test]
fn a_missing_server_fails_with_the_command_that_installs_it() {
    let project = project().without_servers();
    project.write("a.ts", "").write("b.vue", "");
    let parts = [
        "FAIL typescript:",
        "`lspsteer install typescript`",
        "FAIL vue:",
        "run `lspsteer init`",
        "2 things need fixing.",
    ];
    assert_says(&doctor(&project), 1, &parts);
    assert_eq!(cached(&project), [""; 0]);
}

#[needs(TypeScript7)]
#[test]
fn a_server_that_only_starts_is_not_enough_and_does_not_stop_the_others() {
    let tool = Tool::TypeScript7.installed();
    let project = project().with_tool(&tool).with_variable("LSPSTEER_LANGUAGES_PYTHON_SERVER", "ty");
    project.write("a.py", "").write("a.ts", "");
    stand_in(&project, "ty", "exit 9");
    assert_says(
        &doctor(&project),
        1,
        &["FAIL python: ty (", "status 9", "`lspsteer install ty`", "ok   typescript:", "1 thing needs"],
    );
}

#[needs(Pyright)]
#[test]
fn a_server_whose_settings_hide_errors_fails() {
    let tool = Tool::Pyright.installed();
    let project = project().with_tool(&tool).with_variable("LSPSTEER_LANGUAGES_PYTHON_SERVER", "pyright");
    project
        .write("a.py", "")
        .write_user_config("servers.pyright.settings.python.analysis.typeCheckingMode = 'off'");
    assert_says(&doctor(&project), 1, &["FAIL python: pyright (", "it missed a known error"]);
}

#[test]
fn a_bad_or_untrusted_config_fails_and_its_program_is_not_run() {
    let project = project().without_servers();
    project.write("lspsteer.toml", "warnigns = true\n");
    assert_says(&doctor(&project), 1, &["FAIL config:", "`warnings`"]);

    stand_in(&project, "own-server", "");
    project.write("a.py", "").write("lspsteer.toml", "servers.pyright.path = 'own-server'\n");
    assert_says(&doctor(&project), 1, &["FAIL config:", "lspsteer trust"]);
    assert_eq!(crate::calls(&project), [""; 0]);
}

#[test]
fn the_wiring_of_agents_is_checked() {
    let project = project().without_servers();
    project.lspsteer(&["init", "--claude"]).succeeded();
    assert_says(&doctor(&project), 0, &["it is wired to lspsteer", "Nothing needs fixing."]);
    project.write(".mcp.json", "{");
    assert_says(&doctor(&project), 1, &["FAIL", ".mcp.json"]);
}

#[needs(TypeScript7)]
#[test]
fn auto_install_lets_it_install_unasked() {
    let tool = Tool::TypeScript7.installed();
    let project = project().without_servers();
    project.write("a.ts", "").write_user_config("auto_install = true\n");
    let node = crate::project().shell("node -p process.execPath");
    stand_in(&project, "node", &format!("exec '{}' \"$@\"", node.trim()));
    stand_in(&project, "npm", &format!("/bin/ln -s '{}/node_modules' .", tool.folder));
    assert_says(&doctor(&project), 0, &["Installed typescript", "ok   typescript:"]);
}

#[needs(TypeScript7)]
#[test]
fn each_part_has_its_checker_and_its_old_errors_and_one_with_no_packages_fails() {
    let project = project().with_tool(&Tool::TypeScript7.installed());
    project.write("tsconfig.json", "{}").write("a.ts", "export const size: string = 1;\n").commit();
    assert_says(&doctor(&project), 0, &["typescript: tsc 7.1.2: 1 file, 1 old error; the gate can block"]);
    project.write("package.json", r#"{"dependencies": {"buoy": "1"}}"#).write("a.ts", "import 'buoy';\n");
    assert_says(
        &doctor(&project),
        1,
        &["the gate cannot block", "2 files would go unchecked", "npm install"],
    );
}
