//! What happened in an agent's session, in no harness's words.

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AgentEvent {
    pub session: String,
    /// Set when a subagent of `session` sent the event.
    pub subagent: Option<String>,
    /// The harness gives subagents sessions of their own, so one with no prompt joins the only open turn.
    pub may_be_unlinked_subagent: bool,
    /// Whether `AgentReply::model` reaches the model for this event. If not, nothing counts as told.
    pub reaches_model: bool,
    pub kind: EventKind,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum EventKind {
    /// Also sent on resume and after compaction; a session that is already known keeps its turn.
    SessionStart,
    /// A prompt from the user. Send none for prompts that the harness or lspsteer made.
    /// While its turn is open, the same `id` again is the same prompt.
    Prompt {
        id: String,
    },
    BeforeTool(ToolCall),
    AfterTool(ToolCall),
    /// All of the sender's calls have ended, and the reply is one note for them all.
    BatchEnd {
        /// Calls that had no event of their own.
        unreported: Vec<ToolCall>,
    },
    /// None of the sender's edits is running. For a harness that reports no end of one that failed.
    EditsEnd,
    /// The agent is about to call `typecheck_scope`, which is then about its turn.
    Asks,
    SubagentStart,
    SubagentStop,
    Stop {
        /// How many subagents still run, if the harness says.
        running_subagents: Option<usize>,
    },
    /// The user interrupted the turn, or it ended in an error.
    Abort,
    SessionEnd,
}

/// A call of a tool that may write.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ToolCall {
    /// The same before and after the call.
    pub id: String,
    /// The files that an editing tool names, and that are all it writes. Empty for a shell command
    /// or any other tool that may write anywhere.
    pub files: Vec<String>,
    /// It leaves a command running in the background.
    pub outlives_its_end: bool,
    /// Its text has git put other commits' content into files.
    pub takes_from_git: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct AgentReply {
    /// Text for the model. In reply to `Stop` it is the reason to block.
    pub model: Option<String>,
    /// Text for the user alone.
    pub user: Option<String>,
}
