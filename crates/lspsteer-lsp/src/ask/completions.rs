//! What is valid at a place.

use futures_util::future::join_all;
use lspsteer_core::lookup::{Completion, names, signatures};
use lspsteer_core::{Position, RelPath};
use serde_json::Value;

use super::{Asked, Asker, items, kind_name, string, text};

const KINDS: &str = "text method function constructor field variable class interface module property unit \
    value enum keyword snippet color file reference folder member constant struct event operator type-parameter";

impl Asker<'_> {
    /// The names that start with `prefix`, in the server's order. Those in `detailed` have their types.
    pub(super) async fn complete(
        &self,
        path: &RelPath,
        position: Position,
        prefix: &str,
        detailed: std::ops::Range<usize>,
    ) -> Asked<Vec<Completion>> {
        let mut offers = self.offers(path, position).await?;
        let prefix = prefix.to_lowercase();
        offers.retain(|offer| name(offer).to_lowercase().starts_with(&prefix));
        Ok(self.describe(&offers, detailed).await)
    }

    /// The members that can follow a dot, with those like `wanted` first. The first `detailed` have their types.
    pub(super) async fn members(
        &self,
        path: &RelPath,
        position: Position,
        wanted: &str,
        detailed: usize,
    ) -> Asked<Vec<Completion>> {
        let mut offers = self.offers(path, position).await?;
        // gopls also offers members of members: `Obj.Name`.
        let is_own = |name: &str| !name.starts_with("__") && !name.contains('.');
        offers.retain(|offer| kind_name(KINDS, &offer["kind"]) != "keyword" && is_own(name(offer)));
        names::sort_nearest_first(&mut offers, wanted, name);
        Ok(self.describe(&offers, 0..detailed).await)
    }

    async fn offers(&self, path: &RelPath, position: Position) -> Asked<Vec<Value>> {
        let reply = self.request_at("textDocument/completion", path, position).await?;
        let mut offers = items(reply.get("items").unwrap_or(&reply)).to_vec();
        offers.retain(|offer| !matches!(kind_name(KINDS, &offer["kind"]), "snippet" | "text"));
        offers
            .sort_by_cached_key(|offer| string(offer.get("sortText").unwrap_or(&offer["label"])).to_owned());
        Ok(offers)
    }

    async fn describe(&self, offers: &[Value], detailed: std::ops::Range<usize>) -> Vec<Completion> {
        let is_detailed = |index| detailed.contains(&index);
        join_all(offers.iter().enumerate().map(|(index, offer)| self.completion(offer, is_detailed(index))))
            .await
    }

    async fn completion(&self, offer: &Value, is_detailed: bool) -> Completion {
        let (name, kind) = (name(offer), kind_name(KINDS, &offer["kind"]));
        let mut description = description(offer);
        if is_detailed && description.is_empty() && kind != "keyword" {
            let resolved = self.request("completionItem/resolve", offer.clone()).await;
            description = resolved.map(|resolved| self::description(&resolved)).unwrap_or_default();
        }
        Completion { name: name.to_owned(), kind, declaration: signatures::member(name, &description) }
    }
}

/// A label may be decorated: ` total(int tax)`, `depth : int`, `note?`.
fn name(offer: &Value) -> &str {
    let label = string(&offer["label"]).trim_start_matches([' ', '•']);
    label.split(['(', ' ']).next().unwrap_or(label).trim_end_matches('?')
}

/// pyright gives no detail, but starts the documentation with the declaration.
fn description(offer: &Value) -> String {
    let documentation = &offer["documentation"];
    match string(&offer["detail"]) {
        "" if string(&documentation["value"]).starts_with("```") => text::split(documentation).declaration,
        detail => detail.to_owned(),
    }
}
