//! Stored state: damaged, unwritable, expired, or written by another build.

use std::fs::{self, File};
use std::time::{Duration, SystemTime};

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_testkit::project::{Project, findings, run};
use lspsteer_testkit::scripted::Script;
use serde_json::json;
use sha2::{Digest, Sha256};

use crate::bench::{BAD_GIVER, BROKEN, Bench, GIVER, assert_broken, assert_has, assert_incomplete, walk};
use crate::processes::{signal, wait_for_end};
use crate::session::{self, Reply, Session};

const STORED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/stored");

fn files(folder: &Utf8Path) -> Vec<Utf8PathBuf> {
    walk(folder).into_iter().filter(|path| path.is_file()).collect()
}

/// Cut short, emptied, overwritten, and from a later release.
const DAMAGES: [fn(Vec<u8>) -> Vec<u8>; 4] = [
    |bytes| bytes[..bytes.len() / 2].to_vec(),
    |_| Vec::new(),
    |bytes| vec![0xff; bytes.len()],
    |bytes| String::from_utf8_lossy(&bytes).replace("\"format\":", "\"format\":9").replace('e', "E").into(),
];

fn damage(folder: &Utf8Path, change: fn(Vec<u8>) -> Vec<u8>) {
    let files = files(folder);
    assert!(!files.is_empty(), "{folder} is empty");
    files.iter().for_each(|file| fs::write(file, change(fs::read(file).unwrap())).unwrap());
}

#[test]
fn a_damaged_cache_is_rebuilt() {
    let bench = Bench::healthy();
    bench.break_it().write("new.toy", "give rope\n");
    let servers_used = || {
        let before = bench.server.starts().len();
        assert_broken(&bench.check(&[]));
        bench.lspsteer(&["stop"]).succeeded();
        bench.server.starts().len() - before
    };
    assert_eq!(servers_used(), 2);
    for change in DAMAGES {
        assert_eq!(servers_used(), 1, "the baseline is paid for once");
        damage(&bench.state(), change);
        assert_eq!(servers_used(), 2);
    }
}

#[test]
fn a_damaged_turn_blames_nobody_and_the_next_turn_works() {
    for part in ["sessions", "texts"] {
        let bench = Bench::healthy();
        bench.write(GIVER, "give anchor\nthe user's ERROR\n");
        let session = Session::begin(&bench, "one");
        session.edit(GIVER, "give chain\nthe user's ERROR\n");
        bench.lspsteer(&["stop"]).succeeded();
        damage(&bench.state().join(part), DAMAGES[2]);
        session.stop().lets_go().tells_user("since HEAD");

        bench.write(GIVER, "give anchor\nthe user's ERROR\n");
        session.prompt();
        session.edit(GIVER, BAD_GIVER);
        bench.lspsteer(&["stop"]).succeeded();
        session.stop().blocks_for(BROKEN);
    }
}

#[test]
fn a_damaged_saved_baseline_is_told_and_can_be_saved_again() {
    let bench = Bench::uncommitted(&Script::default());
    bench.write("old.toy", "give rope\n");
    let data = bench.folders().project_data(&bench.root);
    for (folder, change) in [data.clone(), data.join("baseline-texts")]
        .iter()
        .flat_map(|folder| DAMAGES.map(|change| (folder, change)))
    {
        bench.write(GIVER, "give anchor\n").lspsteer(&["baseline"]).succeeded();
        assert_broken(&bench.break_it().check(&[]));
        damage(folder, change);
        bench.write(GIVER, "give anchor\ngive more\n");
        let report = bench.check(&[]);
        assert_incomplete(&report, "is damaged");
        assert_has(&report["note"], "lspsteer baseline");
    }
}

/// Each folder of `fixtures/stored` has what a release saved for this project. None may ever be changed.
#[test]
fn what_users_saved_with_earlier_releases_is_still_read() {
    let releases = Utf8Path::new(STORED).read_dir_utf8().unwrap().map(|entry| entry.unwrap().into_path());
    let releases: Vec<_> = releases.filter(|release| release.is_dir()).collect();
    assert!(!releases.is_empty());
    for release in releases {
        let bench = Bench::uncommitted(&Script::default());
        // The folder's name is part of the format, so it is not asked of the code under test.
        let name = format!("project-{:.16x}", Sha256::digest(bench.root.as_str()));
        bench.shell(&format!(
            r#"cp '{release}/lspsteer.toml' .; cd "$LSPSTEER_HOME"; mkdir -p data/projects; cp -R '{release}/data' data/projects/{name}"#
        ));
        let report = bench.break_it().check(&[]);
        assert_broken(&report);
        assert!(report["baseline"]["kind"] == "saved" && report["existing"] == 1, "{report:#}");
        assert_eq!(bench.server.starts()[0].arguments, ["--trusted"]);
    }
}

#[test]
fn an_unwritable_state_folder_is_named_and_a_check_without_a_daemon_still_works() {
    let bench = Bench::healthy();
    // A file in the folder's place stops root too, unlike a mode.
    bench.write(bench.folders().state, "");
    assert_incomplete(&bench.break_it().check(&[]), "LSPSTEER_HOME");
    assert_broken(&bench.check(&["--no-daemon"]));
    assert_has(bench.lspsteer(&["report"]).stderr, "--output");
    bench.lspsteer(&["report", "--output", "../report"]).succeeded();

    fs::remove_file(bench.folders().state).unwrap();
    assert_broken(&bench.check(&[]));
}

#[test]
fn a_full_disk_never_blocks_an_agent_and_spoils_nothing_that_was_saved() {
    let project = session::fill(Project::new(crate::PROGRAM));
    project.lspsteer(&["baseline"]).succeeded();
    project.lspsteer(&["stop"]).succeeded();
    // No file can grow, as on a full disk. The daemon inherits that from the client that starts it.
    let with_no_room = |command: &str, input: String| {
        let script = format!("trap '' XFSZ; ulimit -f 0; exec lspsteer {command}");
        run(project.command("/bin/sh").args(["-c", &script]), input)
    };
    let session = Session::unannounced(&project, "one");
    let send = |event, fields| Reply::of(with_no_room("hook", session.payload(event, fields)));
    let (call, none) = (session.edit_call(session::TIDES), json!({}));
    send("UserPromptSubmit", &none).lets_go();
    send("PreToolUse", &call).lets_go();
    project.write(session::TIDES, session::BAD_TIDES);
    send("PostToolUse", &call);
    for _ in 0..2 {
        send("Stop", &none).lets_go().tells_user("lspsteer");
    }
    let refused = with_no_room("baseline", String::new());
    assert!(refused.status == 2 && refused.stderr.contains("cannot write"), "{refused:#?}");

    project.lspsteer(&["stop"]).succeeded();
    assert_eq!(findings(&project.check(&[]), "introduced"), [format!("{} 2554", session::BLAMED_CALLER)]);
}

#[test]
fn a_turns_baseline_survives_an_upgrade_and_the_builds_never_talk() {
    let bench = Bench::healthy();
    bench.write("users.toy", "the user's ERROR\n");
    let session = Session::begin(&bench, "one");
    session.edit(GIVER, BAD_GIVER);
    let old = bench.daemon_pid().unwrap();
    // Any request that reached the old daemon would now wait for good.
    signal("STOP", old);
    bench.shell(&format!("cp '{}' ../new-build", bench.program));
    let stop =
        run(bench.command(bench.scratch.join("new-build")).arg("hook"), session.payload("Stop", &json!({})));
    signal("KILL", old);
    wait_for_end([old]);
    Reply::of(stop).blocks_for(BROKEN).says("1 new error").omits("users.toy");
}

#[test]
fn old_state_expires_and_what_the_user_saved_does_not() {
    let bench = Bench::uncommitted(&Script::default());
    bench.lspsteer(&["baseline"]).succeeded();
    Session::begin(&bench, "one");
    bench.warm_up();
    bench.lspsteer(&["report"]).succeeded();
    bench.lspsteer(&["stop"]).succeeded();
    let other = Project::new(crate::PROGRAM).with_variable("LSPSTEER_HOME", bench.lspsteer_home.as_str());
    let expire_after = |days: u64| {
        for path in [walk(&bench.folders().state), walk(&bench.folders().data)].concat() {
            let then = SystemTime::now() - Duration::from_secs(days * 86_400);
            File::open(path).unwrap().set_modified(then).unwrap();
        }
        other.check(&["--no-daemon"]);
    };
    let before = files(&bench.state());
    expire_after(13);
    assert_eq!(files(&bench.state()), before);
    expire_after(15);
    assert!(!bench.state().exists());
    assert_broken(&bench.break_it().check(&[]));
}

#[test]
fn the_log_is_bounded() {
    let bench = Bench::healthy();
    let log = bench.state().join("daemon.log");
    for line in ["first\n", "second\n"] {
        bench.write(&log, line.repeat(400_000));
        bench.warm_up();
        bench.lspsteer(&["stop"]).succeeded();
        assert!(bench.read(&log).len() < 10_000 && bench.log().starts_with(line));
    }
}
