//! What a file brings into the program. The order counts, as it decides which of two global overloads wins.
//! So does the form: `import` and `require` can lead to different files of one package.

use std::collections::{BTreeSet, HashSet};

use tree_sitter::Node;

use crate::syntax::source::{Source, children};

const QUOTES: [char; 3] = ['"', '\'', '`'];

#[derive(Default)]
pub(super) struct Imports {
    pub(super) names: BTreeSet<String>,
    /// A line for each pragma, and for the first import of each name in each form.
    pub(super) program: String,
    pub(super) calls_require: bool,
    lines: HashSet<String>,
}

impl Imports {
    /// Notes a string, if it names a module. `around` are the nodes that hold it, the innermost first.
    pub(super) fn read_string(
        &mut self,
        source: &Source,
        string: Node<'_>,
        field: &str,
        around: &[Node<'_>],
    ) {
        let Some(&parent) = around.first() else { return };
        let call = around.get(1).filter(|node| node.kind() == "call_expression");
        let callee = call.map_or("", |call| source.field(*call, "function"));
        let form = match parent.kind() {
            _ if matches!(callee, "import" | "import.defer" | "require") => callee,
            "import_require_clause" | "module" => parent.kind(),
            _ if field == "source" => "from",
            _ => return,
        };
        self.calls_require |=
            form == "require" && string.kind() == "string" && parent.named_child_count() == 1;
        let is_attribute = |node: &Node<'_>| matches!(node.kind(), "import_attribute" | "object");
        let attributes = children(parent).into_iter().find(is_attribute).map_or("", |node| source.of(node));
        self.add(&format!("{form} {attributes}"), source.of(string).trim_matches(QUOTES));
    }

    /// Notes every string after `from`, `import` or `require`, in text that has no tree to ask.
    pub(super) fn read_text(&mut self, text: &str) {
        let keywords = ["from", "import", "require"].into_iter();
        let places: BTreeSet<_> = keywords.flat_map(|keyword| text.match_indices(keyword)).collect();
        let modes = text.split("resolution-mode").skip(1).filter_map(|rest| rest.split('}').next());
        let modes: String = modes.collect();
        for (at, keyword) in places {
            if let Some(name) = next_string(&text[at + keyword.len()..]) {
                self.add(&format!("text {keyword} {modes}"), name);
            }
        }
    }

    /// A pragma counts only ahead of the first token.
    pub(super) fn read_comment(&mut self, text: &str, is_ahead_of_code: bool) {
        let is_directive = text.strip_prefix("///").is_some_and(|rest| rest.trim_start().starts_with('<'));
        if is_directive || text.to_ascii_lowercase().contains("@jsx") {
            self.program.extend([if is_ahead_of_code { "first " } else { "later " }, text, "\n"]);
            let package =
                text.split("@jsxImportSource").nth(1).and_then(|rest| rest.split_whitespace().next());
            self.names
                .extend(package.map(|package| format!("{}/jsx-runtime", package.trim_end_matches("*/"))));
        }
    }

    fn add(&mut self, form: &str, name: &str) {
        let line = format!("{form} {name}\n");
        if !self.lines.contains(&line) {
            self.program.push_str(&line);
            self.lines.insert(line);
            self.names.insert(name.to_owned());
        }
    }
}

fn next_string(mut rest: &str) -> Option<&str> {
    loop {
        rest = rest.trim_start_matches(|c: char| c.is_whitespace() || c == '(' || c == '*');
        rest = match rest.get(..2) {
            Some("/*") => rest.split_once("*/")?.1,
            Some("//") => rest.split_once('\n')?.1,
            _ => return rest.strip_prefix(QUOTES)?.split(QUOTES).next(),
        };
    }
}
