//! A subproject whose checker reads generated files.

use std::sync::Arc;

use camino::Utf8PathBuf;
use lspsteer_checker::{Duty, Host, Launch, Need, Readiness, Role, Subproject, Unaffected, Unit, Weight};
use lspsteer_core::{ContentHash, Diagnostic, Difference, Finding, Gap, RelPath, Snapshot};
use lspsteer_os::{Command, program_at};

use super::generator::Generator;
use super::regenerate::Regenerating;
use crate::discover::{PROJECT_FOLDERS, stamp};
use crate::generic::tool::QUIET;

pub(super) struct WithGenerators {
    pub(super) inner: Arc<dyn Subproject>,
    pub(super) generators: Vec<Arc<Generator>>,
    pub(super) pass_environment: Vec<String>,
}

impl WithGenerators {
    fn reads_content(&self, path: &RelPath) -> bool {
        self.generators.iter().any(|generator| generator.reads_content(path))
    }

    fn changes_output(&self, old: &Snapshot, new: &Snapshot) -> bool {
        self.generators.iter().any(|generator| generator.is_concerned(old, new))
    }

    /// `None` if it cannot be run privately here.
    fn command(&self, generator: &Generator, host: &Host<'_>) -> Option<Command> {
        let (run, (program, arguments)) = (generator.private_run.as_ref()?, generator.command.split_first()?);
        let folder = generator.folder.to_absolute(host.root);
        let above = || folder.ancestors().take_while(|above| above.starts_with(host.root));
        if run
            .marker
            .is_some_and(|marker| !above().any(|above| above.join("node_modules").join(marker).exists()))
        {
            return None;
        }
        let mut environment = host.environment.allowed(&self.pass_environment).0;
        let mut own = above().flat_map(|above| PROJECT_FOLDERS.map(|bin| above.join(bin).join(program)));
        let program = match program.contains(std::path::is_separator) {
            true => program_at(&Utf8PathBuf::from_iter(folder.join(program).components())),
            false => own
                .find_map(|path| program_at(&path))
                .or_else(|| lspsteer_os::find_program(program, environment.get("PATH")?)),
        }?;
        environment.extend(QUIET.map(|(name, value)| (name.to_owned(), value.to_owned())));
        environment.extend(run.variables.iter().map(|(name, value)| (name.to_string(), value.clone())));
        Some(Command {
            program,
            arguments: [arguments, &run.arguments].concat(),
            environment,
            folder,
            ..Command::default()
        })
    }
}

impl Subproject for WithGenerators {
    fn always_reads(&self, path: &RelPath) -> bool {
        self.inner.always_reads(path) || self.generators.iter().any(|generator| generator.is_input(path))
    }

    fn may_read(&self, path: &RelPath) -> bool {
        self.inner.may_read(path) || self.generators.iter().any(|generator| generator.is_input(path))
    }

    /// A baseline has to borrow today's output of a generator that cannot be run for it.
    fn is_lockfile(&self, path: &RelPath) -> bool {
        let is_borrowed =
            |generator: &&Arc<Generator>| generator.private_run.is_none() && !generator.has_committed_output;
        self.inner.is_lockfile(path)
            || self.generators.iter().filter(is_borrowed).any(|generator| generator.reads_content(path))
    }

    fn locate(&self, unit: &Unit, role: Role, host: &Host<'_>) -> Option<Result<Launch, Gap>> {
        let mut launch = match self.inner.locate(unit, role, host)? {
            Ok(launch) => launch,
            lack => return Some(lack),
        };
        // No scan looks there, and only tsc says what it read.
        for client in self
            .generators
            .iter()
            .filter_map(|generator| generator.installed_client(host.root))
            .filter(|_| unit.checker != "typescript")
        {
            launch.identity.toggle(&stamp(&client.join("index.d.ts")), ContentHash::default());
        }
        let runnable = |generator: &Arc<Generator>| Some((generator.clone(), self.command(generator, host)?));
        let steps: Vec<_> =
            self.generators.iter().filter(|_| role == Role::Judge).filter_map(runnable).collect();
        if !steps.is_empty() {
            for (generator, command) in &steps {
                launch.identity.toggle(
                    &format!("{} {} {:?}", generator.folder, command.program, command.arguments),
                    ContentHash::default(),
                );
            }
            launch.program = Arc::new(Regenerating { judge: launch.program, unit: unit.clone(), steps });
        }
        Some(Ok(launch))
    }

    fn readiness(&self, unit: &Unit, old: &Snapshot, new: &Snapshot, host: &Host<'_>) -> Readiness {
        let mut readiness = self.inner.readiness(unit, old, new, host);
        let lacks_packages = !readiness.needs.is_empty();
        for generator in &self.generators {
            let (is_stale, is_missing) =
                (generator.is_stale(host.root, old, new), generator.is_missing(host.root));
            // A server would compare with a baseline that has today's output.
            if !is_stale && !generator.is_concerned(old, new) {
                continue;
            }
            let files = generator.users(unit, new, is_missing);
            let has_judge =
                self.duty() == Duty::Notes || self.inner.locate(unit, Role::Judge, host).is_some();
            if has_judge && self.command(generator, host).is_some() {
                readiness.beyond_server.extend(files);
            } else if is_stale && !(is_missing && (generator.is_optional || lacks_packages)) {
                readiness.needs.push(Need {
                    is_apart: false,
                    gap: generator.gap(""),
                    files,
                    is_certain: |diagnostic| diagnostic.is_syntax,
                });
            }
        }
        readiness
    }

    fn unaffected(&self, unit: &Unit, old: &Snapshot, new: &Snapshot, changed: &[RelPath]) -> Unaffected {
        if self.changes_output(old, new) {
            return Unaffected::new();
        }
        let changed: Vec<_> = changed
            .iter()
            .filter(|path| self.inner.may_read(path) || !self.always_reads(path))
            .cloned()
            .collect();
        if changed.is_empty() {
            unit.files.iter().cloned().collect()
        } else {
            self.inner.unaffected(unit, old, new, &changed)
        }
    }

    fn unaffected_by_packages(&self, old: &Snapshot, new: &Snapshot, host: &Host<'_>) -> Unaffected {
        let is_changed = new.changes_since(old).iter().any(|change| self.reads_content(&change.path));
        if is_changed { Unaffected::new() } else { self.inner.unaffected_by_packages(old, new, host) }
    }

    fn is_source(&self, path: &RelPath) -> bool {
        self.inner.is_source(path)
    }

    fn uses_packages(&self, folder: &RelPath) -> bool {
        self.inner.uses_packages(folder)
    }

    fn is_beyond_server(&self, old: &Snapshot, new: &Snapshot, changed: &[RelPath]) -> bool {
        self.inner.is_beyond_server(old, new, changed)
    }

    fn is_found_late(&self, diagnostic: &Diagnostic) -> bool {
        self.inner.is_found_late(diagnostic)
    }

    fn duty(&self) -> Duty {
        self.inner.duty()
    }

    fn weight(&self, finding: &Finding, difference: &Difference) -> Weight {
        self.inner.weight(finding, difference)
    }

    fn prepare(&self, unit: &Unit, snapshot: &Snapshot, host: &Host<'_>) {
        self.inner.prepare(unit, snapshot, host);
    }
}
