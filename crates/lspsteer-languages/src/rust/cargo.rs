//! Runs the `cargo` program and collects what it prints.

use camino::Utf8Path;
use lspsteer_core::{Gap, GapKind};
use lspsteer_os::{Command, Output};

pub(crate) struct Cargo<'a> {
    command: Command,
    check_options: Vec<String>,
    /// Set to run clippy in place of the compiler alone: its options, with `--` before those of its lints.
    clippy: Option<Vec<String>>,
    on_spawn: &'a (dyn Fn(u32) + Send + Sync),
}

impl<'a> Cargo<'a> {
    pub(crate) fn new(
        given: &Command,
        folder: &Utf8Path,
        target: &Utf8Path,
        on_spawn: &'a (dyn Fn(u32) + Send + Sync),
    ) -> Self {
        let mut command = Command { folder: folder.to_owned(), ..given.clone() };
        let check = command.arguments.iter().position(|argument| argument == "check");
        let check_options = check.map_or(Vec::new(), |at| command.arguments.drain(at..).skip(1).collect());
        for name in ["CARGO_TARGET_DIR", "CARGO_BUILD_BUILD_DIR"] {
            command.environment.insert(name.into(), target.to_string());
        }
        // Nothing is downloaded, unless the user's environment says so in as many words.
        for (name, value) in [("CARGO_NET_OFFLINE", "true"), ("RUSTUP_AUTO_INSTALL", "0")] {
            command.environment.entry(name.into()).or_insert_with(|| value.into());
        }
        Self { command, check_options, clippy: None, on_spawn }
    }

    pub(crate) fn clippy(&self, options: Vec<String>) -> Self {
        Self {
            command: self.command.clone(),
            check_options: Vec::new(),
            clippy: Some(options),
            on_spawn: self.on_spawn,
        }
    }

    /// Whether the user's options say which features to check.
    pub(crate) fn chooses_features(&self) -> bool {
        let openings = ["--features", "-F", "--all-features", "--no-default-features"];
        self.check_options.iter().any(|option| openings.iter().any(|opening| option.starts_with(opening)))
    }

    /// Without dependencies, it resolves nothing and so writes no lock file.
    pub(crate) async fn metadata(&self) -> Result<Output, Gap> {
        self.run(vec!["metadata", "--no-deps", "--format-version=1"]).await
    }

    pub(crate) async fn check(&self, options: &[&str], features: &[String]) -> Result<Output, Gap> {
        let mut arguments =
            if self.clippy.is_some() { vec!["clippy"] } else { vec!["check", "--all-targets"] };
        arguments.extend(["--workspace", "--keep-going", "--message-format=json"].iter().chain(options));
        arguments.extend(
            features
                .iter()
                .chain(&self.check_options)
                .chain(self.clippy.iter().flatten())
                .map(String::as_str),
        );
        self.run(arguments).await
    }

    async fn run(&self, arguments: Vec<&str>) -> Result<Output, Gap> {
        let mut command = self.command.clone();
        let (verb, options) = arguments.split_at(1);
        command
            .arguments
            .extend([verb, &["--quiet", "--color=never"], options].concat().into_iter().map(String::from));
        lspsteer_os::output(&command, self.on_spawn).await.map_err(|error| {
            Gap::new(GapKind::Failed, format!("cargo could not be run: {error}"), "run `lspsteer doctor`")
        })
    }
}
