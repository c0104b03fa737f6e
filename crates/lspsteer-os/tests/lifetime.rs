//! Real processes: what a child sees, and that none of its family survives it or us.
#![cfg(unix)]
#![allow(clippy::unwrap_used)]

use std::io::{ErrorKind, Write};
use std::os::unix::process::ExitStatusExt;
use std::time::Duration;

use lspsteer_os::{Child, Command, Pipes};
use rustix::process::{
    Pid, Signal, WaitId, WaitIdOptions, getpgid, kill_process, kill_process_group, waitid,
};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, BufReader};

/// Ignores every polite signal, starts a grandchild that does too, and then says so.
const STUBBORN: &str = "trap '' HUP TERM; sleep 600 & echo ready; wait";

fn shell(script: &str) -> Command {
    Command {
        program: "sh".into(),
        arguments: vec!["-c".into(), script.into()],
        environment: [("PATH".into(), std::env::var("PATH").unwrap())].into(),
        folder: "/".into(),
        ..Command::default()
    }
}

async fn start(command: &Command) -> (Child, Pipes) {
    let (child, mut pipes) = Child::spawn(command).unwrap();
    pipes.stdout.read_exact(&mut [0; b"ready\n".len()]).await.unwrap();
    (child, pipes)
}

/// A pipe ends when the last process that holds it has died.
async fn read_to_end(mut pipe: impl AsyncRead + Unpin) -> String {
    let mut text = String::new();
    let read = tokio::time::timeout(Duration::from_secs(60), pipe.read_to_string(&mut text));
    read.await.expect("a process still holds the pipe").unwrap();
    text
}

async fn output(command: &Command) -> String {
    let (_child, pipes) = Child::spawn(command).unwrap();
    read_to_end(pipes.stdout).await
}

fn pid(number: u32) -> Pid {
    Pid::from_raw(number as i32).unwrap()
}

#[tokio::test]
async fn a_child_sees_only_the_given_variables() {
    let environment = [("ONLY".into(), "this".into())].into();
    let command = Command { program: "/usr/bin/env".into(), arguments: vec![], environment, ..shell("") };
    assert_eq!(output(&command).await, "ONLY=this\n");
}

#[tokio::test]
async fn core_dumps_are_off_and_limits_are_set_only_on_request() {
    assert_eq!(output(&shell("ulimit -Hc; ulimit -t")).await, "0\nunlimited\n");
    let mut limited = Command { cpu_seconds: Some(77), ..shell(r#"ulimit -Ht; echo "$0""#) };
    limited.arguments.push("a $b 'c".into());
    assert_eq!(output(&limited).await, "77\na $b 'c\n");
    let limited = Command { address_space_mb: Some(1 << 20), ..shell("ulimit -Hv") };
    assert_eq!(output(&limited).await, "1073741824\n");
}

#[tokio::test]
async fn a_program_that_cannot_run_is_a_spawn_error() {
    let programs = [
        ("/no/such/program", ErrorKind::NotFound),
        ("no-such-program", ErrorKind::NotFound),
        (concat!(env!("CARGO_MANIFEST_DIR"), "/Cargo.toml"), ErrorKind::PermissionDenied),
        ("/usr", ErrorKind::IsADirectory),
    ];
    for (program, kind) in programs {
        for cpu_seconds in [None, Some(60)] {
            let command = Command { program: program.into(), cpu_seconds, ..shell("") };
            assert_eq!(Child::spawn(&command).err().map(|error| error.kind()), Some(kind), "{program}");
        }
    }
}

#[tokio::test]
async fn an_exit_is_reported_twice_and_takes_the_grandchildren_with_it() {
    let (mut child, pipes) = Child::spawn(&shell("sleep 600 & exit 7")).unwrap();
    assert_eq!(child.wait().await.unwrap().code(), Some(7));
    assert_eq!(child.wait().await.unwrap().code(), Some(7));
    read_to_end(pipes.stdout).await;
}

#[tokio::test]
async fn dropping_kills_the_group_and_descendants_that_left_it() {
    let stray =
        r#"python3 -c 'import os, time; os.setsid(); print("ready", flush=True); time.sleep(600)' & wait"#;
    for script in [STUBBORN, stray] {
        let (child, pipes) = start(&shell(script)).await;
        drop(child);
        read_to_end(pipes.stdout).await;
    }
}

#[tokio::test]
async fn terminate_lets_even_a_stopped_child_say_goodbye() {
    let (child, pipes) = start(&shell("trap 'echo bye; exit' TERM; sleep 600 & echo ready; wait")).await;
    kill_process(pid(child.pid()), Signal::STOP).unwrap();
    child.terminate().await;
    assert_eq!(read_to_end(pipes.stdout).await, "bye\n");
}

#[tokio::test]
async fn terminate_kills_a_child_that_ignores_sigterm() {
    let (child, pipes) = start(&shell(STUBBORN)).await;
    child.terminate().await;
    read_to_end(pipes.stdout).await;
}

/// Runs itself again as the parent that gets killed. That parent's children inherit a copy of its
/// stdout, so the pipe ends only when they are all dead.
#[tokio::test]
async fn stopped_children_die_when_their_parent_is_killed() {
    if std::env::var_os("LSPSTEER_TEST_PARENT").is_some() {
        let _inherited = rustix::io::dup(std::io::stdout()).unwrap();
        let (first, _pipes) = start(&shell(STUBBORN)).await;
        let (second, _pipes) = start(&shell(STUBBORN)).await;
        kill_process(pid(first.pid()), Signal::STOP).unwrap();
        kill_process_group(getpgid(Some(pid(second.pid()))).unwrap(), Signal::STOP).unwrap();
        // The system resumes an orphaned group only if a member has stopped by then.
        waitid(WaitId::Pid(pid(second.pid())), WaitIdOptions::STOPPED | WaitIdOptions::NOWAIT).unwrap();
        writeln!(std::io::stdout(), "\nstopped").unwrap();
        std::future::pending::<()>().await;
    }
    let mut parent = tokio::process::Command::new(std::env::current_exe().unwrap())
        .args(["--exact", "stopped_children_die_when_their_parent_is_killed"])
        .env("LSPSTEER_TEST_PARENT", "1")
        .stdout(std::process::Stdio::piped())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(parent.stdout.take().unwrap()).lines();
    while lines.next_line().await.unwrap().unwrap() != "stopped" {}
    parent.start_kill().unwrap();
    assert_eq!(parent.wait().await.unwrap().signal(), Some(9));
    read_to_end(lines.into_inner()).await;
}

#[tokio::test]
async fn a_tree_is_measured_with_its_grandchildren() {
    let hoarder = r#"python3 -c 'import time; held = b"x" * (64 << 20); print("ready", flush=True); time.sleep(600)' & wait"#;
    let (large, _pipes) = start(&shell(hoarder)).await;
    let (small, _pipes) = start(&shell(STUBBORN)).await;
    let sizes = lspsteer_os::tree_resident_bytes(&[large.pid(), small.pid(), i32::MAX as u32]);
    assert!(sizes[0] > 64 << 20 && (1..64 << 20).contains(&sizes[1]) && sizes[2] == 0, "{sizes:?}");
    assert!((1..lspsteer_os::machine_memory_bytes()).contains(&lspsteer_os::own_resident_bytes()));
}

#[tokio::test]
async fn processor_time_counts_a_working_grandchild() {
    let worker = r#"python3 -c 'import time
while time.process_time() < 0.3: pass
print("ready", flush=True); time.sleep(600)' & wait"#;
    let (child, _pipes) = start(&shell(worker)).await;
    assert!(lspsteer_os::tree_cpu_time(child.pid()) >= Duration::from_millis(250));
}
