//! The MCP server of lspsteer.

/// Serves MCP on stdio until the end of input.
pub fn serve(_root: Option<camino::Utf8PathBuf>) -> anyhow::Result<()> {
    todo!()
}
