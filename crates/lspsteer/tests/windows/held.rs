//! A file that another program holds open.

use std::fs::File;
use std::os::windows::fs::OpenOptionsExt;

use lspsteer_testkit::project::{Project, assert_has};

use crate::{TIDES, harbour};

/// What the holder lets others do: nothing, read, or read and write.
const SHARING: [u32; 3] = [0, 1, 3];

fn refuses(project: &Project, path: &str, sharing: u32, arguments: &[&str]) {
    let held = File::options().read(true).share_mode(sharing).open(project.root.join(path)).unwrap();
    let output = project.lspsteer(arguments);
    drop(held);
    assert_eq!(output.status, 2, "{output:#?}");
    assert_has(&output.stderr, &[path, "another program has it open"]);
    assert_eq!(project.git(&["status", "--short", "--ignored"]), "");
}

#[test]
fn a_rename_changes_no_file() {
    let project = harbour("typescript-7");
    // A file is read again until its stamp is old enough to be believed.
    for path in [TIDES, "src/chart.ts"] {
        for sharing in &SHARING[1..] {
            refuses(&project, path, *sharing, &["rename", "tideAt", "levelAt", "--apply"]);
        }
    }
}

#[test]
fn init_changes_no_file() {
    let project = harbour("typescript-7");
    project.write(".mcp.json", "{}").write(".cursor/hooks.json", "{}").commit();
    for sharing in SHARING {
        refuses(&project, ".cursor/hooks.json", sharing, &["init"]);
    }
    project.lspsteer(&["init"]).succeeded();
}

#[test]
fn a_changed_file_that_cannot_be_read_is_not_clean() {
    let project = harbour("typescript-7");
    project.write(TIDES, "export {};");
    let held = File::options().read(true).share_mode(0).open(project.root.join(TIDES)).unwrap();
    assert_ne!(project.check(&[])["verdict"], "clean");
    drop(held);
    assert_eq!(project.check(&[])["verdict"], "errors");
}
