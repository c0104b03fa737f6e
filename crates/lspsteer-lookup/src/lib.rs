//! Answers questions about code. It turns a name into a place, asks the servers, and words the answer.
//!
//! Names are found in the snapshot's text and confirmed by a server. A server's own workspace search is
//! never trusted to be complete, since it covers only the projects that it has loaded so far.

mod actions;
mod answer;
mod built;
mod by_name;
mod change;
mod codebase;
mod complete;
mod declarations;
mod library;
mod lookup;
mod move_file;
mod page;
mod position;
mod read;
mod rename;
mod signature;
mod subject;
mod uses;

use lspsteer_checker::Relation;
use lspsteer_ipc::lookup::{LookupReply, LookupRequest, Question};

use self::answer::{Answer, NoAnswer};
pub use self::codebase::Codebase;
use self::lookup::Lookup;

/// Needs a runtime with several threads, since it parses and writes in place.
pub async fn answer(codebase: &dyn Codebase, request: LookupRequest) -> anyhow::Result<LookupReply> {
    let lookup = Lookup::new(codebase, &request).await?;
    let answer = match dispatch(&lookup, &request.question).await {
        Ok(answer) => answer,
        Err(no_answer) => no_answer.into_answer(&request.question)?,
    };
    Ok(answer.into_reply(&request, lookup.into_remarks()))
}

async fn dispatch(lookup: &Lookup<'_>, question: &Question) -> Result<Answer, NoAnswer> {
    match question {
        Question::Hover => read::hover(lookup).await,
        Question::Definition => read::definition(lookup, Relation::Definition).await,
        Question::TypeDefinition => read::definition(lookup, Relation::TypeDefinition).await,
        Question::Implementations => uses::implementations(lookup).await,
        Question::References => uses::references(lookup).await,
        Question::Callers => uses::callers(lookup).await,
        Question::Callees => read::callees(lookup).await,
        Question::Symbols => declarations::symbols(lookup).await,
        Question::Signature => signature::signature(lookup).await,
        Question::Complete => complete::complete(lookup).await,
        Question::Rename { new_name, apply } => {
            change::finish(lookup, rename::rename(lookup, new_name.trim()).await?, *apply).await
        }
        Question::MoveFile { to, apply } => {
            change::finish(lookup, move_file::move_file(lookup, to).await?, *apply).await
        }
        Question::CodeAction { end_line, action, apply } => {
            actions::code_action(lookup, *end_line, action.as_deref(), *apply).await
        }
    }
}
