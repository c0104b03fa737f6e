//! An agent's session, its turns and their tool calls.

use std::path::Path;

use camino::Utf8Path;
use lspsteer_engine::{AgentEvent, AgentReply, EventKind, Report, Since, ToolCall, TypecheckRequest};

use crate::Project;

/// One conversation with an agent.
pub struct Session<'a> {
    project: &'a Project,
    id: String,
}

/// An agent's work on one prompt. What changes between its calls is someone else's.
pub struct Turn<'a> {
    session: &'a Session<'a>,
}

/// A tool call that may write. If it is dropped, it lasts until the turn's stop.
#[must_use = "a call has to be ended"]
pub struct Call<'a> {
    session: &'a Session<'a>,
    /// `None` for an edit outside the project.
    call: Option<ToolCall>,
}

impl<'a> Session<'a> {
    pub(crate) fn new(project: &'a Project) -> Self {
        Self { project, id: fresh_id() }
    }

    /// To be called at each prompt of the user. The tree as it is now becomes the baseline, unless the last turn made
    /// changes and had no [`stop`](Turn::stop). The checkers load in the background.
    pub async fn begin_turn(&self) -> anyhow::Result<Turn<'_>> {
        self.tell(EventKind::Prompt { id: fresh_id() }, false).await?;
        Ok(Turn { session: self })
    }

    /// Lets go of what is kept for the session. One that is only dropped expires.
    pub async fn end(self) -> anyhow::Result<()> {
        self.tell(EventKind::SessionEnd, false).await.map(drop)
    }

    async fn tell(&self, kind: EventKind, reaches_model: bool) -> anyhow::Result<AgentReply> {
        let session = self.id.clone();
        let event =
            AgentEvent { session, subagent: None, may_be_unlinked_subagent: false, reaches_model, kind };
        self.project.client()?.answer_event(event).await
    }
}

impl<'a> Turn<'a> {
    /// Before a tool that writes only these files. A path is absolute, or counts from the project's root.
    pub async fn begin_edit(
        &self,
        files: impl IntoIterator<Item = impl AsRef<Path>>,
    ) -> anyhow::Result<Call<'a>> {
        let root = self.session.project.root();
        let own = |file: &Path| {
            Some(lspsteer_tree::locate(root, &root.join(Utf8Path::from_path(file)?))?.to_string())
        };
        let files: Vec<_> = files.into_iter().filter_map(|file| own(file.as_ref())).collect();
        if files.is_empty() {
            return Ok(Call { session: self.session, call: None });
        }
        self.begin(files).await
    }

    /// Before a shell command, or any other tool that may write anywhere.
    pub async fn begin_command(&self) -> anyhow::Result<Call<'a>> {
        self.begin(Vec::new()).await
    }

    /// Everything that the turn has broken so far. It waits for the proof, for up to `timeouts.check`.
    pub async fn verdict(&self) -> anyhow::Result<Report> {
        let client = self.session.project.valid_client()?;
        let (since, wait) = (Since::Session(self.session.id.clone()), client.settings().timeouts.check);
        client.typecheck(TypecheckRequest { since, file: None, lines: Vec::new(), content: None, wait }).await
    }

    /// To be called when the agent wants to finish. Text for the model is the reason to send it back, after which the turn
    /// goes on. That happens twice at most.
    pub async fn stop(&self) -> anyhow::Result<AgentReply> {
        self.session.tell(EventKind::Stop { running_subagents: None }, true).await
    }

    /// To be called when the user interrupts. The next turn's stop judges this one's changes too.
    pub async fn interrupt(self) -> anyhow::Result<AgentReply> {
        self.session.tell(EventKind::Abort, false).await
    }

    async fn begin(&self, files: Vec<String>) -> anyhow::Result<Call<'a>> {
        let call = ToolCall { id: fresh_id(), files, outlives_its_end: false, takes_from_git: false };
        self.session.tell(EventKind::BeforeTool(call.clone()), false).await?;
        Ok(Call { session: self.session, call: Some(call) })
    }
}

impl Call<'_> {
    /// After the tool, whether or not it failed. Gives the note for the model, if there is news within
    /// `timeouts.after_edit`. No note is not a pass.
    pub async fn end(self) -> anyhow::Result<Option<String>> {
        let Some(call) = self.call else { return Ok(None) };
        Ok(self.session.tell(EventKind::AfterTool(call), true).await?.model)
    }
}

/// Sessions share their state on disk with those of other processes.
fn fresh_id() -> String {
    format!("{:032x}", fastrand::u128(..))
}
