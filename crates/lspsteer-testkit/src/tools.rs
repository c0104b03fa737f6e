//! Finds the real servers and agents that `cargo xtask test` installs. It installs nothing itself.

use std::process::Command;

use camino::{Utf8Path, Utf8PathBuf};

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString)]
pub enum Tool {
    /// `tsc`.
    TypeScript7,
    /// `tsc` and `tsserver`.
    TypeScript6,
    Pyright,
    /// The last version that answers nothing until it is told of its settings.
    OlderPyright,
    /// Its server has no pull, so only its judge can prove a file clean.
    OldestPyright,
    /// `claude`.
    ClaudeCode,
    /// A library, in the folder's `node_modules`.
    McpSdk,
    /// The SARIF 2.1.0 schema in `@microsoft/jest-sarif`, and `ajv`, in the folder's `node_modules`.
    SarifSchema,
    /// `go` and `gopls`.
    Go,
    Basedpyright,
    Ty,
    Pylsp,
    /// `svelteserver`, `svelte-check` and TypeScript 6, with `svelte` in the folder's `node_modules`.
    Svelte,
    /// The machine's own `cc` and `c++`.
    Cc,
    /// `clangd` and `clang`.
    Clangd,
    /// `jdtls`, `java` and `javac`.
    Jdtls,
    /// `gradle`, which needs the Java of [`Tool::Jdtls`].
    Gradle,
    LuaLanguageServer,
    /// With the standard library's sources. `cargo` is the one that runs the tests.
    RustAnalyzer,
    /// `tsc` and `tsserver`.
    TypeScript59,
    /// `tsc`, and a `tsserver` that takes no file events.
    TypeScript50,
    Yarn,
    /// `vue-tsc`, with `vue` and TypeScript 6.
    Vue,
    /// A `vue-tsc` with no packages that tsserver could load.
    OldestVue,
    /// A `vue-tsc` that writes among the packages, ESLint 8, oxlint 0 and Biome 1.
    OlderWeb,
    /// `astro` and `astro-check`.
    Astro,
    /// `ngc`.
    Angular,
    /// `svelte-kit` and `svelte-check`, with no server.
    SvelteKit,
    Deno,
    /// `eslint` with typescript-eslint, `oxlint` and `biome`.
    WebLinters,
    Ruff,
    GolangciLint,
    Mypy,
    OlderMypy,
    Pyrefly,
    Dotnet,
    Dart,
    Copilot,
    QwenCode,
    Pi,
    Gemini,
    /// `pwsh` and `fish`.
    Shells,
}

/// A tool that is ready to run.
#[derive(Clone, Debug)]
pub struct Installed {
    pub folder: Utf8PathBuf,
    /// The folders to put first on PATH.
    pub path: Vec<Utf8PathBuf>,
    pub variables: Vec<(String, String)>,
}

/// The variables that decide which tests are ignored.
pub const VARIABLES: [&str; 3] = ["LSPSTEER_TEST_TOOLS", "LSPSTEER_TEST_ALL_SERVERS", "CI"];

/// Why a test that needs these tools is ignored. `None` if it is to run, even if only to fail.
pub fn reason_to_ignore(tools: &[Tool]) -> Option<String> {
    let absent: Vec<_> = tools.iter().filter(|tool| tool.find().is_none()).collect();
    absent.first().filter(|_| !absent.iter().any(|tool| tool.is_required())).map(|tool| tool.absence())
}

impl Tool {
    /// # Panics
    /// If it is absent. A test names its tools with `#[needs(...)]`, to be ignored instead.
    #[track_caller]
    pub fn installed(self) -> Installed {
        self.find().unwrap_or_else(|| panic!("{}", self.absence()))
    }

    fn absence(self) -> String {
        match self {
            Self::Cc => "`cc` and `c++` are not on PATH".to_owned(),
            _ => format!("{self:?} is not installed; `cargo xtask test --all-servers` installs it"),
        }
    }

    /// Any tool is under `--all-servers`. In CI, so is any that a plain `cargo xtask test` provides.
    fn is_required(self) -> bool {
        let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
        is_set("LSPSTEER_TEST_ALL_SERVERS") || (is_set("CI") && self.needs_only_npm())
    }

    fn find(self) -> Option<Installed> {
        let (name, programs) = self.layout();
        if self == Self::Cc {
            // It is on PATH already, and its folder must not come before another tool's.
            let path = std::env::var("PATH").ok()?;
            let folder = path.split(':').map(Utf8PathBuf::from).find(|folder| folder.join(name).is_file())?;
            return Some(Installed { folder, path: Vec::new(), variables: Vec::new() });
        }
        let folder = installed_folder(name)?;
        let mut path = vec![folder.join(programs)];
        let mut variables = Vec::new();
        match self {
            Self::Astro
            | Self::Angular
            | Self::SvelteKit
            | Self::WebLinters
            | Self::Copilot
            | Self::QwenCode
            | Self::Pi
            | Self::Gemini => match installed_folder("node") {
                Some(node) => path.push(node.join("bin")),
                None if node_major()? >= 22 => {}
                None => return None,
            },
            Self::Jdtls => {
                let java_home = folder.join("lib/jvm");
                path.push(java_home.join("bin"));
                variables.push(("JAVA_HOME".to_owned(), java_home.into_string()));
            }
            // Under each scratch HOME, go would compile its library anew.
            Self::Go => {
                let workspace = Utf8Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2)?;
                variables.push(("GOCACHE".to_owned(), workspace.join("target/go-cache").into_string()));
            }
            Self::RustAnalyzer => {
                let (cargo_folder, rust_variables) = rust_toolchain();
                path.push(cargo_folder);
                variables = rust_variables;
            }
            _ => {}
        }
        Some(Installed { folder, path, variables })
    }

    /// The tool's folder, and the folder of programs inside it.
    fn layout(self) -> (&'static str, &'static str) {
        const NPM: &str = "node_modules/.bin";
        match self {
            Self::TypeScript7 => ("typescript-7", NPM),
            Self::TypeScript6 => ("typescript-6", NPM),
            Self::Pyright => ("pyright", NPM),
            Self::OlderPyright => ("older-pyright", NPM),
            Self::OldestPyright => ("oldest-pyright", NPM),
            Self::ClaudeCode => ("claude-code", NPM),
            Self::McpSdk => ("mcp-sdk", NPM),
            Self::SarifSchema => ("sarif-schema", NPM),
            Self::Svelte => ("svelte", NPM),
            Self::TypeScript59 => ("typescript-5.9", NPM),
            Self::TypeScript50 => ("typescript-5.0", NPM),
            Self::Yarn => ("yarn", NPM),
            Self::Vue => ("vue", NPM),
            Self::OldestVue => ("oldest-vue", NPM),
            Self::OlderWeb => ("older-web", NPM),
            Self::Astro => ("astro", NPM),
            Self::Angular => ("angular", NPM),
            Self::SvelteKit => ("sveltekit", NPM),
            Self::Deno => ("deno", NPM),
            Self::WebLinters => ("web-linters", NPM),
            Self::Ruff => ("ruff", "bin"),
            Self::GolangciLint => ("golangci-lint", "bin"),
            Self::Mypy => ("mypy", "bin"),
            Self::OlderMypy => ("older-mypy", "bin"),
            Self::Pyrefly => ("pyrefly", "bin"),
            Self::Dotnet => ("dotnet", "launch"),
            Self::Dart => ("dart", "bin"),
            Self::Copilot => ("copilot", NPM),
            Self::QwenCode => ("qwen-code", NPM),
            Self::Pi => ("pi", NPM),
            Self::Gemini => ("gemini", NPM),
            Self::Shells => ("shells", "bin"),
            Self::Go => ("go", "bin"),
            Self::Basedpyright => ("basedpyright", "bin"),
            Self::Ty => ("ty", "bin"),
            Self::Pylsp => ("pylsp", "bin"),
            Self::Cc => ("c++", ""),
            Self::Clangd => ("clangd", "bin"),
            Self::LuaLanguageServer => ("lua", "bin"),
            Self::Gradle => ("gradle", "bin"),
            Self::Jdtls => ("jdtls", "launch"),
            Self::RustAnalyzer => ("rust-analyzer", "launch"),
        }
    }

    fn needs_only_npm(self) -> bool {
        matches!(
            self,
            Self::TypeScript7
                | Self::TypeScript6
                | Self::Pyright
                | Self::ClaudeCode
                | Self::McpSdk
                | Self::SarifSchema
        )
    }
}

impl Installed {
    /// One of the tool's own programs.
    pub fn program(&self, name: &str) -> Utf8PathBuf {
        let found = self.path.iter().map(|folder| folder.join(name)).find(|program| program.is_file());
        found.unwrap_or_else(|| panic!("{} has no program {name}", self.folder))
    }

    /// A value for PATH: the tool's folders, then this process's own PATH.
    pub fn search_path(&self) -> String {
        let inherited = std::env::var("PATH").unwrap_or_default();
        self.path
            .iter()
            .map(|folder| folder.as_str())
            .chain([inherited.as_str()])
            .collect::<Vec<_>>()
            .join(":")
    }
}

/// The folder of the `cargo` that built the tests, and the variables that it needs under a scratch
/// HOME. That folder holds the toolchain's own programs, which need no rustup.
pub fn rust_toolchain() -> (Utf8PathBuf, Vec<(String, String)>) {
    let folder = Utf8Path::new(env!("CARGO")).parent().expect("cargo is in a folder");
    (folder.to_owned(), vec![("CARGO_NET_OFFLINE".to_owned(), "true".to_owned())])
}

/// `cargo xtask` writes the `.installed` file last, so a half-finished install counts as absent.
fn installed_folder(name: &str) -> Option<Utf8PathBuf> {
    let default = || concat!(env!("CARGO_MANIFEST_DIR"), "/../../target/tools").to_owned();
    let tools = Utf8PathBuf::from(std::env::var("LSPSTEER_TEST_TOOLS").unwrap_or_else(|_| default()));
    let folder = lspsteer_os::real_path(&camino::absolute_utf8(tools.join(name)).ok()?);
    folder.join(".installed").is_file().then_some(folder)
}

fn node_major() -> Option<u32> {
    let version = Command::new("node").arg("--version").output().ok()?.stdout;
    String::from_utf8_lossy(&version).trim_start_matches('v').split('.').next()?.parse().ok()
}
