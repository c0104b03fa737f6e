//! Which projects get a daemon: the one in which the harness was started and its worktrees, and no other.

use lspsteer_os::RealPath;
use lspsteer_testkit::needs;
use lspsteer_testkit::project::Project;
use serde_json::json;

use crate::session::{BAD, BAD_TIDES, CALLER, GOOD, Reply, Session, TIDES, fill, harbour};

const INSIDE: &str = ".claude/worktrees/w1";

fn has_daemon(project: &Project, folder: &str) -> bool {
    !project.lspsteer(&["status", "--json", folder]).succeeded().json()["daemon"].is_null()
}

#[needs(TypeScript7)]
#[test]
fn an_edit_in_a_worktree_inside_the_project_is_checked_there() {
    let project = harbour();
    let session = Session::begin(&project, "one");
    session.shell(&format!("git worktree add -q {INSIDE}")).is_silent();
    project.write(format!("{INSIDE}/src/users.ts"), BAD);
    session.edit(&format!("{INSIDE}/{TIDES}"), BAD_TIDES).says(CALLER).says(INSIDE).omits("users.ts");
    assert!(has_daemon(&project, INSIDE));
    assert_eq!(project.check(&[])["verdict"], "clean");
    session.edit("src/depth.ts", BAD);
    session.stop().blocks_for(CALLER).says("src/depth.ts:1").omits("users.ts");
    project.lspsteer(&["stop", INSIDE]).succeeded();
}

#[needs(TypeScript7)]
#[test]
fn a_command_in_a_worktree_beside_the_project_is_checked_until_that_is_removed() {
    let project = harbour();
    project.shell("git worktree add -q ../beside");
    let mut session = Session::begin(&project, "one");
    session.folder = project.scratch.join("beside");
    session.shell("rm src/tides.ts").says("src/chart.ts:1");
    session.folder = project.root.clone();
    session.stop().blocks_for("src/chart.ts:1");
    project.lspsteer(&["stop", "../beside"]).succeeded();
    session.shell("git worktree remove --force ../beside").is_silent();
    session.stop().is_silent();
}

#[needs(TypeScript7)]
#[test]
fn an_edit_in_a_submodule_is_checked_by_the_project_that_holds_it() {
    let project = harbour();
    project.shell(
        "git init -q ../library && echo 'export const size = 1;' > ../library/size.ts
         git -C ../library add -A && git -C ../library commit -qm 'Add size'
         git -c protocol.file.allow=always submodule add -q ../library src/library",
    );
    project.write("src/crate.ts", "import { size } from './library/size';\nsize.toFixed();\n");
    let session = Session::begin(&project, "one");
    session.edit("src/library/size.ts", "export const size = '1';\n").says("src/crate.ts:2");
    session.stop().blocks_for("src/crate.ts:2");
    assert!(!has_daemon(&project, "src/library"));
}

#[needs(TypeScript7)]
#[test]
fn in_a_nested_repository_what_the_agent_wrote_blocks_and_what_it_cloned_does_not() {
    let project = harbour();
    project
        .write("../library/old.ts", BAD)
        .shell("cd ../library; git init -q; git add -A; git commit -qm Add");
    let session = Session::begin(&project, "one");
    session.shell("git clone -q ../library src/library; git init -q src/widget").omits("old.ts");
    session.edit("src/widget/size.ts", BAD).says("src/widget/size.ts:1");
    session.shell("cd src/widget; git add -A; git commit -qm Add");
    session.stop().blocks_for("src/widget/size.ts:1").omits("old.ts");
    assert!(!has_daemon(&project, "src/widget"));
}

#[needs(TypeScript7)]
#[test]
fn another_repository_starts_nothing_even_after_the_agent_has_moved_there() {
    let project = harbour();
    project.write(".git/info/exclude", "nested\n").shell("git clone -q . ../other; git clone -q . nested");
    let mut session = Session::begin(&project, "one");
    for other in ["../other", "nested"] {
        session.edit(&format!("{other}/{TIDES}"), BAD_TIDES).is_silent();
        session.folder = project.root.join(other).real().unwrap();
        session.shell("rm src/tides.ts").is_silent();
        session.stop().is_silent();
        session.send("SessionStart", &json!({"source": "compact"}));
        session.prompt().is_silent();
        assert!(!has_daemon(&project, other));
    }
    session.shell("rm ../src/tides.ts").says("src/chart.ts:1");
}

#[needs(TypeScript7)]
#[test]
fn without_git_a_package_inside_the_project_belongs_to_it() {
    let project = fill(Project::without_git(crate::PROGRAM));
    project.write("src/part/package.json", "{}").write("src/part/depth.ts", GOOD);
    let session = Session::begin(&project, "one");
    session.edit("src/part/depth.ts", BAD).says("src/part/depth.ts:1");
    assert!(!has_daemon(&project, "src/part"));
}

#[test]
fn a_session_in_the_home_folder_is_told_so_once() {
    let project = Project::new(crate::PROGRAM);
    let mut session = Session::unannounced(&project, "one");
    session.folder = project.home.clone();
    session.start().tells_user("not started in a project");
    session.prompt().is_silent();
    session.edit("a.ts", BAD).is_silent();
    session.stop().is_silent();
    assert!(!has_daemon(&project, "."));
}

#[needs(TypeScript7)]
#[test]
fn a_user_level_hook_acts_only_where_init_was_run() {
    let project = harbour();
    let starts_daemon = |folder: &str| {
        let mut session = Session::unannounced(&project, folder);
        session.folder = project.root.join(folder);
        let payload = session.payload("SessionStart", &json!({"source": "startup"}));
        Reply::of(project.lspsteer_with_input(&["hook", "--user"], payload)).is_silent();
        let has_daemon = has_daemon(&project, folder);
        project.lspsteer(&["stop", folder]).succeeded();
        has_daemon
    };
    assert!(!starts_daemon("."));
    project.lspsteer(&["init", "--kimi"]).succeeded();
    project.commit();
    project.shell("git clone -q . ../clone; git worktree add -q ../worktree");
    assert_eq!([".", "../worktree", "../clone"].map(starts_daemon), [true, true, false]);
    project.lspsteer(&["init", "--remove"]).succeeded();
    assert!(!starts_daemon("."));
}
