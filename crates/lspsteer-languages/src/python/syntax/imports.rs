//! The modules that a file imports, and the names that this binds.

use std::collections::BTreeSet;

use tree_sitter::Node;

use crate::syntax::Import;
use crate::syntax::names::Place;
use crate::syntax::source::{Source, children};

/// Dotted names, with leading dots if relative. `from .a import b` gives `.`, `.a` and `.a.b`.
#[derive(Default)]
pub(super) struct Imports(BTreeSet<String>);

pub(super) struct Binding {
    pub(super) own: Place,
    pub(super) imported: Place,
    /// `import a as a` exports `a` from a stub or a typed package, and `import a` does not.
    pub(super) is_renamed: bool,
}

impl Imports {
    /// Importing `a.b` also runs `a`.
    pub(super) fn add(&mut self, module: &str) -> Place {
        self.0.extend(packages(module).map(str::to_owned));
        Place::import(module)
    }

    pub(super) fn read(&mut self, source: &Source, statement: Node<'_>) -> Vec<Binding> {
        let (mut bindings, mut names) = (Vec::new(), children(statement).into_iter());
        let from = (statement.kind() == "import_from_statement").then(|| names.next()).flatten();
        let from = from.map(|module| dotted(source, module));
        for node in names {
            let (name, alias) =
                (dotted(source, node), node.child_by_field_name("alias").map(|alias| source.of(alias)));
            let mut bind =
                |own: Place, imported| bindings.push(Binding { own, imported, is_renamed: alias.is_some() });
            let own = Place::EXPORTED.child(alias.unwrap_or(&name));
            match &from {
                Some(module) if name == "*" => {
                    self.add(&below(module, "*"));
                    bind(Place::EXPORTED, self.add(module));
                }
                Some(module) => {
                    bind(own, self.add(module).child(&name));
                    bind(own, self.add(&below(module, &name)));
                }
                None if alias.is_some() => bind(own, self.add(&name)),
                None => {
                    for package in packages(&name) {
                        bind(package.split('.').fold(Place::EXPORTED, Place::child), self.add(package));
                    }
                }
            }
        }
        bindings
    }

    pub(super) fn into_list(self) -> Box<[Import]> {
        self.0.into_iter().map(|name| Import { name: name.into(), form: 0 }).collect()
    }
}

/// The name of a module, or the one that an `as` renames.
pub(super) fn dotted(source: &Source, node: Node<'_>) -> String {
    let name = source.of(node.child_by_field_name("name").unwrap_or(node));
    name.replace(|c: char| c.is_whitespace() || c == '\\', "")
}

/// ty gives `import_module("a")` the type of that module.
pub(super) fn imported_by_call<'a>(source: &'a Source, call: Node<'_>) -> Option<&'a str> {
    let callee = source.field(call, "function");
    let arguments = call
        .child_by_field_name("arguments")
        .filter(|_| callee.ends_with("import_module") || callee == "__import__")?;
    Some(
        source.of(arguments.named_child(0).filter(|name| name.kind() == "string")?).trim_matches(['"', '\'']),
    )
}

fn below(module: &str, name: &str) -> String {
    format!("{module}{}{name}", if module.ends_with('.') { "" } else { "." })
}

/// `..`, `..a` and `..a.b`, for `..a.b`.
fn packages(module: &str) -> impl Iterator<Item = &str> {
    let dots = module.len() - module.trim_start_matches('.').len();
    let ends = module.match_indices('.').map(|(at, _)| at).filter(move |at| *at > dots);
    let ends =
        [dots].into_iter().filter(move |_| dots > 0 && dots < module.len()).chain(ends).chain([module.len()]);
    ends.map(|end| &module[..end])
}
