//! What is valid at a place.

use futures_util::future::join_all;
use lsp_types::{
    CompletionItem, CompletionItemKind, CompletionParams, CompletionRequest, CompletionResolveRequest,
    Documentation,
};
use lspsteer_core::lookup::{Completion, names, signatures};
use lspsteer_core::{Position, RelPath};

use super::{Asked, Asker, kind_name, text};
use crate::reply::readable;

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
        offers.retain(|offer| offer.kind != Some(CompletionItemKind::Keyword) && is_own(name(offer)));
        names::sort_nearest_first(&mut offers, wanted, name);
        Ok(self.describe(&offers, 0..detailed).await)
    }

    async fn offers(&self, path: &RelPath, position: Position) -> Asked<Vec<CompletionItem>> {
        let params =
            CompletionParams::new(None, Default::default(), Default::default(), self.at(path, position));
        let reply = self.request::<CompletionRequest>(params).await?;
        let mut offers: Vec<CompletionItem> = readable(reply.get("items").unwrap_or(&reply)).collect();
        offers.retain(|offer| {
            !matches!(offer.kind, Some(CompletionItemKind::Snippet | CompletionItemKind::Text))
        });
        offers.sort_by_cached_key(|offer| offer.sort_text.as_ref().unwrap_or(&offer.label).clone());
        Ok(offers)
    }

    async fn describe(&self, offers: &[CompletionItem], detailed: std::ops::Range<usize>) -> Vec<Completion> {
        let is_detailed = |index| detailed.contains(&index);
        join_all(offers.iter().enumerate().map(|(index, offer)| self.completion(offer, is_detailed(index))))
            .await
    }

    async fn completion(&self, offer: &CompletionItem, is_detailed: bool) -> Completion {
        let (name, kind) = (name(offer), kind_name(KINDS, offer.kind));
        let mut description = description(offer);
        if is_detailed && description.is_empty() && kind != "keyword" {
            let resolved = self.request::<CompletionResolveRequest>(offer.clone()).await.unwrap_or_default();
            description =
                readable(&resolved).next().map(|resolved| self::description(&resolved)).unwrap_or_default();
        }
        Completion { name: name.to_owned(), kind, declaration: signatures::member(name, &description) }
    }
}

/// A label may be decorated: ` total(int tax)`, `depth : int`, `note?`.
fn name(offer: &CompletionItem) -> &str {
    let label = offer.label.trim_start_matches([' ', '•']);
    label.split(['(', ' ']).next().unwrap_or(label).trim_end_matches('?')
}

/// pyright gives no detail, but starts the documentation with the declaration.
fn description(offer: &CompletionItem) -> String {
    match (offer.detail.as_deref().unwrap_or_default(), &offer.documentation) {
        ("", Some(Documentation::MarkupContent(content))) if content.value.starts_with("```") => {
            text::split(&content.clone().into()).declaration
        }
        (detail, _) => detail.to_owned(),
    }
}
