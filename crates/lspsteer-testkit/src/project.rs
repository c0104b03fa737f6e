//! A scratch project with lspsteer state of its own.
//!
//! Nothing of the machine's reaches it but PATH, so a developer's config cannot change a test.

use std::collections::BTreeMap;
use std::fs;
use std::io::{Seek, Write};
use std::process::Command;
use std::time::{Duration, Instant};

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_os::{HOME_VARIABLE, RealPath, join_path_list};
use serde_json::Value;
use tempfile::TempDir;

use crate::tools::Installed;

/// Long enough for a loaded machine. A test that passes never waits for it.
pub const PATIENCE: Duration = Duration::from_secs(180);

/// Few programs start on Windows without these.
const WINDOWS_VARIABLES: [&str; 5] = ["SYSTEMROOT", "COMSPEC", "PATHEXT", "TEMP", "TMP"];

/// Dropping it stops the project's daemons and deletes everything.
pub struct Project {
    /// A real path.
    pub root: Utf8PathBuf,
    /// `HOME`.
    pub home: Utf8PathBuf,
    /// `LSPSTEER_HOME`.
    pub lspsteer_home: Utf8PathBuf,
    /// The folder that holds the three above, for anything else that a test needs.
    pub scratch: Utf8PathBuf,
    /// The whole environment of every command. The program under test is on its PATH.
    pub variables: BTreeMap<String, String>,
    pub program: Utf8PathBuf,
    _folder: TempDir,
}

/// What a command printed, and how it ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Output {
    /// -1 if a signal ended it.
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Project {
    /// A git repository with no commit. `program` is `env!("CARGO_BIN_EXE_lspsteer")`.
    pub fn new(program: &str) -> Self {
        let project = Self::without_git(program);
        project.git(&["init", "-q", "-b", "main"]);
        project
    }

    pub fn without_git(program: &str) -> Self {
        // Go and pyright skip folders whose names begin with a dot, as the default name does.
        let folder = tempfile::Builder::new().prefix("lspsteer-test-").tempdir().expect("a scratch folder");
        let scratch = Utf8Path::from_path(folder.path()).and_then(|path| path.real().ok());
        let scratch = scratch.expect("the scratch folder's name is UTF-8");
        let [root, home, lspsteer_home, programs] =
            ["project", "home", "state", "bin"].map(|name| scratch.join(name));
        for folder in [&root, &home, &programs] {
            fs::create_dir(folder).expect("the scratch folder is writable");
        }
        let program = camino::absolute_utf8(program).expect("the program has a path");
        let on_path = programs.join(program.file_name().expect("the program has a name"));
        lspsteer_os::link(&program, &on_path)
            .or_else(|_| fs::copy(&program, &on_path).map(drop))
            .expect("a link to the program");
        // A copy would be another build, with a daemon of its own.
        let program = if on_path.is_symlink() { program } else { on_path };
        // Git's upkeep would go on writing to `.git` after a commit has returned.
        let git_config = "[user]\nname = test\nemail = test@example.invalid\n[maintenance]\nauto = false\n";
        write(&home.join(".gitconfig"), git_config.as_bytes());
        let path = join_path_list([programs.as_str(), &std::env::var("PATH").unwrap_or_default()]);
        let variables = [
            ("PATH", path.as_str()),
            (HOME_VARIABLE, home.as_str()),
            ("LSPSTEER_HOME", lspsteer_home.as_str()),
            ("GIT_CONFIG_NOSYSTEM", "1"),
        ];
        let variables = variables.map(|(name, value)| (name.to_owned(), value.to_owned()));
        let of_windows = WINDOWS_VARIABLES
            .into_iter()
            .filter_map(|name| Some((name.to_owned(), std::env::var(name).ok()?)));
        let variables = of_windows.chain(variables).collect();
        Self { root, home, lspsteer_home, scratch, variables, program, _folder: folder }
    }

    #[must_use]
    pub fn with_tool(mut self, tool: &Installed) -> Self {
        self.variables.extend(tool.variables.iter().cloned());
        tool.path.iter().rfold(self, |project, folder| project.with_path(folder))
    }

    /// Puts `folder` first on PATH.
    #[must_use]
    pub fn with_path(self, folder: &Utf8Path) -> Self {
        let path = join_path_list([folder.as_str(), &self.variables["PATH"]]);
        self.with_variable("PATH", &path)
    }

    /// Leaves only lspsteer, git and a few shell tools on PATH, so that no server can be found.
    #[must_use]
    pub fn without_servers(self) -> Self {
        let programs = self.scratch.join("bin");
        let names = "sh git cat env mkdir mv rm sleep";
        self.shell(&format!(r#"for name in {names}; do ln -s "$(command -v $name)" "$HOME/../bin"; done"#));
        self.with_variable("PATH", programs.as_str())
    }

    #[must_use]
    pub fn with_variable(mut self, name: &str, value: &str) -> Self {
        self.variables.insert(name.to_owned(), value.to_owned());
        self
    }

    /// Writes a file, with its folders. A relative `path` is taken from the root.
    pub fn write(&self, path: impl AsRef<Utf8Path>, content: impl AsRef<[u8]>) -> &Self {
        write(&self.root.join(path), content.as_ref());
        self
    }

    pub fn write_user_config(&self, text: &str) -> &Self {
        self.write(self.lspsteer_home.join("config.toml"), text)
    }

    #[track_caller]
    pub fn read(&self, path: impl AsRef<Utf8Path>) -> String {
        let path = self.root.join(path);
        fs::read_to_string(&path).unwrap_or_else(|error| panic!("cannot read {path}: {error}"))
    }

    /// Commits everything, and gives the commit's id.
    pub fn commit(&self) -> String {
        self.git(&["add", "-A"]);
        self.git(&["commit", "-q", "--allow-empty", "-m", "change"]);
        self.git(&["rev-parse", "HEAD"]).trim().to_owned()
    }

    #[track_caller]
    pub fn git(&self, arguments: &[&str]) -> String {
        run(self.command("git").args(arguments), "").succeeded().stdout
    }

    /// Runs a script that must succeed, and gives what it printed.
    #[track_caller]
    pub fn shell(&self, script: &str) -> String {
        run(self.command("/bin/sh").args(["-ec", script]), "").succeeded().stdout
    }

    /// A command in the root, with the project's environment. Change it as needed, and give it to [`run`].
    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.root).env_clear().envs(&self.variables);
        command
    }

    pub fn lspsteer(&self, arguments: &[&str]) -> Output {
        self.lspsteer_with_input(arguments, "")
    }

    pub fn lspsteer_with_input(&self, arguments: &[&str], input: impl AsRef<[u8]>) -> Output {
        run(self.command(&self.program).args(arguments), input)
    }

    /// The report of `lspsteer check --json`, once the exit status is seen to agree with it.
    #[track_caller]
    pub fn check(&self, arguments: &[&str]) -> Value {
        let output = self.lspsteer(&[&["check", "--json"], arguments].concat());
        let report = output.json();
        let verdict = [(0, "clean"), (1, "errors"), (3, "incomplete")];
        assert!(verdict.contains(&(output.status, report["verdict"].as_str().unwrap_or(""))), "{output:#?}");
        report
    }

    /// What `lspsteer status --json` prints.
    #[track_caller]
    pub fn status(&self) -> Value {
        self.lspsteer(&["status", "--json"]).succeeded().json()
    }

    pub fn daemon_pid(&self) -> Option<u32> {
        self.status()["daemon"]["pid"].as_u64().map(|pid| pid as u32)
    }
}

impl Drop for Project {
    /// Daemons of other roots, such as a second worktree, exit when they find their root gone.
    fn drop(&mut self) {
        let _ = self.command(&self.program).arg("stop").output();
    }
}

impl Output {
    #[track_caller]
    pub fn succeeded(self) -> Self {
        assert_eq!(self.status, 0, "{self:#?}");
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("no JSON ({error}): {self:#?}"))
    }
}

/// Runs a command to its end, and until everything has closed its output.
pub fn run(command: &mut Command, input: impl AsRef<[u8]>) -> Output {
    // A file, unlike a pipe, takes any amount of input before the command reads it.
    let mut stdin = tempfile::tempfile().expect("a scratch file");
    stdin.write_all(input.as_ref()).and_then(|()| stdin.rewind()).expect("the scratch file is writable");
    let output = command.stdin(stdin).output();
    let output = output.unwrap_or_else(|error| panic!("cannot run {:?}: {error}", command.get_program()));
    Output {
        status: output.status.code().unwrap_or(-1),
        stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
        stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
    }
}

/// The findings under `key` in a report, sorted, each as `path:line:column code`.
pub fn findings(report: &Value, key: &str) -> Vec<String> {
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let describe = |finding: &Value| {
        let place = format!("{}:{}:{}", text(&finding["path"]), finding["line"], finding["column"]);
        format!("{place} {}", text(&finding["code"])).trim_end().to_owned()
    };
    let mut findings: Vec<_> = report[key].as_array().into_iter().flatten().map(describe).collect();
    findings.sort();
    findings
}

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "`{part}` is missing from:\n{text}");
    }
}

/// Waits for something that sends no signal, such as the exit of a process that is not our child.
#[track_caller]
pub fn wait_until(what: &str, mut has_happened: impl FnMut() -> bool) {
    let deadline = Instant::now() + PATIENCE;
    while !has_happened() {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(25));
    }
}

/// Whether a process lives. One that has exited and waits to be reaped does not.
pub fn is_running(pid: u32) -> bool {
    let state = run(Command::new("ps").args(["-o", "stat=", "-p", &pid.to_string()]), "").stdout;
    state.trim().chars().next().is_some_and(|state| state != 'Z')
}

fn write(path: &Utf8Path, content: &[u8]) {
    let written = fs::create_dir_all(path.parent().unwrap_or(path)).and_then(|()| fs::write(path, content));
    written.unwrap_or_else(|error| panic!("cannot write {path}: {error}"));
}
