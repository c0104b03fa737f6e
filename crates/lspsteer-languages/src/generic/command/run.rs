//! Runs a checker that is only data, and decides how far its output can be believed.

use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_checker::{Report, async_trait};
use lspsteer_config::Folders;
use lspsteer_core::{Gap, RelPath, Severity};
use lspsteer_os::{Command, Output};

use crate::catalog::CommandChecker;
use crate::generic::batch::{Batch, Extent, Run};
use crate::generic::pattern::without_colours;
use crate::generic::{printed, sarif, shadow_files};

/// How Python, Rust, Go, Java and Node open a crash. Most of them then exit with status 1, as for errors found.
const CRASH_SIGNS: [&str; 5] = [
    "Traceback (most recent call last)",
    "' panicked at ",
    "\ngoroutine ",
    "Exception in thread \"",
    "\nNode.js v",
];

pub(super) struct CommandBatch {
    pub(super) checker: Arc<CommandChecker>,
    /// For the project, with its placeholders.
    pub(super) command: Command,
}

#[async_trait]
impl Batch for CommandBatch {
    async fn check(&self, run: &Run<'_>) -> Result<Report, Gap> {
        let CommandChecker { name, settings, pattern, .. } = &*self.checker;
        let command = self.command_for(run)?;
        let mut output = run.output(&command).await?;
        output.stderr = without_colours(&output.stderr).into_owned();

        let (printed, columns, has_failed) = match pattern {
            Some(pattern) => {
                let is_project_file = |path: &Utf8Path| path.is_file() && run.place(path).is_some();
                let read = |text: &String| pattern.read(text, &command.folder, name, is_project_file);
                ([&output.stdout, &output.stderr].into_iter().flat_map(read).collect(), None, false)
            }
            None => {
                let log = sarif::parse(&output.stdout, &command.folder, name)
                    .ok_or_else(|| run.failure(&output))?;
                (log.printed, log.columns, log.has_failed)
            }
        };
        let has_error = printed.iter().any(|printed| printed.diagnostic.severity == Severity::Error);
        let is_listed = |code| settings.error_statuses.iter().any(|&listed| i32::from(listed) == code);
        let is_complete = !has_failed
            && (output.status.success()
                || (has_error && output.status.code().is_some_and(is_listed) && !has_crashed(&output)));
        let gap = (!is_complete).then(|| run.failure(&output));
        if let Some(gap) = &gap
            && !has_error
        {
            return Err(gap.clone());
        }
        let diagnostics = printed::collect(run, printed, columns.unwrap_or(settings.columns));
        let mut report =
            run.report(diagnostics, None, |_| gap.clone().map_or(Extent::Whole, Extent::Partial));
        // The command of another folder answers for its files, by its own config.
        let is_covered = self.checker.coverage(run.snapshot);
        report
            .files
            .retain(|file, _| run.unit.has(file) || !(run.snapshot.contains(file) && is_covered(file)));
        Ok(report)
    }
}

impl CommandBatch {
    fn command_for(&self, run: &Run<'_>) -> Result<Command, Gap> {
        let workspace = run.workspace;
        Folders::create_private(&workspace.private).map_err(|error| run.unwritable(&error))?;
        let fill = |text: &str| {
            shadow_files::redirect(text, workspace).replace("{private}", workspace.private.as_str())
        };
        // With `./`, no name is taken for an option.
        let files = run.unit.files.iter().filter(|file| run.unit.is_source(file)).map(|file| {
            let path = Utf8Path::new(file.as_str());
            format!("./{}", path.strip_prefix(run.unit.folder.as_str()).unwrap_or(path))
        });
        let mut command = self.command.clone();
        command.program = self.program_for(run);
        command.folder = run.unit.folder.to_absolute(&workspace.root);
        command.arguments = (self.command.arguments.iter())
            .flat_map(
                |argument| if argument == "{files}" { files.clone().collect() } else { vec![fill(argument)] },
            )
            .collect();
        for (name, value) in &mut command.environment {
            if name == "PYTHONPATH" || self.checker.settings.environment.contains_key(name) {
                *value = fill(value);
            }
        }
        Ok(command)
    }

    /// A script of the project may find the project from its own path, so a baseline runs the shadow's.
    fn program_for(&self, run: &Run<'_>) -> Utf8PathBuf {
        let (live, workspace) = (&self.command.program, run.workspace);
        let Some(script) = RelPath::below(&workspace.live_root, live).filter(|_| workspace.is_shadow())
        else {
            return live.clone();
        };
        shadow_files::make_runnable(&script, workspace);
        Some(script.to_absolute(&workspace.root))
            .filter(|copy| copy.is_file())
            .unwrap_or_else(|| live.clone())
    }
}

fn has_crashed(output: &Output) -> bool {
    CRASH_SIGNS.iter().any(|sign| output.stderr.contains(sign))
}
