//! Installs through stand-ins for each installer, and through the real npm and pip.

use camino::Utf8PathBuf;
use lspsteer_os::RealPath;
use lspsteer_testkit::needs;
use lspsteer_testkit::project::{Project, is_running, wait_until};

use crate::{cached, calls, project, stand_in};

/// Installers run in the folder that they fill.
const NPM: &str = "mkdir -p node_modules/.bin
for name in pyright-langserver tsc; do
  printf '#!/bin/sh\\necho Version 7.1.2' > node_modules/.bin/$name
done
/bin/chmod +x node_modules/.bin/*";

fn with_npm(script: &str) -> Project {
    let project = project().without_servers();
    stand_in(&project, "npm", script);
    project
}

#[test]
fn a_server_is_installed_once_even_by_several_at_a_time() {
    let project = with_npm(NPM);
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| project.lspsteer(&["install", "pyright"]).succeeded());
        }
    });
    let calls = calls(&project);
    assert!(calls.len() == 1 && calls[0].ends_with(" pyright@1.1.414"), "{calls:?}");
    assert_eq!(cached(&project), ["pyright", "pyright@"]);
    assert_eq!(
        project.lspsteer(&["install", "pyright"]).stdout,
        "pyright is installed already: pyright@1.1.414\n"
    );
}

#[test]
fn a_version_replaces_another_only_once_it_is_whole() {
    let project = with_npm(NPM);
    let install = || project.lspsteer(&["install", "pyright"]);
    let link = project.lspsteer_home.join("servers/pyright");
    let version = || link.real().unwrap();
    install().succeeded();
    // As an earlier release of lspsteer would have left it.
    let first = Utf8PathBuf::from(format!("{}-older", version()));
    std::fs::rename(version(), &first).unwrap();
    std::fs::remove_file(&link).unwrap();
    std::os::unix::fs::symlink(first.file_name().unwrap(), &link).unwrap();

    stand_in(&project, "npm", "exit 1");
    assert_eq!((install().status, version()), (1, first.clone()));
    stand_in(&project, "npm", NPM);
    install().succeeded();
    assert!(version() != first && !first.exists());
}

#[test]
fn a_failed_install_says_why_and_leaves_nothing() {
    let failures = [
        (
            format!("{NPM}\necho 'no such package' >&2; exit 4"),
            "npm failed with exit status: 4: no such package",
        ),
        ("mkdir node_modules".to_owned(), "its installer made no program `pyright-langserver`"),
    ];
    for (script, reason) in failures {
        let project = with_npm(&script);
        let output = project.lspsteer(&["install", "pyright"]);
        assert_eq!((output.status, output.stderr), (1, format!("error: cannot install pyright: {reason}\n")));
        assert_eq!(cached(&project), [""; 0]);
    }
}

#[test]
fn a_killed_install_takes_its_installer_with_it_and_is_redone() {
    let project =
        with_npm(&format!("{NPM}\necho $$ > \"$HOME/next\"; mv \"$HOME/next\" \"$HOME/pid\"; sleep 600"));
    let mut install = project.command(&project.program).args(["install", "pyright"]).spawn().unwrap();
    wait_until("npm runs", || project.home.join("pid").exists());
    install.kill().unwrap();
    install.wait().unwrap();
    let npm = project.read(project.home.join("pid")).trim().parse().unwrap();
    wait_until("npm has ended", || !is_running(npm));
    assert_eq!(cached(&project), ["pyright@"]);

    stand_in(&project, "npm", NPM);
    assert!(project.lspsteer(&["install", "pyright"]).succeeded().stdout.ends_with("Installed pyright\n"));
}

#[test]
fn a_server_that_lost_its_program_is_installed_again() {
    let project = with_npm(NPM);
    project.lspsteer(&["install", "pyright"]).succeeded();
    project.shell("rm -r \"$LSPSTEER_HOME/servers/pyright/node_modules\"");
    project.lspsteer(&["install", "pyright"]).succeeded();
    assert_eq!(calls(&project).len(), 2);
}

#[test]
fn each_ecosystem_has_its_own_installer() {
    let project = project().without_servers();
    stand_in(&project, "go", "mkdir \"$GOBIN\"; echo > \"$GOBIN/gopls\"; /bin/chmod +x \"$GOBIN/gopls\"");
    stand_in(&project, "gem", "mkdir bin; echo > bin/solargraph; /bin/chmod +x bin/*");
    stand_in(
        &project,
        "uv",
        "case $1 in venv) mkdir bin; echo > bin/python;; pip) echo > bin/ty;; *) exit;; esac; /bin/chmod +x bin/*",
    );
    stand_in(&project, "rustup", "");
    project.lspsteer(&["install", "gopls", "solargraph", "ty", "rust-analyzer"]).succeeded();
    let calls = calls(&project);
    let expected = [
        ("go install ", "golang.org/x/tools/gopls@v0.20.0"),
        ("gem install ", "/bin solargraph:0.60.3"),
        ("uv pip install ", "/bin/python ty==1.5.0"),
        ("rustup component add ", "rust-analyzer rust-src"),
    ];
    for (start, end) in expected {
        assert!(
            calls.iter().any(|call| call.starts_with(start) && call.ends_with(end)),
            "{start}: {calls:?}"
        );
    }
    assert_eq!(cached(&project), ["gopls", "gopls@", "solargraph", "solargraph@", "ty", "ty@"]);
}

#[test]
fn what_cannot_be_installed_gets_instructions_and_does_not_stop_the_rest() {
    let project = with_npm(NPM);
    let output = project.lspsteer(&["install", "clangd", "gopls", "pyright"]);
    assert_eq!(output.status, 1);
    assert!(output.stderr.contains("hint: install clangd with"), "{output:?}");
    assert!(
        output.stderr.contains("cannot install gopls: `go` is not on PATH\nhint: install go"),
        "{output:?}"
    );
    assert_eq!(cached(&project), ["pyright", "pyright@"]);
}

#[test]
fn an_unknown_name_installs_nothing() {
    let project = with_npm(NPM);
    let output = project.lspsteer(&["install", "pyright", "python"]);
    let expected = "error: there is no server `python` to install\nhint: use one of: basedpyright, pyright, ty, pylsp; \
         or name none, to install what this project lacks\n";
    assert_eq!((output.status, output.stderr.as_str()), (2, expected));
    assert_eq!(calls(&project), [""; 0]);
}

#[test]
fn with_no_name_it_installs_what_the_project_lacks() {
    let project = with_npm(NPM);
    stand_in(&project, "node", "echo v24.1.0");
    assert_eq!(project.lspsteer(&["install"]).succeeded().stdout, "This project lacks no server.\n");
    project.write("a.ts", "").write("lspsteer.toml", "languages.go.enabled = false\n").write("a.go", "");
    project.lspsteer(&["install"]).succeeded();
    assert_eq!(cached(&project), ["typescript", "typescript@"]);
    assert_eq!(project.lspsteer(&["install"]).succeeded().stdout, "This project lacks no server.\n");
}

/// For tests that need the same server as a tool, which shows that its registry is in reach.
fn installs_for_real(language: &str, server: &str, file: &str) {
    let mut project = project().with_variable(&format!("LSPSTEER_LANGUAGES_{language}_SERVER"), server);
    project.write(file, "");
    // The installer needs this machine's registry settings.
    let own = ["PATH", "LSPSTEER_HOME"];
    project.variables.extend(std::env::vars().filter(|(name, _)| !own.contains(&name.as_str())));
    project.lspsteer(&["install", server]).succeeded();
    let doctor = project.lspsteer(&["doctor"]).stdout;
    assert!(doctor.contains("found a known error"), "{doctor}");
}

#[needs(TypeScript7)]
#[test]
fn npm_installs_a_server_that_works() {
    installs_for_real("TYPESCRIPT", "typescript", "a.ts");
}

#[needs(Ty)]
#[test]
fn pip_installs_a_server_that_works() {
    installs_for_real("PYTHON", "ty", "a.py");
}

#[needs(Pyright)]
#[test]
fn the_latest_release_takes_over_only_if_it_passes_the_probe() {
    let project = project();
    let real = lspsteer_testkit::tools::Tool::Pyright.installed().program("pyright-langserver");
    let version = || project.lspsteer_home.join("servers/pyright").real().unwrap();
    stand_in(&project, "npm", NPM);
    let output = project.lspsteer(&["install", "--latest", "pyright"]);
    assert!(output.status == 1 && output.stderr.contains("failed the probe"), "{output:#?}");
    assert_eq!(cached(&project), [""; 0]);

    project.lspsteer(&["install", "pyright"]).succeeded();
    let pinned = version();
    let output = project.lspsteer(&["install", "--latest", "pyright"]);
    assert!(output.status == 1 && output.stderr.contains("stays in use"), "{output:#?}");
    assert_eq!((version(), cached(&project).len()), (pinned.clone(), 2));

    stand_in(&project, "npm", &format!("mkdir -p node_modules/.bin; ln -s '{real}' node_modules/.bin"));
    project.lspsteer(&["install", "--latest"]).succeeded();
    assert!(version() != pinned && !pinned.exists());
    assert!(calls(&project).last().unwrap().ends_with(" pyright@latest"));
}
