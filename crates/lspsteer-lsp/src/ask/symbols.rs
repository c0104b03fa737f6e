//! A file's outline.

use lspsteer_core::lookup::names::Name;
use lspsteer_core::lookup::{Symbol, words};
use lspsteer_core::{Lines, RelPath};
use serde_json::{Value, json};

use super::{Asked, Asker, items, kind_name, string};

const KINDS: &str = "file module namespace package class method property field constructor enum interface \
    function variable constant string number boolean array object key null member struct event operator \
    type-parameter";

impl Asker<'_> {
    /// The declarations in a file, in source order.
    pub(super) async fn outline(&self, path: &RelPath) -> Asked<Vec<Symbol>> {
        let params = json!({"textDocument": {"uri": self.session.uri(path)}});
        let reply = self.request("textDocument/documentSymbol", params).await?;
        let mut symbols = Vec::new();
        self.flatten(&self.lines(path), &reply, None, &mut symbols);
        Ok(symbols)
    }

    fn flatten(&self, lines: &Lines<'_>, list: &Value, parent: Option<&Symbol>, symbols: &mut Vec<Symbol>) {
        let read = items(list).iter().filter_map(|item| Some((self.symbol(lines, item, parent)?, item)));
        let mut level: Vec<_> = read.collect();
        level.sort_by_key(|(symbol, _)| symbol.position);
        for (symbol, item) in level {
            symbols.push(symbol.clone());
            self.flatten(lines, &item["children"], Some(&symbol), symbols);
        }
    }

    /// Reads either of the protocol's forms: a tree's node, or a list's item that names its container.
    fn symbol(&self, lines: &Lines<'_>, item: &Value, parent: Option<&Symbol>) -> Option<Symbol> {
        let range = self.range(lines, item.get("range").unwrap_or(&item["location"]["range"]))?;
        let parts = |name: &Value| Name::parse(string(name)).map(Name::into_parts).unwrap_or_default();
        let mut names = parent.map_or_else(|| parts(&item["containerName"]), |parent| parent.names.clone());
        let depth = parent.map_or(names.len(), |parent| parent.depth + 1);
        names.extend(parts(&item["name"]));
        // Some servers select the whole declaration, where a question would be about its keyword.
        let selection = self.range(lines, &item["selectionRange"]).unwrap_or(range);
        let name = words::occurrences(lines.slice(selection), names.last()?).next();
        let position = lines.position(lines.offset(selection.start) + name.unwrap_or(0));
        let kind = kind_name(KINDS, &item["kind"]);
        let is_local = parent.is_some_and(|parent| {
            // A variable with children holds a function, or an object whose methods are worth listing.
            let is_value = matches!(parent.kind, "variable" | "constant" | "property");
            parent.is_local || parent.is_function() || (is_value && kind != "method")
        });
        Some(Symbol { names, kind, depth, is_local, position, range })
    }
}
