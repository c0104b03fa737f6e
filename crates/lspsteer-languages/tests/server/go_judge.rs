//! Go's judge against the real `go`.

use std::collections::BTreeMap;
use std::process::Command;
use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_checker::{Host, Report, Role, Workspace};
use lspsteer_core::{Gap, GapKind, Observation, View};
use lspsteer_testkit::needs;
use lspsteer_testkit::tools::Tool;

use crate::bench::{Bench, path, write_file};

const MODULE: (&str, &str) = ("go.mod", "module m\n\ngo 1.25\n\nignore ./attic\n");
const WRONG: &str = "package p\nvar V int = \"\"\n";
const CLEAN: [&str; 0] = [];

fn bench(config: &str, files: &[(&str, &str)]) -> Bench {
    let installed = Tool::Go.installed();
    let mut bench = Bench::new(config, files);
    bench.set("PATH", installed.search_path());
    installed.variables.iter().for_each(|(name, value)| bench.set(name, value));
    bench
}

fn contents(folder: &Utf8Path) -> BTreeMap<Utf8PathBuf, Vec<u8>> {
    let entries = folder.read_dir_utf8().unwrap().map(|entry| entry.unwrap().into_path());
    let read = |path: Utf8PathBuf| match std::fs::read(&path) {
        Ok(bytes) => [(path, bytes)].into(),
        Err(_) => contents(&path),
    };
    entries.flat_map(read).collect()
}

/// Also asserts that the project is as it was.
async fn judge(bench: &Bench) -> Result<Report, Gap> {
    let (root, private) = (bench.root.clone(), bench.scratch.join("private"));
    let before = contents(&root);
    let workspace = Workspace { root: root.clone(), live_root: root, private, on_spawn: Arc::new(|_| {}) };
    let host = Host { root: &bench.root, environment: &bench.environment, folders: &bench.folders };
    let unit = bench.plan().into_iter().find(|unit| unit.language == "go").unwrap();
    let mut checker = unit.locate(Role::Judge, &host).unwrap()?.program.start(&workspace, &bench.disk)?;
    let report = checker.observe(&View::of(bench.disk.clone()), &[]).await;
    assert_eq!(contents(&bench.root), before);
    report
}

/// A line for each file that is not final and clean, then the errors with no file.
async fn summary(bench: &Bench) -> Vec<String> {
    let report = judge(bench).await.unwrap();
    let mut lines = Vec::new();
    for (file, observation) in &report.files {
        let mut words = Vec::from_iter(observation.gap().map(|gap| format!("{:?}", gap.kind)));
        words.extend((*observation == Observation::Outside).then(|| "outside".to_owned()));
        for found in observation.diagnostics() {
            words.push(format!("{}@{}:{}", found.code, found.range.start.line, found.range.start.column));
        }
        lines.extend((!words.is_empty()).then(|| format!("{file} {}", words.join(" "))));
    }
    lines.into_iter().chain(report.project.into_iter().map(|found| found.message)).collect()
}

#[needs(Go)]
#[tokio::test]
async fn each_file_is_checked_masked_or_outside() {
    let many: String = (0..12).map(|number| format!("var V{number} int = \"\"\n")).collect();
    let bench = bench(
        "",
        &[
            MODULE,
            ("attic/a.go", WRONG),
            ("base/a.go", "\u{feff}package p; /*é*/ var V int = \"é\"\r\nvar /*🍜*/ W = nowhere\r\n"),
            ("base/a_plan9.go", WRONG),
            ("base/a_test.go", "package p\nvar T string = W2\n"),
            ("base/user_service.go", "package p\n"),
            ("many/a.go", &format!("package p\n{many}")),
            ("parse/a.go", "package p\nfunc {\n"),
            ("parse/b.go", WRONG),
            ("user/a.go", "package p\nimport _ \"m/base\"\n"),
        ],
    );
    let mut found = summary(&bench).await;
    assert_eq!(found.remove(4).matches("IncompatibleAssign").count(), 12);
    let expected = [
        "attic/a.go outside",
        "base/a.go IncompatibleAssign@1:30 UndeclaredName@2:15",
        "base/a_plan9.go outside",
        "base/a_test.go UndeclaredName@2:16",
        "parse/a.go Masked @2:6",
        "parse/b.go Masked",
        "user/a.go Masked",
    ];
    assert_eq!(found, expected);
    let report = judge(&bench).await.unwrap();
    let ends = report.files[&path("base/a.go")].diagnostics().iter().map(|found| found.range.end.column);
    assert_eq!(ends.collect::<Vec<_>>(), [33, 22]);
}

#[needs(Go)]
#[tokio::test]
async fn errors_of_loading_are_at_every_import_and_hide_no_other_package() {
    let import = |path: &str| format!("package p\nimport _ \"{path}\"\n");
    let bench = bench(
        "",
        &[
            MODULE,
            ("a/a.go", &import("m/b")),
            ("b/a.go", &import("m/a")),
            ("c/a.go", &import("m/gone")),
            ("d/a_test.go", &import("m/gone")),
            ("e/a.go", &(import("embed") + "//go:embed page.html\nvar Page string\n")),
            ("f/a.go", "package p\n"),
            ("f/b.go", "package q\n"),
            ("g/a.go", "package p\nimport \"fmt\"\nvar S = fmt.Sprintf(\"%d\")\n"),
            ("h/a_test.go", "package p\nfunc TestA(n int) {}\n"),
            ("i/main.go", "package main\n// func main() {}\n"),
            ("j/a.go", &import("m/k")),
            ("k/a.go", "package p\n"),
            ("k/a_test.go", &import("m/j")),
        ],
    );
    let expected = [
        "a/a.go Masked BrokenImport@2:10",
        "b/a.go Masked BrokenImport@2:10",
        "c/a.go Masked BrokenImport@2:10",
        "d/a_test.go Masked BrokenImport@2:10",
        "e/a.go Masked @3:12",
        "f/a.go Masked",
        "f/b.go Masked @1:1",
        "g/a.go vet/printf@3:22",
        "h/a_test.go @2:1",
        "j/a.go BrokenImport@2:10",
        "k/a_test.go Masked BrokenImport@2:10",
        "m/i: function main is undeclared in the main package",
    ];
    assert_eq!(summary(&bench).await, expected);
    let inputs = judge(&bench).await.unwrap().inputs.unwrap().files;
    assert!(inputs.contains(&bench.root.join("e/page.html")));
    assert!(inputs.iter().all(|input| input.starts_with(&bench.root)), "{inputs:?}");
}

#[needs(Go, Cc)]
#[tokio::test]
async fn cgo_is_compiled_and_linked() {
    let source = "package main\n// #include \"t.h\"\nimport \"C\"\nfunc main() { C.twice(1) }\n";
    let mut bench = bench("", &[MODULE, ("c/main.go", source), ("c/t.h", "static void twice(int n) {}\n")]);
    bench.set("CGO_ENABLED", "1");
    bench.set("CC", "cc");
    assert_eq!(summary(&bench).await, CLEAN);
    bench.write("c/t.h", "static void twice(int n, int m) {}\n");
    assert_eq!(summary(&bench).await, ["c/main.go WrongArgCount@4:23"]);
    bench.write("c/t.h", "static void twice(int n) { m; }\n");
    assert_eq!(summary(&bench).await, ["c/main.go Masked", "c/t.h foreign@1:28"]);
    bench.write("c/t.h", "void twice(int n);\n");
    let found = summary(&bench).await;
    assert!(found.len() == 1 && found[0].contains("twice"), "{found:?}");
    bench.set("CC", "no-such-compiler");
    assert_eq!(summary(&bench).await, ["c/main.go Setup"]);
}

#[needs(Go)]
#[tokio::test]
async fn what_is_not_downloaded_is_a_gap_and_a_broken_module_file_is_an_error() {
    let sum = "h1:AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA=";
    let sums = format!("example.invalid/r v1.0.0 {sum}\nexample.invalid/r v1.0.0/go.mod {sum}\n");
    let source = "package p\nimport _ \"example.invalid/r\"\n";
    let mut bench = bench("", &[("a/a.go", source), ("b/b.go", WRONG), ("go.sum", &sums)]);
    bench.set("GOPRIVATE", "example.invalid");
    bench.set("GOFLAGS", "-mod=mod");
    bench.write("go.mod", "module m\ngo 1.22\nrequire example.invalid/r v1.0.0\n");
    assert_eq!(summary(&bench).await, ["a/a.go Uninstalled", "b/b.go IncompatibleAssign@2:13"]);
    let report = judge(&bench).await.unwrap();
    assert_eq!(report.files[&path("a/a.go")].gap().unwrap().hint, "run `go mod download`");
    bench.write("go.mod", "module m\ngo 1.999\n");
    assert_eq!(judge(&bench).await.unwrap_err().kind, GapKind::Setup);
    bench.write("go.mod", "module m\ngo 1.22\nbogus\n");
    assert_eq!(summary(&bench).await, ["a/a.go Masked", "b/b.go Masked", "go.mod Masked @3:1"]);
}

#[needs(Go)]
#[tokio::test]
async fn a_workspace_is_built_whole_and_its_sums_are_not_written() {
    let mut bench = bench(
        "servers.gopls.settings.gopls.buildFlags = [\"-tags=deep\"]",
        &[
            ("go.work", "go 1.22\nuse (\n\t./a\n\t\"./b é\"\n\t../beside\n)\n"),
            ("a/go.mod", "module a\ngo 1.22\nrequire example.invalid/r v1.0.0\n"),
            (
                "a/a.go",
                "package a\nimport _ \"example.invalid/r\"\nimport \"beside\"\nvar V int = beside.V\n",
            ),
            ("b é/go.mod", "module b\ngo 1.22\n"),
            ("b é/b.go", &format!("//go:build deep\n\n{WRONG}")),
        ],
    );
    let beside = bench.scratch.join("beside");
    write_file(&beside.join("go.mod"), "module beside\ngo 1.22\n");
    write_file(&beside.join("v.go"), "package beside\nvar V = \"\"\n");
    download_a_module(&mut bench);
    let expected = ["a/a.go IncompatibleAssign@4:13", "b é/b.go IncompatibleAssign@4:13"];
    assert_eq!(summary(&bench).await, expected);
    let inputs = judge(&bench).await.unwrap().inputs.unwrap().files;
    assert!([beside.join("v.go"), beside.join("go.mod"), beside].iter().all(|file| inputs.contains(file)));
    assert!(!inputs.iter().any(|input| input.as_str().contains("example.invalid")));
    bench.write("go.work", "go 1.22\nuse ./a\nuse \"./b é\"\nbogus\n");
    assert_eq!(summary(&bench).await.last().unwrap(), "go.work Masked @4:1");
}

/// Puts `example.invalid/r` into the module cache, from a proxy that is a folder.
fn download_a_module(bench: &mut Bench) {
    let (proxy, staged) = (bench.scratch.join("proxy"), bench.scratch.join("staged"));
    let (versions, module) = (proxy.join("example.invalid/r/@v"), "module example.invalid/r\n");
    write_file(&versions.join("v1.0.0.info"), r#"{"Version": "v1.0.0"}"#);
    write_file(&versions.join("v1.0.0.mod"), module);
    write_file(&staged.join("go.mod"), "module staged\ngo 1.22\n");
    let program = "package main\nimport (\"archive/zip\"; \"os\")\nfunc main() {\n\
        file, _ := os.Create(os.Args[1]); archive := zip.NewWriter(file)\n\
        entry, _ := archive.Create(\"example.invalid/r@v1.0.0/r.go\"); entry.Write([]byte(\"package r\\n\"))\n\
        archive.Close() }\n";
    write_file(&staged.join("pack/main.go"), program);
    bench.set("GOFLAGS", "-modcacherw");
    let go = |arguments: &[&str]| {
        let mut go = Command::new("go");
        go.args(arguments).current_dir(&staged).env_clear().envs(&bench.environment.0);
        go.env("GOPROXY", format!("file://{proxy}")).env("GOSUMDB", "off").env("GO_TELEMETRY_CHILD", "2");
        assert!(go.status().unwrap().success());
    };
    go(&["run", "./pack", versions.join("v1.0.0.zip").as_str()]);
    go(&["mod", "download", "example.invalid/r@v1.0.0"]);
}
