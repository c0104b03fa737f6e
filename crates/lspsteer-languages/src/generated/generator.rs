//! A program that writes part of a project, and whether what it wrote is up to date.

use std::collections::BTreeSet;
use std::time::SystemTime;

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_checker::Unit;
use lspsteer_core::{Change, ChangeKind, ContentHash, Gap, GapKind, RelPath, Snapshot, quote};
use lspsteer_os::RealPath;
use lspsteer_tree::PathPatterns;

use crate::plan::{files_in, own_files};

#[derive(Clone)]
pub(super) struct Generator {
    /// Where it runs. Its patterns start there.
    pub(super) folder: RelPath,
    pub(super) command: Vec<String>,
    /// The files whose content it reads.
    pub(super) reads: PathPatterns,
    /// The files of which it only notes that they exist.
    pub(super) lists: PathPatterns,
    pub(super) output: Output,
    pub(super) has_committed_output: bool,
    /// A file can depend on the output only if it has one of these. Empty if any can.
    pub(super) signs: &'static [&'static str],
    /// A check can pass with no output at all.
    pub(super) is_optional: bool,
    /// How to run it privately: more arguments and variables. `None` if it would write to the project.
    pub(super) private_run: Option<PrivateRun>,
}

#[derive(Clone)]
pub(super) enum Output {
    /// Files and folders of the project.
    Paths(Vec<RelPath>),
    /// Prisma's client among the installed packages, which has a copy of this schema.
    PrismaClient(RelPath),
}

#[derive(Clone, Default)]
pub(super) struct PrivateRun {
    pub(super) arguments: Vec<String>,
    pub(super) variables: Vec<(&'static str, String)>,
    /// A file below `node_modules` that the versions which have the command have.
    pub(super) marker: Option<&'static str>,
}

impl Generator {
    pub(super) fn is_input(&self, path: &RelPath) -> bool {
        self.matches(&self.reads, path) || self.matches(&self.lists, path)
    }

    pub(super) fn reads_content(&self, path: &RelPath) -> bool {
        self.matches(&self.reads, path)
    }

    pub(super) fn is_output(&self, path: &RelPath) -> bool {
        self.paths().iter().any(|output| path.is_in(output))
    }

    pub(super) fn paths(&self) -> &[RelPath] {
        match &self.output {
            Output::Paths(paths) => paths,
            Output::PrismaClient(_) => &[],
        }
    }

    /// Whether its output can differ between the two.
    pub(super) fn is_concerned(&self, old: &Snapshot, new: &Snapshot) -> bool {
        let counts = |change: &Change| {
            self.reads_content(&change.path)
                || (change.kind != ChangeKind::Modified && self.is_input(&change.path))
        };
        new.changes_since(old).iter().any(counts)
    }

    /// Of all that its output depends on.
    pub(super) fn fingerprint(&self, snapshot: &Snapshot) -> ContentHash {
        let mut fingerprint = ContentHash::default();
        for path in own_files(snapshot, &self.folder).filter(|path| self.is_input(path)) {
            fingerprint.toggle(
                path.as_str(),
                snapshot.hash(path).filter(|_| self.reads_content(path)).unwrap_or_default(),
            );
        }
        fingerprint
    }

    /// Where git has the output, the project's own check reads that as it is, and so do we.
    pub(super) fn in_snapshot(mut self, snapshot: &Snapshot) -> Self {
        self.has_committed_output =
            self.paths().iter().any(|output| own_files(snapshot, output).next().is_some());
        self.private_run = self.private_run.filter(|_| !self.has_committed_output);
        self
    }

    pub(super) fn is_missing(&self, root: &Utf8Path) -> bool {
        self.written(root).is_none()
    }

    /// Whether the output under `root` is missing, or older than its inputs in `new`.
    pub(super) fn is_stale(&self, root: &Utf8Path, old: &Snapshot, new: &Snapshot) -> bool {
        let Some(written) = self.written(root) else { return true };
        let is_newer = |path: &RelPath| modified(&path.to_absolute(root)).is_some_and(|time| time > written);
        let changes = new.changes_since(old);
        let is_regenerated = changes.iter().any(|change| self.is_output(&change.path));
        // A folder's time tells when a file came or went.
        let is_list_newer = |path: &RelPath| {
            path.ancestors()
                .skip(1)
                .find(|folder| folder.to_absolute(root).is_dir())
                .is_some_and(|folder| is_newer(&folder))
        };
        let has_other_list = changes.iter().any(|change| {
            change.kind != ChangeKind::Modified && self.is_input(&change.path) && is_list_newer(&change.path)
        });
        if self.has_committed_output {
            // A checkout gives files their times in no order, so only what changed counts.
            let is_ahead = |path: &RelPath| self.reads_content(path) && is_newer(path);
            return !is_regenerated
                && (has_other_list || changes.iter().any(|change| is_ahead(&change.path)));
        }
        let is_ahead = has_other_list
            || own_files(new, &self.folder).any(|path| self.reads_content(path) && is_newer(path));
        is_ahead && !self.has_same_schema(root, new)
    }

    /// The unit's files whose errors can depend on the output.
    pub(super) fn users(&self, unit: &Unit, snapshot: &Snapshot, is_missing: bool) -> BTreeSet<RelPath> {
        let has_sign = |path: &RelPath| {
            snapshot.text(path).is_some_and(|text| self.signs.iter().any(|sign| text.contains(sign)))
        };
        let uses = |path: &&RelPath| match self.signs {
            [] => true,
            _ => path.is_in(&self.folder) && (is_missing || self.is_output(path) || has_sign(path)),
        };
        unit.files.iter().filter(uses).cloned().collect()
    }

    /// `cause` continues the sentence about the output.
    pub(super) fn gap(&self, cause: &str) -> Gap {
        let command =
            quote(&shlex::try_join(self.command.iter().map(String::as_str)).unwrap_or_default(), 160);
        let place = if self.folder.is_root() {
            String::new()
        } else {
            format!(" in {}", quote(self.folder.as_str(), 120))
        };
        Gap::new(
            GapKind::Unready,
            format!("what `{command}` generates is missing or out of date{cause}"),
            format!("run `{command}`{place}"),
        )
    }

    /// The folder of a client among the installed packages.
    pub(super) fn installed_client(&self, root: &Utf8Path) -> Option<Utf8PathBuf> {
        let Output::PrismaClient(_) = self.output else { return None };
        let folder = self.folder.to_absolute(root);
        let package =
            folder.ancestors().find_map(|above| above.join("node_modules/@prisma/client").real().ok())?;
        Some(package.parent()?.parent()?.join(".prisma/client"))
    }

    fn matches(&self, patterns: &PathPatterns, path: &RelPath) -> bool {
        let below = || RelPath::new(path.as_str()[self.folder.as_str().len()..].trim_start_matches('/'));
        path.is_in(&self.folder)
            && !self.is_output(path)
            && below().is_some_and(|below| !below.is_root() && patterns.matches(&below))
    }

    /// When the first output was last written to.
    fn written(&self, root: &Utf8Path) -> Option<SystemTime> {
        match self.installed_client(root) {
            // Before its first run there is a stub, with no schema.
            Some(client) => modified(&client.join("schema.prisma")),
            None => newest_below(&self.paths().first()?.to_absolute(root)),
        }
    }

    /// Prisma formats its copy, and leaves comments in.
    fn has_same_schema(&self, root: &Utf8Path, snapshot: &Snapshot) -> bool {
        let (Output::PrismaClient(schema), Some(client)) = (&self.output, self.installed_client(root)) else {
            return false;
        };
        let lines = |text: &str| {
            let code = text
                .lines()
                .map(|line| line.split("//").next().unwrap_or_default().replace(char::is_whitespace, ""));
            code.filter(|line| !line.is_empty()).collect::<Vec<_>>()
        };
        let parts = files_in(snapshot, schema)
            .filter(|path| path.extension() == "prisma")
            .filter_map(|path| snapshot.text(path));
        let own: Vec<_> = parts.flat_map(|text| lines(lspsteer_core::without_bom(text))).collect();
        own == lines(&std::fs::read_to_string(client.join("schema.prisma")).unwrap_or_default())
    }
}

pub(crate) fn modified(path: &Utf8Path) -> Option<SystemTime> {
    path.metadata().ok()?.modified().ok()
}

fn newest_below(path: &Utf8Path) -> Option<SystemTime> {
    match path.read_dir_utf8().ok().filter(|_| !path.is_symlink()) {
        Some(entries) => entries.flatten().filter_map(|entry| newest_below(entry.path())).max(),
        None => modified(path),
    }
}
