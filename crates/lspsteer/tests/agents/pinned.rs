//! A project that has lspsteer among its own dependencies.

use lspsteer_testkit::project::{Project, assert_has, run};
use serde_json::{Value, json};

use crate::init::{EVERY, project, tree};

const NPM_PLACE: &str = "node_modules/@lspsteer/linux-x64/bin";

/// Moves lspsteer from PATH to where npm puts it.
pub(crate) fn pin(project: Project) -> Project {
    project.shell(&format!("mkdir -p node_modules/lspsteer {NPM_PLACE}; mv ../bin/lspsteer {NPM_PLACE}"));
    project
}

/// A program that says where it is.
pub(crate) fn plant(project: &Project, folder: &str) {
    project.shell(&format!(
        r#"mkdir -p '{folder}'; printf '#!/bin/sh\necho "{folder} $*"' > '{folder}/lspsteer'; chmod +x '{folder}/lspsteer'"#
    ));
}

fn hook(project: &Project, folder: &str) -> String {
    let settings: Value = serde_json::from_str(&project.read(".claude/settings.json")).unwrap();
    let mut command = project.command("/bin/sh");
    command.args(["-c", settings["hooks"]["Stop"][0]["hooks"][0]["command"].as_str().unwrap()]);
    command.env("CLAUDE_PROJECT_DIR", project.root.join("src")).current_dir(project.root.join(folder));
    run(&mut command, json!({}).to_string()).succeeded().stdout
}

#[test]
fn hooks_find_it_where_each_package_manager_puts_it_and_never_in_another_repository() {
    let pnpm = "node_modules/.pnpm/lspsteer@1/node_modules";
    for (folder, setup) in [
        (NPM_PLACE, "mkdir node_modules/lspsteer".to_owned()),
        (
            &format!("{pnpm}/@lspsteer/linux-x64/bin"),
            format!("mkdir {pnpm}/lspsteer; ln -s ../{pnpm}/lspsteer node_modules"),
        ),
        (".yarn/unplugged/@lspsteer-linux-x64-npm-1/node_modules/@lspsteer/linux-x64/bin", String::new()),
        (".venv/bin", String::new()),
    ] {
        let project = project();
        [folder, "clone/.venv/bin", "../.venv/bin"].into_iter().for_each(|folder| plant(&project, folder));
        project.shell(&format!("mkdir src; rm ../bin/lspsteer; {setup}"));
        assert_eq!(project.lspsteer(&["init", "--claude"]).succeeded().stderr, "");
        assert_eq!(hook(&project, "clone"), format!("{folder} hook\n"));
        project.shell(&format!("rm '{folder}/lspsteer'"));
        assert_eq!(hook(&project, "clone"), "{}\n");
    }
}

#[test]
fn init_brings_older_wiring_to_the_pin_and_keeps_it_where_that_is_not_installed() {
    let (direct, upgraded) = (pin(project()), project());
    upgraded.lspsteer(&EVERY).succeeded();
    let upgraded = pin(upgraded);
    assert_has(&upgraded.lspsteer(&["doctor"]).stdout, &["out of date"]);
    let files = |project: &Project| {
        project.lspsteer(&EVERY).succeeded();
        project.shell("rm -rf node_modules");
        tree(project).into_values().collect::<Vec<_>>()
    };
    let wanted = files(&direct);
    assert_eq!(files(&upgraded), wanted);
    assert_eq!(files(&direct), wanted);
    direct.lspsteer(&["init", "--remove"]).succeeded();
    assert_eq!(direct.shell("ls -A"), ".git\n");
}
