//! Speaks raw JSON to `lspsteer mcp`, so that tests share no code with the server's SDK.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdin, Command, ExitStatus, Stdio};
use std::sync::mpsc::{Receiver, channel};

use serde_json::{Value, json};

use crate::project::{PATIENCE, Project, wait_until};

/// Dropping it ends the server.
pub struct McpClient {
    child: Child,
    stdin: Option<ChildStdin>,
    lines: Receiver<String>,
    last_id: u64,
}

impl McpClient {
    /// A server in the project's root that has been through the handshake.
    pub fn start(project: &Project) -> Self {
        Self::spawn(project.command(&project.program).arg("mcp")).initialized()
    }

    /// A server that has been sent nothing.
    pub fn spawn(command: &mut Command) -> Self {
        let mut child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().expect("the server starts");
        let stdout = BufReader::new(child.stdout.take().expect("stdout is a pipe"));
        let (sender, lines) = channel();
        std::thread::spawn(move || {
            stdout.lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
        });
        Self { stdin: child.stdin.take(), child, lines, last_id: 0 }
    }

    #[must_use]
    pub fn initialized(mut self) -> Self {
        let client = json!({"name": "test", "version": "1"});
        let reply = self.request(
            "initialize",
            json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}),
        );
        assert_eq!(reply["result"]["serverInfo"]["name"], "lspsteer", "{reply}");
        self.send(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        self
    }

    pub fn send(&mut self, message: &Value) {
        writeln!(self.stdin.as_mut().expect("the input is open"), "{message}")
            .expect("the server reads its input");
    }

    /// The whole reply to the request with this id. Anything on stdout that is not JSON fails the test.
    #[track_caller]
    pub fn reply_to(&mut self, id: &Value) -> Value {
        loop {
            let line = self.lines.recv_timeout(PATIENCE).expect("the server replies");
            let message: Value = serde_json::from_str(&line).expect("stdout holds only JSON");
            if message["id"] == *id {
                return message;
            }
        }
    }

    #[track_caller]
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        self.last_id += 1;
        let id = json!(self.last_id);
        self.send(&json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params}));
        self.reply_to(&id)
    }

    /// The text of a call that must succeed.
    #[track_caller]
    pub fn call(&mut self, tool: &str, arguments: Value) -> String {
        self.try_call(tool, arguments).unwrap_or_else(|text| panic!("{tool} failed: {text}"))
    }

    /// The text of the result, or of the tool's error.
    #[track_caller]
    pub fn try_call(&mut self, tool: &str, arguments: Value) -> Result<String, String> {
        let reply = self.request("tools/call", json!({"name": tool, "arguments": arguments}));
        let result = &reply["result"];
        assert!(result["structuredContent"].is_null() && result["content"][1].is_null(), "{reply}");
        let text =
            result["content"][0]["text"].as_str().unwrap_or_else(|| panic!("no text: {reply}")).to_owned();
        if result["isError"] == true { Err(text) } else { Ok(text) }
    }

    /// Closes the server's input, and waits for it to exit by itself.
    pub fn close(mut self) -> ExitStatus {
        self.stdin = None;
        wait_until("the MCP server exits", || !matches!(self.child.try_wait(), Ok(None)));
        self.child.wait().expect("the server has exited")
    }
}

impl Drop for McpClient {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
