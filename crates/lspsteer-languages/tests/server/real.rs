//! The workarounds that real servers need. The conformance suite covers ordinary changes.

use lspsteer_core::View;
use lspsteer_testkit::needs;
use lspsteer_testkit::tools::Tool;
use serde_json::json;

use crate::bench::{Bench, PATIENCE, path};

fn bench(tool: Tool, server: &str, files: &[(&str, &str)]) -> Bench {
    let installed = tool.installed();
    let mut bench = Bench::new(server, files);
    bench.set("PATH", installed.search_path());
    installed.variables.iter().for_each(|(name, value)| bench.set(name, value));
    bench
}

async fn typescript_follows_its_configs(tool: Tool) {
    let files = [
        ("app/tsconfig.json", r#"{"files": [], "references": [{"path": "./main.json"}]}"#),
        ("app/main.json", r#"{"extends": "../base.json", "include": ["*.ts", "../far"]}"#),
        (
            "base.json",
            r#"{"compilerOptions": {"bogus": 1, "noUnusedLocals": true, "lib": ["es5"], "types": []}}"#,
        ),
        ("app/a.ts", "import { n } from '../lib/n';\nexport const m: number = n;\n"),
        ("far/f.ts", "const unused = 1;\nexport {};\n"),
        ("lib/n.ts", "export const n = 1;\n"),
        ("lib/tsconfig.json", r#"{"compilerOptions": {"lib": ["es5"], "types": []}}"#),
        ("scripts/s.ts", "const s: string = 1;\nexport { s };\n"),
    ];
    let mut bench = bench(tool, "", &files);
    let old = ["base.json:1:22 error 5023", "far/f.ts:1:7 error 6133", "scripts/s.ts outside"];
    let broken = [&["app/a.ts:2:14 error 2322"], &old[..]].concat();
    let mut server = bench.start();
    assert_eq!(bench.observe(&mut server).await.unwrap(), old);

    bench.write("lib/n.ts", "export const n = '';\n");
    bench.write("unrelated.json", "{}");
    assert_eq!(server.needs_restart(&bench.disk), tool == Tool::TypeScript50);
    bench.delete("unrelated.json");
    assert_eq!(bench.observe(&mut server).await.unwrap(), broken);
    assert_eq!(bench.observe_with(&mut server, &[files[5]]).await.unwrap(), old);
    // Its own config allows this, but the one that imports it does not.
    let unused =
        bench.observe_with(&mut server, &[("lib/n.ts", "const u = 1;\nexport const n = 1;\n")]).await;
    assert_eq!(unused.unwrap(), [old[0], old[1], "lib/n.ts:1:7 error 6133", old[2]]);
    assert_eq!(bench.observe(&mut server).await.unwrap(), broken);
    // The importer is in another folder, and is asked about last.
    bench.write("lib/n.ts", "import '../scripts/s';\nexport const n = 1;\n");
    assert_eq!(bench.observe(&mut server).await.unwrap()[2], "scripts/s.ts:1:7 error 2322");
    server.stop().await;
}

#[needs(TypeScript7)]
#[tokio::test]
async fn typescript_7_follows_its_configs() {
    typescript_follows_its_configs(Tool::TypeScript7).await;
}

#[needs(TypeScript6)]
#[tokio::test]
async fn typescript_6_follows_its_configs() {
    typescript_follows_its_configs(Tool::TypeScript6).await;
}

#[needs(TypeScript50)]
#[tokio::test]
async fn typescript_5_0_without_file_events_follows_its_configs() {
    typescript_follows_its_configs(Tool::TypeScript50).await;
}

#[needs(Vue)]
#[tokio::test]
async fn tsserver_reads_components_through_vue_tsc_and_is_a_gap_without_it() {
    let config =
        r#"{"compilerOptions": {"strict": true, "module": "preserve", "types": [], "skipLibCheck": true}}"#;
    let child = "<script setup lang=\"ts\">\ndefineProps<{ size: number }>();\n</script>\n";
    let parent = "<script setup lang=\"ts\">\nimport Child from './Child.vue';\n</script>\n\
                  <template><Child :size=\"1\" /></template>\n";
    let files = [
        ("tsconfig.json", config),
        ("Child.vue", child),
        ("Parent.vue", parent),
        ("main.ts", "export { default } from './Parent.vue';\n"),
    ];
    let settings = "servers.tsserver.extensions = [\"vue\"]";
    let mut vue = bench(Tool::Vue, settings, &files);
    let packages = Tool::Vue.installed().folder.join("node_modules");
    std::os::unix::fs::symlink(packages, vue.root.join("node_modules")).unwrap();
    let mut server = vue.start();
    assert_eq!(vue.observe(&mut server).await.unwrap(), [""; 0]);
    vue.write("Child.vue", &child.replace("number", "string"));
    assert_eq!(vue.observe(&mut server).await.unwrap(), ["Parent.vue:4:19 error 2322"]);
    assert_eq!(vue.observe_with(&mut server, &[files[1]]).await.unwrap(), [""; 0]);
    vue.write("Child.vue", child);
    vue.write("New.vue", "<script setup lang=\"ts\">\nnowhere();\n</script>\n");
    assert_eq!(vue.observe(&mut server).await.unwrap(), ["New.vue:2:1 error 2304"]);
    server.stop().await;

    let without = bench(Tool::TypeScript6, settings, &files);
    let mut server = without.start();
    let found = without.observe(&mut server).await.unwrap();
    assert_eq!(found, ["Child.vue Failed", "Parent.vue Failed", "main.ts Failed"]);
    server.stop().await;
}

async fn javascript_is_checked_with_no_config(tool: Tool) {
    let files = [
        ("common.js", "exports.one = function (loose) { return loose; };\n"),
        ("global.js", "var shared = null;\n"),
        ("module.mjs", "export const two = 2;\n"),
        ("use.cjs", "const { one } = require('./common');\none(shared);\n"),
        ("use.mjs", "import { two } from './module.mjs';\nimport './later.js';\nawait two;\n"),
    ];
    let mut bench = bench(tool, "", &files);
    bench.write("later.js", "export {};\n");
    let mut server = bench.start();
    assert_eq!(bench.observe(&mut server).await.unwrap(), [""; 0]);
    bench.write("common.js", "exports.other = 1;\n");
    bench.write("module.mjs", "export const other = 2;\n");
    bench.delete("global.js");
    bench.write("new.js", "nowhere();\n");
    let found = bench.observe(&mut server).await.unwrap();
    let places: Vec<_> = found.iter().filter_map(|line| line.split(' ').next()).collect();
    assert_eq!(places, ["new.js:1:1", "use.cjs:1:9", "use.cjs:2:5", "use.mjs:1:10"], "{found:?}");
    bench.write("again.js", "var shared;\nfunction nowhere() {}\n");
    assert_eq!(bench.observe(&mut server).await.unwrap(), [found[1].clone(), found[3].clone()]);
    server.stop().await;
}

#[needs(TypeScript7)]
#[tokio::test]
async fn typescript_7_checks_javascript_with_no_config() {
    javascript_is_checked_with_no_config(Tool::TypeScript7).await;
}

#[needs(TypeScript6)]
#[tokio::test]
async fn typescript_6_checks_javascript_with_no_config() {
    javascript_is_checked_with_no_config(Tool::TypeScript6).await;
}

#[needs(TypeScript50)]
#[tokio::test]
async fn typescript_5_0_checks_javascript_with_no_config() {
    javascript_is_checked_with_no_config(Tool::TypeScript50).await;
}

async fn pyright_follows_its_config(tool: Tool, choice: &str) {
    let files = [
        (
            "pyrightconfig.json",
            r#"{"include": ["app"], "ignore": ["app/*_old.py"], "reportMissingImports": "warning"}"#,
        ),
        (
            "app/a.py",
            "from lib import n\nfrom tide import t\nimport nothing\nm: int = n + t\nloose: list = []\n",
        ),
        ("app/b_old.py", "s: str = 1\n"),
        ("lib.py", "n = 1\n"),
        ("src/tide.py", "t = 1\n"),
    ];
    let mut bench = bench(tool, choice, &files);
    let old = [
        "app/a.py:3:8 warning reportMissingImports",
        "app/b_old.py outside",
        "lib.py outside",
        "src/tide.py outside",
    ];
    let mut server = bench.start();
    assert_eq!(bench.observe(&mut server).await.unwrap(), old);

    // It ignores the event for a file outside `include`.
    bench.write("lib.py", "n = 1.5\n");
    assert_eq!(bench.observe(&mut server).await.unwrap()[1], "app/a.py:4:10 error reportAssignmentType");
    assert_eq!(bench.observe_with(&mut server, &[files[3]]).await.unwrap(), old);

    bench.write("pyrightconfig.json", "{\n\"include\": [\"nowhere\"]}");
    assert!(
        bench.observe(&mut server).await.unwrap().contains(&"pyrightconfig.json:2:2 error config".to_owned())
    );
    bench.write("pyrightconfig.json", "{\n\n]");
    let found = bench.observe(&mut server).await.unwrap();
    assert_eq!(
        (found[0].as_str(), found[3].as_str()),
        ("app/a.py Masked", "pyrightconfig.json:3:1 syntax config")
    );
    server.stop().await;
}

#[needs(Pyright)]
#[tokio::test]
async fn pyright_follows_its_own_config() {
    pyright_follows_its_config(Tool::Pyright, "languages.python.server = \"pyright\"").await;
}

#[needs(Basedpyright)]
#[tokio::test]
async fn basedpyright_reads_pyrights_config_as_pyright_does() {
    pyright_follows_its_config(Tool::Basedpyright, "languages.python.server = \"basedpyright\"").await;
}

#[needs(Pyright)]
#[tokio::test]
async fn pyright_forgets_an_error_that_a_question_made_it_evaluate_again() {
    let files = [("a.py", "v = 1\n"), ("b.py", "from a import v\nt: str = v\n"), ("c.py", "")];
    let mut bench = bench(Tool::Pyright, "languages.python.server = \"pyright\"", &files);
    let mut server = bench.start();
    assert_eq!(bench.observe(&mut server).await.unwrap(), ["b.py:2:10 error reportAssignmentType"]);
    bench.write("c.py", "\n");
    let (view, deadline) = (View::of(bench.disk.clone()), tokio::time::Instant::now() + PATIENCE);
    assert!(!server.types_in_scope(&view, &path("b.py"), 2..=2, deadline).await.unwrap().is_empty());
    bench.write("a.py", "v = ''\n");
    assert_eq!(bench.observe(&mut server).await.unwrap(), [""; 0]);
    server.stop().await;
}

#[needs(Ty)]
#[tokio::test]
async fn ty_finds_a_new_package_and_stops_at_a_wrong_config() {
    let mut bench = bench(Tool::Ty, "", &[("ty.toml", ""), ("a.py", "import dice\n")]);
    let mut server = bench.start();
    assert_eq!(bench.observe(&mut server).await.unwrap(), ["a.py:1:8 error import-not-found"]);
    bench.write("dice/__init__.py", "");
    assert_eq!(bench.observe(&mut server).await.unwrap(), [""; 0]);
    bench.write("ty.toml", "[bogus]\n");
    assert_eq!(
        bench.observe(&mut server).await.unwrap(),
        ["a.py Masked", "dice/__init__.py Masked", "ty.toml:1:1 error config"]
    );
    server.stop().await;
}

#[needs(Go)]
#[tokio::test]
async fn gopls_leaves_out_what_the_build_does_and_a_failed_load_is_a_gap() {
    let wrong = "package a\n\nvar V int = \"\"\n";
    let tagged = format!("//go:build never\n\n{wrong}");
    let files = [
        ("go.mod", "module m\n\ngo 1.25\n\nignore attic\n"),
        ("a.go", wrong),
        ("a_plan9.go", wrong),
        ("deep/attic/a.go", wrong),
        ("tagged.go", &tagged),
        ("testdata/t.go", wrong),
    ];
    let mut bench = bench(Tool::Go, "", &files);
    let mut server = bench.start();
    let found = bench.observe(&mut server).await.unwrap();
    let outside =
        ["a_plan9.go", "deep/attic/a.go", "tagged.go", "testdata/t.go"].map(|file| format!("{file} outside"));
    assert_eq!(found, [&["a.go:3:13 error IncompatibleAssign".to_owned()], &outside[..]].concat());
    bench.write("a.go", "package a\nimport _ \"embed\"\n//go:embed page.html\nvar V string\n");
    assert!(bench.observe(&mut server).await.unwrap()[0].starts_with("a.go:3:12"));
    bench.write("page.html", "");
    assert_eq!(bench.observe(&mut server).await.unwrap(), outside);
    for file in ["a_plan9.go", "deep/attic/a.go"] {
        bench.delete(file);
    }
    bench.write("go.mod", "module m\n\nbogus\n");
    assert_eq!(bench.observe(&mut server).await.unwrap()[..2], ["a.go Masked", "go.mod:3:1 syntax"]);
    server.stop().await;
}

#[needs(Clangd)]
#[tokio::test]
async fn clangd_keeps_the_error_of_an_included_source_that_the_database_does_not_name() {
    let wrong = "int depth = undefined_name;\n";
    let files = [("main.c", "#include \"part.c\"\n"), ("part.c", wrong), ("unused.c", wrong)];
    let mut bench = bench(Tool::Clangd, "", &files);
    let database = json!([{"directory": bench.root, "file": "main.c", "arguments": ["cc", "-c", "main.c"]}]);
    bench.write("compile_commands.json", &database.to_string());
    let mut server = bench.start();
    assert_eq!(
        bench.observe(&mut server).await.unwrap(),
        ["main.c:1:10 error undeclared_var_use", "part.c outside", "unused.c outside"]
    );
    server.stop().await;
}

#[needs(Pyright)]
#[tokio::test]
async fn a_config_that_only_another_checker_reads_is_outside() {
    let files = [("a.py", ""), ("pyrightconfig.json", "{}"), ("ty.toml", "")];
    let mut bench = bench(Tool::Pyright, "languages.python.server = \"pyright\"", &files);
    let mut server = bench.start();
    assert_eq!(bench.observe(&mut server).await.unwrap(), ["ty.toml outside"]);
    bench.write("pyrightconfig.json", "{\n\n]");
    assert_eq!(
        bench.observe(&mut server).await.unwrap(),
        ["a.py Masked", "pyrightconfig.json:3:1 syntax config", "ty.toml outside"]
    );
    server.stop().await;
}
