//! A batch checker of the user's own, in `[checkers.NAME]`.

use lspsteer_testkit::needs;
use lspsteer_testkit::project::{Project, assert_has, findings};
use lspsteer_testkit::tools::Tool;

use crate::PROGRAM;

/// Finds the project from its own path, as scripts do.
const FIND_BANNED: &str = r#"#!/bin/sh
cd "$(dirname "$(realpath "$0")")/.."
! grep -HnFf rules/banned.txt "$@" | sed 's/^\([^:]*:[0-9]*\):.*/\1:1: error: banned word [banned]/' | grep .
"#;

fn project_with_checker(extension: &str, script: &str) -> Project {
    let project = Project::new(PROGRAM);
    let config = format!(
        "[checkers.words]\ncommand = ['./tools/words', '{{files}}']\nextensions = ['{extension}']\n\
         environment.WORDS_KEY = 'hunter2'\n"
    );
    project.write("lspsteer.toml", config).write("tools/words", script).write("rules/banned.txt", "TODO\n");
    project.shell("chmod +x tools/words");
    project
}

#[needs(Pyright)]
#[test]
fn it_runs_beside_the_type_checker_once_trusted() {
    let project = project_with_checker("py", FIND_BANNED).with_tool(&Tool::Pyright.installed());
    project.write("pyrightconfig.json", "{}").write("a b.py", "old = 1  # TODO\n").commit();
    project.write("a b.py", "size: int = ''  # TODO: new\nold = 1  # TODO\n");
    assert_eq!(findings(&project.check(&[]), "introduced"), ["a b.py:1:13 reportAssignmentType"]);

    project.lspsteer(&["trust"]).succeeded();
    let report = project.check(&[]);
    assert_eq!(findings(&report, "introduced"), ["a b.py:1:1 banned", "a b.py:1:13 reportAssignmentType"]);
    assert_eq!(report["existing"], 1);

    assert_has(&project.lspsteer(&["status"]).succeeded().stdout, &["pyright", "tools/words"]);
    let diagnosis = project.lspsteer(&["doctor"]).succeeded().stdout;
    assert_has(&diagnosis, &["words: 1 file, 1 old error; the gate can block", "found a known error"]);
    assert!(!diagnosis.contains("missing"), "{diagnosis}");
    project.lspsteer(&["report", "--output", "../report"]).succeeded();
    let told =
        project.lspsteer(&["config"]).succeeded().stdout + &project.shell("grep -rh WORDS_KEY ../report");
    assert!(told.matches("WORDS_KEY").count() > 1 && !told.contains("hunter2"), "{told}");
}

#[test]
fn it_can_be_a_language_s_only_checker_and_its_own_data_counts() {
    let project = project_with_checker("sol", FIND_BANNED);
    project.write("a.sol", "contract Draft {} // TODO\ncontract Late {}\n").commit();
    project.lspsteer(&["trust"]).succeeded();
    project.write("b.sol", "contract Fine {}\n");
    assert_eq!(project.check(&[])["verdict"], "clean");
    project.write("rules/banned.txt", "TODO\nLate\n");
    assert_eq!(findings(&project.check(&[]), "introduced"), ["a.sol:2:1 banned"]);
}

#[test]
fn a_run_that_proves_nothing_is_a_gap_with_its_last_words() {
    let project = project_with_checker("sol", "#!/bin/sh\n");
    project.commit();
    project.lspsteer(&["trust"]).succeeded();
    project.write("a.sol", "contract Vault {}\n");
    let error = "echo 'a.sol:1:1: error: old'";
    for (script, reason) in [
        ("echo 'no licence' >&2; exit 1", "words exited with status 1: no licence"),
        ("echo 'a.sol:1:1: warning: odd'; exit 1", "words exited with status 1"),
        (&format!("{error}; echo 'gave up' >&2; exit 2"), "words exited with status 2: gave up"),
        (&format!("{error}; echo 'Traceback (most recent call last):' >&2; exit 1"), "Traceback"),
        ("kill -9 $$", "words was ended by signal 9"),
    ] {
        project.write("tools/words", format!("#!/bin/sh\n{script}\n"));
        let report = project.check(&[]);
        assert_has(&report["coverage"]["gaps"].to_string(), &[reason, "a.sol"]);
        assert_ne!(report["verdict"], "clean");
    }
    project.shell("rm tools/words");
    assert_has(&project.check(&[])["coverage"]["gaps"].to_string(), &["is missing or cannot run"]);
}

#[test]
fn a_check_of_everything_starts_again_when_a_file_is_saved_during_it() {
    let saves_once =
        "#!/bin/sh\n[ ! -e ../has-run ] && mkdir ../has-run && echo 'contract Late {}' >> a.sol\nexit 0\n";
    let project = project_with_checker("sol", saves_once);
    project.write("a.sol", "contract Draft {}\n").commit();
    project.lspsteer(&["trust"]).succeeded();
    let report = project.check(&["--all"]);
    assert_has(&project.shell("cat a.sol"), &["Late"]);
    assert_eq!(report["verdict"], "clean", "{report:#}");
}
