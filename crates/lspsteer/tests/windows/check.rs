//! Verdicts, whichever way a path is spelled.

use std::fs;

use lspsteer_lsp::uri;
use lspsteer_testkit::mcp::McpClient;
use lspsteer_testkit::project::{Project, assert_has, findings, run};
use serde_json::json;

use crate::{BAD_TIDES, CALLER, GOOD_TIDES, TIDES, copy, harbour, packages, project};

#[track_caller]
fn new_errors(project: &Project) -> Vec<String> {
    let report = project.check(&[]);
    assert_ne!(report["verdict"], "incomplete", "{report:#}");
    findings(&report, "introduced")
}

fn finds_a_broken_caller_and_its_fix(project: &Project) {
    project.write(TIDES, BAD_TIDES);
    assert_eq!(new_errors(project), [format!("{CALLER} 2554")]);
    project.write(TIDES, format!("// Fixed.\r\n{GOOD_TIDES}"));
    assert_eq!(new_errors(project), [""; 0]);
    fs::remove_file(project.root.join(TIDES)).unwrap();
    assert_eq!(new_errors(project), ["src/chart.ts:1:24 2307", "src/old.ts:1:22 2307"]);
    project.write(TIDES, BAD_TIDES);
    assert_eq!(new_errors(project), [format!("{CALLER} 2554")]);
}

/// A check that asks for old errors has the server load.
fn warm(project: &Project) {
    assert_eq!(project.check(&["--all"])["verdict"], "clean");
    project.lspsteer(&["symbols", TIDES]).succeeded();
}

#[test]
fn the_demo_runs() {
    let output = project("typescript-7").lspsteer(&["demo"]).succeeded();
    assert_has(&output.stdout, &["2 new errors", "greeting.ts:", "The agent may stop"]);
}

#[test]
fn a_cold_check_takes_its_baseline_from_a_shadow_with_the_projects_own_typescript() {
    let project = harbour("pyright");
    copy(&packages("typescript-7"), &project.root.join("node_modules"));
    finds_a_broken_caller_and_its_fix(&project);
    assert!(project.daemon_pid().is_some());
    assert_eq!(project.git(&["status", "--short"]), format!(" M {TIDES}\n"));
}

#[test]
fn a_warm_server_of_typescript_7_answers() {
    let project = harbour("typescript-7");
    warm(&project);
    finds_a_broken_caller_and_its_fix(&project);
}

#[test]
fn a_warm_tsserver_of_typescript_6_answers() {
    let project = harbour("typescript-6");
    warm(&project);
    finds_a_broken_caller_and_its_fix(&project);
}

#[test]
fn every_spelling_of_a_folder_reaches_one_daemon_and_one_file() {
    let project = harbour("typescript-7");
    project.write("src/chart.ts", "export const noon: string = 12;\r\n");
    let (report, daemon) = (project.check(&[]), project.daemon_pid());
    assert_eq!(findings(&report, "introduced"), ["src/chart.ts:1:14 2322"]);
    let (own, slashes) = (project.root.as_str(), project.root.as_str().replace('\\', "/"));
    for root in
        [own.to_lowercase(), own.to_uppercase(), format!(r"\\?\{own}"), format!("/{slashes}"), slashes]
    {
        let file = format!(r"{root}\SRC\Chart.ts");
        let mut command = project.command(&project.program);
        let there = run(command.current_dir(&project.scratch).args(["check", "--json", &file]), "").json();
        assert_eq!(there["introduced"], report["introduced"], "{root}");
        assert_eq!(
            project.lspsteer(&["status", "--json", &root]).json()["daemon"]["pid"].as_u64(),
            daemon.map(u64::from)
        );
    }
}

#[test]
fn beyond_wine_a_project_on_a_share_is_checked() {
    for tool in ["typescript-7", "typescript-6"] {
        let mut project = harbour(tool);
        project.root = format!(r"\\localhost\{}", project.root.as_str().replacen(':', "$", 1)).into();
        finds_a_broken_caller_and_its_fix(&project);
        assert!(project.status()["root"].as_str().unwrap().starts_with(r"\\localhost\"));
        project.write(TIDES, GOOD_TIDES);
        warm(&project);
        finds_a_broken_caller_and_its_fix(&project);
    }
}

#[test]
fn the_mcp_server_takes_any_spelling_of_a_file() {
    let project = harbour("typescript-7");
    project.write(TIDES, BAD_TIDES);
    let mut client = McpClient::start(&project);
    for file in [r"SRC\chart.ts".to_owned(), project.root.join("src/CHART.ts").as_str().to_lowercase()] {
        assert_has(
            &client.call("get_diagnostics", json!({"file": file, "wait_ms": 60_000})),
            &["src/chart.ts: 1 error", "2:21"],
        );
    }
}

#[test]
fn an_import_in_another_case_is_reached() {
    for tool in ["typescript-7", "typescript-6"] {
        let project = harbour(tool);
        let options = r#"{"compilerOptions": {"strict": true, "noEmit": true, "forceConsistentCasingInFileNames": false}}"#;
        project.write("tsconfig.json", options);
        project
            .write(
                "src/chart.ts",
                "import { tideAt } from './SEA/tides';\r\nexport const noon = tideAt(12);\r\n",
            )
            .commit();
        warm(&project);
        project.write(TIDES, BAD_TIDES);
        assert_eq!(new_errors(&project), [format!("{CALLER} 2554")], "{tool}");
        project.write(TIDES, format!("{GOOD_TIDES}export const own: string = 1;\r\n"));
        assert_eq!(new_errors(&project), [format!("{TIDES}:4:14 2322")], "{tool}");
    }
}

#[test]
fn a_file_that_only_changes_its_case_is_still_checked() {
    for tool in ["typescript-7", "typescript-6"] {
        let project = harbour(tool);
        warm(&project);
        // Wine takes a rename in one step for none.
        for [from, to] in [["src/chart.ts", "src/between"], ["src/between", "src/Chart.ts"]] {
            fs::rename(project.root.join(from), project.root.join(to)).unwrap();
        }
        assert_eq!(new_errors(&project), [""; 0], "{tool}");
        project.write(TIDES, BAD_TIDES);
        assert_eq!(new_errors(&project), ["src/Chart.ts:2:21 2554"], "{tool}");
    }
}

#[test]
fn a_referenced_project_is_judged_as_rebuilt_and_nothing_is_written() {
    for tool in ["typescript-7", "typescript-6"] {
        let project = project(tool);
        project
            .write("tsconfig.json", r#"{"files": [], "references": [{"path": "sea"}, {"path": "app"}]}"#)
            .write("sea/tsconfig.json", r#"{"compilerOptions": {"composite": true, "outDir": "dist"}}"#)
            .write("sea/tides.ts", GOOD_TIDES)
            .write(
                "app/tsconfig.json",
                r#"{"compilerOptions": {"noEmit": true}, "references": [{"path": "..\\sea"}]}"#,
            )
            .write(
                "app/chart.ts",
                "import { tideAt } from '../sea/tides';\r\nexport const noon = tideAt(12);\r\n",
            )
            .commit();
        project.write("sea/tides.ts", BAD_TIDES);
        assert_eq!(new_errors(&project), ["app/chart.ts:2:21 2554"], "{tool}");
        assert_eq!(project.git(&["status", "--short", "--ignored"]), " M sea/tides.ts\n");
    }
}

#[test]
fn a_package_that_is_seen_through_dist_is_judged_as_rebuilt() {
    let project = project("typescript-7");
    let manifest = r#"{"name": "sea", "types": "dist/index.d.ts", "scripts": {"build": "tsup"}}"#;
    project
        .write("package.json", r#"{"workspaces": ["sea", "app"]}"#)
        .write("sea/package.json", manifest)
        .write("sea/tsconfig.json", r#"{"compilerOptions": {"declaration": true}, "include": ["src"]}"#)
        .write("sea/src/index.ts", GOOD_TIDES)
        .write("sea/dist/index.d.ts", "export declare function tideAt(hour: number): number;")
        .write("app/package.json", r#"{"name": "app", "dependencies": {"sea": "*"}}"#)
        // Wine can have no link in `node_modules`.
        .write("node_modules/sea/package.json", manifest)
        .write(
            "app/tsconfig.json",
            r#"{"compilerOptions": {"module": "preserve", "paths": {"sea": ["../sea"]}}}"#,
        )
        .write("app/chart.ts", "import { tideAt } from 'sea';\r\nexport const noon = tideAt(12);\r\n")
        .commit();
    project.write("sea/src/index.ts", BAD_TIDES);
    assert_eq!(new_errors(&project), ["app/chart.ts:2:21 2554"]);
    assert_eq!(project.git(&["status", "--short"]), " M sea/src/index.ts\n");
    // The package is as it was, so its kept declarations serve.
    project
        .write("app/chart.ts", "import { tideAt } from 'sea';\r\nexport const noon = tideAt(12, 'a');\r\n");
    assert_eq!(new_errors(&project), [""; 0]);
}

#[test]
fn a_shadow_copies_no_secret_and_no_document_from_beside_the_project() {
    let project = harbour("typescript-7");
    project
        .write(".env", "KEY=1")
        .write("../diary.txt", "")
        .write("../base.json", "{}")
        .write("logo.svg", "");
    let shadow = project.scratch.join("shadow");
    for name in [".env", "logo.svg"] {
        fs::create_dir_all(&shadow)
            .and_then(|()| lspsteer_tree::stand_in(&project.root.join(name), &shadow.join(name)))
            .unwrap();
    }
    for name in ["diary.txt", "base.json"] {
        lspsteer_tree::stand_in_for_neighbour(&project.root.with_file_name(name), &shadow.join(name))
            .unwrap();
    }
    let is_copied = |name| shadow.join(name).symlink_metadata().is_ok_and(|about| about.is_file());
    assert!(!is_copied(".env") && !is_copied("diary.txt"));
    assert!(shadow.join("logo.svg").exists() && shadow.join("base.json").exists());
}

#[test]
fn a_uri_gives_one_path_however_a_server_spells_it() {
    assert_eq!(uri::from_path(r"Q:\a b\é#.ts".into()), "file:///Q:/a%20b/%C3%A9%23.ts");
    for spelled in ["file:///q%3A/a%20b/%C3%A9%23.ts", "file:///q:/a b/é%23.ts", "file:/Q:/a%20b/é%23.ts"] {
        assert_eq!(uri::to_path(spelled).unwrap().as_str(), r"Q:\a b\é#.ts");
    }
    assert_eq!(uri::from_path(r"\\host\my share\a.ts".into()), "file://host/my%20share/a.ts");
}

#[test]
fn a_rename_is_written_with_its_line_ends() {
    let project = harbour("typescript-7");
    project.lspsteer(&["rename", "tideAt", "levelAt", "--apply"]).succeeded();
    assert_eq!(project.read(TIDES), GOOD_TIDES.replace("tideAt", "levelAt"));
    assert_has(&project.read("src/chart.ts"), &["levelAt(12);\r\n"]);
}
