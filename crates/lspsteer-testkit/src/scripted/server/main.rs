//! The scripted server's program. It stands between the client and a healthy server, and does to each
//! message what the script says.

mod toy;

use std::fs::File;
use std::io::{Read, Write};
use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result};
use lspsteer_testkit::scripted::{self, Action, Script, Start};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};
use tower_lsp_server::ls_types::Uri;
use tower_lsp_server::{LspService, Server};
use toy::{Toy, Workspace};

/// How long a process that is meant to hang lives, should a failed test leave it behind.
const LONGEST_HANG: Duration = Duration::from_secs(600);

struct Stage {
    folder: PathBuf,
    workspace: Workspace,
    to_toy: UnboundedSender<Value>,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let Some(folder) = std::env::var_os(scripted::FOLDER_VARIABLE).map(PathBuf::from) else {
        // This is the child of a scripted server.
        let _ignored = lspsteer_os::interruption()?;
        tokio::time::sleep(LONGEST_HANG).await;
        return Ok(());
    };
    let (to_toy, mut for_toy) = unbounded_channel::<Value>();
    let stage = Stage { folder, workspace: Workspace::default(), to_toy };
    let script = stage.script()?;
    let _ignored = script.is_stubborn.then(lspsteer_os::interruption).transpose()?;
    stage.record_start(&script)?;

    let workspace = stage.workspace.clone();
    let (service, socket) = LspService::new(|client| Toy { client, workspace, reporting: script.reporting });
    let ((mut requests, toy_input), (toy_output, replies)) =
        (tokio::io::duplex(1 << 16), tokio::io::duplex(1 << 16));
    tokio::spawn(Server::new(toy_input, toy_output, socket).serve(service));
    tokio::spawn(async move {
        while let Some(message) = for_toy.recv().await
            && requests.write_all(frame(&message).as_bytes()).await.is_ok()
        {}
    });
    tokio::spawn(async move {
        let mut replies = BufReader::new(replies);
        while let Some(message) = read_message(&mut replies).await {
            print(&frame(&message));
        }
    });

    let mut input = BufReader::new(tokio::io::stdin());
    while let Some(message) = read_message(&mut input).await {
        stage.append(scripted::RECEIVED, &message)?;
        if message["method"] == "exit" {
            break;
        }
        stage.handle(message).await?;
    }
    if script.is_stubborn {
        tokio::time::sleep(LONGEST_HANG).await;
    }
    // Returning would wait for the threads that block on stdin and on the pipes.
    std::process::exit(0)
}

impl Stage {
    async fn handle(&self, message: Value) -> Result<()> {
        let params = &message["params"];
        let uri = params["textDocument"]["uri"].as_str().and_then(|uri| uri.parse::<Uri>().ok());
        let text = [&params["textDocument"]["text"], &params["contentChanges"][0]["text"], &params["text"]]
            .into_iter()
            .find_map(Value::as_str);
        if let Some(uri) =
            uri.as_ref().filter(|_| text.is_some() || message["method"] == "textDocument/didClose")
        {
            self.workspace.follow(uri, text);
        }
        let reply = |key: &str, value: Value| {
            print(&frame(&json!({"jsonrpc": "2.0", "id": message["id"], key: value})))
        };
        match self.fault_for(&message, uri.as_ref())? {
            None => {}
            Some(Action::Silence) => return Ok(()),
            Some(Action::Error(code)) => {
                reply("error", json!({"code": code, "message": "a scripted error"}));
                return Ok(());
            }
            Some(Action::Reply(result)) => {
                reply("result", result);
                return Ok(());
            }
            Some(Action::Exit(status)) => std::process::exit(status),
            Some(Action::StopReading) => tokio::time::sleep(LONGEST_HANG).await,
            Some(action @ (Action::Hold | Action::HoldWithProgress)) => return self.hold(message, action),
            Some(Action::Print(text)) => print(&text),
            Some(Action::Notify(method, params)) => notify(&method, params),
            Some(Action::HugeMessage(bytes)) => {
                notify("window/logMessage", json!({"type": 4, "message": "x".repeat(bytes)}))
            }
            Some(Action::Stderr(text, times)) => {
                std::io::stderr().write_all(text.repeat(times).as_bytes())?
            }
            Some(Action::Allocate(mebibytes)) => {
                std::mem::forget(std::hint::black_box(vec![1u8; mebibytes << 20]))
            }
        }
        Ok(self.to_toy.send(message)?)
    }

    fn fault_for(&self, message: &Value, uri: Option<&Uri>) -> Result<Option<Action>> {
        let used = std::fs::read_to_string(self.folder.join(scripted::USED_FAULTS))?;
        for (index, fault) in self.script()?.faults.into_iter().enumerate() {
            let has_marker =
                |marker: &String| uri.is_some_and(|uri| self.workspace.text(uri).contains(marker));
            let uses = used.lines().filter(|line| line.parse() == Ok(index)).count();
            if message["method"] == fault.method
                && fault.marker.iter().all(has_marker)
                && fault.times.is_none_or(|times| uses < times)
            {
                self.append(scripted::USED_FAULTS, &index.into())?;
                return Ok(Some(fault.action));
            }
        }
        Ok(None)
    }

    fn hold(&self, message: Value, action: Action) -> Result<()> {
        let open = |name| File::options().read(true).write(true).open(self.folder.join(name));
        let (mut release, to_toy) = (open(scripted::RELEASE)?, self.to_toy.clone());
        open(scripted::HELD)?.write_all(&[0])?;
        let progress = matches!(action, Action::HoldWithProgress).then(|| {
            tokio::spawn(async {
                loop {
                    notify("$/progress", json!({"token": "load", "value": {"kind": "report"}}));
                    tokio::time::sleep(Duration::from_millis(50)).await;
                }
            })
        });
        std::thread::spawn(move || {
            let _ = release.read_exact(&mut [0]);
            progress.inspect(tokio::task::JoinHandle::abort);
            let _ = to_toy.send(message);
        });
        Ok(())
    }

    fn record_start(&self, script: &Script) -> Result<()> {
        let mut child = std::process::Command::new(std::env::current_exe()?);
        child.env_remove(scripted::FOLDER_VARIABLE).stdin(Stdio::null());
        let start = Start {
            pid: std::process::id(),
            child_pid: script.has_child.then(|| child.spawn()).transpose()?.map(|child| child.id()),
            arguments: std::env::args().skip(1).collect(),
            environment: std::env::vars().collect(),
        };
        self.append(scripted::STARTS, &serde_json::to_value(start)?)
    }

    fn script(&self) -> Result<Script> {
        serde_json::from_slice(&std::fs::read(self.folder.join(scripted::SCRIPT))?).context("the script")
    }

    fn append(&self, name: &str, value: &Value) -> Result<()> {
        let mut file = File::options().create(true).append(true).open(self.folder.join(name))?;
        Ok(file.write_all(format!("{value}\n").as_bytes())?)
    }
}

async fn read_message(input: &mut BufReader<impl AsyncRead + Unpin>) -> Option<Value> {
    let mut header = String::new();
    while !header.ends_with("\r\n\r\n") {
        input.read_line(&mut header).await.ok().filter(|count| *count > 0)?;
    }
    let mut body = vec![0; header.strip_prefix("Content-Length: ")?.trim().parse().ok()?];
    input.read_exact(&mut body).await.ok()?;
    serde_json::from_slice(&body).ok()
}

fn frame(message: &Value) -> String {
    let body = message.to_string();
    format!("Content-Length: {}\r\n\r\n{body}", body.len())
}

fn notify(method: &str, params: Value) {
    print(&frame(&json!({"jsonrpc": "2.0", "method": method, "params": params})));
}

fn print(text: &str) {
    let mut stdout = std::io::stdout().lock();
    let _ = stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush());
}
