//! A batch checker that is only data, as units of its own beside those of its language.

mod run;

use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_checker::{Ecosystem, Host, Launch, Role, Subproject, Unit};
use lspsteer_config::CheckerSettings;
use lspsteer_core::{ContentHash, Gap, GapKind, RelPath, Snapshot, quote};
use lspsteer_os::Command;

use self::run::CommandBatch;
use super::batch::{self, Batch};
use crate::catalog::{Catalog, CommandChecker, Definition, Profile};
use crate::discover::{Search, stamp};
use crate::plan::{Draft, Drafts, Layout, folder_of};

/// A checker that a program which embeds lspsteer supplies. It is planned as a command would be.
#[derive(Clone)]
pub struct OwnChecker {
    pub name: String,
    /// Its saved answers are used only while this stays the same.
    pub version: String,
    pub extensions: Vec<String>,
    pub batch: Arc<dyn Batch>,
}

pub(crate) struct CommandEcosystem {
    own: Option<OwnChecker>,
    checker: Arc<CommandChecker>,
    definition: Definition,
}

/// One folder that the command runs in.
struct CommandFolder {
    own: Option<OwnChecker>,
    checker: Arc<CommandChecker>,
    layout: Arc<Layout>,
    /// The files that the command's words could name, such as its script or config.
    named: Vec<RelPath>,
}

impl OwnChecker {
    pub(crate) fn settings(&self) -> CheckerSettings {
        CheckerSettings {
            command: vec![self.name.clone()],
            extensions: self.extensions.clone(),
            ..Default::default()
        }
    }
}

impl CommandEcosystem {
    pub(crate) fn new(
        catalog: &Arc<Catalog>,
        checker: &Arc<CommandChecker>,
        own: Option<OwnChecker>,
    ) -> Self {
        let definition =
            Definition { catalog: catalog.clone(), language: Arc::new(checker.language.clone()) };
        Self { own, checker: checker.clone(), definition }
    }
}

impl Ecosystem for CommandEcosystem {
    fn language(&self) -> &str {
        &self.checker.language.name
    }

    fn checker_names(&self) -> Vec<String> {
        vec![self.checker.name.clone()]
    }

    fn plan(&self, snapshot: &Snapshot) -> Vec<Unit> {
        let mut members = self.definition.members(snapshot);
        let is_covered = self.checker.coverage(snapshot);
        members.sources.retain(|source| is_covered(source));
        let marked = self.checker.marked_folders(snapshot).into_iter();
        let drafts: Drafts<()> = marked.map(|folder| (folder, Draft::default())).collect();
        let units = self.definition.units(snapshot, &members, drafts, |layout, (), _| {
            let words = words(&self.checker);
            let named =
                words.flat_map(|word| [RelPath::new(word), layout.folder.join(word)]).flatten().collect();
            CommandFolder {
                own: self.own.clone(),
                checker: self.checker.clone(),
                layout: layout.into(),
                named,
            }
        });
        units.into_iter().map(|unit| Unit { checker: self.checker.name.clone(), ..unit }).collect()
    }

    fn shapes_plan(&self, _path: &RelPath) -> bool {
        false
    }

    fn keeps_text(&self, path: &RelPath) -> bool {
        let is_named = |word: &str| Utf8Path::new(path.as_str()).ends_with(word.trim_start_matches("./"));
        self.checker.language.reads(path) || words(&self.checker).any(is_named)
    }
}

impl Subproject for CommandFolder {
    fn is_source(&self, path: &RelPath) -> bool {
        self.layout.is_source(path)
    }

    /// The command never says what it read.
    fn always_reads(&self, path: &RelPath) -> bool {
        self.may_read(path)
    }

    fn may_read(&self, path: &RelPath) -> bool {
        self.layout.may_read(path) || self.named.contains(path) || self.is_within_sight(path)
    }

    fn is_lockfile(&self, path: &RelPath) -> bool {
        self.layout.is_lockfile(path)
    }

    /// A language with lockfiles has packages, and which folder of them the command reads is not known.
    fn uses_packages(&self, _folder: &RelPath) -> bool {
        let language = &self.checker.language;
        !language.lockfiles.0.is_empty() || language.imports.is_some()
    }

    fn locate(&self, unit: &Unit, role: Role, host: &Host<'_>) -> Option<Result<Launch, Gap>> {
        (role == Role::Judge).then(|| self.launch(unit, host))
    }
}

impl CommandFolder {
    /// Anything but prose in its folder, or in a folder above, where tools look for their configs.
    fn is_within_sight(&self, path: &RelPath) -> bool {
        let folder = &self.layout.folder;
        (path.is_in(folder) || folder.is_in(&folder_of(path))) && !matches!(path.extension(), "md" | "rst")
    }

    fn launch(&self, unit: &Unit, host: &Host<'_>) -> Result<Launch, Gap> {
        let CommandChecker { name, settings, .. } = &*self.checker;
        if let Some(OwnChecker { version, batch, .. }) = &self.own {
            let identity = ContentHash::of(format!("{:?}", (name, version)).as_bytes());
            let command = Command { program: name.into(), ..Command::default() };
            return Ok(batch::launch_shared(name, unit, command, identity, batch.clone()));
        }
        let search = Search::new(&self.layout, host);
        let mut command = Command {
            program: self.find_program(&search)?,
            arguments: settings.command[1..].to_vec(),
            environment: search.environment.0.clone(),
            folder: search.folder(),
            ..Command::default()
        };
        let defaults = [("NO_COLOR", "1"), ("PYTHONDONTWRITEBYTECODE", "1")];
        command.environment.extend(defaults.map(|(name, value)| (name.to_owned(), value.to_owned())));
        command.environment.extend(settings.environment.clone());
        // A script of the project is an input, so that a baseline runs its old text.
        let is_input =
            RelPath::below(host.root, &command.program).is_some_and(|script| self.named.contains(&script));
        let program = if is_input { command.program.to_string() } else { stamp(&command.program) };
        let identity = ContentHash::of(format!("{:?}", (name, settings, program)).as_bytes());
        let batch = CommandBatch { checker: self.checker.clone(), command: command.clone() };
        Ok(batch::launch(name, unit, command, identity, batch))
    }

    fn find_program(&self, search: &Search<'_>) -> Result<Utf8PathBuf, Gap> {
        let CommandChecker { name, settings, .. } = &*self.checker;
        let program = &settings.command[0];
        let profile = Profile { name: name.clone(), path: Some(program.clone()), ..Profile::default() };
        search.find(&profile).map(|found| found.components().collect()).ok_or_else(|| {
            let reason =
                format!("`{}`, the program of {name}, is missing or cannot run", quote(program, 200));
            Gap::new(
                GapKind::NotInstalled,
                reason,
                format!("install it, or correct `checkers.{name}.command`"),
            )
        })
    }
}

/// The command's words, and the values of those such as `--config=FILE`.
fn words(checker: &CommandChecker) -> impl Iterator<Item = &str> {
    let words = checker
        .settings
        .command
        .iter()
        .map(|word| word.split_once('=').map_or(word.as_str(), |(_, value)| value));
    words.filter(|word| !word.trim_start_matches(['.', '/']).is_empty())
}
