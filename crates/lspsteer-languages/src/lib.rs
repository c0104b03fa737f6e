//! The ecosystems that lspsteer knows, each in a folder. `generic` is any server or command that is only data.
//!
//! They share the `catalog` of languages and servers, and the means to `plan` units, `discover` programs and
//! run a `server`. None of those knows any one language.

mod c;
mod catalog;
mod cutoff;
mod discover;
pub mod generic;
mod go;
mod java;
mod plan;
mod python;
pub mod rust;
mod scheme;
mod server;
mod typescript;

use std::sync::Arc;

use lspsteer_checker::{Ecosystem, Ecosystems, ToolFolders};
use lspsteer_config::Settings;
use lspsteer_core::Problem;
use lspsteer_syntax::Syntax;

pub use catalog::{Catalog, Install, Probe};

use crate::catalog::Definition;

/// Every ecosystem that lspsteer knows.
#[derive(Default)]
pub struct Languages {
    /// What it has parsed holds under any settings.
    syntax: Arc<Syntax>,
}

impl Ecosystems for Languages {
    fn tool_folders(&self) -> Vec<Box<dyn ToolFolders>> {
        vec![
            Box::new(typescript::tool_folders::NodeFolders),
            Box::new(python::tool_folders::PythonFolders),
            Box::new(java::tool_folders::GradleFolders),
        ]
    }

    fn configure(&self, settings: &Settings) -> Result<Vec<Arc<dyn Ecosystem>>, Problem> {
        let catalog = Arc::new(Catalog::new(settings)?);
        let definitions = catalog
            .languages
            .iter()
            .map(|language| Definition { catalog: catalog.clone(), language: language.clone() });
        let mut ecosystems: Vec<_> = definitions.map(|definition| self.ecosystem(definition)).collect();
        let unchecked = generic::Unchecked { catalog: catalog.clone(), ecosystems: ecosystems.clone() };
        for checker in &catalog.checkers {
            ecosystems.push(Arc::new(generic::CommandEcosystem::new(&catalog, checker)));
        }
        ecosystems.push(Arc::new(unchecked));
        Ok(ecosystems)
    }
}

impl Languages {
    fn ecosystem(&self, definition: Definition) -> Arc<dyn Ecosystem> {
        let syntax = self.syntax.clone();
        match definition.language.name.as_str() {
            "c" => Arc::new(c::C::new(definition)),
            "go" => Arc::new(go::Go { definition }),
            "java" => Arc::new(java::Java { definition }),
            "python" => Arc::new(python::Python { definition, syntax }),
            "rust" => Arc::new(rust::Rust { definition }),
            "scheme" => Arc::new(scheme::Scheme { definition }),
            "typescript" => Arc::new(typescript::TypeScript { definition, syntax }),
            _ => Arc::new(generic::Generic { definition }),
        }
    }
}
