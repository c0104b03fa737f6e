//! Answers questions about code.

use lspsteer_ipc::lookup::{LookupReply, LookupRequest};

use crate::context::Context;

pub(crate) async fn answer(_context: &Context, _request: LookupRequest) -> anyhow::Result<LookupReply> {
    todo!()
}
