//! Questions whose answers are prose: hover and signature help. Markdown's fences end here.

use lsp_types::{
    ActiveParameter, Contents, Documentation, HoverParams, HoverRequest, MarkupKind,
    ParameterInformationLabel, SignatureHelp, SignatureHelpParams, SignatureHelpRequest,
};
use lspsteer_core::lookup::{Hover, Signature};
use lspsteer_core::{Position, RelPath};
use serde_json::Value;

use super::{Asked, Asker};
use crate::reply::readable;

impl Asker<'_> {
    pub(super) async fn hover(&self, path: &RelPath, position: Position) -> Asked<Option<Hover>> {
        let reply = self
            .request::<HoverRequest>(HoverParams::new(Default::default(), self.at(path, position)))
            .await?;
        let hover = readable::<lsp_types::Hover>(&reply).next().map(|hover| split(&hover.contents));
        Ok(hover.filter(|hover| *hover != Hover::default()))
    }

    /// The overloads of the call whose arguments hold `position`.
    pub(super) async fn signatures(&self, path: &RelPath, position: Position) -> Asked<Vec<Signature>> {
        let params = SignatureHelpParams::new(None, Default::default(), self.at(path, position));
        let reply = self.request::<SignatureHelpRequest>(params).await?;
        let help: SignatureHelp = readable(&without_negative_indexes(reply)).next().unwrap_or_default();
        let index_of = |parameter: &Option<ActiveParameter>| match parameter {
            Some(ActiveParameter::Int(index)) => Some(*index as usize),
            Some(ActiveParameter::Null) | None => None,
        };
        let signatures = help.signatures.iter().zip(0..).map(|(signature, index)| {
            let active = index_of(&signature.active_parameter).or(index_of(&help.active_parameter));
            let parameter = signature.parameters.iter().flatten().nth(active.unwrap_or(0));
            let documentation = match &signature.documentation {
                Some(Documentation::String(text)) => text,
                Some(Documentation::MarkupContent(content)) => &content.value,
                None => "",
            };
            Signature {
                label: signature.label.clone(),
                documentation: documentation.trim().to_owned(),
                is_active: index == help.active_signature.unwrap_or(0),
                active_parameter: parameter
                    .and_then(|parameter| parameter_text(&signature.label, &parameter.label)),
            }
        });
        Ok(signatures.collect())
    }
}

/// Tells the declaration from the documentation. The declaration is the last of the code blocks at the
/// top, since rust-analyzer puts the module's path in a block above it. clangd puts it at the bottom.
pub(super) fn split(contents: &Contents) -> Hover {
    let text = markdown(contents);
    let text = text.trim();
    let is_plain =
        matches!(contents, Contents::MarkupContent(content) if content.kind == MarkupKind::PlainText);
    if is_plain || !text.contains("```") {
        let (declaration, documentation) = text.split_once("\n\n").unwrap_or((text, ""));
        return Hover { declaration: declaration.to_owned(), documentation: prose(documentation) };
    }
    let parts: Vec<&str> = text.split("```").collect();
    let blank_before = parts.iter().step_by(2).take_while(|prose| prose.trim().is_empty()).count();
    let blocks = parts.len() / 2;
    let chosen = 2 * if blank_before == 0 { blocks } else { blank_before.min(blocks) } - 1;
    let declaration = parts[chosen].split_once('\n').map_or(parts[chosen], |(_language, code)| code);
    let rest = if blank_before == 0 { &parts[..chosen] } else { &parts[chosen + 1..] };
    Hover { declaration: declaration.trim().to_owned(), documentation: prose(&rest.join("```")) }
}

#[expect(deprecated, reason = "servers still send marked strings")]
fn markdown(contents: &Contents) -> String {
    use lsp_types::MarkedString;
    let part = |part: &MarkedString| match part {
        MarkedString::String(text) => text.clone(),
        MarkedString::MarkedStringWithLanguage(code) => format!("```{}\n{}\n```", code.language, code.value),
    };
    match contents {
        Contents::MarkedStringList(parts) => parts.iter().map(part).collect::<Vec<_>>().join("\n\n"),
        Contents::MarkedString(only) => part(only),
        Contents::MarkupContent(content) => content.value.clone(),
    }
}

/// Before the protocol had null for it, -1 was the usual way to say that nothing is active.
fn without_negative_indexes(value: Value) -> Value {
    match value {
        Value::Number(number) if !number.is_u64() => Value::Null,
        Value::Array(items) => items.into_iter().map(without_negative_indexes).collect(),
        Value::Object(fields) => {
            fields.into_iter().map(|(key, value)| (key, without_negative_indexes(value))).collect()
        }
        other => other,
    }
}

fn prose(text: &str) -> String {
    let lines: Vec<_> = text.lines().map(str::trim_end).filter(|line| !["", "---"].contains(line)).collect();
    lines.join("\n").replace("&nbsp;", " ").replace("\\_", "_").replace("\\[", "[").replace("\\*", "*")
}

/// A parameter is given as its text, or as UTF-16 offsets into the signature.
fn parameter_text(signature: &str, label: &ParameterInformationLabel) -> Option<String> {
    match label {
        ParameterInformationLabel::String(text) => Some(text.clone()),
        ParameterInformationLabel::Tuple((start, end)) => {
            let units: Vec<u16> = signature.encode_utf16().collect();
            String::from_utf16(units.get(*start as usize..*end as usize)?).ok()
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_declaration_is_found_in_every_form_of_hover() {
        let markdown = |value: &str| json!({"kind": "markdown", "value": value});
        let split = |contents: &Value| split(&serde_json::from_value(contents.clone()).unwrap());
        for contents in [
            markdown("```ts\nf()\n```\nDoes it."),
            markdown("\n```rust\nmodule\n```\n\n```rust\nf()\n```\n\n---\n\nDoes it."),
            markdown("Does it.\n\n---\n```cpp\nf()\n```"),
            json!({"kind": "plaintext", "value": "f()\n\nDoes it."}),
            json!([{"language": "java", "value": "f()"}, "Does it."]),
        ] {
            assert_eq!(
                split(&contents),
                Hover { declaration: "f()".into(), documentation: "Does it.".into() }
            );
        }
        assert_eq!(split(&markdown("```")), Hover::default());
        assert_eq!(split(&json!([])), Hover::default());
    }
}
