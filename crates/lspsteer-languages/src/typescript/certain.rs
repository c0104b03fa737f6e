//! What counts in JavaScript that no config covers: only what is certain to fail when it runs.

use lspsteer_checker::Weight;
use lspsteer_core::lookup::words::mentions;
use lspsteer_core::{Difference, Finding, Lines, Origin, RelPath, Snapshot, is_word_character};
use tree_sitter::Node;

use super::syntax::parse;
use crate::plan::folder_of;
use crate::syntax::source::{Source, walk};

/// What runtimes, test runners and bundlers provide without a declaration.
const AMBIENT_NAMES: &str = "require module exports process global Buffer setImmediate clearImmediate describe it test \
    suite context expect assert before after beforeEach afterEach beforeAll afterAll jest vi jasmine cy Cypress Deno Bun \
    chrome browser define jQuery React importScripts";
const MODULE_ENDINGS: [&str; 10] =
    ["", ".js", ".mjs", ".cjs", ".jsx", ".ts", ".tsx", ".json", ".node", ".vue"];

pub(super) fn weight(finding: &Finding, difference: &Difference) -> Weight {
    let (diagnostic, snapshot) = (&finding.diagnostic, &*difference.new);
    let quoted = diagnostic.message.split('\'').nth(1).unwrap_or_default().trim_matches('"');
    let fails_here: &dyn Fn(&Place) -> bool = match diagnostic.code.as_str() {
        _ if diagnostic.is_syntax => return Weight::Full,
        // Old errors are only counted, which is not worth a parse of their files.
        _ if finding.origin == Origin::Existing => return Weight::Advice,
        "2304" | "2552" | "18004" => &|place| {
            !place.is_guarded() && is_undefined(quoted, &place.source.text, &finding.path, difference)
        },
        "2307" => &|place| !place.is_guarded() && is_missing(snapshot, &finding.path, quoted),
        "2305" | "2459" | "2614" | "2724" | "1192" if quoted.starts_with('.') => {
            &|place| !place.is_guarded() && has_plain_exports(snapshot, &finding.path, quoted)
        }
        // In JavaScript every parameter is optional, unless a comment says otherwise.
        "2554" => &|place| place.callee().is_some_and(|name| is_own_function(snapshot, name)),
        "2588" => return Weight::Full,
        _ => return Weight::Advice,
    };
    let place = snapshot.text(&finding.path).and_then(|text| Place::of(text, finding));
    place.map_or(Weight::Unknown, |place| Weight::full_if(fails_here(&place)))
}

struct Place {
    source: Source,
    bytes: [usize; 2],
}

impl Place {
    fn of(text: &str, finding: &Finding) -> Option<Self> {
        let (source, range) = (parse(text)?, finding.diagnostic.range);
        let bytes = [range.start, range.end].map(|position| Lines::new(&source.text).offset(position));
        Some(Self { source, bytes })
    }

    fn around(&self) -> impl Iterator<Item = Node<'_>> {
        std::iter::successors(
            self.source.root().descendant_for_byte_range(self.bytes[0], self.bytes[1]),
            Node::parent,
        )
    }

    /// In a comment, nothing runs.
    fn is_guarded(&self) -> bool {
        self.around().any(|node| matches!(node.kind(), "try_statement" | "comment"))
    }

    /// Arguments that are too many are marked themselves, and may be calls too.
    fn callee(&self) -> Option<&str> {
        let call = self.around().find(|node| node.kind() == "arguments")?.parent()?;
        let callee = call.child_by_field_name("function").or(call.child_by_field_name("constructor"))?;
        self.source.of(callee).rsplit('.').next()
    }
}

/// A script shares its globals with whatever else its page loads, so only a module's names can be told.
fn is_undefined(name: &str, text: &str, path: &RelPath, Difference { old, new, .. }: &Difference) -> bool {
    let is_module = text.contains("require(")
        || text.contains("module.exports")
        || text.lines().any(|line| line.starts_with("import ") || line.starts_with("export "));
    let is_ambient = AMBIENT_NAMES.split_whitespace().any(|known| known == name)
        || name.starts_with(['$', '_'])
        || !name.contains(char::is_lowercase);
    let is_declared_global = |line: &str| {
        (line.contains("global") || line.contains("window.") || line.contains("typeof "))
            && mentions(line, name)
    };
    let sources = || {
        new.files()
            .keys()
            .filter(|file| matches!(file.extension(), "js" | "mjs" | "cjs" | "jsx"))
            .filter_map(|file| new.text(file))
    };
    // It was in use without a declaration, so something provides it.
    let was_ambient = old.text(path).is_some_and(|text| {
        mentions(text, name) && parse(text).is_some_and(|source| !declares(&source, name))
    });
    is_module
        && !is_ambient
        && !was_ambient
        && !sources().filter(|text| text.contains(name)).any(|text| text.lines().any(is_declared_global))
}

fn declares(source: &Source, name: &str) -> bool {
    let mut is_found = false;
    walk(source.root(), &mut |node: Node<'_>| {
        let is_binding = |parent: Node<'_>| {
            let kind = parent.kind();
            ["pattern", "parameter", "import"].iter().any(|sign| kind.contains(sign))
                || ["name", "parameter", "left"].iter().any(|field| {
                    parent.child_by_field_name(field) == Some(node)
                        && !kind.starts_with("jsx")
                        && kind != "binary_expression"
                })
        };
        is_found |=
            node.child_count() == 0 && source.of(node) == name && node.parent().is_some_and(is_binding);
        !is_found
    });
    is_found
}

/// A bundler can load any kind of file, and a build can write one.
fn is_missing(snapshot: &Snapshot, importer: &RelPath, name: &str) -> bool {
    let is_plain = name.starts_with('.')
        && name.chars().all(|character| is_word_character(character) || "./-@".contains(character));
    let is_built =
        name.split('/').any(|part| matches!(part, "dist" | "build" | "out" | "node_modules" | "generated"));
    let is_script = |target: &RelPath| matches!(target.extension(), "" | "js" | "mjs" | "cjs" | "jsx");
    is_plain
        && !is_built
        && folder_of(importer)
            .join(name)
            .is_some_and(|target| is_script(&target) && module_at(snapshot, &target).is_none())
}

fn module_at(snapshot: &Snapshot, target: &RelPath) -> Option<RelPath> {
    let stems = [
        target.as_str().to_owned(),
        format!("{}/index", target.as_str()),
        format!("{}/package", target.as_str()),
    ];
    let names = stems
        .iter()
        .flat_map(|stem| MODULE_ENDINGS.map(|ending| format!("{}{ending}", stem.trim_start_matches('/'))));
    names.filter_map(|name| RelPath::new(&name)).find(|path| snapshot.contains(path))
}

/// Whether its text shows all that a module exports.
fn has_plain_exports(snapshot: &Snapshot, importer: &RelPath, name: &str) -> bool {
    let text = folder_of(importer)
        .join(name)
        .and_then(|target| snapshot.text(&module_at(snapshot, &target)?).cloned());
    let signs = ["exports[", "(exports", "(module.exports", "export * from", "= exports", "= module.exports"];
    text.is_some_and(|text| !signs.iter().any(|sign| text.contains(sign)))
}

fn is_own_function(snapshot: &Snapshot, name: &str) -> bool {
    let signs = [
        format!("function {name}("),
        format!("const {name} = ("),
        format!("const {name} = async ("),
        format!("class {name} "),
    ];
    let mut texts = snapshot
        .files()
        .keys()
        .filter(|file| file.extension().contains("js"))
        .filter_map(|file| snapshot.text(file));
    texts.any(|text| signs.iter().any(|sign| text.contains(sign)))
}
