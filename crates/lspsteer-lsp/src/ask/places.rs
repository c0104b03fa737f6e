//! Questions whose answers are places: definitions, references and calls.

use lsp_types::{
    CallHierarchyIncomingCall, CallHierarchyIncomingCallsParams, CallHierarchyIncomingCallsRequest,
    CallHierarchyItem, CallHierarchyOutgoingCall, CallHierarchyOutgoingCallsParams,
    CallHierarchyOutgoingCallsRequest, CallHierarchyPrepareParams, CallHierarchyPrepareRequest,
    DefinitionParams, DefinitionRequest, ImplementationParams, ImplementationRequest, LocationLink, Range,
    ReferenceContext, ReferenceParams, ReferencesRequest, TypeDefinitionParams, TypeDefinitionRequest,
};
use lspsteer_core::lookup::{Call, Location};
use lspsteer_core::{Position, RelPath};

use super::{Asked, Asker, Relation};
use crate::reply::readable;

impl Asker<'_> {
    pub(super) async fn places(
        &self,
        relation: Relation,
        path: &RelPath,
        position: Position,
    ) -> Asked<Vec<Location>> {
        let ((work, partial), at) = (Default::default(), self.at(path, position));
        let reply = match relation {
            Relation::Definition => {
                self.request::<DefinitionRequest>(DefinitionParams::new(work, partial, at)).await
            }
            Relation::TypeDefinition => {
                self.request::<TypeDefinitionRequest>(TypeDefinitionParams::new(work, partial, at)).await
            }
            Relation::Implementation => {
                self.request::<ImplementationRequest>(ImplementationParams::new(work, partial, at)).await
            }
            Relation::Reference => {
                let context = ReferenceContext { include_declaration: true };
                self.request::<ReferencesRequest>(ReferenceParams::new(context, work, partial, at)).await
            }
        }?;
        let plain = readable(&reply).map(|place: lsp_types::Location| self.location(&place.uri, place.range));
        let links = readable(&reply)
            .map(|link: LocationLink| self.location(&link.target_uri, link.target_selection_range));
        Ok(plain.chain(links).collect())
    }

    pub(super) async fn callers(&self, path: &RelPath, position: Position) -> Asked<Vec<Call>> {
        let mut calls = Vec::new();
        for function in self.functions_at(path, position).await? {
            let params =
                CallHierarchyIncomingCallsParams::new(function, Default::default(), Default::default());
            let reply = self.request::<CallHierarchyIncomingCallsRequest>(params).await?;
            for CallHierarchyIncomingCall { from, from_ranges } in readable(&reply) {
                calls.extend(from_ranges.into_iter().map(|site| self.call(&from, &from, site)));
            }
        }
        Ok(calls)
    }

    pub(super) async fn callees(&self, path: &RelPath, position: Position) -> Asked<Vec<Call>> {
        let mut calls = Vec::new();
        for function in self.functions_at(path, position).await? {
            let params = CallHierarchyOutgoingCallsParams::new(
                function.clone(),
                Default::default(),
                Default::default(),
            );
            let reply = self.request::<CallHierarchyOutgoingCallsRequest>(params).await?;
            for CallHierarchyOutgoingCall { to, from_ranges } in readable(&reply) {
                calls.extend(from_ranges.into_iter().map(|site| self.call(&to, &function, site)));
            }
        }
        Ok(calls)
    }

    async fn functions_at(&self, path: &RelPath, position: Position) -> Asked<Vec<CallHierarchyItem>> {
        let params = CallHierarchyPrepareParams::new(Default::default(), self.at(path, position));
        Ok(readable(&self.request::<CallHierarchyPrepareRequest>(params).await?).collect())
    }

    /// `other` is the end of the call that was not asked about.
    fn call(&self, other: &CallHierarchyItem, caller: &CallHierarchyItem, site: Range) -> Call {
        Call {
            name: other.name.clone(),
            function: self.location(&other.uri, other.selection_range),
            site: self.location(&caller.uri, site),
        }
    }
}
