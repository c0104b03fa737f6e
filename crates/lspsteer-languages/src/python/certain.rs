//! What counts in a project that has no type checker: only what is certain to fail when it runs.

use lspsteer_checker::Weight;
use lspsteer_core::{Difference, Finding, Lines, Origin, RelPath, Snapshot};
use tree_sitter::Node;

use super::syntax::parse;
use crate::syntax::source::{Source, children, walk};

/// How pyright and ty start their messages about a call with the wrong arguments, whatever their types.
const WRONG_ARGUMENTS: [&str; 9] = [
    "Argument missing for",
    "Arguments missing for",
    "Expected ",
    "No parameter named",
    "Multiple values",
    "No argument provided",
    "No arguments provided",
    "Too many positional",
    "Argument `",
];
const PLAIN_DECORATORS: [&str; 3] = ["@staticmethod", "@classmethod", "@abstractmethod"];

pub(super) fn weight(finding: &Finding, difference: &Difference) -> Weight {
    let (diagnostic, snapshot) = (&finding.diagnostic, &*difference.new);
    let quoted = |index: usize| diagnostic.message.split(['"', '`']).nth(index * 2 + 1).unwrap_or_default();
    let fails_here: fn(&Place<'_>) -> bool = match diagnostic.code.as_str() {
        _ if diagnostic.is_syntax => return Weight::Full,
        // What pyright says with no rule, Python refuses too: `return` outside a function, `await` in a plain one.
        "" => {
            return Weight::full_if(
                diagnostic.source == "pylsp"
                    || diagnostic.message.contains("only within")
                    || diagnostic.message.contains("allowed only"),
            );
        }
        "reportUndefinedVariable" | "unresolved-reference" => {
            |place| !place.is_guarded() && !place.has_star_import()
        }
        "reportMissingImports" | "unresolved-import" => |place| place.is_own_import(),
        "reportAttributeAccessIssue" if diagnostic.message.contains("unknown import symbol") => {
            |place| place.is_own_import()
        }
        "reportAttributeAccessIssue" if diagnostic.message.contains("attribute of module") => {
            let (name, module) = (quoted(0), quoted(1));
            return Weight::full_if(lacks_member(snapshot, &finding.path, module, name));
        }
        "reportCallIssue" | "missing-argument" | "too-many-positional-arguments" | "unknown-argument"
            if WRONG_ARGUMENTS.iter().any(|start| diagnostic.message.starts_with(start)) =>
        {
            |place| place.calls_own_declaration()
        }
        _ => return Weight::Advice,
    };
    // Old errors are only counted, which is not worth a parse of their files.
    if finding.origin == Origin::Existing {
        return Weight::full_if(
            diagnostic.code != "reportMissingImports" && diagnostic.code != "unresolved-import",
        );
    }
    let Some(source) = snapshot.text(&finding.path).and_then(|text| parse(text)) else {
        return Weight::Unknown;
    };
    let lines = Lines::new(&source.text);
    let [start, end] = [diagnostic.range.start, diagnostic.range.end].map(|position| lines.offset(position));
    let is_on_argument = diagnostic.message.contains("positional") && !diagnostic.message.contains(" more ");
    let node = source.root().descendant_for_byte_range(start, end);
    Weight::full_if(node.is_some_and(|node| {
        fails_here(&Place {
            snapshot,
            baseline: &difference.old,
            path: &finding.path,
            source: &source,
            node,
            is_on_argument,
        })
    }))
}

struct Place<'a> {
    snapshot: &'a Snapshot,
    baseline: &'a Snapshot,
    path: &'a RelPath,
    source: &'a Source,
    node: Node<'a>,
    is_on_argument: bool,
}

impl<'a> Place<'a> {
    fn around(&self) -> impl Iterator<Item = Node<'a>> + use<'a> {
        std::iter::successors(Some(self.node), Node::parent)
    }

    /// Whether the code expects it to fail, or never runs it.
    fn is_guarded(&self) -> bool {
        let is_expected = |text: &str| {
            ["ImportError", "ModuleNotFoundError", "NameError", "except:", "Exception"]
                .iter()
                .any(|word| text.contains(word))
        };
        let first_line = |node: Node<'_>| self.source.of(node).lines().next().unwrap_or_default();
        self.around().any(|node| match node.kind() {
            "try_statement" => {
                let is_in_body = node
                    .child_by_field_name("body")
                    .is_some_and(|body| body.byte_range().contains(&self.node.start_byte()));
                is_in_body
                    && children(node)
                        .into_iter()
                        .any(|child| child.kind() == "except_clause" && is_expected(first_line(child)))
            }
            "with_statement" => {
                first_line(node).contains("raises(")
                    || first_line(node).contains("Raises")
                    || first_line(node).contains("suppress(")
            }
            _ => false,
        })
    }

    fn has_star_import(&self) -> bool {
        self.source.text.lines().any(|line| line.starts_with("from ") && line.contains(" import *"))
    }

    fn is_own_import(&self) -> bool {
        let Some(statement) =
            self.around().find(|node| matches!(node.kind(), "import_statement" | "import_from_statement"))
        else {
            return false;
        };
        let is_from = statement.kind() == "import_from_statement";
        let module =
            if is_from { self.source.field(statement, "module_name") } else { self.source.of(self.node) };
        let top = module.split('.').next().unwrap_or_default();
        let is_own = top.is_empty()
            || [self.snapshot, self.baseline]
                .iter()
                .any(|snapshot| find_module(snapshot, self.path, top).is_some());
        // Django and others put folders on the search path as they start, which no checker follows.
        let is_found_elsewhere = || {
            let names_member = is_from
                && !statement
                    .child_by_field_name("module_name")
                    .is_some_and(|name| name.byte_range().contains(&self.node.start_byte()));
            match find_module(self.snapshot, self.path, module) {
                Some(file) if names_member => makes_members(self.snapshot, &file),
                found => found.is_some(),
            }
        };
        is_own && !self.is_guarded() && !is_found_elsewhere()
    }

    /// A decorator can give a function any signature, so no declaration of the name may have one.
    fn calls_own_declaration(&self) -> bool {
        // One argument too many is marked itself, and may be a call too.
        let callee = self.around().skip(usize::from(self.is_on_argument)).find(|node| node.kind() == "call");
        let Some(name) = callee.and_then(|call| self.source.field(call, "function").rsplit('.').next())
        else {
            return false;
        };
        let signs = [format!("def {name}("), format!("def {name}["), format!("class {name}")];
        let texts = self
            .snapshot
            .files()
            .keys()
            .filter(|path| path.extension() == "py")
            .filter_map(|path| self.snapshot.text(path));
        let mut declarations = Vec::new();
        for source in
            texts.filter(|text| signs.iter().any(|sign| text.contains(sign))).filter_map(|text| parse(text))
        {
            walk(source.root(), &mut |node: Node<'_>| {
                if node.kind().ends_with("_definition") && source.field(node, "name") == name {
                    declarations.push(is_plain(&source, node));
                }
                true
            });
        }
        !declarations.is_empty() && !declarations.contains(&false) && !self.is_guarded()
    }
}

/// Whether a call of it takes the arguments that its text shows.
fn is_plain(source: &Source, declaration: Node<'_>) -> bool {
    let decorated = declaration.parent().filter(|parent| parent.kind() == "decorated_definition");
    let decorators: Vec<_> = decorated
        .map(children)
        .unwrap_or_default()
        .into_iter()
        .filter(|node| node.kind() == "decorator")
        .map(|node| source.of(node))
        .collect();
    if declaration.kind() == "function_definition" {
        return decorators.iter().all(|decorator| PLAIN_DECORATORS.contains(decorator));
    }
    let is_dataclass = |decorator: &&str| {
        decorator.trim_start_matches("@dataclasses.").trim_start_matches('@').starts_with("dataclass")
    };
    let has_own_constructor = source.field(declaration, "body").contains("def __init__(");
    let has_bases = declaration.child_by_field_name("superclasses").is_some();
    decorators.iter().all(is_dataclass) && (has_own_constructor || !has_bases)
}

/// Whether a module of the project's own is certain not to have this attribute.
fn lacks_member(snapshot: &Snapshot, importer: &RelPath, module: &str, name: &str) -> bool {
    let is_set_elsewhere = || {
        snapshot
            .text(importer)
            .is_some_and(|text| text.contains(&format!(".{name} = ")) || text.contains("hasattr("))
    };
    // A submodule becomes an attribute once anything has imported it.
    find_module(snapshot, importer, module).is_some_and(|file| !makes_members(snapshot, &file))
        && find_module(snapshot, importer, &format!("{module}.{name}")).is_none()
        && !is_set_elsewhere()
}

/// Whether a module can have names that its text does not declare.
fn makes_members(snapshot: &Snapshot, file: &RelPath) -> bool {
    let signs = [" import *", "globals()", "sys.modules", "exec(", "locals()"];
    snapshot.text(file).is_some_and(|text| signs.iter().any(|sign| text.contains(sign)))
}

/// The project's file for a dotted name, wherever its search path may start. For a package, that is any of its files
/// if it has no `__init__.py`.
fn find_module(snapshot: &Snapshot, importer: &RelPath, name: &str) -> Option<RelPath> {
    let dots = name.len() - name.trim_start_matches('.').len();
    let path = name[dots..].replace('.', "/");
    let starts: Vec<_> = match dots {
        0 => importer
            .ancestors()
            .skip(1)
            .filter(|folder| !has(snapshot, folder, "__init__.py") || folder.is_root())
            .flat_map(|folder| [folder.join("src"), Some(folder)])
            .flatten()
            .collect(),
        _ => Vec::from_iter(importer.ancestors().nth(dots)),
    };
    starts.iter().filter_map(|start| start.join(&path)).find_map(|module| {
        let forms = [".py", ".pyi", ".pyx", "/__init__.py"].into_iter().filter_map(|ending| {
            RelPath::new(format!("{}{ending}", module.as_str()).trim_start_matches('/'))
        });
        let mut forms = forms.filter(|form| snapshot.contains(form));
        forms.next().or_else(|| {
            snapshot.files().keys().find(|file| file.is_in(&module) && file.extension() == "py").cloned()
        })
    })
}

fn has(snapshot: &Snapshot, folder: &RelPath, name: &str) -> bool {
    folder.join(name).is_some_and(|path| snapshot.contains(&path))
}
