//! The batch checkers: how to run each, and how to read what it prints.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Places;
use crate::process::{output, printed, stdout};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Checker {
    TypeScript6,
    TypeScript7,
    Pyright,
    Cargo,
    Go,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Language {
    TypeScript,
    Python,
    Rust,
    Go,
}

/// Lines and columns start at 1. The checkers whose corpora have old errors count UTF-16 units.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Error {
    pub(crate) path: String,
    pub(crate) line: usize,
    pub(crate) column: usize,
    pub(crate) code: String,
    pub(crate) message: String,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Answer {
    pub(crate) errors: Vec<Error>,
    /// Folders that the checker skipped because something they depend on is broken.
    pub(crate) unreached: BTreeSet<String>,
}

impl Language {
    pub(crate) fn extension(self) -> &'static str {
        match self {
            Self::TypeScript => ".ts",
            Self::Python => ".py",
            Self::Rust => ".rs",
            Self::Go => ".go",
        }
    }
}

impl Checker {
    pub(crate) fn language(self) -> Language {
        match self {
            Self::TypeScript6 | Self::TypeScript7 => Language::TypeScript,
            Self::Pyright => Language::Python,
            Self::Cargo => Language::Rust,
            Self::Go => Language::Go,
        }
    }

    pub(crate) fn title(self) -> &'static str {
        match self {
            Self::TypeScript6 => "TypeScript 6",
            Self::TypeScript7 => "TypeScript 7",
            Self::Pyright => "pyright",
            Self::Cargo => "cargo",
            Self::Go => "Go",
        }
    }

    /// What a user would run.
    pub(crate) fn usual_command(self) -> &'static str {
        match self {
            Self::TypeScript6 | Self::TypeScript7 => "tsc --noEmit --pretty false",
            Self::Pyright => "pyright",
            Self::Cargo => "cargo check --locked --all-targets --keep-going",
            // Without -e the compiler gives up after ten errors.
            Self::Go => "go build -gcflags=-e ./...",
        }
    }

    /// `words`, split at spaces, with this checker and its server first on PATH.
    pub(crate) fn command(self, places: &Places, folder: &Path, words: &str) -> Command {
        let mut words = words.split(' ');
        let mut command = Command::new(words.next().unwrap_or_default());
        command.args(words);
        self.prepare(places, folder, &mut command);
        command
    }

    pub(crate) fn prepare(self, places: &Places, folder: &Path, command: &mut Command) {
        let own: &[&str] = match self {
            Self::TypeScript6 => &["typescript-6/node_modules/.bin", "node/bin"],
            Self::TypeScript7 => &["typescript-7/node_modules/.bin"],
            Self::Pyright => &["pyright/node_modules/.bin", "node/bin"],
            Self::Cargo => &["rust-analyzer/launch"],
            Self::Go => &["go/bin"],
        };
        let inherited = std::env::var_os("PATH").unwrap_or_default();
        // An agent's hooks may name lspsteer without its folder.
        let folders = own
            .iter()
            .map(|folder| places.tools.join(folder))
            .chain(places.lspsteer.parent().map(Path::to_owned));
        let folders = folders.chain(std::env::split_paths(&inherited));
        let path = std::env::join_paths(folders).unwrap_or_else(|_| inherited.clone());
        command.current_dir(folder).env("PATH", path).env("CGO_ENABLED", "0").env_remove("CARGO_TARGET_DIR");
    }

    pub(crate) fn version(self, places: &Places) -> Result<String> {
        let program = self.usual_command().split(' ').next().unwrap_or_default();
        let words = format!("{program} {}", if self == Self::Go { "version" } else { "--version" });
        let text = stdout(&mut self.command(places, &std::env::temp_dir(), &words))
            .context("`cargo xtask test --all-servers` installs the checkers")?;
        let number = text.split_whitespace().find(|word| word.contains('.')).unwrap_or_default();
        Ok(format!("{program} {}", number.trim_start_matches("go")))
    }

    pub(crate) fn check(self, places: &Places, root: &Path) -> Result<Answer> {
        let format = match self {
            Self::Pyright => " --outputjson",
            Self::Cargo => " --message-format=json",
            _ => "",
        };
        let words = format!("{}{format}", self.usual_command());
        let output = output(&mut self.command(places, root, &words), "")?;
        let text = printed(&output);
        let mut errors = match self {
            Self::TypeScript6 | Self::TypeScript7 => text.lines().filter_map(tsc_error).collect(),
            Self::Pyright => {
                pyright_errors(&serde_json::from_slice(&output.stdout).context(text.clone())?, root)
            }
            // The library is compiled twice, with and without its unit tests.
            Self::Cargo => Vec::from_iter(text.lines().filter_map(rustc_error).collect::<BTreeSet<_>>()),
            Self::Go => text.lines().filter_map(go_error).collect(),
        };
        errors.sort();
        ensure!(output.status.success() == errors.is_empty(), "cannot read what `{words}` printed:\n{text}");
        let stops_early = self == Self::Go && !errors.is_empty();
        let unreached =
            if stops_early { go_unreached(places, root, &errors, &text)? } else { BTreeSet::new() };
        Ok(Answer { errors, unreached })
    }
}

pub(crate) fn folder(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

fn error(path: &str, line: usize, column: usize, code: &str, message: &str) -> Error {
    let message = message.lines().next().unwrap_or_default().to_owned();
    Error { path: path.to_owned(), line, column, code: code.to_owned(), message }
}

/// `src/a.ts(3,21): error TS2554: Expected 2 arguments`
fn tsc_error(text: &str) -> Option<Error> {
    let (place, rest) = text.split_once("): error TS")?;
    let (path, position) = place.rsplit_once('(')?;
    let ((line, column), (code, message)) = (position.split_once(',')?, rest.split_once(": ")?);
    Some(error(path, line.parse().ok()?, column.parse().ok()?, code, message))
}

fn pyright_errors(report: &Value, root: &Path) -> Vec<Error> {
    let read = |found: &Value| {
        let path = Path::new(found["file"].as_str()?).strip_prefix(root).ok()?.to_str()?;
        let number = |name| found["range"]["start"][name].as_u64().unwrap_or(0) as usize + 1;
        Some(error(
            path,
            number("line"),
            number("character"),
            found["rule"].as_str().unwrap_or(""),
            found["message"].as_str()?,
        ))
    };
    let all = report["generalDiagnostics"].as_array().into_iter().flatten();
    all.filter(|found| found["severity"] == "error").filter_map(read).collect()
}

fn rustc_error(text: &str) -> Option<Error> {
    let record: Value = serde_json::from_str(text).ok()?;
    let found = Some(&record["message"]).filter(|found| found["level"] == "error")?;
    let primary = found["spans"].as_array()?.iter().find(|span| span["is_primary"] == true);
    // An error inside another crate's macro is the caller's.
    let mut spans = std::iter::successors(primary, |span| span["expansion"].get("span"));
    let span =
        spans.find(|span| span["file_name"].as_str().is_some_and(|path| !path.starts_with(['/', '<'])))?;
    let number = |name| span[name].as_u64().unwrap_or(1) as usize;
    let code = found["code"]["code"].as_str().unwrap_or("");
    Some(error(
        span["file_name"].as_str()?,
        number("line_start"),
        number("column_start"),
        code,
        found["message"].as_str()?,
    ))
}

/// `go/ast/walk.go:12:3: undefined: x`. An indented line continues the one above.
fn go_error(text: &str) -> Option<Error> {
    let mut parts = text.trim_start_matches("./").splitn(4, ':');
    let path = parts.next().filter(|path| path.ends_with(".go") && !path.starts_with(char::is_whitespace))?;
    Some(error(path, parts.next()?.parse().ok()?, parts.next()?.parse().ok()?, "", parts.next()?.trim()))
}

/// The compiler skips every package that imports a broken one. If an import cannot be found, it does
/// not run at all, and so prints no `# package` heading.
fn go_unreached(places: &Places, root: &Path, errors: &[Error], printed: &str) -> Result<BTreeSet<String>> {
    let has_compiled = printed.lines().any(|line| line.starts_with("# "));
    let listing =
        stdout(&mut Checker::Go.command(places, root, "go list -e -f {{.ImportPath}}{{.Deps}} ./..."))?;
    let is_broken = |package: &str| {
        errors.iter().any(|error| package.strip_prefix("corpus/") == Some(folder(&error.path)))
    };
    let packages = listing
        .lines()
        .filter_map(|line| line.strip_prefix("corpus/")?.trim_end_matches(']').split_once('['));
    let skipped = packages.filter(|(_, imports)| !has_compiled || imports.split(' ').any(is_broken));
    Ok(skipped.map(|(package, _)| package.to_owned()).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_first_line_of_an_error_is_an_error() {
        let tsc = "src/(a).ts(3,21): error TS2554: Expected 2: got 1.\n  Type 'a' is not 'b'.";
        assert_eq!(
            tsc.lines().filter_map(tsc_error).collect::<Vec<_>>(),
            [error("src/(a).ts", 3, 21, "2554", "Expected 2: got 1.")]
        );
        let go = "# corpus/a\na/b.go:4:2: x redeclared\n\ta/c.go:1:1: other declaration of x";
        assert_eq!(
            go.lines().filter_map(go_error).collect::<Vec<_>>(),
            [error("a/b.go", 4, 2, "", "x redeclared")]
        );
    }
}
