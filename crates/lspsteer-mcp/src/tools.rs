//! The table of tools. It gives both the schemas and the checks on arguments, so they cannot differ.
//!
//! Every byte here is sent with every prompt, so a parameter is described only if its name is not enough.

use lspsteer_core::Problem;
use rmcp::model::{JsonObject, ToolAnnotations};
use serde_json::{Value, json};

use crate::arguments::Arguments;
use crate::calls;
use crate::projects::Projects;

pub(crate) struct Tool {
    pub(crate) name: &'static str,
    description: &'static str,
    pub(crate) access: Access,
    parameters: &'static [&'static [Parameter]],
    pub(crate) example: &'static str,
    pub(crate) call: fn(&Projects, &Arguments) -> Result<String, Problem>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Access {
    /// Reads, and is listed even with `mcp_tools = "steering"`.
    Steers,
    Reads,
    Edits,
}

pub(crate) struct Parameter {
    pub(crate) name: &'static str,
    pub(crate) shape: Shape,
    description: &'static str,
}

#[derive(Clone, Copy)]
pub(crate) enum Shape {
    Text,
    Texts,
    /// A line or column: 1 or more.
    Ordinal,
    Count,
    Flag,
    Choice(&'static [&'static str]),
    LineRanges,
}

const fn plain(name: &'static str, shape: Shape) -> Parameter {
    Parameter { name, shape, description: "" }
}

const fn described(name: &'static str, shape: Shape, description: &'static str) -> Parameter {
    Parameter { name, shape, description }
}

const FILE: Parameter = plain("file", Shape::Text);
const OFFSET: Parameter = plain("offset", Shape::Count);
const APPLY: Parameter = plain("apply", Shape::Flag);
const CONTENT: Parameter =
    described("content", Shape::Text, "Unsaved text for `file`, to preview; nothing is written");
const WAIT: Parameter = described("wait_ms", Shape::Count, "Default 5000");
const PLACE: &[Parameter] =
    &[plain("symbol", Shape::Text), FILE, plain("line", Shape::Ordinal), plain("column", Shape::Ordinal)];
const SYMBOL_EXAMPLE: &str = r#"{"symbol": "Cart.total"}"#;

pub(crate) const TOOLS: &[Tool] = &[
    Tool {
        name: "typecheck_scope",
        description: "What your edits broke, anywhere in the project: new errors only, with the types needed \
            to fix them. The verdict is errors, clean or incomplete (not a pass). `file` and `changedRanges` \
            choose what is shown first and add the types in scope there.",
        access: Access::Steers,
        parameters: &[&[
            FILE,
            described("changedRanges", Shape::LineRanges, "1-based lines of `file`"),
            described("since", Shape::Choice(&["turn", "head"]), "head: all uncommitted changes"),
            CONTENT,
            WAIT,
        ]],
        example: r#"{"file": "src/cart.ts", "changedRanges": [{"start": 10, "end": 14}]}"#,
        call: calls::typecheck_scope,
    },
    Tool {
        name: "get_diagnostics",
        description: "Every error and warning in `file` or `files`, old ones included.",
        access: Access::Steers,
        parameters: &[&[FILE, plain("files", Shape::Texts), CONTENT, WAIT]],
        example: r#"{"file": "src/cart.ts"}"#,
        call: calls::get_diagnostics,
    },
    Tool {
        name: "lspsteer_status",
        description: "Which language servers are ready, loading or missing.",
        access: Access::Steers,
        parameters: &[&[plain("workspaceRoot", Shape::Text)]],
        example: "{}",
        call: calls::status,
    },
    Tool {
        name: "lsp_hover",
        description: "A symbol's type and documentation. In every lsp_ tool, `symbol` (findUser, Cart.total) \
            is enough; add `file`, then `line`, to tell namesakes apart, or give file, line and column (1-based).",
        access: Access::Reads,
        parameters: &[PLACE],
        example: SYMBOL_EXAMPLE,
        call: calls::hover,
    },
    Tool {
        name: "lsp_definition",
        description: "Where a symbol is defined, with its source; or its type's definition, or its implementations.",
        access: Access::Reads,
        parameters: &[
            PLACE,
            &[plain("kind", Shape::Choice(&["definition", "type", "implementations"])), OFFSET],
        ],
        example: SYMBOL_EXAMPLE,
        call: calls::definition,
    },
    Tool {
        name: "lsp_references",
        description: "Every use of a symbol with its source line, by file; or a function's callers or callees.",
        access: Access::Reads,
        parameters: &[PLACE, &[plain("kind", Shape::Choice(&["references", "callers", "callees"])), OFFSET]],
        example: SYMBOL_EXAMPLE,
        call: calls::references,
    },
    Tool {
        name: "lsp_symbols",
        description: "The outline of `file`, or the project's declarations whose names match `query`.",
        access: Access::Reads,
        parameters: &[&[FILE, plain("query", Shape::Text), OFFSET]],
        example: r#"{"query": "cart"}"#,
        call: calls::symbols,
    },
    Tool {
        name: "lsp_signature",
        description: "The signatures of a function or of the call at a place, and the active parameter.",
        access: Access::Reads,
        parameters: &[PLACE],
        example: r#"{"file": "src/cart.ts", "line": 12, "symbol": "findUser"}"#,
        call: calls::signature,
    },
    Tool {
        name: "lsp_complete",
        description: "What is valid at `file` and `line`, locals included. `symbol` is text on that line to \
            complete, such as `cart.`; the default is the line's end.",
        access: Access::Reads,
        parameters: &[PLACE, &[OFFSET]],
        example: r#"{"file": "src/cart.ts", "line": 12, "symbol": "cart."}"#,
        call: calls::complete,
    },
    Tool {
        name: "lsp_rename",
        description: "Rename a symbol everywhere to `new_name`, or move `file` to `new_path` and update its \
            importers. Returns a diff; `apply` writes all files or none and reports what broke.",
        access: Access::Edits,
        parameters: &[
            PLACE,
            &[plain("new_name", Shape::Text), plain("new_path", Shape::Text), APPLY, OFFSET],
        ],
        example: r#"{"symbol": "Cart.total", "new_name": "sum"}"#,
        call: calls::rename,
    },
    Tool {
        name: "lsp_code_action",
        description: "List the quick fixes and refactorings at a place. `action` (a listed title) returns its \
            diff; `apply` writes it and reports what broke.",
        access: Access::Edits,
        parameters: &[
            PLACE,
            &[plain("end_line", Shape::Ordinal), plain("action", Shape::Text), APPLY, OFFSET],
        ],
        example: r#"{"file": "src/cart.ts", "line": 12}"#,
        call: calls::code_action,
    },
    Tool {
        name: "lsp_restart",
        description: "Restart one language's server, or all. Edits never need this.",
        access: Access::Reads,
        parameters: &[&[plain("language", Shape::Text)]],
        example: r#"{"language": "python"}"#,
        call: calls::restart,
    },
    Tool {
        name: "lsp_export_debug_report",
        description: "Save a bug report about the language servers, outside the project. It holds source code.",
        access: Access::Reads,
        parameters: &[],
        example: "{}",
        call: calls::export_debug_report,
    },
];

/// The names of the tools that leave the project alone.
pub fn read_only_tools() -> impl Iterator<Item = &'static str> {
    TOOLS.iter().filter(|tool| tool.access != Access::Edits).map(|tool| tool.name)
}

impl Tool {
    pub(crate) fn parameters(&self) -> impl Iterator<Item = &'static Parameter> {
        self.parameters.iter().copied().flatten()
    }

    pub(crate) fn describe(&self) -> rmcp::model::Tool {
        let properties = self.parameters().map(|parameter| (parameter.name.to_owned(), parameter.schema()));
        let schema = JsonObject::from_iter([
            ("type".to_owned(), json!("object")),
            ("properties".to_owned(), Value::Object(properties.collect())),
        ]);
        let mut tool = rmcp::model::Tool::new(self.name, self.description, schema);
        tool.annotations = Some(ToolAnnotations::new().read_only(self.access != Access::Edits));
        tool
    }
}

impl Parameter {
    fn schema(&self) -> Value {
        let integer = json!({"type": "integer"});
        let mut schema = match self.shape {
            Shape::Text => json!({"type": "string"}),
            Shape::Texts => json!({"type": "array", "items": {"type": "string"}}),
            Shape::Ordinal | Shape::Count => integer,
            Shape::Flag => json!({"type": "boolean"}),
            Shape::Choice(choices) => json!({"type": "string", "enum": choices}),
            Shape::LineRanges => json!({
                "type": "array",
                "items": {"type": "object", "properties": {"start": integer, "end": integer}},
            }),
        };
        if !self.description.is_empty() {
            schema["description"] = json!(self.description);
        }
        schema
    }
}
