//! The batch checker's answers, kept on disk by the content they are about.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use anyhow::{Result, ensure};

use crate::checker::{Answer, Language};
use crate::process::{digest, stdout, write};
use crate::project::{Files, Project};

pub(super) struct Oracle<'a> {
    pub(super) version: String,
    /// A copy that lspsteer never sees.
    project: Project<'a>,
    folder: PathBuf,
}

impl<'a> Oracle<'a> {
    pub(super) fn new(project: Project<'a>) -> Result<Self> {
        let version = project.checker.version(project.places)?;
        let tree = stdout(&mut project.command("git rev-parse HEAD^{tree}"))?;
        let key = digest(format!("{version} {} {tree}", project.checker.usual_command()));
        Ok(Self { version, folder: project.places.results.join("oracle").join(key), project })
    }

    pub(super) fn committed(&self) -> Result<BTreeMap<String, String>> {
        let paths = stdout(&mut self.project.command("git ls-files -z"))?;
        let read =
            |path: &str| Some((path.to_owned(), fs::read_to_string(self.project.root.join(path)).ok()?));
        Ok(paths.split('\0').filter_map(read).collect())
    }

    pub(super) fn answer(&mut self, files: &Files) -> Result<Answer> {
        let path = self.folder.join(format!("{}.json", key(files)));
        if let Some(answer) = fs::read(&path).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok()) {
            return Ok(answer);
        }
        self.project.set(files)?;
        let answer = self.project.batch_check()?;
        // tsc reports syntax errors alone, while its server goes on to check types.
        let is_syntax = |code: &str| matches!(code, "1003" | "1005" | "1109" | "1128" | "1131" | "1434");
        let is_typescript = self.project.checker.language() == Language::TypeScript;
        ensure!(
            !is_typescript || !answer.errors.iter().any(|error| is_syntax(&error.code)),
            "the edit is a syntax error"
        );
        write(&path, serde_json::to_vec(&answer)?)?;
        Ok(answer)
    }
}

pub(super) fn key(files: &Files) -> String {
    let parts = files.iter().flat_map(|(path, text)| [path, "\0", text.as_deref().unwrap_or("\0"), "\0"]);
    digest(parts.collect::<String>())
}
