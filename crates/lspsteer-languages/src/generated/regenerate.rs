//! Runs a unit's generators in a private copy, and its judge there, so that the judge reads what a build would write.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::{fs, io};

use camino::{Utf8DirEntry, Utf8Path, Utf8PathBuf};
use lspsteer_checker::{Checker, Inputs, Program, Report, Unit, Workspace, async_trait};
use lspsteer_core::{ContentHash, Entry, Gap, Observation, RelPath, Snapshot, View};
use lspsteer_os::{Command, Output, RealPath, remove};

use super::generator::Generator;
use crate::discover::stamp;
use crate::generic::batch::Run;
use crate::generic::private_copy::PrivateCopy;
use crate::generic::shadow_files;
use crate::generic::tool::plain;
use crate::plan::files_in;

/// What is among installed packages, and no cache, though its name starts with a dot.
const HIDDEN_PACKAGES: [&str; 4] = [".bin", ".pnpm", ".bun", ".prisma"];

/// A judge's program, with the generators that run before it.
#[derive(Clone)]
pub(super) struct Regenerating {
    pub(super) judge: Arc<dyn Program>,
    pub(super) unit: Unit,
    pub(super) steps: Vec<(Arc<Generator>, Command)>,
}

struct RegeneratingChecker {
    program: Regenerating,
    workspace: Workspace,
}

impl Program for Regenerating {
    fn start(&self, workspace: &Workspace, _snapshot: &Arc<Snapshot>) -> Result<Box<dyn Checker>, Gap> {
        Ok(Box::new(RegeneratingChecker { program: self.clone(), workspace: workspace.clone() }))
    }
}

#[async_trait]
impl Checker for RegeneratingChecker {
    async fn observe(&mut self, view: &View, files: &[RelPath]) -> Result<Report, Gap> {
        let (Regenerating { judge, unit, steps }, workspace) = (&self.program, &self.workspace);
        let run = Run { name: &steps[0].0.command[0], unit, workspace, snapshot: &view.disk, earlier: None };
        let copy = self.write_copy(&view.disk).await.map_err(|error| run.unwritable(&error))?;
        let inside = Workspace { root: copy.root.clone(), ..workspace.clone() };
        let (mut snapshot, mut unsure) = (Snapshot::clone(&view.disk), Vec::new());
        for (generator, command) in steps {
            let own = Run { name: &generator.command[0], workspace: &inside, ..run };
            if let Some(gap) = self.generate(&own, generator, command).await? {
                let users = generator.users(unit, &view.disk, generator.is_missing(&copy.root));
                unsure.extend(users.into_iter().map(|file| (file, Observation::Missing(gap.clone()))));
            }
            snapshot = with_outputs(&snapshot, &copy.root, generator, unit);
        }
        let snapshot = Arc::new(snapshot);
        let mut report = judge.start(&inside, &snapshot)?.observe(&View::of(snapshot), files).await?;
        report.files.extend(unsure);
        // They rest on generated files that no snapshot has.
        report.parts = None;
        let is_input = |path: &Utf8PathBuf| {
            run.place(path).is_none_or(|file| !steps.iter().any(|(generator, _)| generator.is_output(&file)))
        };
        let original = |paths: BTreeSet<Utf8PathBuf>| {
            paths.iter().map(|path| copy.as_original(path.as_str()).into()).filter(is_input).collect()
        };
        report.inputs = report
            .inputs
            .map(|Inputs { files, folders }| Inputs { files: original(files), folders: original(folders) });
        let _ = tokio::task::spawn_blocking(move || remove(&copy.top)).await;
        Ok(report)
    }
}

impl RegeneratingChecker {
    /// The copy has no outputs, and a `node_modules` of its own for the caches that generators keep there.
    async fn write_copy(&self, snapshot: &Arc<Snapshot>) -> io::Result<PrivateCopy> {
        let (program, workspace, snapshot) = (self.program.clone(), self.workspace.clone(), snapshot.clone());
        let write = move || {
            let top = workspace.private.real()?.join("generated/copy");
            let copy = PrivateCopy::write(top, &workspace.root, &snapshot, &program.unit)?;
            for (generator, _) in &program.steps {
                for output in generator.paths() {
                    remove(&copy.open_path(&output.to_absolute(&copy.root))?)?;
                }
                let packages = generator
                    .folder
                    .ancestors()
                    .map(|above| above.to_absolute(&copy.root).join("node_modules"));
                for folder in packages.filter(|folder| folder.is_dir()) {
                    let entries = copy.open_folder(copy.open_path(&folder)?)?.read_dir_utf8()?.flatten();
                    let mut caches = entries.filter(|entry| {
                        entry.file_name().starts_with('.') && !HIDDEN_PACKAGES.contains(&entry.file_name())
                    });
                    caches.try_for_each(|cache| remove(cache.path()))?;
                }
            }
            Ok(copy)
        };
        tokio::task::spawn_blocking(write).await?
    }

    /// The last output is kept, and serves for as long as the inputs are the same. Gives the gap of the output's users,
    /// if it could not be brought up to date.
    async fn generate(
        &self,
        run: &Run<'_>,
        generator: &Generator,
        command: &Command,
    ) -> Result<Option<Gap>, Gap> {
        let (root, unwritable) = (&run.workspace.root, |error| run.unwritable(&error));
        let name = ContentHash::of(format!("{} {:?}", generator.folder, generator.command).as_bytes());
        let kept = self.workspace.private.join("generated").join(name.to_string());
        let variables = stamp(&generator.folder.to_absolute(&run.workspace.live_root).join(".env"));
        let state = format!(
            "{:?}",
            (
                root,
                generator.fingerprint(run.snapshot),
                run.snapshot.packages(),
                stamp(&command.program),
                variables
            )
        );
        if fs::read_to_string(kept.join("state")).is_ok_and(|earlier| earlier == state) {
            return copy_outputs(generator, &kept.join("files"), root).map(|()| None).map_err(unwritable);
        }
        let mut command = Command { folder: generator.folder.to_absolute(root), ..command.clone() };
        // A script of the project may find the project from its own path.
        if let Some(script) = RelPath::below(&run.workspace.live_root, &command.program)
            .filter(|script| run.snapshot.contains(script))
        {
            shadow_files::make_runnable(&script, run.workspace);
            command.program = script.to_absolute(root);
        }
        command
            .arguments
            .iter_mut()
            .for_each(|argument| *argument = shadow_files::redirect(argument, run.workspace));
        let output = plain(run.output(&command).await?);
        if !output.status.success() || generator.is_missing(root) {
            return self.borrow_outputs(run, generator, &output);
        }
        let keep = || {
            remove(&kept)?;
            copy_outputs(generator, root, &kept.join("files"))?;
            fs::write(kept.join("state"), &state)
        };
        keep().map(|()| None).map_err(unwritable)
    }

    /// Where the generator fails, the output that the project has stands in. Gives a gap unless that is up to date.
    fn borrow_outputs(
        &self,
        run: &Run<'_>,
        generator: &Generator,
        output: &Output,
    ) -> Result<Option<Gap>, Gap> {
        let live = &self.workspace.live_root;
        let is_as_in_project = |path: &RelPath| {
            run.snapshot.files()[path]
                .bytes()
                .is_none_or(|bytes| fs::read(path.to_absolute(live)).is_ok_and(|own| own == bytes))
        };
        let has_same_inputs =
            run.snapshot.files().keys().filter(|path| generator.reads_content(path)).all(is_as_in_project);
        let is_current = has_same_inputs && !generator.is_stale(live, run.snapshot, run.snapshot);
        let is_unneeded = generator.is_optional && generator.is_missing(live);
        let borrow = || {
            generator
                .paths()
                .iter()
                .try_for_each(|output| remove(&output.to_absolute(&run.workspace.root)))?;
            copy_outputs(generator, &self.workspace.root, &run.workspace.root)
        };
        borrow().map_err(|error| run.unwritable(&error))?;
        let cause = run.failure(output).reason.replace("printed what lspsteer cannot read", "wrote nothing");
        Ok((!is_current && !is_unneeded).then(|| generator.gap(&format!(", and {cause}"))))
    }
}

fn copy_outputs(generator: &Generator, from: &Utf8Path, to: &Utf8Path) -> io::Result<()> {
    generator.paths().iter().try_for_each(|output| {
        let top = output.to_absolute(from);
        files_below(&top).iter().try_for_each(|file| {
            let copy = to.join(file.strip_prefix(from).unwrap_or(file));
            fs::create_dir_all(copy.with_file_name(""))?;
            remove(&copy)?;
            fs::copy(file, copy).map(drop)
        })
    })
}

/// Without a build's cache, which can be large.
fn files_below(path: &Utf8Path) -> Vec<Utf8PathBuf> {
    match path.read_dir_utf8() {
        Ok(entries) => {
            let is_followed = |entry: &Utf8DirEntry| {
                entry.file_name() != "cache" && !(entry.path().is_symlink() && entry.path().is_dir())
            };
            entries.flatten().filter(is_followed).flat_map(|entry| files_below(entry.path())).collect()
        }
        Err(_) => Vec::from_iter(path.is_file().then(|| path.to_owned())),
    }
}

/// The snapshot, with the generator's output as it is under `root`.
fn with_outputs(snapshot: &Snapshot, root: &Utf8Path, generator: &Generator, unit: &Unit) -> Snapshot {
    let old = generator
        .paths()
        .iter()
        .flat_map(|output| files_in(snapshot, output))
        .map(|path| (path.clone(), None));
    let written = generator.paths().iter().flat_map(|output| files_below(&output.to_absolute(root)));
    let new = written.filter_map(|file| {
        let path = RelPath::below(root, &file).filter(|path| unit.subproject.may_read(path))?;
        Some((
            path,
            Some(Entry { is_generated: true, ..Entry::of_text(fs::read_to_string(file).ok()?.into()) }),
        ))
    });
    snapshot.with(old.chain(new))
}
