//! A language server that does what a script says, for faults and for servers that cannot be installed.
//!
//! It checks a toy language, in files named `*.toy`:
//!
//! - A line with `ERROR` or `WARNING` gets that diagnostic, at that word.
//! - `need NAME` is an error unless a file of the same kind, anywhere in the workspace, has `give NAME`.

mod script;

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{Read, Write};
use std::process::Command;
use std::sync::{LazyLock, mpsc};

use camino::{Utf8Path, Utf8PathBuf};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::project::PATIENCE;

pub use script::{Action, Fault, Reporting, Script};

/// The variable that gives the server its folder, and the files that it shares with the test there.
pub const FOLDER_VARIABLE: &str = "SCRIPTED_SERVER_FOLDER";
pub const SCRIPT: &str = "script.json";
pub const STARTS: &str = "starts.jsonl";
pub const RECEIVED: &str = "received.jsonl";
pub const USED_FAULTS: &str = "used-faults";
pub const HELD: &str = "held";
pub const RELEASE: &str = "release";

/// A script in a folder of its own, with what every process that followed it has recorded.
pub struct ScriptedServer {
    folder: Utf8PathBuf,
    /// Pipes, open at both ends so that neither side waits for the other to open them.
    held: File,
    release: File,
    _scratch: tempfile::TempDir,
}

/// One process.
#[derive(Debug, Serialize, Deserialize)]
pub struct Start {
    pub pid: u32,
    pub child_pid: Option<u32>,
    pub arguments: Vec<String>,
    pub environment: BTreeMap<String, String>,
}

impl ScriptedServer {
    pub fn new(script: &Script) -> Self {
        let scratch = tempfile::tempdir().expect("a scratch folder");
        let folder = Utf8Path::from_path(scratch.path()).expect("a UTF-8 scratch folder").to_owned();
        let made = Command::new("mkfifo").args([HELD, RELEASE]).current_dir(&folder).status();
        assert!(made.is_ok_and(|status| status.success()), "mkfifo failed");
        let open = |name| {
            File::options().read(true).write(true).open(folder.join(name)).expect("the pipe was just made")
        };
        let server = Self { held: open(HELD), release: open(RELEASE), folder, _scratch: scratch };
        server.set_script(script);
        server
    }

    /// Running servers follow the new faults from their next message on.
    pub fn set_script(&self, script: &Script) {
        let draft = self.folder.join("draft.json");
        std::fs::write(&draft, serde_json::to_vec(script).expect("a script is plain data"))
            .expect("a writable folder");
        std::fs::write(self.folder.join(USED_FAULTS), "").expect("a writable folder");
        std::fs::rename(draft, self.folder.join(SCRIPT)).expect("a writable folder");
    }

    /// Text for the user's `lspsteer.toml` that adds the server `scripted`, for the language `toy`.
    /// More keys of that server can follow it.
    pub fn config(&self) -> String {
        format!("{}language = \"toy\"\nextensions = [\"toy\"]\n", self.config_as("scripted"))
    }

    /// Text for the user's `lspsteer.toml` that runs this server in place of a profile's program.
    pub fn config_as(&self, profile: &str) -> String {
        let (program, folder) = (Value::from(program().as_str()), Value::from(self.folder.as_str()));
        format!("[servers.{profile}]\npath = {program}\nenvironment.{FOLDER_VARIABLE} = {folder}\n")
    }

    /// Every process so far, oldest first.
    pub fn starts(&self) -> Vec<Start> {
        self.read_lines(STARTS)
    }

    /// Every message that a process has read so far.
    pub fn received(&self) -> Vec<Value> {
        self.read_lines(RECEIVED)
    }

    /// Blocks until one more message is held.
    pub fn wait_until_held(&self) {
        let mut held = self.held.try_clone().expect("a spare descriptor");
        let (sender, receiver) = mpsc::channel();
        std::thread::spawn(move || sender.send(held.read_exact(&mut [0]).is_ok()));
        assert_eq!(receiver.recv_timeout(PATIENCE), Ok(true), "the scripted server held no message");
    }

    /// Lets one held message go on, now or when it comes.
    pub fn release(&self) {
        (&self.release).write_all(&[0]).expect("the pipe is open");
    }

    fn read_lines<T: DeserializeOwned>(&self, name: &str) -> Vec<T> {
        let text = std::fs::read_to_string(self.folder.join(name)).unwrap_or_default();
        // The last line may be half written.
        text.lines().map_while(|line| serde_json::from_str(line).ok()).collect()
    }
}

/// The server's program. Cargo builds only the tested package's programs, so this builds it.
pub fn program() -> &'static Utf8Path {
    static PROGRAM: LazyLock<Utf8PathBuf> = LazyLock::new(|| {
        let arguments =
            ["build", "--quiet", "--workspace", "--bin", "scripted-server", "--message-format=json"];
        let build = Command::new(env!("CARGO"))
            .args(arguments)
            .current_dir(env!("CARGO_MANIFEST_DIR"))
            .output()
            .expect("cargo runs");
        let messages =
            serde_json::Deserializer::from_slice(&build.stdout).into_iter::<Value>().map_while(Result::ok);
        let program =
            messages.filter_map(|message| message["executable"].as_str().map(Utf8PathBuf::from)).last();
        program.unwrap_or_else(|| {
            panic!("cannot build the scripted server: {}", String::from_utf8_lossy(&build.stderr))
        })
    });
    &PROGRAM
}
