//! Generated types. A unit that reads some is judged as if they had just been generated, in a private copy. Where that
//! cannot be done, stale output is a gap with the command.

mod generator;
mod known;
mod regenerate;
mod subproject;

use std::sync::Arc;

use lspsteer_checker::{Duty, Ecosystem, Unit};
use lspsteer_config::{GeneratorSettings, Settings};
use lspsteer_core::{Declaration, Problem, RelPath, Snapshot, quote};
use lspsteer_tree::PathPatterns;

pub(crate) use self::generator::modified;
use self::generator::{Generator, Output, PrivateRun};
use self::subproject::WithGenerators;
use crate::catalog::Catalog;
use crate::plan::files_in;

/// Those that the project declares.
#[derive(Clone)]
pub(crate) struct Generators {
    declared: Arc<[Generator]>,
    catalog: Arc<Catalog>,
}

/// An ecosystem whose units know their generators.
struct Generating {
    inner: Arc<dyn Ecosystem>,
    generators: Generators,
}

impl Generators {
    pub(crate) fn new(settings: &Settings, catalog: &Arc<Catalog>) -> Result<Self, Problem> {
        let declared = settings.generators.iter().map(|(name, settings)| declared(name, settings));
        Ok(Self { declared: declared.collect::<Result<_, _>>()?, catalog: catalog.clone() })
    }

    pub(crate) fn around(&self, inner: Arc<dyn Ecosystem>) -> Arc<dyn Ecosystem> {
        let is_concerned = !self.declared.is_empty() || inner.language() == "typescript";
        if is_concerned { Arc::new(Generating { inner, generators: self.clone() }) } else { inner }
    }
}

fn declared(
    name: &str,
    GeneratorSettings { inputs, outputs, command }: &GeneratorSettings,
) -> Result<Generator, Problem> {
    let key = quote(&format!("generators.{name}"), 120);
    if let Some((field, _)) = [("inputs", inputs), ("outputs", outputs), ("command", command)]
        .iter()
        .find(|(_, list)| list.is_empty())
    {
        return Err(Problem::new(format!("`{key}.{field}` is empty"))
            .with_hint("a generator needs `inputs`, `outputs` and `command`"));
    }
    let path = |output: &String| {
        RelPath::new(output).filter(|path| !path.is_root() && !output.contains('*')).ok_or_else(|| {
            Problem::new(format!(
                "`{key}.outputs`: `{}` is no file or folder below the root",
                quote(output, 120)
            ))
            .with_hint("give a plain path, such as \"src/generated\"")
        })
    };
    // A script that it runs is an input too.
    let scripts = command
        .iter()
        .filter_map(|word| RelPath::new(word))
        .filter(|path| path.file_name().contains('.') && !path.as_str().contains(['*', '[', '{', '\\', ' ']));
    let reads: Vec<_> = inputs.iter().cloned().chain(scripts.map(|path| format!("/{path}"))).collect();
    Ok(Generator {
        folder: RelPath::root(),
        command: command.clone(),
        reads: PathPatterns::new(&reads).map_err(|problem| Problem {
            message: format!("`{key}.inputs`: {}", problem.message.trim_start_matches("`exclude` has ")),
            ..problem
        })?,
        lists: PathPatterns::new(&[])?,
        output: Output::Paths(outputs.iter().map(path).collect::<Result<_, _>>()?),
        has_committed_output: false,
        signs: &[],
        is_optional: false,
        private_run: Some(PrivateRun::default()),
    })
}

/// A folder that is not there yet may come to hold anything.
fn may_read_output(unit: &Unit, generator: &Generator, snapshot: &Snapshot) -> bool {
    generator.paths().iter().any(|output| {
        let mut written = files_in(snapshot, output).peekable();
        match written.peek() {
            Some(_) => written.any(|file| unit.subproject.may_read(file)),
            None => {
                unit.subproject.may_read(output)
                    || (output.extension().is_empty() && output.is_in(&unit.folder))
            }
        }
    })
}

impl Ecosystem for Generating {
    fn plan(&self, snapshot: &Snapshot) -> Vec<Unit> {
        let mut units = self.inner.plan(snapshot);
        let ready = |generators: Vec<Generator>| {
            Vec::from_iter(generators.into_iter().map(|generator| Arc::new(generator.in_snapshot(snapshot))))
        };
        let known = ready(if self.language() == "typescript" && !units.is_empty() {
            known::find(snapshot)
        } else {
            Vec::new()
        });
        let declared = ready(self.generators.declared.to_vec());
        for unit in
            units.iter_mut().filter(|unit| unit.subproject.duty() != Duty::Linter || unit.checker == "eslint")
        {
            let is_near =
                |generator: &&Arc<Generator>| unit.files.iter().any(|file| file.is_in(&generator.folder));
            let is_read = |generator: &&Arc<Generator>| may_read_output(unit, generator, snapshot);
            let generators: Vec<_> =
                known.iter().filter(is_near).chain(declared.iter().filter(is_read)).cloned().collect();
            if !generators.is_empty() {
                let pass_environment = self.generators.catalog.pass_environment.clone();
                unit.subproject =
                    Arc::new(WithGenerators { inner: unit.subproject.clone(), generators, pass_environment });
            }
        }
        units
    }

    fn shapes_plan(&self, path: &RelPath) -> bool {
        self.inner.shapes_plan(path) || path.extension() == "prisma"
    }

    fn keeps_text(&self, path: &RelPath) -> bool {
        self.inner.keeps_text(path)
            || path.extension() == "prisma"
            || self.generators.declared.iter().any(|generator| generator.reads_content(path))
    }

    fn language(&self) -> &str {
        self.inner.language()
    }

    fn checker_names(&self) -> Vec<String> {
        self.inner.checker_names()
    }

    fn keeps_ignored(&self, path: &RelPath) -> bool {
        self.inner.keeps_ignored(path)
    }

    fn declarations(&self, snapshot: &Snapshot, path: &RelPath) -> Option<Arc<[Declaration]>> {
        self.inner.declarations(snapshot, path)
    }
}
