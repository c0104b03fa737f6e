//! A file's outline.

use lsp_types::{DocumentSymbolRequest, Location, Range, SymbolKind};
use lspsteer_core::lookup::names::Name;
use lspsteer_core::lookup::{Symbol, words};
use lspsteer_core::{Lines, RelPath};
use serde::Deserialize;
use serde_json::Value;

use super::{Asked, Asker, kind_name};
use crate::reply::readable;

const KINDS: &str = "file module namespace package class method property field constructor enum interface \
    function variable constant string number boolean array object key null member struct event operator \
    type-parameter";

/// Either of the protocol's forms: a tree's node, or a list's item that names its container.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Item {
    name: String,
    kind: Option<SymbolKind>,
    range: Option<Range>,
    selection_range: Option<Range>,
    /// Read apart, so that an odd child does not cost its parent.
    #[serde(default)]
    children: Value,
    location: Option<Location>,
    container_name: Option<String>,
}

impl Asker<'_> {
    /// The declarations in a file, in source order.
    pub(super) async fn outline(&self, path: &RelPath) -> Asked<Vec<Symbol>> {
        let reply = self.request::<DocumentSymbolRequest>(self.session.symbol_params(path)).await?;
        let mut symbols = Vec::new();
        self.flatten(&self.lines(path), &reply, None, &mut symbols);
        Ok(symbols)
    }

    fn flatten(&self, lines: &Lines<'_>, list: &Value, parent: Option<&Symbol>, symbols: &mut Vec<Symbol>) {
        let read = readable(list).filter_map(|item: Item| Some((self.symbol(lines, &item, parent)?, item)));
        let mut level: Vec<_> = read.collect();
        level.sort_by_key(|(symbol, _)| symbol.position);
        for (symbol, item) in level {
            symbols.push(symbol.clone());
            self.flatten(lines, &item.children, Some(&symbol), symbols);
        }
    }

    fn symbol(&self, lines: &Lines<'_>, item: &Item, parent: Option<&Symbol>) -> Option<Symbol> {
        let range = self
            .session
            .to_core(lines, item.range.or(item.location.as_ref().map(|location| location.range))?);
        let parts = |name: &str| Name::parse(name).map(Name::into_parts).unwrap_or_default();
        let mut names = parent.map_or_else(
            || parts(item.container_name.as_deref().unwrap_or_default()),
            |parent| parent.names.clone(),
        );
        let depth = parent.map_or(names.len(), |parent| parent.depth + 1);
        names.extend(parts(&item.name));
        // Some servers select the whole declaration, where a question would be about its keyword.
        let selection =
            item.selection_range.map_or(range, |selection| self.session.to_core(lines, selection));
        let name = words::occurrences(lines.slice(selection), names.last()?).next();
        let position = lines.position(lines.offset(selection.start) + name.unwrap_or(0));
        let kind = kind_name(KINDS, item.kind);
        let is_local = parent.is_some_and(|parent| {
            // A variable with children holds a function, or an object whose methods are worth listing.
            let is_value = matches!(parent.kind, "variable" | "constant" | "property");
            parent.is_local || parent.is_function() || (is_value && kind != "method")
        });
        Some(Symbol { names, kind, depth, is_local, position, range })
    }
}
