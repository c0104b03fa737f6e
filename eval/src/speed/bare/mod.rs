//! A server with nothing in front of it: the least time that an answer can take.

mod lsp;
mod tsserver;

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Stdio};

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

use self::lsp::LanguageServer;
use self::tsserver::Tsserver;
use crate::checker::Checker;
use crate::project::{Files, Project};

pub(super) trait BareServer {
    /// Opens exactly these files.
    fn open(&mut self, paths: BTreeSet<String>) -> Result<()>;

    /// Makes the tree the commit plus `files`, where `path` is the one file that this changes.
    fn set(&mut self, files: &Files, path: &str) -> Result<()>;

    /// The file and line of each diagnostic in the open files.
    fn diagnostics(&mut self) -> Result<BTreeSet<(String, u64)>>;
}

/// A server's process. Dropping this closes its input, and waits for its end.
struct Pipes {
    child: Child,
    output: BufReader<ChildStdout>,
}

pub(super) fn start<'a>(project: Project<'a>) -> Result<Box<dyn BareServer + 'a>> {
    Ok(match project.checker {
        Checker::TypeScript7 => Box::new(LanguageServer::start(project, "tsc --lsp --stdio")?),
        Checker::TypeScript6 => Box::new(Tsserver::start(project)?),
        Checker::Pyright => Box::new(LanguageServer::start(project, "pyright-langserver --stdio")?),
        Checker::Cargo | Checker::Go => bail!("no bare server is set up for {}", project.checker.title()),
    })
}

impl Pipes {
    fn open(project: &Project<'_>, words: &str) -> Result<Self> {
        let mut command = project.command(words);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = command.spawn().with_context(|| words.to_owned())?;
        let output = child.stdout.take().context("no pipe")?;
        Ok(Self { child, output: BufReader::new(output) })
    }

    fn write(&mut self, text: &str) -> Result<()> {
        Ok(self.child.stdin.as_mut().context("no pipe")?.write_all(text.as_bytes())?)
    }

    fn receive(&mut self) -> Result<Value> {
        let mut body = Vec::new();
        loop {
            let mut line = String::new();
            ensure!(self.output.read_line(&mut line)? > 0, "the bare server exited");
            if let Some(length) = line.strip_prefix("Content-Length:") {
                body.resize(length.trim().parse()?, 0);
            } else if line.trim().is_empty() {
                self.output.read_exact(&mut body)?;
                return Ok(serde_json::from_slice(&body)?);
            }
        }
    }
}

impl Drop for Pipes {
    fn drop(&mut self) {
        drop(self.child.stdin.take());
        let _ = std::io::copy(&mut self.output, &mut std::io::sink());
        let _ = self.child.wait();
    }
}
