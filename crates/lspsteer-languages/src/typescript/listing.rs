//! `tsc --listFilesOnly`: the files of a project and the errors in its configs, without checking types.
//!
//! The servers push config errors with no signal, and put those of an extended config in the wrong file.

use std::collections::BTreeSet;

use camino::{Utf8Path, Utf8PathBuf};
use futures_util::{StreamExt, stream};
use lspsteer_core::{Change, ChangeKind, Gap, GapKind, Position, RelPath, quote};
use lspsteer_lsp::{Answer, Answers, all_missing};
use lspsteer_os::{Command, Output, output};

use super::server::{Tools, TypeScriptServer};
use crate::server::Server;

/// Errors about output, which a check with `--noEmit`, or against built references, does not have.
const OUTPUT_CODES: [&str; 4] = ["5055", "5056", "5096", "6305"];
const COMPILERS_AT_ONCE: usize = 3;

#[derive(Default)]
pub(super) struct Listing {
    /// The program's files in the project, each after those that it imports.
    pub(super) files: Vec<RelPath>,
    pub(super) errors: Vec<Error>,
    /// A syntax error in a source stopped tsc before it checked the options.
    pub(super) is_cut_short: bool,
}

/// A config in which a listing found no errors. A listing parses the whole program, and most new files cannot give it one.
pub(super) struct Faultless {
    listed: Vec<RelPath>,
    /// Since then.
    added: Vec<RelPath>,
}

#[derive(Debug, PartialEq)]
pub(super) struct Error {
    /// `None` for an error with no place in the project.
    pub(super) place: Option<(RelPath, Position)>,
    pub(super) code: String,
    pub(super) message: String,
}

impl Faultless {
    /// Takes in a change, and tells whether the config in `folder` is still sure to have no errors. A source beside
    /// another is under the same `rootDir`, and can clash with it only by the case of its name.
    pub(super) fn outlasts(&mut self, folder: &RelPath, Change { path, kind }: &Change) -> bool {
        let is_source =
            |file: &RelPath| ["ts", "tsx"].contains(&file.extension()) && !file.file_name().contains(".d.");
        match kind {
            ChangeKind::Modified => true,
            ChangeKind::Deleted => {
                self.added.retain(|added| added != path);
                !self.listed.contains(path) && (is_source(path) || !path.is_in(folder))
            }
            ChangeKind::Created if !path.is_in(folder) => true,
            ChangeKind::Created => {
                let is_beside = |file: &RelPath| is_source(file) && file.parent() == path.parent();
                let clashes = |file: &RelPath| file.as_str().to_lowercase() == path.as_str().to_lowercase();
                let fits = is_source(path)
                    && self.listed.iter().any(is_beside)
                    && !self.listed.iter().chain(&self.added).any(clashes);
                self.added.push(path.clone());
                fits
            }
        }
    }
}

impl Server<TypeScriptServer> {
    pub(super) async fn answer_tsconfigs(&mut self, configs: &[RelPath]) -> Answers {
        let setup = self.state.setup.clone();
        let doubtful =
            setup.projects.keys().filter(|root| !self.state.projects.faultless.contains_key(*root));
        if let Err(gap) = self.list(&doubtful.collect::<Vec<_>>()).await {
            return all_missing(configs, &gap);
        }
        let errors = self
            .state
            .projects
            .listings
            .iter()
            .flat_map(|(root, listing)| listing.errors.iter().map(move |error| (root, error)));
        let answer = |config: &RelPath| {
            let own = errors.clone().filter_map(|(root, error)| {
                let (file, start) =
                    error.place.as_ref().map_or((root, Position::START), |(file, start)| (file, *start));
                (file == config).then(|| self.session.config_error(start, &error.code, &error.message))
            });
            (config.clone(), Answer::Found(own.collect()))
        };
        configs.iter().map(answer).collect()
    }

    /// Makes sure that each of these configs has a listing.
    pub(super) async fn list(&mut self, roots: &[&RelPath]) -> Result<(), Gap> {
        let Tools { compiler: program, arguments, .. } = self.state.tools.clone();
        let compiler =
            Command { program, arguments, folder: self.session.root.clone(), ..self.session.command.clone() };
        let layout = self.layout.clone();
        let projects = &mut self.state.projects;
        let run = |root: RelPath| async { (list(compiler.clone(), &root, &layout.configs).await, root) };
        let runs: Vec<_> = roots
            .iter()
            .filter(|root| !projects.listings.contains_key(**root))
            .map(|&root| run(root.clone()))
            .collect();
        let mut runs = stream::iter(runs).buffer_unordered(COMPILERS_AT_ONCE);
        while let Some((listing, root)) = runs.next().await {
            let listing = listing.map_err(|deed| {
                let reason = format!("tsc, asked about {}, {deed}", quote(root.as_str(), 200));
                Gap::new(GapKind::Failed, reason, "run `tsc --listFilesOnly` on that config to see why")
            })?;
            self.session.connection.mark_heard();
            projects.aged.remove(&root);
            match listing.errors.is_empty() && !listing.is_cut_short {
                true => projects
                    .faultless
                    .insert(root.clone(), Faultless { listed: listing.files.clone(), added: Vec::new() }),
                false => projects.faultless.remove(&root),
            };
            projects.listings.insert(root, listing);
        }
        Ok(())
    }
}

/// `compiler` runs in the root. An error says what went wrong with the run.
async fn list(
    mut compiler: Command,
    config: &RelPath,
    configs: &BTreeSet<RelPath>,
) -> Result<Listing, String> {
    let config = config.to_absolute(&compiler.folder);
    compiler
        .arguments
        .extend(["--project", config.as_str(), "--listFilesOnly", "--pretty", "false"].map(str::to_owned));
    let Output { status, stdout, .. } =
        output(&compiler, drop).await.map_err(|error| format!("could not be run: {error}"))?;
    let has_only_errors = matches!(status.code(), Some(1 | 2)) && stdout.contains("error TS");
    if !status.success() && !has_only_errors {
        return Err(format!("ended with {status}"));
    }
    Ok(parse(&stdout, &compiler.folder, configs))
}

fn parse(output: &str, root: &Utf8Path, configs: &BTreeSet<RelPath>) -> Listing {
    let mut listing = Listing::default();
    let mut lines = output.lines().peekable();
    while let Some(line) = lines.next() {
        let Some((place, code, message)) = split_error(line) else {
            listing.files.extend(RelPath::below(root, &listed_file(line)));
            continue;
        };
        let mut message = message.to_owned();
        while let Some(more) = lines.next_if(|line| line.starts_with(' ')) {
            message.extend(["\n", more]);
        }
        if OUTPUT_CODES.contains(&code) {
            continue;
        }
        let known =
            place.and_then(|(file, position)| Some((configs.get(&RelPath::new(file)?)?.clone(), position)));
        if known.is_none() && place.is_some_and(|(file, _)| !file.ends_with(".json")) {
            listing.is_cut_short = true;
        } else {
            listing.errors.push(Error { place: known, code: code.to_owned(), message });
        }
    }
    listing
}

/// TypeScript spells a file as the first import of it does. Thousands lie in packages, where that does no harm.
pub(super) fn listed_file(name: &str) -> Utf8PathBuf {
    if name.contains("/node_modules/") {
        lspsteer_os::native(name.into())
    } else {
        lspsteer_os::on_disk(name)
    }
}

type Place<'a> = Option<(&'a str, Position)>;

/// Reads `file(1,2): error TS3: message`, or the same without a place.
fn split_error(line: &str) -> Option<(Place<'_>, &str, &str)> {
    let (place, rest) = line.split_once("error TS")?;
    let (code, message) = rest.split_once(": ")?;
    let place = place.strip_suffix("): ").and_then(|place| {
        let (file, numbers) = place.rsplit_once('(')?;
        let (line, column) = numbers.split_once(',')?;
        Some((file, Position { line: line.parse().ok()?, column: column.parse().ok()? }))
    });
    Some((place, code, message))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_new_source_beside_another_leaves_a_config_faultless() {
        let outlasts = |kind, name| {
            let listed = ["src/a.ts", "types/b.d.ts"].map(|name| RelPath::new(name).unwrap()).into();
            Faultless { listed, added: Vec::new() }
                .outlasts(&RelPath::root(), &Change { path: RelPath::new(name).unwrap(), kind })
        };
        let names = ["src/b.ts", "src/A.ts", "b.ts", "types/c.ts", "src/package.json"];
        assert_eq!(names.map(|name| outlasts(ChangeKind::Created, name)), [true, false, false, false, false]);
        assert_eq!(["src/a.ts", "src/b.ts"].map(|name| outlasts(ChangeKind::Deleted, name)), [false, true]);
    }

    #[test]
    fn config_errors_are_kept_and_source_errors_are_not() {
        let base = RelPath::new("a (1)/base.json").unwrap();
        let output = "a (1)/base.json(2,3): error TS5023: Unknown option.\nsrc/a.ts(1,1): error TS1109: Expected.\n\
                      error TS2688: No types.\n  Because.\n/lib/lib.d.ts\n/p/src/a.ts\n";
        let listing = parse(output, "/p".into(), &BTreeSet::from([base.clone()]));
        let error =
            |place, code: &str, message: &str| Error { place, code: code.into(), message: message.into() };
        let place = Some((base, Position { line: 2, column: 3 }));
        assert_eq!(
            listing.errors,
            [error(place, "5023", "Unknown option."), error(None, "2688", "No types.\n  Because.")]
        );
        assert_eq!((listing.files, listing.is_cut_short), (vec![RelPath::new("src/a.ts").unwrap()], true));
    }
}
