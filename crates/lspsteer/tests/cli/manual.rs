//! The program's own help, and the pages that must agree with the program. `UPDATE_EXPECT=1` rewrites
//! the command reference and the README's note.

use std::fs;

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_testkit::needs;
use lspsteer_testkit::project::Project;
use lspsteer_testkit::tools::Tool;

use crate::{PROGRAM, empty_project};

fn page(name: &str) -> Utf8PathBuf {
    Utf8Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(name)
}

/// Compares what a page has between `start` and the next `end`, or its own end.
#[track_caller]
fn assert_page_has(name: &str, start: &str, end: Option<&str>, actual: &str) {
    let mut text = fs::read_to_string(page(name)).unwrap();
    let from = text.find(start).unwrap() + start.len();
    let to = end.map_or(text.len(), |end| from + text[from..].find(end).unwrap());
    if std::env::var_os("UPDATE_EXPECT").is_some() {
        text.replace_range(from..to, actual);
        fs::write(page(name), text).unwrap();
    } else {
        let difference = similar::TextDiff::from_lines(&text[from..to], actual).unified_diff().to_string();
        assert!(difference.is_empty(), "{name} is out of date; UPDATE_EXPECT=1 rewrites it\n{difference}");
    }
}

fn commands(help: &str) -> Vec<&str> {
    let list =
        help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    list.filter_map(|line| line.split_whitespace().next()).filter(|name| *name != "help").collect()
}

#[test]
fn the_command_reference_is_the_help() {
    let project = empty_project();
    let block = |help: &str| {
        format!("\n```text\n{}\n```\n", help.lines().map(str::trim_end).collect::<Vec<_>>().join("\n"))
    };
    let help = project.lspsteer(&["--help"]).succeeded().stdout;
    let mut reference = block(&help);
    for name in commands(&help) {
        reference +=
            &format!("\n## {name}\n{}", block(&project.lspsteer(&[name, "--help"]).succeeded().stdout));
    }
    assert_page_has("docs/reference.md", "the manual pages.\n", None, &reference);
}

#[test]
fn the_config_page_has_every_key() {
    let project = empty_project();
    let text = fs::read_to_string(page("docs/config.md")).unwrap();
    for table in ["", "timeouts.", "limits.", "languages.python.", "servers.pyright.", "checkers.own."] {
        let hint = project.write_user_config(&format!("{table}unknown = 1")).lspsteer(&["config"]).stderr;
        for key in hint.split_once("the keys here are ").unwrap().1.trim().split(", ") {
            assert!(
                text.contains(&format!("| `{key}` |")) || text.contains(&format!("`[{key}")),
                "{table}{key}"
            );
        }
    }
}

#[needs(TypeScript7)]
#[test]
fn the_demo_prints_the_note_in_the_readme_and_leaves_nothing() {
    let typescript = Tool::TypeScript7.installed();
    let project = Project::without_git(PROGRAM).with_tool(&typescript);
    let temporary = project.root.clone();
    let project = project.with_variable("TMPDIR", temporary.as_str());
    let demo = project.lspsteer(&["demo"]).succeeded().stdout;
    let note = demo.split_once("the agent reads.\n").and_then(|(_, rest)| rest.split_once("warm check:"));
    assert_page_has("README.md", "```text\n", Some("```"), note.unwrap().0);
    assert_eq!(project.shell(r#"find . "$LSPSTEER_HOME" -name 'lspsteer-demo-*' -o -type s"#), "");
}

#[test]
fn completions_and_manual_pages_cover_every_command() {
    let project = empty_project();
    let help = project.lspsteer(&["--help"]).stdout;
    project.lspsteer(&["man", "--output", "pages"]).succeeded();
    let completed = project.shell(
        r#"lspsteer completions bash > script
        bash -c '. ./script; COMP_WORDS=(lspsteer ""); COMP_CWORD=1; _lspsteer lspsteer "" lspsteer; echo "${COMPREPLY[@]}"'"#,
    );
    for name in commands(&help) {
        assert!(project.read(format!("pages/lspsteer-{name}.1")).contains(".TH lspsteer-"));
        assert!(completed.split_whitespace().any(|word| word == name), "{name} is not in {completed}");
    }
    assert_eq!(project.lspsteer(&["man"]).stdout, project.read("pages/lspsteer.1"));
    assert_eq!(project.lspsteer(&["--version"]).stdout, format!("lspsteer {}\n", env!("CARGO_PKG_VERSION")));
}

#[test]
fn a_hook_never_has_the_status_of_a_usage_error() {
    let project = empty_project();
    assert_eq!(project.lspsteer(&["check", "--unknown"]).status, 2);
    project.lspsteer_with_input(&["hook", "--unknown", "--help"], "{}").succeeded();
}
