//! The ecosystems that lspsteer knows, each in a folder. `generic` is any server or command that is only data.
//!
//! `lint` has the linters, and `generated` what any of them needs where a program writes part of a project.
//!
//! They share the `catalog` of languages and servers, and the means to `plan` units, `discover` programs,
//! run a `server`, parse `syntax` and compare a `lockfile`. None of those knows any one language.

mod c;
mod catalog;
mod csharp;
mod dart;
mod discover;
mod generated;
pub mod generic;
mod go;
mod java;
mod lint;
mod lockfile;
mod naming;
mod plan;
mod python;
pub mod rust;
mod scheme;
mod server;
mod silencers;
mod syntax;
mod typescript;

use std::sync::Arc;

use lspsteer_checker::{Ecosystem, Ecosystems, Silencer, ToolFolders};
use lspsteer_config::Settings;
use lspsteer_core::{Declaration, Difference, Position, Problem, RelPath, Snapshot};

pub use catalog::{Catalog, Install, Probe};
pub use discover::installed_program;
pub use generic::OwnChecker;

use crate::catalog::Definition;
use crate::python::libraries::Libraries;
use crate::syntax::Syntax;

/// Parts of the names of JSON files that a plan reads, and that can be large.
const SIGNS_OF_CONFIGS: &str =
    "config lock shrinkwrap package baseline compile_commands suppressions deno angular biome lint project";

/// Every ecosystem that lspsteer knows.
pub struct Languages {
    // What they have parsed holds under any settings.
    python: Arc<Syntax>,
    libraries: Arc<Libraries>,
    typescript: Arc<Syntax>,
    own_checkers: Vec<OwnChecker>,
}

impl Default for Languages {
    fn default() -> Self {
        Self {
            python: Syntax::new(&python::syntax::Python).into(),
            libraries: Arc::default(),
            typescript: Syntax::new(&typescript::syntax::TypeScript).into(),
            own_checkers: Vec::new(),
        }
    }
}

impl Ecosystems for Languages {
    fn tool_folders(&self) -> Vec<Box<dyn ToolFolders>> {
        tool_folders()
    }

    fn is_manifest(&self, path: &RelPath) -> bool {
        catalog::built_in_languages().any(|language| language.manifests.matches(path))
            || python::is_manifest(path)
    }

    fn is_data(&self, path: &RelPath) -> bool {
        let name = path.file_name().to_lowercase();
        path.extension() == "json" && !SIGNS_OF_CONFIGS.split_whitespace().any(|sign| name.contains(sign))
    }

    fn outline(&self, snapshot: &Snapshot, path: &RelPath) -> Option<Arc<[Declaration]>> {
        let grammar = [&go::outline::SHAPES, &rust::outline::SHAPES]
            .into_iter()
            .find(|shapes| shapes.extension == path.extension())?;
        Some(grammar.declarations(snapshot.text(path)?)?.into())
    }

    fn is_reserved(&self, path: &RelPath, word: &str, is_member: bool) -> bool {
        naming::is_reserved(path, word, is_member)
    }

    fn without_conditions(&self, path: &RelPath, text: &str) -> Option<String> {
        go::variants::without_constraints(path, text)
    }

    fn twins(&self, snapshot: &Snapshot, path: &RelPath, position: Position) -> Vec<(RelPath, Position)> {
        go::variants::twins(snapshot, path, position).unwrap_or_default()
    }

    fn uses_of_member(
        &self,
        path: &RelPath,
        owner: &[String],
        member: &str,
        is_in_scope: bool,
    ) -> Vec<String> {
        naming::uses_of_member(path, owner, member, is_in_scope)
    }

    fn silencers(&self, difference: &Difference, paths: &[&RelPath]) -> Vec<Silencer> {
        silencers::find(difference, paths)
    }

    fn configure(&self, settings: &Settings) -> Result<Vec<Arc<dyn Ecosystem>>, Problem> {
        let mut settings = settings.clone();
        settings.checkers.extend(self.own_checkers.iter().map(|own| (own.name.clone(), own.settings())));
        let catalog = Arc::new(Catalog::new(&settings)?);
        let definitions = catalog
            .languages
            .iter()
            .map(|language| Definition { catalog: catalog.clone(), language: language.clone() });
        let mut ecosystems: Vec<_> = definitions.map(|definition| self.ecosystem(definition)).collect();
        let unchecked = generic::Unchecked { catalog: catalog.clone(), ecosystems: ecosystems.clone() };
        for checker in &catalog.checkers {
            let own = self.own_checkers.iter().rfind(|own| own.name == checker.name);
            ecosystems.push(Arc::new(generic::CommandEcosystem::new(&catalog, checker, own.cloned())));
        }
        ecosystems.extend(lint::ecosystems(&catalog, &self.typescript));
        let generators = generated::Generators::new(&settings, &catalog)?;
        let mut ecosystems: Vec<_> =
            ecosystems.into_iter().map(|ecosystem| generators.around(ecosystem)).collect();
        ecosystems.push(Arc::new(unchecked));
        Ok(ecosystems)
    }
}

impl Languages {
    /// Adds a checker beside those of its files' language.
    pub fn add(&mut self, checker: OwnChecker) {
        self.own_checkers.push(checker);
    }

    fn ecosystem(&self, definition: Definition) -> Arc<dyn Ecosystem> {
        match definition.language.name.as_str() {
            "c" => Arc::new(c::C::new(definition)),
            "csharp" => Arc::new(csharp::CSharp { definition }),
            "dart" => Arc::new(dart::Dart { definition }),
            "go" => Arc::new(go::Go { definition }),
            "java" => Arc::new(java::Java { definition }),
            "python" => Arc::new(python::Python {
                definition,
                syntax: self.python.clone(),
                libraries: self.libraries.clone(),
            }),
            "rust" => Arc::new(rust::Rust { definition }),
            "scheme" => Arc::new(generic::Generic { definition, launch: scheme::launch }),
            "typescript" => Arc::new(typescript::TypeScript {
                definition,
                syntax: self.typescript.clone(),
                installation: Arc::default(),
            }),
            _ => Arc::new(generic::Generic {
                definition,
                launch: |search, found| search.launch(found, generic::Plain),
            }),
        }
    }
}

fn tool_folders() -> Vec<Box<dyn ToolFolders>> {
    vec![
        Box::new(typescript::tool_folders::NodeFolders),
        Box::new(python::tool_folders::PythonFolders),
        Box::new(java::tool_folders::GradleFolders),
    ]
}
