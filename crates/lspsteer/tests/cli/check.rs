//! The arguments of `check`, its refusals, and where its output can go.

use std::process::Command;

use lspsteer_testkit::needs;
use lspsteer_testkit::project::{Output, Project, findings, run};
use lspsteer_testkit::tools::Tool;

use crate::{PROGRAM, broken_project, empty_project};

const BOTH: [&str; 2] = ["api/use.ts:2:4 2345", "web, 100%/use.ts:2:10 2345"];

#[track_caller]
fn assert_refused_in_one_line(output: &Output, words: &str) {
    assert_eq!(
        (output.status, output.stdout.as_str(), output.stderr.lines().count()),
        (2, "", 1),
        "{output:#?}"
    );
    assert!(output.stderr.starts_with("error: ") && output.stderr.contains(words), "{output:#?}");
}

#[test]
fn a_wrong_request_gets_one_line_and_status_2() {
    let project = empty_project();
    for flags in [&[][..], &["--no-daemon"]] {
        let check = |arguments: &[&str]| project.lspsteer(&[&["check"], arguments, flags].concat());
        assert_refused_in_one_line(&check(&["--base", "nowhere"]), "nowhere");
        assert_refused_in_one_line(&check(&["--base=--output=written"]), "--output=written");
        assert_refused_in_one_line(&check(&["../home"]), "../home is outside the project");
        assert_refused_in_one_line(&check(&["typo.ts"]), "typo.ts does not exist");
    }
    assert_refused_in_one_line(&project.lspsteer(&["status", "typo"]), "typo does not exist");
    for command in ["check", "baseline", "daemon"] {
        let in_home = run(project.command(PROGRAM).arg(command).current_dir(&project.home), "");
        assert_refused_in_one_line(&in_home, "home folder");
    }
    for timeout in ["-1", "nan", "soon"] {
        assert!(
            project
                .lspsteer(&["check", "--timeout", timeout])
                .stderr
                .contains("expected a number of seconds")
        );
    }
    project.lspsteer(&["check", "--timeout", "1e99"]).succeeded();
}

#[needs(Pyright)]
#[test]
fn a_cold_check_takes_a_few_files_baseline_from_a_short_run_but_blames_no_distant_file_by_it() {
    let project = Project::new(PROGRAM).with_tool(&Tool::Pyright.installed());
    (0..60).for_each(|number| _ = project.write(format!("calm{number}.py"), ""));
    project
        .write("pyrightconfig.json", "{}")
        .write("lib.py", "def size() -> int: return 1\n")
        .write("near.py", "from lib import size\nold: bytes = b'' + ''\nheld = size()\n")
        .write("far.py", "from near import held\nold: bytes = 1\nnew: float = held\n")
        .commit();
    let check_with = |result: &str| {
        project.lspsteer(&["clean"]).succeeded();
        project.write("lib.py", format!("def size() -> {result}: raise ValueError\n"));
        let report = project.check(&[]);
        let runs =
            project.lspsteer(&["logs"]).stdout.matches("running pyright CLI for . in a shadow").count();
        (findings(&report, "introduced"), report["existing"].clone(), runs)
    };
    assert_eq!(check_with("float"), (Vec::new(), 2.into(), 1));
    assert_eq!(check_with("str"), (vec!["far.py:3:14 reportAssignmentType".to_owned()], 2.into(), 2));
}

#[needs(TypeScript7)]
#[test]
fn a_path_is_taken_from_the_working_directory_and_narrows_only_what_is_shown() {
    let project = broken_project();
    assert_eq!(findings(&project.check(&[]), "introduced"), BOTH);
    assert_eq!(findings(&project.check(&["."]), "introduced"), BOTH);
    let from =
        |folder, path| run(project.command(PROGRAM).args(["check", "--json", path]).current_dir(folder), "");
    let narrowed = from(project.root.join("api"), "use.ts").json();
    assert_eq!(
        (findings(&narrowed, "introduced"), &narrowed["elsewhere"]),
        (vec![BOTH[0].to_owned()], &1.into())
    );
    assert_eq!(project.check(&["old.ts"])["verdict"], "errors");

    // Neither folder is a project, so the path says which one is meant.
    assert_eq!(findings(&from(project.scratch.clone(), "project").json(), "introduced"), BOTH);
    assert_eq!(findings(&from(project.home.clone(), "../project/api").json(), "introduced"), [BOTH[0]]);
}

#[needs(TypeScript7)]
#[test]
fn a_check_that_runs_out_of_time_is_incomplete() {
    let project = broken_project();
    assert_eq!(project.check(&["--timeout", "0"])["verdict"], "incomplete");
}

#[needs(TypeScript7)]
#[test]
fn piped_text_is_the_note_and_no_daemon_leaves_none() {
    let project = broken_project();
    let output = project.lspsteer(&["check", "--no-daemon"]);
    assert_eq!(project.daemon_pid(), None);
    let report = project.check(&["--no-daemon"]);
    assert_eq!((output.status, output.stderr.as_str()), (1, ""));
    assert_eq!(output.stdout.trim_end(), report["note"].as_str().unwrap().trim_end());
}

#[needs(TypeScript7)]
#[test]
fn a_refused_socket_is_told_and_the_work_is_done_in_process() {
    let project = broken_project();
    // A short name, so that the socket folder is inside it on every system.
    let home = tempfile::tempdir_in("/tmp").unwrap();
    let project = project.with_variable("LSPSTEER_HOME", home.path().to_str().unwrap());
    project.shell(r#"mkdir -m 777 "$LSPSTEER_HOME/sockets""#);
    let output = project.lspsteer(&["check", "--json"]);
    assert!(output.stderr.starts_with("warning: working in this process"), "{output:#?}");
    assert_eq!(findings(&output.json(), "introduced"), BOTH);
    assert_eq!(project.shell(r#"ls "$LSPSTEER_HOME/sockets""#), "");
}

#[needs(TypeScript7)]
#[test]
fn a_closed_stdout_keeps_the_exit_status() {
    let project = broken_project();
    for (arguments, status) in
        [("check", 1), ("check --json", 1), ("config", 0), ("completions zsh", 0), ("man", 0)]
    {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = run(project.command(PROGRAM).args(arguments.split(' ')).stdout(writer), "");
        assert_eq!((output.status, output.stderr.as_str()), (status, ""), "{arguments}");
    }
}

#[needs(TypeScript7)]
#[test]
fn a_folder_that_cannot_be_read_is_a_gap_and_not_a_deletion() {
    for (project, has_git) in [(Project::new(PROGRAM), true), (Project::without_git(PROGRAM), false)] {
        let project = project.with_tool(&Tool::TypeScript7.installed());
        project
            .write("tsconfig.json", r#"{ "compilerOptions": { "strict": true, "lib": ["es2022"] } }"#)
            .write("locked/deep/size.ts", "export const size = 1;\n")
            .write("use.ts", "export { size } from \"./locked/deep/size\";\n");
        if has_git {
            project.commit();
        } else {
            project.lspsteer(&["baseline"]).succeeded();
        }
        // Root reads any folder, unless it gives that right up.
        let script = r#"[ "$(id -u)" != 0 ] || set -- setpriv --bounding-set=-dac_override,-dac_read_search "$@"
            chmod 000 locked; "$@" check --json --no-daemon; chmod 700 locked"#;
        let report = run(project.command("/bin/sh").args(["-c", script, "sh", PROGRAM]), "").json();
        assert_eq!(report["verdict"], "incomplete", "{report:#}");
        assert!(report["coverage"]["gaps"].to_string().contains("locked/deep/size.ts"), "{report:#}");
    }
}

fn on_a_terminal(python: &mut Command) -> String {
    let script = "import pty, sys; pty.spawn(sys.argv[1:])";
    run(python.args(["-c", script, PROGRAM, "check"]).env("TERM", "xterm"), "").succeeded().stdout
}

#[needs(TypeScript7)]
#[test]
fn a_terminal_gets_snippets_in_colour_unless_no_color_is_set() {
    let project = broken_project();
    project.write("api/use.ts", "import { id } from \"../id\";\nid(1); // \u{1b}]0;title\u{7}\n");
    let coloured = on_a_terminal(&mut project.command("python3"));
    assert!(coloured.contains("\u{1b}[91m") && !coloured.contains("\u{1b}]"), "{coloured:?}");

    let plain = on_a_terminal(project.command("python3").env("NO_COLOR", "1")).replace('\r', "");
    assert!(!plain.contains("\u{1b}[0m"), "{plain:?}");
    assert!(plain.contains("2 | \"🍜\" + id(2);\n  |           ^\n"), "{plain}");
    assert_eq!(plain.matches("was: ").count(), 1, "{plain}");
    assert!(plain.lines().last().unwrap().starts_with("lspsteer: 2 new errors"), "{plain}");
}
