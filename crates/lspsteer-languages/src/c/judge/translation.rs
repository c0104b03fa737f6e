//! Compiles one translation unit, and learns which files it read.

use std::collections::BTreeSet;
use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_core::{ContentHash, Diagnostic, Gap, GapKind, RelPath, Severity};
use lspsteer_os::{Command, RealPath};

use super::cache::Cache;
use super::compiler::Compiler;
use super::database::Entry;
use super::options::Options;
use super::paths::{Roots, read_lossy};
use super::{diagnostics, output};
use crate::generic::batch::Run;

/// What one command found. Paths are spelled as in the project, so it holds for a shadow with the same files.
pub(super) struct Outcome {
    pub(super) diagnostics: Vec<(Utf8PathBuf, Diagnostic)>,
    /// The source and every header, the system's too.
    pub(super) read: Vec<Arc<Utf8Path>>,
    /// Where a missing header, or one that `__has_include` asks about, could be.
    pub(super) looked_for: Vec<Arc<Utf8Path>>,
    pub(super) has_stopped_early: bool,
}

pub(super) struct Translation<'a> {
    pub(super) run: &'a Run<'a>,
    pub(super) compiler: &'a Compiler,
    pub(super) entry: &'a Entry,
    pub(super) options: &'a Options,
}

impl Translation<'_> {
    /// Equal for the same command in the project and in a shadow.
    pub(super) fn identity(&self) -> ContentHash {
        let Self { compiler, entry, options, .. } = self;
        let search = super::SEARCH_VARIABLES.map(|name| compiler.command.environment.get(name));
        let facts =
            format!("{:?} {search:?} {} {} {options:?}", compiler.identity, entry.folder, entry.source);
        ContentHash::of(facts.as_bytes())
    }

    pub(super) fn is_assembly(&self) -> bool {
        matches!(self.entry.source.extension(), Some("s" | "S" | "sx" | "asm"))
    }

    pub(super) async fn compile(&self, cache: &Cache) -> Result<Outcome, Gap> {
        let Self { run, entry, compiler, .. } = *self;
        let roots = Roots::of(run.workspace);
        if read_lossy(&roots.in_workspace(&entry.source)).is_some_and(|text| uses_modules(&text)) {
            return Err(Gap::new(
                GapKind::Unprovable,
                "C++ modules can only be checked by building them",
                "run the project's build",
            ));
        }
        let folder = tempfile::tempdir_in(&run.workspace.private).map_err(unwritable)?;
        let scratch =
            run.workspace.private.join(&*folder.path().file_name().unwrap_or_default().to_string_lossy());
        let command = self.command(&scratch).map_err(unwritable)?;
        let with = |stage: &[&str]| {
            let mut command = command.clone();
            command
                .arguments
                .extend(stage.iter().chain(&["-MF", "read.d", "-MT", "unit"]).map(|&word| word.to_owned()));
            command
        };
        let ended = run.output(&with(&[self.stage(), "-o", "output", "-MD"])).await?;
        let printed = output::parse(&ended.stderr);
        let has_errors = printed.messages.iter().any(|message| message.severity == Severity::Error);
        if printed.has_failed || ended.status.code() != Some(i32::from(has_errors)) {
            return Err(run.failure(&ended));
        }
        let rule = || read_lossy(&scratch.join("read.d"));
        if has_errors && rule().is_none() {
            // Neither compiler writes the rule when a header is missing, except with `-MG`.
            run.output(&with(&["-M", "-MG", "-w"])).await?;
        }
        let named = match rule() {
            Some(rule) => output::dependencies(&rule),
            None if self.is_assembly() || printed.has_stopped_early => Vec::new(),
            None => return Err(run.failure(&ended)),
        };
        let named = named.iter().map(Utf8Path::new).filter(|path| !path.starts_with(&scratch));
        let (found, missing): (Vec<_>, Vec<_>) = named.partition(|path| path.is_absolute() && path.exists());
        self.ensure_in_workspace(&found)?;
        let forced = self.options.forced_includes.iter().filter(|path| path.is_absolute()).cloned();
        let read: BTreeSet<_> = found
            .iter()
            .map(|path| roots.resolve(&scratch, path))
            .chain(forced)
            .chain([entry.source.clone()])
            .collect();
        Ok(Outcome {
            diagnostics: diagnostics::place_all(&printed, entry, compiler, &roots),
            looked_for: self.candidates(&read, &missing).iter().map(|path| cache.share(path)).collect(),
            read: read.iter().map(|path| cache.share(path)).collect(),
            has_stopped_early: printed.has_stopped_early,
        })
    }

    /// With `-fsyntax-only`, gcc 12 leaves out warnings such as `-Wreturn-type` and `-Wunused-function`, and
    /// does not start the assembler.
    fn stage(&self) -> &'static str {
        match self.compiler.is_clang {
            _ if self.is_assembly() => "-c",
            false if self.options.has_fatal_warnings() => "-S",
            _ => "-fsyntax-only",
        }
    }

    fn command(&self, scratch: &Utf8Path) -> std::io::Result<Command> {
        let Self { compiler, options, entry, .. } = *self;
        let roots = Roots::of(self.run.workspace);
        let mut command = Command { folder: scratch.to_owned(), ..compiler.command.clone() };
        command.environment.extend(["TMPDIR", "TMP"].map(|name| (name.to_owned(), scratch.to_string())));
        let mut arguments: Vec<_> = options.arguments.iter().map(|word| roots.redirect(word)).collect();
        arguments.extend(compiler.plain_output().iter().map(|&word| word.to_owned()));
        // A precompiled header may be older than its sources, and hides them from `-MD`. gcc uses none after
        // another header, and clang's driver picks one only for an `-include` that it can see.
        let include = |path: &Utf8Path| match compiler.is_clang {
            true => ["-Xclang", "-include", "-Xclang", path.as_str()].map(str::to_owned).to_vec(),
            false => vec!["-include".to_owned(), path.to_string()],
        };
        if compiler.is_clang {
            arguments.push(format!("-fmodules-cache-path={}/modules", self.run.workspace.private));
        } else {
            std::fs::write(scratch.join("first.h"), "")?;
            arguments.extend(include(&scratch.join("first.h")));
        }
        for (index, header) in options.forced_includes.iter().enumerate() {
            arguments.extend(include(&self.redirected(header, &scratch.join(index.to_string()))?));
        }
        if self.is_assembly() {
            // The assembler looks for `.include` and `.incbin` in the folder that it runs in.
            arguments.push(format!("-I{}", roots.in_workspace(&entry.folder)));
        }
        arguments.push(self.redirected(&entry.source, &scratch.join("source"))?.into_string());
        Ok(Command { arguments, ..command })
    }

    /// The file in the workspace. CMake's unity sources and lists of precompiled headers only include the
    /// project's files by absolute paths, so a shadow gets a copy of them in `folder`.
    fn redirected(&self, path: &Utf8Path, folder: &Utf8Path) -> std::io::Result<Utf8PathBuf> {
        let roots = Roots::of(self.run.workspace);
        let original = roots.in_workspace(path);
        let is_cmakes = self.run.workspace.is_shadow() && path.iter().any(|name| name == "CMakeFiles");
        let text = is_cmakes.then(|| read_lossy(&original)).flatten();
        let Some(text) = text.filter(|text| text.contains(&format!("#include \"{}/", roots.live))) else {
            return Ok(original);
        };
        let copy = folder.join(path.file_name().unwrap_or_default());
        std::fs::create_dir(folder)?;
        std::fs::write(&copy, roots.redirect(&text))?;
        Ok(copy)
    }

    /// An `#include` with an absolute path leads out of a shadow. Today's text would then excuse today's errors.
    fn ensure_in_workspace(&self, read: &[&Utf8Path]) -> Result<(), Gap> {
        let (workspace, snapshot) = (self.run.workspace, self.run.snapshot);
        let is_todays = |path: &&Utf8Path| {
            let real = path.real().ok().filter(|real| !real.starts_with(&workspace.root));
            let file = real.and_then(|real| RelPath::below(&workspace.live_root, &real));
            let past = file.as_ref().and_then(|file| snapshot.text(file));
            past.is_some_and(|past| std::fs::read(path).is_ok_and(|bytes| bytes != past.as_bytes()))
        };
        if workspace.is_shadow() && read.iter().any(is_todays) {
            let reason =
                "a header is included by a path that leads out of the baseline's copy of the project";
            return Err(Gap::new(GapKind::Unprovable, reason, "run the project's build"));
        }
        Ok(())
    }

    fn candidates(&self, read: &BTreeSet<Utf8PathBuf>, missing: &[&Utf8Path]) -> BTreeSet<Utf8PathBuf> {
        let roots = Roots::of(self.run.workspace);
        let own: Vec<_> = read.iter().filter(|path| path.starts_with(roots.live)).collect();
        let mut names: BTreeSet<_> = missing.iter().map(|&name| name.to_owned()).collect();
        for text in own.iter().filter_map(|path| read_lossy(&roots.in_workspace(path))) {
            names.extend(asked_about(&text).map(Utf8PathBuf::from));
        }
        let listed = self.options.searched_folders.iter().chain(&self.compiler.system_folders);
        let folders: BTreeSet<_> =
            own.iter().filter_map(|path| path.parent()).chain(listed.map(Utf8PathBuf::as_path)).collect();
        names.iter().flat_map(|name| folders.iter().map(move |folder| roots.resolve(folder, name))).collect()
    }
}

/// The names in `__has_include("name")` and `__has_include(<name>)`.
fn asked_about(text: &str) -> impl Iterator<Item = &str> {
    text.split("__has_include").skip(1).filter_map(|rest| {
        let operand = rest.trim_start_matches("_next").trim_start().strip_prefix('(')?;
        operand.trim_start().strip_prefix(['"', '<'])?.split(['"', '>', '\n']).next()
    })
}

/// What an `import` reads was compiled by the last build, from text that may since have changed.
fn uses_modules(text: &str) -> bool {
    text.lines().map(|line| line.trim_end().trim_start_matches("export ")).any(|line| {
        line.ends_with(';')
            && (line.starts_with("import ") || line.starts_with("module "))
            && line.split(' ').count() == 2
    })
}

fn unwritable(error: std::io::Error) -> Gap {
    Gap::new(
        GapKind::Failed,
        format!("the compiler's scratch folder cannot be written: {error}"),
        "run `lspsteer doctor`",
    )
}
