//! The batch commands of Python's checkers, beside their servers.

use std::sync::Arc;

use lspsteer_checker::{Report, Role, Workspace};
use lspsteer_core::{Gap, View};
use lspsteer_testkit::needs;
use lspsteer_testkit::tools::Tool;

use crate::bench::{Bench, describe, path, write_file, write_program};

const NOTEBOOK: &str = r#"{"cells": [
 {"cell_type": "markdown", "metadata": {}, "source": ["Prose"]},
 {"cell_type": "code", "execution_count": null, "metadata": {}, "outputs": [], "source": ["from lib import take\n"]},
 {"cell_type": "code", "execution_count": null, "metadata": {}, "outputs": [], "source": [
  "size = 1\n",
  "take(\"é\")"
 ]}
], "metadata": {"language_info": {"name": "python"}}, "nbformat": 4, "nbformat_minor": 4}"#;

fn bench(tool: Tool, settings: &str, files: &[(&str, &str)]) -> Bench {
    let mut bench = Bench::new(settings, files);
    bench.set("PATH", tool.installed().search_path());
    bench
}

async fn report(bench: &Bench, role: Role) -> Result<Report, Gap> {
    let (root, private) = (bench.root.clone(), bench.scratch.join(format!("{role:?}")));
    std::fs::create_dir_all(&private).unwrap();
    let workspace = Workspace { root: root.clone(), live_root: root, private, on_spawn: Arc::new(drop) };
    let mut checker = bench.locate(role).unwrap()?.program.start(&workspace, &bench.disk)?;
    checker.observe(&View::of(bench.disk.clone()), &bench.unit().files).await
}

fn lines(report: &Report) -> Vec<String> {
    report.files.iter().flat_map(|(file, observation)| describe(file, observation)).collect()
}

/// Gives what the judge says of the notebook, which the server cannot check.
async fn assert_judge_equals_server(tool: Tool, server: &str, config: (&str, &str)) -> Vec<String> {
    let files = [
        config,
        ("lib.py", "def take(size: int) -> None: ...\n"),
        ("bom.py", "\u{feff}from lib import take; take('🍜'); take(1, 2)\r\nsize: int = None\r\n"),
        ("cut.py", "size = (\n"),
        ("skipped/a.py", "size: int = ''\n"),
        ("src/warned.py", "1 == 2\nreveal_type(1)\n"),
        ("study.ipynb", NOTEBOOK),
    ];
    let settings = format!("languages.python.server = '{server}'\nservers.{server}.error_codes = ['*']");
    let mut bench = bench(tool, &settings, &files);
    bench.set("LANG", "de_DE.UTF-8");
    let (judge, server) = tokio::join!(report(&bench, Role::Judge), report(&bench, Role::Server));
    let (mut judge, mut server, notebook) = (judge.unwrap(), server.unwrap(), path("study.ipynb"));
    let of_notebook = describe(&notebook, &judge.files.remove(&notebook).unwrap());
    let is_outside = of_notebook == ["study.ipynb outside"];
    assert_eq!(server.files.remove(&notebook).unwrap().gap().is_none(), is_outside);
    assert_eq!(judge.files, server.files);
    let lines = lines(&judge);
    for start in ["bom.py:1:28 error", "cut.py:", "src/warned.py:"] {
        assert!(lines.iter().any(|line| line.starts_with(start)), "{start}: {lines:#?}");
    }
    assert!(lines.iter().any(|line| line.contains(" syntax")), "{lines:#?}");
    of_notebook
}

const PYRIGHT_CONFIG: (&str, &str) = ("pyrightconfig.json", r#"{"exclude": ["skipped"], "bogus": 1}"#);

#[needs(Pyright)]
#[tokio::test]
async fn pyright_says_what_its_server_does() {
    assert_eq!(
        assert_judge_equals_server(Tool::Pyright, "pyright", PYRIGHT_CONFIG).await,
        ["study.ipynb outside"]
    );
}

#[needs(Basedpyright)]
#[tokio::test]
async fn basedpyright_says_what_its_server_does_in_standard_mode() {
    for config in [PYRIGHT_CONFIG, ("README.md", "")] {
        let of_notebook = assert_judge_equals_server(Tool::Basedpyright, "basedpyright", config).await;
        assert_eq!(of_notebook, ["study.ipynb:6:9 error reportArgumentType"]);
    }
}

#[needs(Ty)]
#[tokio::test]
async fn ty_says_what_its_server_does() {
    let config = ("ty.toml", "src.include = ['*.py', '*.ipynb', 'src']\nrules.bogus = 'error'");
    let of_notebook = assert_judge_equals_server(Tool::Ty, "ty", config).await;
    assert_eq!(of_notebook, ["study.ipynb:6:9 error invalid-argument-type"]);
}

#[needs(Ty)]
#[tokio::test]
async fn a_config_that_ty_refuses_has_the_error() {
    let bench =
        bench(Tool::Ty, "languages.python.server = 'ty'", &[("ty.toml", "\nbogus = 1"), ("a.py", "")]);
    let report = report(&bench, Role::Judge).await.unwrap();
    assert_eq!(lines(&report), ["a.py Masked", "ty.toml:1:1 error config"]);
    let message = &report.files[&path("ty.toml")].diagnostics()[0].message;
    assert!(message.starts_with("ty.toml is not a valid `ty.toml`: unknown field `bogus`"), "{message}");
}

#[needs(Basedpyright)]
#[tokio::test]
async fn an_outdated_baseline_file_is_read_and_not_rewritten() {
    let entry = |code| format!(r#"{{"code": "{code}", "range": {{"startColumn": 12, "endColumn": 14}}}}"#);
    let baseline =
        format!(r#"{{"files": {{"./a.py": [{}, {}]}}}}"#, entry("reportAssignmentType"), entry("gone"));
    let files = [
        ("pyrightconfig.json", "{}"),
        (".basedpyright/baseline.json", &baseline),
        ("a.py", "size: int = ''\n"),
    ];
    let bench = bench(Tool::Basedpyright, "languages.python.server = 'basedpyright'", &files);
    assert_eq!(lines(&report(&bench, Role::Judge).await.unwrap()), [""; 0]);
    assert_eq!(std::fs::read_to_string(bench.root.join(files[1].0)).unwrap(), baseline);
}

/// A project whose `pyright` is a script, and has no server beside it.
fn scripted(settings: &str, files: &[(&str, &str)], script: &str) -> Bench {
    let bench = Bench::new(settings, files);
    write_program(&bench.root.join("node_modules/.bin/pyright"), script);
    bench
}

const NO_FINDINGS: &str = r#"echo '{"generalDiagnostics": [], "summary": {"filesAnalyzed": 1}}'"#;

#[tokio::test]
async fn a_run_that_proves_nothing_is_a_gap() {
    for (script, reason) in [
        ("echo 'Error: out of heap' >&2; exit 2", "pyright CLI exited with status 2: Error: out of heap"),
        ("echo Done", "pyright CLI printed what lspsteer cannot read: Done"),
        (&format!("{NO_FINDINGS}; exit 1"), "pyright CLI exited with status 1"),
        (&NO_FINDINGS.replace('1', "0"), "pyright CLI found no file to check"),
    ] {
        let gap = report(&scripted("", &[("a.py", "")], script), Role::Judge).await.unwrap_err();
        assert!(gap.reason.starts_with(reason), "{gap:?}");
    }
}

#[tokio::test]
async fn a_config_s_excludes_replace_the_defaults_up_to_1_1_413() {
    let files = [("pyrightconfig.json", r#"{"exclude": ["build"]}"#), (".ci/a.py", ""), ("b.py", "")];
    for (version, outside) in [("1.1.413", &[][..]), ("1.1.414", &[".ci/a.py outside"])] {
        let script = format!("[ $1 = --version ] && echo pyright {version} || {NO_FINDINGS}");
        assert_eq!(lines(&report(&scripted("", &files, &script), Role::Judge).await.unwrap()), outside);
    }
}

#[test]
fn there_is_no_judge_where_settings_could_make_the_server_disagree() {
    let has_judge = |settings| {
        let bench = scripted(settings, &[("a.py", "")], "");
        for program in ["node_modules/.bin/pyright-langserver", "node_modules/.bin/pylsp", "wrapper"] {
            write_program(&bench.root.join(program), "");
        }
        bench.locate(Role::Judge).is_some()
    };
    assert!(has_judge("servers.pyright.error_codes = ['*']"));
    assert!(!has_judge("servers.pyright.settings.python.analysis.typeCheckingMode = 'strict'"));
    assert!(!has_judge("servers.pyright.path = './wrapper'"));
    assert!(!has_judge("languages.python.server = 'pylsp'"));
}

#[tokio::test]
async fn the_inputs_are_the_search_paths_and_the_imported_packages() {
    let files = [
        ("pyrightconfig.json", r#"{"extends": "../base.json"}"#),
        ("a.py", "from client.models import User\nimport neighbour\n"),
    ];
    let mut bench = scripted("", &files, NO_FINDINGS);
    write_file(&bench.scratch.join("base.json"), r#"{"extraPaths": ["extra", "."]}"#);
    write_file(&bench.scratch.join("neighbour.py"), "");
    write_program(&bench.root.join(".venv/bin/python"), "");
    let packages = bench.root.join(".venv/lib/python3.12/site-packages");
    for name in ["client/__init__.py", "client/types.py", "unused/__init__.py"] {
        write_file(&packages.join(name), "");
    }
    write_file(&packages.join("editable.pth"), bench.scratch.join("editable").as_str());
    bench.set("PYTHONPATH", format!("{packages}:../variable"));

    let inputs = report(&bench, Role::Judge).await.unwrap().inputs.unwrap();
    let folders = ["editable", "extra", "the [project]", "variable"].map(|name| bench.scratch.join(name));
    assert_eq!(inputs.folders, folders.into());
    let is_input = |name| inputs.files.contains(&packages.join(name));
    assert_eq!(
        ["client/types.py", "client/models.py", "unused/__init__.py"].map(is_input),
        [true, true, false]
    );
    assert!(
        ["base.json", "neighbour.py"].iter().all(|name| inputs.files.contains(&bench.scratch.join(name)))
    );
}
