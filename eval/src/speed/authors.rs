//! Times `check` on what a corpus's own authors changed since an older release, one file at a time.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};
use sha1::{Digest, Sha1};
use similar::{DiffTag, TextDiff};

use super::turn::timed;
use super::{Target, duration};
use crate::checker::{Checker, Error};
use crate::process::{stdout, write};
use crate::project::{Files, Project, Report};
use crate::{Places, corpus};

const EDITS: usize = 20;
/// So many of them are checked with nothing stored, too.
const COLD_EDITS: usize = 3;
const SLOWEST_IN_BATCH_RUNS: f64 = 1.2;
const COLD_IN_BATCH_RUNS: f64 = 1.3;

pub(super) struct Release {
    pub(super) corpus: &'static str,
    checker: Checker,
    /// As npm or pip takes them.
    pub(super) older: &'static [&'static str],
    /// The corpus's folder of sources.
    folder: &'static str,
    times_faster: f64,
}

pub(super) const RELEASES: [Release; 4] = [
    Release {
        corpus: "zod",
        checker: Checker::TypeScript7,
        older: &["zod@4.3.6"],
        folder: "src",
        times_faster: 8.0,
    },
    Release {
        corpus: "effect",
        checker: Checker::TypeScript7,
        older: &["effect@3.20.1", "effect@3.18.4"],
        folder: "src",
        times_faster: 8.0,
    },
    Release {
        corpus: "rich",
        checker: Checker::Pyright,
        older: &["rich==14.0.0", "rich==14.2.0"],
        folder: "rich",
        times_faster: 5.0,
    },
    Release {
        corpus: "django",
        checker: Checker::Pyright,
        older: &["django==5.2"],
        folder: "django",
        times_faster: 5.0,
    },
];

/// One file, brought up to the corpus's release.
struct Edit<'a> {
    path: &'a str,
    old: &'a str,
    new: &'a str,
    errors: Vec<Error>,
    batch: f64,
}

pub(super) fn measure(places: &Places, release: &Release, older: &str) -> Result<Vec<Target>> {
    let mut project = Project::of_corpus(places, release.corpus, release.checker)?;
    let (olds, news) = set_back(&project, release, older)?;
    let mut changed: Vec<_> = news.iter().filter(|(path, text)| olds.get(*path) != Some(text)).collect();
    changed.sort_by_cached_key(|(path, _)| Sha1::digest(path.as_bytes()));
    let before = project.batch_check()?.errors;
    let mut edits = Vec::new();
    for (path, new) in changed.into_iter().take(EDITS) {
        project.set(&Files::from([(path.clone(), Some(new.clone()))]))?;
        let (answer, batch) = timed(|| project.batch_check())?;
        edits.push(Edit {
            path,
            old: olds.get(path).map_or("", String::as_str),
            new,
            errors: answer.errors,
            batch,
        });
    }
    project.set(&Files::new())?;
    project.warm_up()?;
    let mut wrong = 0;
    let mut check = |project: &mut Project<'_>, edit: &Edit<'_>| {
        project.set(&Files::from([(edit.path.to_owned(), Some(edit.new.to_owned()))]))?;
        let (report, time) = timed(|| project.check("check"))?;
        let is_right = edit.agrees(&before, &report);
        wrong += usize::from(!is_right);
        let verdict = if is_right { &report.verdict } else { &report.note };
        println!("{}: {}, batch {}: {verdict}", edit.path, duration(time), duration(edit.batch));
        anyhow::Ok(time)
    };
    let warm: Vec<f64> = edits.iter().map(|edit| check(&mut project, edit)).collect::<Result<_>>()?;
    let mut cold = Vec::new();
    for edit in edits.iter().take(COLD_EDITS) {
        stdout(&mut project.lspsteer("stop"))?;
        fs::remove_dir_all(project.home())?;
        cold.push(check(&mut project, edit)?);
    }

    let ratio = edits.iter().map(|edit| edit.batch).sum::<f64>() / warm.iter().sum::<f64>();
    let at_worst = |measure: &str, times: &[f64], most: f64| {
        let worst = times.iter().zip(&edits).map(|(time, edit)| time / edit.batch).fold(0.0, f64::max);
        Target {
            measure: format!("{measure}, since {older}"),
            result: format!("{worst:.2} batch runs"),
            target: format!("{most} batch runs"),
            holds: worst <= most,
        }
    };
    let together = Target {
        measure: format!("The authors' edits since {older}, all together"),
        result: format!("{ratio:.1} times faster; {wrong} of {} verdicts wrong", warm.len() + cold.len()),
        target: format!("{} times faster, none wrong", release.times_faster),
        holds: ratio >= release.times_faster && wrong == 0,
    };
    Ok(vec![
        together,
        at_worst("The slowest of those", &warm, SLOWEST_IN_BATCH_RUNS),
        at_worst("The slowest cold `check` with nothing stored", &cold, COLD_IN_BATCH_RUNS),
    ])
}

type Sources = BTreeMap<String, String>;

/// Commits the older release's sources. Gives those, and the ones that they replace.
fn set_back(project: &Project<'_>, release: &Release, older: &str) -> Result<(Sources, Sources)> {
    let (download, extension) = (tempfile::tempdir()?, release.checker.language().extension());
    corpus::download(project.places, older, download.path())?;
    let (olds, news) = (
        sources(download.path(), release.folder, extension)?,
        sources(&project.root, release.folder, extension)?,
    );
    ensure!(!olds.is_empty(), "{older} has no sources");
    news.keys().try_for_each(|path| fs::remove_file(project.root.join(path)))?;
    olds.iter().try_for_each(|(path, text)| write(&project.root.join(path), text))?;
    corpus::commit(&project.root)?;
    Ok((olds, news))
}

fn sources(root: &Path, folder: &str, extension: &str) -> Result<Sources> {
    let (mut found, mut folders) = (Sources::new(), vec![folder.to_owned()]);
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(root.join(&folder))? {
            let entry = entry?;
            let path = format!("{folder}/{}", entry.file_name().display());
            if path.ends_with(extension) {
                found.insert(path, fs::read_to_string(entry.path())?);
            } else if entry.file_type()?.is_dir()
                && !path.ends_with("/tests")
                && !path.ends_with("/benchmarks")
            {
                folders.push(path);
            }
        }
    }
    Ok(found)
}

impl Edit<'_> {
    /// An old error on a rewritten line may or may not excuse a new one in that file, so both answers pass.
    fn agrees(&self, before: &[Error], report: &Report) -> bool {
        let diff = TextDiff::from_lines(self.old, self.new);
        let same = diff.ops().iter().filter(|operation| operation.tag() == DiffTag::Equal);
        let kept: HashMap<_, _> =
            same.flat_map(|operation| operation.old_range().zip(operation.new_range())).collect();
        let (mut unreported, mut rewritten): (Vec<_>, _) = (self.errors.iter().collect(), 0);
        let mut take = |path: &str, line: usize| {
            let found = unreported.iter().position(|error| error.path == path && error.line == line);
            found.map(|index| unreported.swap_remove(index)).is_some()
        };
        for Error { path, line, .. } in before {
            match kept.get(&(line - 1)) {
                _ if path != self.path => _ = take(path, *line),
                Some(moved) => _ = take(path, moved + 1),
                None => rewritten += 1,
            }
        }
        report.verdict != "incomplete"
            && report.introduced.iter().all(|error| take(&error.path, error.line))
            && unreported.len() <= rewritten
            && unreported.iter().all(|error| error.path == self.path)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_verdict_has_each_new_error_and_no_old_one() {
        let at = |path: &str, line| Error {
            path: path.into(),
            line,
            column: 1,
            code: String::new(),
            message: String::new(),
        };
        let edit =
            Edit { path: "a", old: "x\n", new: "y\nx\n", errors: vec![at("a", 2), at("b", 1)], batch: 0.0 };
        let agrees = |introduced| {
            let report = Report {
                verdict: "errors".into(),
                introduced,
                unattributed: Vec::new(),
                note: String::new(),
            };
            edit.agrees(&[at("a", 1)], &report)
        };
        assert_eq!(
            [vec![at("b", 1)], vec![], vec![at("a", 2), at("b", 1)]].map(agrees),
            [true, false, false]
        );
    }
}
