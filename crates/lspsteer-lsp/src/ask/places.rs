//! Questions whose answers are places: definitions, references and calls.

use lspsteer_core::lookup::{Call, Location};
use lspsteer_core::{Position, RelPath};
use serde_json::{Value, json};

use super::{Asked, Asker, Relation, items, string};

impl Asker<'_> {
    pub(super) async fn places(
        &self,
        relation: Relation,
        path: &RelPath,
        position: Position,
    ) -> Asked<Vec<Location>> {
        let mut params = self.at(path, position);
        let method = match relation {
            Relation::Definition => "textDocument/definition",
            Relation::TypeDefinition => "textDocument/typeDefinition",
            Relation::Implementation => "textDocument/implementation",
            Relation::Reference => {
                params["context"] = json!({"includeDeclaration": true});
                "textDocument/references"
            }
        };
        let reply = self.request(method, params).await?;
        let location = |item: &Value| {
            let link = || self.location(&item["targetUri"], &item["targetSelectionRange"]);
            self.location(&item["uri"], &item["range"]).or_else(link)
        };
        Ok(items(&reply).iter().filter_map(location).collect())
    }

    pub(super) async fn callers(&self, path: &RelPath, position: Position) -> Asked<Vec<Call>> {
        self.calls("callHierarchy/incomingCalls", "from", path, position).await
    }

    pub(super) async fn callees(&self, path: &RelPath, position: Position) -> Asked<Vec<Call>> {
        self.calls("callHierarchy/outgoingCalls", "to", path, position).await
    }

    async fn calls(&self, method: &str, end: &str, path: &RelPath, position: Position) -> Asked<Vec<Call>> {
        let mut calls = Vec::new();
        for item in items(&self.request_at("textDocument/prepareCallHierarchy", path, position).await?) {
            for call in items(&self.request(method, json!({"item": item})).await?) {
                let (other, caller) = (&call[end], call.get("from").unwrap_or(item));
                calls.extend(items(&call["fromRanges"]).iter().filter_map(|range| {
                    Some(Call {
                        name: string(&other["name"]).to_owned(),
                        function: self.location(&other["uri"], &other["selectionRange"])?,
                        site: self.location(&caller["uri"], range)?,
                    })
                }));
            }
        }
        Ok(calls)
    }
}
