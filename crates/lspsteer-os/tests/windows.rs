//! What this crate does on Windows. `cargo xtask windows` runs these.
#![cfg(windows)]
#![allow(clippy::unwrap_used)]

use std::fs::{self, File};
use std::io::ErrorKind;
use std::os::windows::fs::OpenOptionsExt;
use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_os::{
    Child, Command, Pipes, RealPath, SocketListener, connect_socket, file_stamp, find_program, native,
    on_disk, program_at,
};
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use windows_permissions::constants::{SeObjectType, SecurityInformation};
use windows_permissions::wrappers::{GetNamedSecurityInfo, GetSecurityInfo};

/// Starts a grandchild that leaves Node's own job, prints its id, and waits for its input to end.
const PARENT: &str = "
    const child = require('child_process').spawn(process.execPath, ['-e', 'setTimeout(() => {}, 600000)'], { detached: true, stdio: 'inherit' });
    console.log(child.pid);
    process.stdin.on('end', () => process.exit(3)).resume();";
const ECHO: &str = "#!/usr/bin/env node\nconsole.log(JSON.stringify([process.env.NODE_PATH ?? '', ...process.argv.slice(2)]));";
const HOSTILE: [&str; 6] = ["a b", "x&echo.>made", "%PATH%", "^(é)!", "a\"|b", r"end\"];

fn scratch() -> (TempDir, Utf8PathBuf) {
    let folder = tempfile::Builder::new().prefix("lspsteer os ").tempdir().unwrap();
    let path = Utf8Path::from_path(folder.path()).unwrap().real().unwrap();
    (folder, path)
}

fn command(program: impl Into<Utf8PathBuf>, arguments: &[&str], folder: &Utf8Path) -> Command {
    let variables =
        ["PATH", "SYSTEMROOT", "TEMP"].map(|name| (name.to_owned(), std::env::var(name).unwrap()));
    Command {
        program: program.into(),
        arguments: arguments.iter().map(ToString::to_string).collect(),
        environment: variables.into(),
        folder: folder.to_owned(),
        ..Command::default()
    }
}

fn lives(pid: u32) -> bool {
    lspsteer_os::tree_resident_bytes(&[pid]) != [0]
}

#[test]
fn each_spelling_of_a_path_becomes_the_usual_one() {
    for spelling in [r"c:\My Work\a", "C:/My Work/a", r"\\?\c:\My Work\a", "/c:/My Work/a", "/c/My Work/a"] {
        assert_eq!(native(spelling.into()).as_str(), r"C:\My Work\a");
    }
    for spelling in [r"\\?\UNC\host\share\a", "//host/share/a"] {
        assert_eq!(native(spelling.into()).as_str(), r"\\host\share\a");
    }
    assert_eq!(native("a/b".into()).as_str(), r"a\b");
    assert_eq!(lspsteer_os::from_top(r"\\host\share\a\b".into()), "/a/b");
}

#[test]
fn a_name_gets_the_case_that_the_disk_has_as_far_as_it_exists() {
    let (_scratch, folder) = scratch();
    fs::create_dir(folder.join("Élan")).unwrap();
    let typed = format!("{folder}/élan/New.ts").to_lowercase();
    assert_eq!(on_disk(typed).as_str(), format!(r"{folder}\Élan\new.ts"));
    assert!(lspsteer_os::are_one_file(&folder.join("ÉLAN"), &folder.join("Élan")));
}

#[test]
fn a_folder_is_replaced_in_the_manner_that_it_was_written() {
    let text = r#"c:/app/a C:\app\b "C:\\app\\c""#;
    let replaced = lspsteer_os::replace_folder(text, r"C:\app".into(), r"D:\app\copy".into());
    assert_eq!(replaced, r#"d:/app/copy/a D:\app\copy\b "D:\\app\\copy\\c""#);
}

#[test]
fn a_build_tools_command_keeps_its_backslashes() {
    let words = lspsteer_os::split_command(r#"C:\bin\g++.exe -I"C:\My Work\\" -DA=\"b\" """#).unwrap();
    assert_eq!(words, [r"C:\bin\g++.exe", r"-IC:\My Work\", "-DA=\"b\"", ""]);
}

#[test]
fn a_program_is_found_by_its_extension_and_never_in_a_relative_folder() {
    let (_scratch, folder) = scratch();
    for (name, text) in
        [("tool", "#!/bin/sh"), ("tool.cmd", ""), ("tool.js", ""), ("other.js", ""), ("script", ECHO)]
    {
        fs::write(folder.join(name), text).unwrap();
    }
    assert_eq!(find_program("tool", &format!(r#"bin;"{folder}""#)), Some(folder.join("tool.cmd")));
    assert_eq!(find_program("other", folder.as_str()), None);
    assert_eq!(find_program("Cargo.toml", "."), None);
    assert_eq!(program_at(&folder.join("script")), Some(folder.join("script")));
}

#[tokio::test]
async fn a_packages_shim_is_passed_by_so_that_no_shell_sees_the_arguments() {
    let (_scratch, folder) = scratch();
    let manifest = r#"{"name": "echo", "version": "1.0.0", "bin": {"say": "say.js"}}"#;
    let (package, shims) = (folder.join(r"node_modules\echo"), folder.join(r"node_modules\.bin"));
    fs::create_dir_all(&package).unwrap();
    fs::write(package.join("package.json"), manifest).unwrap();
    fs::write(package.join("say.js"), ECHO).unwrap();
    fs::write(folder.join("package.json"), r#"{"dependencies": {"echo": "1.0.0"}}"#).unwrap();
    let mut npm = command("npm", &["rebuild", "--offline"], &folder);
    npm.environment.insert("USERPROFILE".to_owned(), folder.to_string());
    let rebuilt = lspsteer_os::output(&npm, drop).await.unwrap();
    assert!(shims.join("say.cmd").exists(), "{}{}", rebuilt.stdout, rebuilt.stderr);
    let of_pnpm = "@SETLOCAL\r\n@IF NOT DEFINED NODE_PATH (\r\n  @SET \"NODE_PATH=C:\\store\"\r\n) ELSE (\r\n  \
                   @SET \"NODE_PATH=C:\\store;%NODE_PATH%\"\r\n)\r\n@IF EXIST \"%~dp0\\node.exe\" (\r\n  \
                   \"%~dp0\\node.exe\"  \"%~dp0\\..\\echo\\say.js\" %*\r\n) ELSE (\r\n  \
                   @SET PATHEXT=%PATHEXT:;.JS;=;%\r\n  node  \"%~dp0\\..\\echo\\say.js\" %*\r\n)\r\n";
    fs::write(shims.join("pnpm-say.CMD"), of_pnpm).unwrap();
    // Longer than cmd.exe takes.
    let long = "x".repeat(9000);
    let arguments = [&HOSTILE[..], &[long.as_str()]].concat();
    for (name, node_path) in [("say", ""), ("pnpm-say", r"C:\store")] {
        assert_eq!(lspsteer_os::real_program(&shims.join(name)), Some(package.join("say.js")));
        let said = lspsteer_os::output(&command(shims.join(name), &arguments, &folder), drop).await.unwrap();
        assert_eq!(
            serde_json::from_str::<Vec<String>>(&said.stdout).unwrap(),
            [&[node_path], &arguments[..]].concat()
        );
    }
}

#[tokio::test]
async fn any_other_batch_file_takes_a_name_as_text() {
    let (_scratch, folder) = scratch();
    fs::write(folder.join("say.js"), ECHO).unwrap();
    fs::write(folder.join("say.bat"), "@echo off\r\nset OWN=1\r\nnode \"%~dp0say.js\" %*\r\n").unwrap();
    let said = lspsteer_os::output(&command("./say", &HOSTILE[..2], &folder), drop).await.unwrap();
    assert_eq!(serde_json::from_str::<Vec<String>>(&said.stdout).unwrap()[1..], HOSTILE[..2]);
    assert!(!folder.join("made").exists());
    assert!(Child::spawn(&command("./say", &["a\necho b"], &folder)).is_err());
}

#[tokio::test]
async fn printed_lines_end_as_on_any_system() {
    let (_scratch, folder) = scratch();
    let said = lspsteer_os::output(&command("python", &["-c", "print('é')"], &folder), drop).await.unwrap();
    assert_eq!(said.stdout, "é\n");
}

#[tokio::test]
async fn a_grandchild_ends_with_the_child_however_that_ends() {
    let (_scratch, folder) = scratch();
    for ending in ["exit", "terminate", "drop"] {
        let (mut child, Pipes { stdin, stdout, .. }) =
            Child::spawn(&command("node", &["-e", PARENT], &folder)).unwrap();
        let (mut stdout, mut line) = (BufReader::new(stdout), String::new());
        stdout.read_line(&mut line).await.unwrap();
        assert!(lives(line.trim().parse().unwrap()));
        match ending {
            "exit" => {
                drop(stdin);
                assert_eq!(child.wait().await.unwrap().code(), Some(3));
            }
            "terminate" => child.terminate().await,
            _ => drop(child),
        }
        // The pipe ends when the last process that holds it has died.
        tokio::time::timeout(Duration::from_secs(60), stdout.read_to_string(&mut line))
            .await
            .expect(ending)
            .unwrap();
    }
}

#[tokio::test]
async fn memory_counts_a_childs_descendants() {
    let (_scratch, folder) = scratch();
    let (child, pipes) = Child::spawn(&command("node", &["-e", PARENT], &folder)).unwrap();
    let mut line = String::new();
    BufReader::new(pipes.stdout).read_line(&mut line).await.unwrap();
    let sizes = lspsteer_os::tree_resident_bytes(&[child.pid(), line.trim().parse().unwrap()]);
    assert!(sizes[0] > sizes[1] && sizes[1] > 0, "{sizes:?}");
    assert!((1..lspsteer_os::machine_memory_bytes()).contains(&lspsteer_os::own_resident_bytes()));
}

#[test]
fn a_program_that_takes_too_long_is_given_up() {
    let mut node = std::process::Command::new("node");
    let hung =
        lspsteer_os::output_within(node.args(["-e", "setTimeout(() => {}, 600000)"]), Duration::from_secs(1));
    assert_eq!(hung.unwrap_err().kind(), ErrorKind::TimedOut);
}

#[tokio::test]
async fn the_pipe_is_for_its_user_alone_and_its_file_is_no_lead_to_any_other() {
    let (_scratch, folder) = scratch();
    let path = folder.join("a.sock");
    let listener = SocketListener::bind(&path).unwrap();
    let (mut client, mut server) = tokio::try_join!(connect_socket(&path), listener.accept()).unwrap();
    client.write_all(b"7").await.unwrap();
    assert_eq!(server.read_u8().await.unwrap(), b'7');
    let security =
        GetSecurityInfo(&client, SeObjectType::SE_KERNEL_OBJECT, SecurityInformation::Dacl).unwrap();
    let (list, user) =
        (security.dacl().unwrap(), windows_permissions::utilities::current_process_sid().unwrap());
    assert_eq!((list.len(), list.get_ace(0).unwrap().sid()), (1, Some(&*user)));

    assert!(listener.is_reachable());
    fs::write(&path, r"\\.\pipe\lspsteer-0\..\other").unwrap();
    assert!(!listener.is_reachable());
    assert_eq!(connect_socket(&path).await.unwrap_err().kind(), ErrorKind::ConnectionRefused);
}

#[test]
fn beyond_wine_a_private_folder_lets_in_its_user_and_the_system() {
    let (_scratch, folder) = scratch();
    lspsteer_os::create_private_folder(&folder.join(r"own\below")).unwrap();
    assert!(lspsteer_os::is_private_folder(&folder.join(r"own\below")).unwrap());
    let security =
        GetNamedSecurityInfo(&folder.join("own"), SeObjectType::SE_FILE_OBJECT, SecurityInformation::Dacl)
            .unwrap();
    let list = security.dacl().unwrap();
    let allowed: Vec<_> =
        (0..list.len()).map(|index| list.get_ace(index).unwrap().sid().unwrap().to_string()).collect();
    let user = windows_permissions::utilities::current_process_sid().unwrap().to_string();
    assert!(
        allowed.contains(&user) && allowed.iter().all(|id| *id == user || id == "S-1-5-18"),
        "{allowed:?}"
    );
}

#[test]
fn a_stamp_shows_a_replacement_with_the_same_size_and_time_and_needs_no_access() {
    let (_scratch, folder) = scratch();
    let (path, other) = (folder.join("a.ts"), folder.join("b.ts"));
    fs::write(&path, "1").unwrap();
    fs::write(&other, "2").unwrap();
    File::options()
        .write(true)
        .open(&other)
        .unwrap()
        .set_modified(path.metadata().unwrap().modified().unwrap())
        .unwrap();
    let before = file_stamp(&path).unwrap();
    lspsteer_os::rename(&other, &path).unwrap();
    let _held = File::options().read(true).share_mode(0).open(&path).unwrap();
    let after = file_stamp(&path).unwrap();
    assert!(after.content_digest == before.content_digest && after.digest != before.digest);
}

#[test]
fn a_held_file_is_not_replaced_and_the_error_says_why() {
    let (_scratch, folder) = scratch();
    let (path, other) = (folder.join("a.ts"), folder.join("b.ts"));
    fs::write(&path, "old").and_then(|()| fs::write(&other, "new")).unwrap();
    let held = File::options().read(true).share_mode(1).open(&path).unwrap();
    for result in [lspsteer_os::check_not_held(&path), lspsteer_os::rename(&other, &path)] {
        assert_eq!(result.unwrap_err().kind(), ErrorKind::ResourceBusy);
    }
    drop(held);
    assert_eq!(fs::read_to_string(&path).unwrap(), "old");
    lspsteer_os::check_not_held(&path).unwrap();
}

#[test]
fn beyond_wine_a_link_to_a_folder_leads_there_and_is_removed_alone() {
    let (_scratch, folder) = scratch();
    let (target, link) = (folder.join("target"), folder.join("link"));
    fs::create_dir(&target).and_then(|()| fs::write(target.join("a"), "")).unwrap();
    lspsteer_os::link("target".into(), &link).unwrap();
    assert_eq!(link.real().unwrap(), target);
    lspsteer_os::remove(&link).unwrap();
    assert!(target.join("a").exists() && !link.exists());
}
