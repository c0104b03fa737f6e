//! Answers questions about code. It turns a name into a place, asks the servers, and words the answer.
//!
//! Names are found in the snapshot's text and confirmed by a server. A server's own workspace search is
//! never trusted to be complete, since it covers only the projects that it has loaded so far.

mod actions;
mod answer;
mod built;
mod by_name;
mod change;
mod complete;
mod declarations;
mod inquiry;
mod move_file;
mod read;
mod rename;
mod signature;
mod subject;
mod uses;

use lspsteer_ipc::lookup::{LookupReply, LookupRequest, Question};
use lspsteer_lsp::Relation;

use self::answer::{Answer, Halt};
use self::inquiry::Inquiry;
use crate::context::Context;

pub(crate) async fn answer(context: &Context, request: LookupRequest) -> anyhow::Result<LookupReply> {
    let inquiry = Inquiry::new(context, &request).await?;
    let answer = match dispatch(&inquiry, &request.question).await {
        Ok(answer) => answer,
        Err(halt) => halt.into_answer(&request.question)?,
    };
    Ok(answer.into_reply(&request, inquiry.into_remarks()))
}

async fn dispatch(inquiry: &Inquiry<'_>, question: &Question) -> Result<Answer, Halt> {
    match question {
        Question::Hover => read::hover(inquiry).await,
        Question::Definition => read::definition(inquiry, Relation::Definition).await,
        Question::TypeDefinition => read::definition(inquiry, Relation::TypeDefinition).await,
        Question::Implementations => uses::implementations(inquiry).await,
        Question::References => uses::references(inquiry).await,
        Question::Callers => uses::callers(inquiry).await,
        Question::Callees => read::callees(inquiry).await,
        Question::Symbols => declarations::symbols(inquiry).await,
        Question::Signature => signature::signature(inquiry).await,
        Question::Complete => complete::complete(inquiry).await,
        Question::Rename { new_name, apply } => {
            change::finish(inquiry, rename::rename(inquiry, new_name.trim()).await?, *apply).await
        }
        Question::MoveFile { to, apply } => {
            change::finish(inquiry, move_file::move_file(inquiry, to).await?, *apply).await
        }
        Question::CodeAction { end_line, action, apply } => {
            actions::code_action(inquiry, *end_line, action.as_deref(), *apply).await
        }
    }
}
