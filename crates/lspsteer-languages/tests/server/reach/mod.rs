//! The reach of seeded edits, against what a real checker's answers show.
//!
//! `LSPSTEER_TEST_SEEDS=100..140` tries other seeds.

mod program;
mod python;
mod typescript;

use std::collections::BTreeMap;
use std::ops::Range;

use lspsteer_checker::{Host, Hovers, Role, Unaffected};
use lspsteer_core::{Entry, Observation, RelPath, Snapshot, View};
use lspsteer_testkit::needs;
use lspsteer_testkit::tools::Tool;

use self::program::{Dialect, Program};
use crate::bench::{Bench, path};

/// They share a project, so that two runs of the checker judge them all.
const PROGRAMS: usize = 60;

#[derive(Default, Debug)]
struct Tally {
    files: usize,
    reached: usize,
    /// The files with other diagnostics, but for the edited ones.
    affected: usize,
    /// Those that only the server's hovers kept out of the reach.
    spared: usize,
    missed: Vec<String>,
}

struct Edited {
    new: Snapshot,
    changed: Vec<RelPath>,
    unaffected: Unaffected,
}

fn seeds() -> Range<u64> {
    let Ok(text) = std::env::var("LSPSTEER_TEST_SEEDS") else { return 0..1 };
    let (first, end) = text.split_once("..").expect("a range");
    first.parse().expect("a number")..end.parse().expect("a number")
}

async fn judge(bench: &Bench) -> BTreeMap<RelPath, Observation> {
    let mut judge = bench.start_launch(&bench.locate(Role::Judge).unwrap().unwrap());
    let files = judge.observe(&View::of(bench.disk.clone()), &bench.unit().files).await.unwrap().files;
    assert_eq!(files.iter().find(|(_, observation)| observation.gap().is_some()), None);
    files
}

/// Asks the server what each edit's reach needs to know. Gives how many more files are then unaffected.
async fn go_in_rounds(bench: &Bench, edits: &mut [Edited]) -> usize {
    let (old, unit) = (&bench.disk, bench.unit());
    let only_modifies =
        |edit: &&mut Edited| edit.changed.iter().all(|file| old.contains(file) && edit.new.contains(file));
    let mut edits: Vec<_> = edits.iter_mut().filter(only_modifies).collect();
    let texts = edits.iter().flat_map(|edit| {
        edit.changed.iter().map(|file| (file.clone(), edit.new.text(file).unwrap().clone()))
    });
    let views = [View::of(old.clone()), View { disk: old.clone(), overlays: texts.collect() }];
    let (mut server, mut hovers, mut spared) = (None, vec![Hovers::new(); edits.len()], 0);
    loop {
        let mut probes = Vec::new();
        for (index, edit) in edits.iter_mut().enumerate() {
            let inquiry = unit.subproject.inquire(&unit, [old, &edit.new], &edit.changed, &hovers[index]);
            if inquiry.probes.is_empty() {
                spared += inquiry.unaffected.difference(&edit.unaffected).count();
                edit.unaffected.extend(inquiry.unaffected);
            }
            probes.extend(inquiry.probes.into_iter().map(|probe| (index, probe)));
        }
        if probes.is_empty() {
            return spared;
        }
        let open = Vec::from_iter(probes.iter().map(|(_, probe)| probe.path.clone()));
        for (side, view) in views.iter().enumerate() {
            let navigator = server.get_or_insert_with(|| bench.start()).navigator(view, &open).await.unwrap();
            for (index, probe) in &probes {
                let hover = navigator.hover(&probe.path, probe.positions[side]).await.unwrap();
                hovers[*index].entry(probe.clone()).or_default()[side] =
                    hover.unwrap_or_default().declaration;
            }
        }
    }
}

async fn compare(tool: Tool, settings: &str, dialect: &Dialect, seed: u64, tally: &mut Tally) {
    let mut random = fastrand::Rng::with_seed(seed);
    let programs: Vec<_> = (0..PROGRAMS).map(|number| Program::new(dialect, number, &mut random)).collect();
    let mut bench = Bench::new(settings, dialect.configs);
    bench.set("PATH", tool.installed().search_path());
    programs.iter().flat_map(|program| &program.files).for_each(|(name, text)| bench.write(name, text));
    let (old, unit, before) = (bench.disk.clone(), bench.unit(), judge(&bench).await);
    let host = Host { root: &bench.root, environment: &bench.environment, folders: &bench.folders };
    unit.subproject.prepare(&unit, &old, &host);
    let edited = |program: &Program| {
        let entry = |text: &Option<String>| text.as_deref().map(|text| Entry::of_text(text.into()));
        let new = old.with(program.edit.iter().map(|(name, text)| (path(name), entry(text))));
        let changed: Vec<_> = new.changes_since(&old).into_iter().map(|change| change.path).collect();
        Edited { unaffected: unit.subproject.unaffected(&unit, &old, &new, &changed), new, changed }
    };
    let mut edits: Vec<_> = programs.iter().map(edited).collect();
    tally.spared += go_in_rounds(&bench, &mut edits).await;
    for (name, text) in programs.iter().flat_map(|program| &program.edit) {
        match text {
            Some(text) => bench.write(name, text),
            None => bench.delete(name),
        }
    }
    let after = judge(&bench).await;
    for (program, Edited { unaffected, .. }) in programs.iter().zip(edits) {
        for file in
            program.files.keys().filter(|name| !program.edit.contains_key(*name)).map(|name| path(name))
        {
            let is_affected = before[&file] != after[&file];
            tally.files += 1;
            tally.reached += usize::from(!unaffected.contains(&file));
            tally.affected += usize::from(is_affected);
            if is_affected && unaffected.contains(&file) {
                let answers = [&before, &after].map(|answers| {
                    Vec::from_iter(answers[&file].diagnostics().iter().map(|found| &found.message))
                });
                tally.missed.push(format!("seed {seed}, {file}: {answers:?}\n{program}"));
                break;
            }
        }
    }
}

async fn assert_reach_covers_answers(tool: Tool, settings: &str, dialect: &Dialect) -> Tally {
    let mut tally = Tally::default();
    for seed in seeds() {
        compare(tool, settings, dialect, seed, &mut tally).await;
    }
    assert!(
        tally.missed.is_empty(),
        "{} edits reach too little. The first is {}",
        tally.missed.len(),
        tally.missed[0]
    );
    assert!(tally.affected >= PROGRAMS * seeds().count() / 2, "the edits show too little: {tally:?}");
    assert!(tally.reached * 2 < tally.files, "the edits reach too much: {tally:?}");
    tally
}

#[needs(TypeScript7)]
#[tokio::test]
async fn an_edit_reaches_every_file_where_typescript_7_answers_otherwise() {
    assert_reach_covers_answers(Tool::TypeScript7, "", &typescript::DIALECT).await;
}

#[needs(TypeScript59)]
#[tokio::test]
async fn an_edit_reaches_every_file_where_typescript_5_answers_otherwise() {
    assert_reach_covers_answers(Tool::TypeScript59, "", &typescript::DIALECT).await;
}

#[needs(Pyright)]
#[tokio::test]
async fn an_edit_reaches_every_file_where_pyright_answers_otherwise() {
    let tally = assert_reach_covers_answers(Tool::Pyright, "", &python::DIALECT).await;
    assert!(tally.spared > 0, "no round spared a file: {tally:?}");
}

#[needs(Ty)]
#[tokio::test]
async fn an_edit_reaches_every_file_where_ty_answers_otherwise() {
    assert_reach_covers_answers(Tool::Ty, "[languages.python]\nserver = 'ty'", &python::DIALECT).await;
}
