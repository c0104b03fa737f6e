//! Ownership follows content: through branches, worktrees, conflicts, stashes and submodules.

use lspsteer_os::RealPath;
use lspsteer_testkit::needs;
use lspsteer_testkit::project::Project;

use crate::session::{BAD, BAD_TIDES, CALLER, GOOD, GOOD_TIDES, Session, TIDES, harbour};

const DEPTH: &str = "src/depth.ts";

/// `main` and `theirs` have each changed the line of `DEPTH`. Theirs has an error of its own below it.
fn with_conflict() -> Project {
    let project = harbour();
    project.write(DEPTH, GOOD).commit();
    project.shell("git checkout -qb theirs");
    project.write(DEPTH, GOOD.replace('1', "2") + "\n\n\nexport const theirs: string = 1;\n").commit();
    project.shell("git checkout -q -");
    project.write(DEPTH, GOOD.replace('1', "3")).commit();
    project
}

#[needs(TypeScript7)]
#[test]
fn the_agents_commit_blocks_after_a_merge_a_rebase_or_a_trip_through_a_remote() {
    for taking in [
        "git checkout -q -; git merge -q --no-edit work",
        "git rebase -q @{-1}",
        "git push -q origin work; git checkout -q -; git branch -qD work; git merge -q --squash origin/work",
    ] {
        let project = harbour();
        project.shell("git init -q --bare ../remote; git remote add origin ../remote; git branch work");
        project.write(TIDES, format!("{GOOD_TIDES}\n\n\n// later\n")).commit();
        let session = Session::begin(&project, "one");
        session.shell("git checkout -q work");
        session.edit(TIDES, &GOOD_TIDES.replace("hour: number", "hour: number, port: string"));
        session.shell("git commit -qam work");
        session.shell(taking);
        session.stop().blocks_for(CALLER);
    }
}

#[needs(TypeScript7)]
#[test]
fn a_worktrees_commit_blocks_once_merged_unless_another_session_made_it() {
    for is_own in [true, false] {
        let project = harbour();
        let mut session = Session::begin(&project, "one");
        session.shell("git worktree add -q ../task -b task");
        let mut other = Session::begin(&project, "two");
        let writer = if is_own { &mut session } else { &mut other };
        writer.folder = project.root.join("../task").real().unwrap();
        writer.edit(&format!("../task/{TIDES}"), BAD_TIDES);
        writer.shell("git commit -qam work");
        session.folder = project.root.clone();
        session.shell("git merge -q task && git worktree remove ../task");
        assert_eq!(session.stop().model.contains(CALLER), is_own);
    }
}

#[needs(TypeScript7)]
#[test]
fn a_conflict_that_is_resolved_wrongly_blocks_and_the_other_sides_error_does_not() {
    let resolve = r"sed -i -e '/^[<=>]/d' -e '/= 2/d' -e 's/= 3/= [2, 3]/' src/depth.ts; git add -A";
    for commands in [
        &[format!("git merge theirs || true; {resolve}; git commit -qm merged")][..],
        &["git merge theirs || true".into(), resolve.into()],
        &["git cherry-pick theirs || true".into(), format!("{resolve}; git commit -qm picked")],
    ] {
        let project = with_conflict();
        let session = Session::begin(&project, "one");
        commands.iter().for_each(|command| drop(session.shell(command)));
        session.stop().blocks_for("1 new error").says("src/depth.ts:1:14");
    }
}

#[needs(TypeScript7)]
#[test]
fn a_conflict_that_is_left_or_aborted_does_not_block() {
    let project = with_conflict();
    let session = Session::begin(&project, "one");
    session.shell("git merge theirs || true");
    session.stop().lets_go().tells_user(DEPTH);
    session.shell("git merge --abort");
    session.stop().is_silent();
}

#[needs(TypeScript7)]
#[test]
fn a_change_that_another_branch_happens_to_hold_does_not_pass_in_silence() {
    let project = harbour();
    project.write(DEPTH, BAD).shell("git checkout -qb theirs; git add -A; git commit -qm theirs");
    project.shell(&format!("cp {DEPTH} ../copy; git checkout -q -"));
    let session = Session::begin(&project, "one");
    session.shell(&format!("cp ../copy {DEPTH}; git add -A; git commit -qm mine"));
    session.stop().lets_go().tells_user(DEPTH);
}

#[needs(TypeScript7)]
#[test]
fn what_was_in_git_before_the_turn_does_not_block() {
    let branch = "git checkout -qb theirs; git commit -qm theirs; git checkout -q -";
    for (before, command) in [
        (branch, "git merge -q --squash theirs && git commit -qm squash"),
        (branch, "git checkout theirs -- src"),
        ("git stash -q", "git stash pop -q"),
        (
            "git commit -qm old; git sparse-checkout set --no-cone '/*' '!depth.ts'",
            "git sparse-checkout disable",
        ),
    ] {
        let project = harbour();
        project.write(DEPTH, BAD).shell(&format!("git add -A; {before}"));
        let session = Session::begin(&project, "one");
        session.shell(command);
        assert_eq!(project.read(DEPTH), BAD);
        session.stop().is_silent();
    }
}

#[needs(TypeScript7)]
#[test]
fn a_submodules_update_does_not_block() {
    let project = harbour();
    project.write("../lib/depth.ts", GOOD).shell("cd ../lib; git init -q; git add -A; git commit -qm one");
    project.shell("git -c protocol.file.allow=always submodule -q add ../lib src/lib; git commit -qm lib");
    project.write("../lib/depth.ts", BAD).shell("git -C ../lib commit -qam two");
    let session = Session::begin(&project, "one");
    session.shell("git -c protocol.file.allow=always submodule -q update --remote");
    assert_eq!(project.read("src/lib/depth.ts"), BAD);
    session.stop().is_silent();
}

#[needs(TypeScript7)]
#[test]
fn a_command_that_cannot_write_owns_nothing_and_an_owner_is_forgotten_with_its_error() {
    let project = harbour();
    let session = Session::begin(&project, "one");
    session.edit(DEPTH, BAD).says(DEPTH);
    session.edit(DEPTH, GOOD);
    let call = session.shell_call("git status | head");
    session.send("PreToolUse", &call);
    project.write(DEPTH, BAD);
    session.send("PostToolUse", &call);
    session.stop().lets_go();
}

#[needs(TypeScript7)]
#[test]
fn an_edit_of_a_file_that_others_import_through_a_link_blocks() {
    let project = harbour();
    project.shell("mv src/tides.ts src/real.ts; ln -s real.ts src/tides.ts");
    let session = Session::begin(&project, "one");
    session.edit("src/real.ts", BAD_TIDES);
    session.stop().blocks_for(CALLER);
}
