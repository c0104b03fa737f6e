//! Speaks raw JSON to `lspsteer mcp`.
