//! TypeScript's judge, with real compilers, and the changes that only it can answer for.

use std::collections::BTreeMap;

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_checker::{Earlier, Host, Report, Role};
use lspsteer_core::{Entry, Gap, GapKind, Snapshot, View};
use lspsteer_testkit::needs;
use lspsteer_testkit::tools::Tool;

use crate::bench::{Bench, describe, path, write_file, write_program};

fn config(options: &str, keys: &str) -> String {
    let usual =
        r#""strict": true, "types": [], "lib": ["es5"], "module": "esnext", "moduleResolution": "bundler""#;
    format!(r#"{{"compilerOptions": {{{usual}, "skipDefaultLibCheck": true{options}}}{keys}}}"#)
}

fn bench(tool: Tool, files: &[(&str, &str)]) -> Bench {
    let mut bench = Bench::new("", files);
    bench.set("PATH", tool.installed().search_path());
    bench
}

/// Fails if the judge wrote anything outside its private folder.
async fn judge(bench: &Bench) -> Result<Report, Gap> {
    let mut checker = bench.start_launch(&bench.locate(Role::Judge).unwrap()?);
    let before = tree(&bench.scratch);
    let report = checker.observe(&View::of(bench.disk.clone()), &[]).await;
    assert_eq!(tree(&bench.scratch), before);
    report
}

fn tree(folder: &Utf8Path) -> BTreeMap<Utf8PathBuf, Option<String>> {
    let mut files = BTreeMap::new();
    for entry in folder.read_dir_utf8().unwrap().flatten().filter(|entry| entry.file_name() != "private") {
        files.insert(entry.path().to_owned(), std::fs::read_to_string(entry.path()).ok());
        if entry.file_type().unwrap().is_dir() {
            files.extend(tree(entry.path()));
        }
    }
    files
}

fn lines(report: &Report) -> Vec<String> {
    report.files.iter().flat_map(|(file, observation)| describe(file, observation)).collect()
}

async fn references_are_built_afresh_and_in_private(tool: Tool) {
    let state =
        r#", "composite": true, "generateTrace": "trace", "tsBuildInfoFile": "../node_modules/.tmp/s"#;
    let packaged = config(
        &format!(r#"{state}1", "rootDir": "src", "outDir": "dist", "noEmitOnError": true"#),
        r#", "include": ["src"]"#,
    );
    let in_place = config(&format!(r#"{state}2", "declarationMap": true"#), "");
    let above = config(r#", "composite": true, "outDir": "../../built""#, "");
    let references = r#", "references": [{"path": "../api"}, {"path": "../near"}, {"path": "../far"}]"#;
    let app = config(&format!(r#"{state}3", "outDir": "dist""#), references);
    let main = "import { a } from 'api/dist/a';\nimport { n } from '../near/n';\nimport { f } from '../far/f';\n\
                import { gone } from 'api/dist/gone';\nexport const all: [1, 1, 1, 1] = [a, n, f, gone];\n";
    let files = [
        ("api/package.json", r#"{"name": "api"}"#),
        ("api/tsconfig.json", &packaged),
        ("api/src/a.ts", "export const a = 'new';\nexport const old: string = 1;\n"),
        ("app/tsconfig.json", &app),
        ("app/main.ts", main),
        ("far/tsconfig.json", &above),
        // tsc emits a file that is outside `rootDir` beside itself.
        ("far/f.ts", "// @ts-ignore\nimport '../ignored/stray';\nexport const f = 'new';\n"),
        ("near/tsconfig.json", &in_place),
        ("near/n.ts", "export const n = 'new';\n"),
    ];
    let mut bench = bench(tool, &files);
    let stale = "export declare const a: 1, n: 1, f: 1, gone: 1;\n";
    let ignored = "api/dist/a.d.ts api/dist/gone.d.ts near/n.d.ts near/n.d.ts.map ../built/f.d.ts ignored/stray.ts \
                   node_modules/.tmp/s1";
    ignored.split(' ').for_each(|name| write_file(&bench.root.join(name), stale));
    lspsteer_os::link("../api".into(), &bench.root.join("node_modules/api")).unwrap();
    bench.install("node_modules", "api");

    let expected = [
        "api/src/a.ts:2:14 error 2322",
        "app/main.ts:4:22 error 2307",
        "app/main.ts:5:35 error 2322",
        "app/main.ts:5:38 error 2322",
        "app/main.ts:5:41 error 2322",
    ];
    assert_eq!(lines(&judge(&bench).await.unwrap()), expected);
    std::fs::remove_dir_all(bench.root.join("api/dist")).unwrap();
    assert_eq!(lines(&judge(&bench).await.unwrap()), expected);

    bench.write("near/n.ts", "export const n = class { private x = 1; };\n");
    let masked = [expected[0], "app/main.ts Masked", "near/n.ts:1:14 error 4094"];
    assert_eq!(lines(&judge(&bench).await.unwrap()), masked);
}

#[needs(TypeScript7)]
#[tokio::test]
async fn typescript_7_builds_references_afresh_and_in_private() {
    references_are_built_afresh_and_in_private(Tool::TypeScript7).await;
}

#[needs(TypeScript6)]
#[tokio::test]
async fn typescript_6_builds_references_afresh_and_in_private() {
    references_are_built_afresh_and_in_private(Tool::TypeScript6).await;
}

#[needs(TypeScript7)]
#[tokio::test]
async fn a_run_leaves_out_only_the_configs_that_would_read_the_same() {
    let package = |options: &str, reference: &str| {
        let references = format!(r#", "references": [{{"path": "../{reference}"}}]"#);
        let options = format!(r#", "composite": true, "outDir": "dist"{options}"#);
        config(&options, if reference.is_empty() { "" } else { &references })
    };
    let first = "export const first = ['a'][0];\nfunction unused() {}\n";
    let files = [
        ("a/tsconfig.json", &*package("", "")),
        ("a/a.ts", first),
        ("b/tsconfig.json", &package("", "a")),
        ("b/b.ts", "import { first } from '../a/a';\nexport const second = first;\nconst old: 1 = 2;\n"),
        ("c/tsconfig.json", &package("", "b")),
        ("c/c.ts", "import { second } from '../b/b';\nexport const size = second.length;\n"),
        ("d/tsconfig.json", &package("", "")),
        (
            "d/d.ts",
            "// @ts-ignore\nimport { made } from './made';\nexport const old: 1 = 2, own: 1 = made;\n",
        ),
    ];
    let mut bench = bench(Tool::TypeScript7, &files);
    let old = ["b/b.ts:3:7 error 2322", "d/d.ts:3:14 error 2322"];
    let steps = [
        ("a/tsconfig.json", package(r#", "noUnusedLocals": true"#, ""), Some("a/a.ts:2:10 error 6133"), true),
        (
            "a/tsconfig.json",
            package(r#", "noUncheckedIndexedAccess": true"#, ""),
            Some("c/c.ts:2:21 error 18048"),
            true,
        ),
        ("a/a.ts", "export const first = 1;\n".into(), Some("c/c.ts:2:28 error 2339"), true),
        (
            "c/c.ts",
            "import { second } from '../b/b';\nexport const own: string = second;\n".into(),
            Some("c/c.ts:2:14 error 2322"),
            true,
        ),
        ("a/a.ts", "export const first = 'a';\n".into(), None, true),
        ("d/made.ts", "export const made = 2;\n".into(), Some("d/d.ts:3:26 error 2322"), false),
    ];
    let mut report = judge(&bench).await.unwrap();
    for (name, text, new, is_abridged) in steps {
        let snapshot = bench.disk.clone();
        bench.write(name, &text);
        let mut checker = bench.start_launch(&bench.locate(Role::Judge).unwrap().unwrap());
        let changes = bench.disk.changes_since(&snapshot);
        checker.recall(&Earlier { parts: report.parts.unwrap(), snapshot, changes });
        report = checker.observe(&View::of(bench.disk.clone()), &[]).await.unwrap();
        let mut expected = Vec::from_iter(old.into_iter().chain(new));
        expected.sort_unstable();
        assert_eq!(lines(&report), expected, "{name}: {text}");
        assert_eq!(report.is_abridged, is_abridged, "{name}: {text}");
    }
}

#[needs(TypeScript7)]
#[tokio::test]
async fn a_run_on_a_few_files_sees_the_types_and_globals_of_all() {
    let files = [
        ("tsconfig.json", &*config("", "")),
        (
            "asked.ts",
            "import { size } from './other';\nexport const both: [string, string] = [size, shared];\n",
        ),
        (
            "other.ts",
            "\u{feff}/// <reference lib=\"es2015\" />\nexport const size = new Set().size, old: 1 = 2;\n",
        ),
        ("script.ts", "#!/usr/bin/env node\nconst shared = 1;\n"),
    ];
    let bench = bench(Tool::TypeScript7, &files);
    let mut checker = bench.start_launch(&bench.locate(Role::Judge).unwrap().unwrap());
    let report = checker.observe_only(&View::of(bench.disk.clone()), &[path("asked.ts")]).await.unwrap();
    assert_eq!(lines(&report), ["asked.ts:2:40 error 2322", "asked.ts:2:46 error 2322"]);
    assert_eq!(lines(&judge(&bench).await.unwrap())[2..], ["other.ts:2:37 error 2322"]);
}

#[test]
fn a_package_that_no_manifest_declares_is_none_of_the_projects_files() {
    let files = [
        ("tsconfig.json", "{}"),
        ("own/index.ts", "export const a = 1;\n"),
        ("by_link.ts", "import { a } from 'linked';\n"),
        ("by_package.ts", "import { a } from '@scope/kit';\n"),
    ];
    let mut bench = Bench::new("", &files);
    write_file(&bench.root.join("node_modules/@scope/kit/index.d.ts"), "export const a = 1;\n");
    lspsteer_os::link("../own".into(), &bench.root.join("node_modules/linked")).unwrap();
    bench.install("node_modules", "kit");
    let (unit, edited) = (bench.unit(), path("own/index.ts"));
    let new = bench.disk.with([(edited.clone(), Some(Entry::of_text("export const a = 2;\n".into())))]);
    let are_spared = || {
        let unaffected = unit.subproject.unaffected(&unit, &bench.disk, &new, std::slice::from_ref(&edited));
        ["by_link.ts", "by_package.ts"].map(|name| unaffected.contains(&path(name)))
    };
    assert_eq!(are_spared(), [false, false]);
    let host = Host { root: &bench.root, environment: &bench.environment, folders: &bench.folders };
    unit.subproject.prepare(&unit, &bench.disk, &host);
    assert_eq!(are_spared(), [false, true]);
}

#[needs(TypeScript7)]
#[tokio::test]
async fn tsc_says_what_it_read_and_how_far_it_got() {
    let source = "\u{feff}import 'kit';\r\nimport { m } from './made/m';\r\n\
                  export const e = ['🍜', m], size: number = '';\r\nexport const hidden = class { private x = 1; };\r\n";
    let files = [
        ("tsconfig.json", r#"{"extends": "shared/base", "include": ["*.ts"]}"#),
        ("a.ts", source),
        ("tools/t.ts", ""),
    ];
    let mut bench = bench(Tool::TypeScript7, &files);
    let packages = bench.root.join("node_modules");
    write_file(
        &packages.join("shared/base.json"),
        &config(r#", "declaration": true, "incremental": true"#, ""),
    );
    write_file(&packages.join("kit/package.json"), "{}");
    write_file(&packages.join("kit/index.d.ts"), "export const k: Missing;\n");

    let report = judge(&bench).await.unwrap();
    let expected = [
        "a.ts:2:19 error 2307",
        "a.ts:3:28 error 2322",
        "a.ts:4:14 error 4094",
        "node_modules/kit/index.d.ts:1:17 error 2304",
        "tools/t.ts outside",
    ];
    assert_eq!(lines(&report), expected);
    assert_eq!(report.files[&path("a.ts")].diagnostics()[1].range.end.column, 32);
    let inputs = report.inputs.unwrap();
    let read = "a.ts tsconfig.json made/m.ts made/m/index.d.ts node_modules node_modules/kit/index.d.ts \
                node_modules/kit/package.json node_modules/shared/base.json";
    assert!(read.split(' ').all(|name| inputs.files.contains(&bench.root.join(name))), "{inputs:?}");
    assert!(inputs.folders.is_empty() && inputs.files.iter().all(|file| file.starts_with(&bench.root)));

    bench.write("b.ts", "let b = [1 2];\n");
    let masked = ["a.ts Masked", "b.ts:1:12 syntax 1005", "b.ts Masked", "tools/t.ts outside"];
    assert_eq!(lines(&judge(&bench).await.unwrap()), masked);
}

#[needs(TypeScript7)]
#[tokio::test]
async fn references_in_a_circle_are_an_error() {
    let refers_to =
        |other| config(r#", "composite": true"#, &format!(r#", "references": [{{"path": "../{other}"}}]"#));
    let (a, b) = (refers_to("b"), refers_to("a"));
    let files = [("a/tsconfig.json", &*a), ("a/a.ts", ""), ("b/tsconfig.json", &b), ("b/b.ts", "")];
    let bench = bench(Tool::TypeScript7, &files);
    let expected = [
        "a/a.ts Masked",
        "a/tsconfig.json:1:1 error 6202",
        "b/b.ts Masked",
        "b/tsconfig.json:1:1 error 6202",
    ];
    assert_eq!(lines(&judge(&bench).await.unwrap()), expected);
}

#[tokio::test]
async fn a_compiler_without_a_server_is_the_judge_and_its_silence_is_a_gap() {
    let mut bench = Bench::new("", &[("a.ts", "")]);
    let package = bench.root.join("node_modules/typescript");
    write_file(&package.join("package.json"), r#"{"name": "typescript", "version": "5.9.3"}"#);
    write_program(&package.join("bin/tsc"), "");
    assert!(bench.locate(Role::Judge).is_none());

    bench.write("tsconfig.json", "{}");
    assert!(bench.locate(Role::Server).unwrap().is_err());
    for (script, words) in [("", "cannot read"), ("echo 'RangeError: too deep' >&2; exit 1", "too deep")] {
        write_program(&package.join("bin/tsc"), script);
        let gap = judge(&bench).await.unwrap_err();
        assert!(gap.kind == GapKind::Failed && gap.reason.contains(words), "{gap:?}");
    }
}

#[test]
fn only_unusual_changes_are_beyond_the_server() {
    let library = r#"{"compilerOptions": {"stripInternal": true, "target": "es2022"}}"#;
    let main = "import 'kit';\nexport const a = 1;\n";
    let files = [
        ("lib/tsconfig.json", library),
        ("lib/keys.ts", "export const open = 1;\n/** @internal */\nexport const hidden = 2;\n"),
        ("app/tsconfig.json", r#"{"references": [{"path": "../lib"}]}"#),
        ("app/main.ts", main),
        ("app/data.json", "{}"),
    ];
    let bench = Bench::new("", &files);
    let is_beyond = |name: &str, text: &str| {
        let new: Snapshot = bench.disk.with([(path(name), Some(Entry::of_text(text.into())))]);
        bench.unit().subproject.is_beyond_server(&bench.disk, &new, &[path(name)])
    };
    for ordinary in
        ["import { open } from '../lib/keys';", "import 'kit';", "async function* f() {} // using it"]
    {
        assert!(!is_beyond("app/new.ts", ordinary), "{ordinary}");
    }
    for unusual in ["keys.hidden;", "import 'other';", "using handle = open();"] {
        assert!(is_beyond("app/main.ts", &format!("{main}{unusual}\n")), "{unusual}");
    }
    assert!(is_beyond("lib/keys.ts", "/** @internal */\nexport const open = 1;\nexport const hidden = 2;\n"));
    assert!(is_beyond("app/data.json", r#"{"a": 1 "b": 2}"#) && !is_beyond("app/data.json", r#"{"a": 1}"#));
}

/// Passes a file's text on unchanged, as TypeScript.
const MAPPER: &str = r#"
let input = Buffer.alloc(0);
const results = {
  initialize: () => ({ positionEncoding: "utf-8", diagnosticSource: "toy" }),
  openProject: () => ({}),
  transform: ({ content: text }) => ({ text, extension: ".ts", mappings: [[0, text.length, 0, text.length, 0]] }),
};
process.stdin.on("data", (data) => {
  input = Buffer.concat([input, data]);
  for (let header; (header = /^Content-Length: (\d+)\r\n\r\n/.exec(input)); ) {
    const end = header[0].length + Number(header[1]);
    if (input.length < end) return;
    const { id, method, params } = JSON.parse(input.subarray(header[0].length, end));
    input = input.subarray(end);
    const reply = JSON.stringify({ jsonrpc: "2.0", id, result: results[method]?.(params) ?? null });
    process.stdout.write(`Content-Length: ${reply.length}\r\n\r\n${reply}`);
  }
});
"#;

#[needs(TypeScript7)]
#[tokio::test]
async fn server_and_judge_run_the_content_mappers_of_a_config() {
    let mapping = config("", r#", "contentMappers": [{"package": "toy", "extensions": [".toy"]}]"#);
    let files = [
        ("tsconfig.json", mapping.as_str()),
        ("size.toy", "export const size = 1;\n"),
        ("use.ts", "import { size } from './size.toy';\nexport const text: string = size;\n"),
    ];
    let bench = bench(Tool::TypeScript7, &files);
    let manifest = r#"{"name": "toy", "version": "1.0.0",
        "typescript": {"contentMapper": {"exec": ["node", "index.js"], "extensions": [".toy"]}}}"#;
    write_file(&bench.root.join("node_modules/toy/package.json"), manifest);
    write_file(&bench.root.join("node_modules/toy/index.js"), MAPPER);
    assert_eq!(lines(&judge(&bench).await.unwrap()), ["use.ts:2:14 error 2322"]);
    let mut server = bench.start();
    assert_eq!(bench.observe(&mut server).await.unwrap(), ["use.ts:2:14 error 2322"]);
    server.stop().await;
}
