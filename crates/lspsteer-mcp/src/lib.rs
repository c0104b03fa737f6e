//! The MCP server of lspsteer: each tool call becomes one request to a project's daemon.
//!
//! Results are text only, since harnesses disagree about which half of a structured result to show.

mod arguments;
mod calls;
mod projects;
mod tools;

use std::sync::Arc;

use camino::Utf8PathBuf;
use lspsteer_config::ToolSet;
use lspsteer_core::{Problem, quote};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};

use crate::arguments::Arguments;
use crate::projects::Projects;
pub use crate::tools::read_only_tools;
use crate::tools::{Access, TOOLS, Tool};

const STEERING_INSTRUCTIONS: &str = "lspsteer reports what your change broke, anywhere in the project, from \
    warm language servers. Call typecheck_scope after editing, unless a current lspsteer note already says. \
    `incomplete` is not a pass. Paths are absolute or relative to the project root; in another git worktree, \
    pass absolute paths.";
const LOOKUP_INSTRUCTIONS: &str = " The lsp_ tools take a `symbol` (findUser, Cart.total); add `file`, then \
    `line`, only to tell namesakes apart. Lines and columns start at 1. Answers reflect the disk as it is now.";

/// Serves MCP on stdio until the end of input.
pub fn serve(root: Option<Utf8PathBuf>) -> anyhow::Result<()> {
    let projects = Arc::new(Projects::new(root)?);
    let handler = Handler { tool_set: projects.tool_set(), projects: Arc::clone(&projects) };
    // The newest protocol has no handshake, so start-up work cannot wait for one.
    std::thread::spawn(move || projects.mark_start());
    run(handler)
}

/// As `serve`, with no tools, and without touching the project.
pub fn serve_nothing() -> anyhow::Result<()> {
    struct Idle;
    impl ServerHandler for Idle {}
    run(Idle)
}

fn run(handler: impl ServerHandler) -> anyhow::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let served = runtime.block_on(async {
        match handler.serve(rmcp::transport::stdio()).await {
            Ok(service) => service.waiting().await.map(drop).map_err(anyhow::Error::from),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(error.into()),
        }
    });
    // A call may still wait for the daemon, with nobody left to read its answer.
    runtime.shutdown_background();
    served
}

struct Handler {
    tool_set: ToolSet,
    projects: Arc<Projects>,
}

impl Handler {
    fn tools(&self) -> impl Iterator<Item = &'static Tool> {
        TOOLS.iter().filter(|tool| self.tool_set == ToolSet::All || tool.access == Access::Steers)
    }
}

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        let lookups = if self.tool_set == ToolSet::All { LOOKUP_INSTRUCTIONS } else { "" };
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("lspsteer", env!("CARGO_PKG_VERSION")))
            .with_instructions(format!("{STEERING_INSTRUCTIONS}{lookups}"))
    }

    async fn list_tools(
        &self,
        _request: Option<PaginatedRequestParams>,
        _context: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(self.tools().map(Tool::describe).collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        _context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let Some(tool) = self.tools().find(|tool| tool.name == request.name) else {
            let names = self.tools().map(|tool| tool.name).collect::<Vec<_>>().join(", ");
            let message = format!("there is no tool `{}`; the tools are {names}", quote(&request.name, 80));
            return Err(ErrorData::invalid_params(message, None));
        };
        let projects = Arc::clone(&self.projects);
        let call = tokio::task::spawn_blocking(move || {
            (tool.call)(&projects, &Arguments::read(tool, request.arguments.unwrap_or_default())?)
        });
        let result = match call.await.unwrap_or_else(|panic| Err(Problem::new(panic.to_string()))) {
            Ok(text) => CallToolResult::success(vec![ContentBlock::text(text)]),
            Err(Problem { message, hint }) => {
                let hint = hint.map(|hint| format!("\nhint: {hint}")).unwrap_or_default();
                CallToolResult::error(vec![ContentBlock::text(format!("{message}{hint}"))])
            }
        };
        Ok(result.into())
    }
}
