//! Which program is chosen, among stand-ins that are never started as servers.

use std::os::unix::fs::symlink;

use camino::Utf8Path;
use lspsteer_checker::Role;
use lspsteer_core::GapKind;

use crate::bench::{Bench, write_file, write_program};

fn bench(config: &str, files: &[(&str, &str)]) -> Bench {
    let mut bench = Bench::new(config, files);
    bench.set("PATH", format!("{0}/first:{0}/second", bench.scratch));
    bench
}

/// The chosen program, from the scratch folder.
fn chosen(bench: &Bench) -> String {
    let program = bench.resolve().expect("a server").command.program;
    program.strip_prefix(&bench.scratch).expect("a stand-in").to_string()
}

fn install_typescript(modules: &Utf8Path, version: &str) {
    write_file(
        &modules.join("typescript/package.json"),
        &format!("{{\"name\": \"typescript\", \"version\": \"{version}\"}}"),
    );
    write_program(&modules.join("typescript/bin/tsc"), "");
}

#[test]
fn the_project_comes_before_the_path_and_the_path_before_the_cache() {
    let bench = bench("", &[("a.py", "")]);
    assert_eq!(bench.resolve().err().unwrap().kind, GapKind::NotInstalled);
    let cached = bench.folders.servers.join("pyright/node_modules/.bin/pyright-langserver");
    let better_and_better = [
        "the [project]/.venv/bin/pylsp",
        cached.strip_prefix(&bench.scratch).unwrap().as_str(),
        "second/pyright-langserver",
        "second/basedpyright-langserver",
        "first/ty",
        "the [project]/node_modules/.bin/pyright-langserver",
    ];
    for program in better_and_better {
        write_program(&bench.scratch.join(program), "");
        assert_eq!(chosen(&bench), program);
    }
}

#[test]
fn folders_broken_links_and_plain_files_are_skipped() {
    let bench = bench("", &[("a.py", "")]);
    write_file(&bench.scratch.join("first/pyright-langserver"), "");
    std::fs::create_dir(bench.scratch.join("first/ty")).unwrap();
    symlink("nowhere", bench.scratch.join("first/basedpyright-langserver")).unwrap();
    write_program(&bench.scratch.join("second/ty"), "");
    assert_eq!(chosen(&bench), "second/ty");
}

#[test]
fn the_configured_checker_wins_and_an_explicit_choice_never_falls_back() {
    let with_both = |config, files: &[(&str, &str)]| {
        let bench = bench(config, &[&[("a.py", "")], files].concat());
        ["first/pyright-langserver", "second/ty"]
            .iter()
            .for_each(|program| write_program(&bench.scratch.join(program), ""));
        bench
    };
    assert_eq!(chosen(&with_both("", &[("pyproject.toml", "[tool.ty.rules]")])), "second/ty");
    for config in ["languages.python.server = \"basedpyright\"", "servers.ty.path = \"./missing\""] {
        assert_eq!(with_both(config, &[]).resolve().err().unwrap().kind, GapKind::NotInstalled);
    }
}

#[test]
fn the_interpreter_is_the_configs_then_the_nearest_then_the_active_one() {
    let mut bench = bench("", &[("a.py", "")]);
    write_program(&bench.scratch.join("first/pyright-langserver"), "");
    bench.set("VIRTUAL_ENV", bench.scratch.join("active"));
    for python in ["first/python3", "active/bin/python", "the [project]/.venv/bin/python"] {
        write_program(&bench.scratch.join(python), "");
        assert_eq!(bench.resolve().unwrap().interpreter.unwrap(), bench.scratch.join(python));
    }
    bench.write("pyrightconfig.json", "{\"extends\": \"config/base.json\", \"venv\": \"named\"}");
    bench.write("config/base.json", "{\"venvPath\": \"..\"}");
    assert_eq!(bench.resolve().err().unwrap().kind, GapKind::Setup);
    write_program(&bench.root.join("named/bin/python"), "");
    assert_eq!(bench.resolve().unwrap().interpreter.unwrap(), bench.root.join("named/bin/python"));
}

#[test]
fn identity_follows_what_can_change_an_answer() {
    let mut bench = bench("", &[("a.py", "")]);
    write_program(&bench.scratch.join("first/pyright-langserver"), "");
    write_program(&bench.scratch.join("active/bin/python"), "");
    bench.set("VIRTUAL_ENV", bench.scratch.join("active"));
    let mut identity = bench.resolve().unwrap().identity;
    let mut has_changed =
        |bench: &Bench| std::mem::replace(&mut identity, bench.resolve().unwrap().identity) != identity;
    bench.set("LANG", "C");
    bench.write("b.py", "");
    assert!(!has_changed(&bench));
    bench.set("PYTHONPATH", "src");
    assert!(has_changed(&bench));
    write_file(&bench.scratch.join("active/lib/python3.12/site-packages/new.py"), "");
    assert!(has_changed(&bench));
    write_program(&bench.scratch.join("first/pyright-langserver"), "a newer one");
    assert!(has_changed(&bench));
}

#[test]
fn no_other_typescript_stands_in_for_the_projects() {
    let bench = bench("", &[("a.ts", "")]);
    write_program(&bench.scratch.join("first/tsc"), "echo 'Version 7.1.2'");
    assert_eq!(chosen(&bench), "first/tsc");

    install_typescript(&bench.root.join("node_modules"), "6.0.3");
    write_program(&bench.scratch.join("second/tsserver"), "");
    let gap = bench.resolve().err().unwrap();
    assert_eq!(gap.reason, "no tsserver was found beside TypeScript 6.0.3");
    write_program(&bench.root.join("node_modules/typescript/bin/tsserver"), "");
    assert_eq!(chosen(&bench), "the [project]/node_modules/typescript/bin/tsserver");

    install_typescript(&bench.root.join("node_modules"), "7.0.0");
    assert_eq!(chosen(&bench), "the [project]/node_modules/typescript/bin/tsc");
}

#[test]
fn the_server_is_found_beside_a_typescript_that_only_one_package_has() {
    let mut bench =
        bench("", &[("web/package.json", r#"{"devDependencies": {"typescript": "6"}}"#), ("web/a.ts", "")]);
    install_typescript(&bench.root.join("web/node_modules"), "6.0.3");
    write_program(&bench.root.join("web/node_modules/typescript/bin/tsserver"), "");
    bench.install("web/node_modules", "typescript");
    assert_eq!(chosen(&bench), "the [project]/web/node_modules/typescript/bin/tsserver");
}

#[test]
fn a_rustup_proxy_without_its_component_is_not_installed() {
    let bench = bench("", &[("Cargo.toml", ""), ("a.rs", "")]);
    write_program(&bench.scratch.join("first/rustup"), "[ \"$2\" = cargo ] && echo /bin/sh");
    for proxy in ["cargo", "rust-analyzer"] {
        symlink("rustup", bench.scratch.join("first").join(proxy)).unwrap();
    }
    assert_eq!(chosen(&bench), "first/cargo");
    let questions = bench.locate(Role::Navigator).unwrap();
    assert_eq!(questions.err().unwrap().hint, "install it with `lspsteer install rust-analyzer`");
}

#[test]
fn a_gradle_build_needs_a_gradle_that_is_already_here() {
    let wrapper = "distributionUrl=https\\://example.invalid/gradle-9.0-bin.zip\r\n";
    let bench = bench(
        "",
        &[("A.java", ""), ("build.gradle.kts", ""), ("gradle/wrapper/gradle-wrapper.properties", wrapper)],
    );
    write_program(&bench.scratch.join("first/jdtls"), "");
    assert_eq!(bench.resolve().err().unwrap().kind, GapKind::Setup);
    write_file(
        &bench.scratch.join(".gradle/wrapper/dists/gradle-9.0-bin/hash/gradle-9.0/lib/plugins/a.jar"),
        "",
    );
    assert_eq!(chosen(&bench), "first/jdtls");
}

#[test]
fn c_needs_a_compilation_database() {
    let bench = bench("", &[("a.c", "")]);
    write_program(&bench.scratch.join("first/clangd"), "");
    assert_eq!(bench.resolve().err().unwrap().kind, GapKind::Setup);
    write_file(&bench.root.join("build/compile_commands.json"), "[]");
    assert!(
        bench
            .resolve()
            .unwrap()
            .command
            .arguments
            .contains(&format!("--compile-commands-dir={}/build", bench.root))
    );
}
