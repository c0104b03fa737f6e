//! Questions whose answers are prose: hover and signature help. Markdown's fences end here.

use lspsteer_core::lookup::{Hover, Signature};
use lspsteer_core::{Position, RelPath};
use serde_json::Value;

use super::{Asked, Asker, items, string};

impl Asker<'_> {
    pub(super) async fn hover(&self, path: &RelPath, position: Position) -> Asked<Option<Hover>> {
        let reply = self.request_at("textDocument/hover", path, position).await?;
        Ok(Some(split(&reply["contents"])).filter(|hover| *hover != Hover::default()))
    }

    /// The overloads of the call whose arguments hold `position`.
    pub(super) async fn signatures(&self, path: &RelPath, position: Position) -> Asked<Vec<Signature>> {
        let reply = self.request_at("textDocument/signatureHelp", path, position).await?;
        let active = reply["activeSignature"].as_u64().unwrap_or(0);
        let signatures = items(&reply["signatures"]).iter().zip(0..).map(|(signature, index)| {
            let label = string(&signature["label"]);
            let parameter = signature["activeParameter"].as_u64().or(reply["activeParameter"].as_u64());
            let parameter = &signature["parameters"][parameter.unwrap_or(0) as usize]["label"];
            Signature {
                label: label.to_owned(),
                documentation: markdown(&signature["documentation"]).trim().to_owned(),
                is_active: index == active,
                active_parameter: parameter_text(label, parameter),
            }
        });
        Ok(signatures.collect())
    }
}

/// Tells the declaration from the documentation. The declaration is the last of the code blocks at the
/// top, since rust-analyzer puts the module's path in a block above it. clangd puts it at the bottom.
pub(super) fn split(contents: &Value) -> Hover {
    let text = markdown(contents);
    let text = text.trim();
    if contents["kind"] == "plaintext" || !text.contains("```") {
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

fn markdown(contents: &Value) -> String {
    let part = |part: &Value| match part["language"].as_str() {
        Some(language) => format!("```{language}\n{}\n```", string(&part["value"])),
        None => string(part.get("value").unwrap_or(part)).to_owned(),
    };
    items(contents).iter().map(part).collect::<Vec<_>>().join("\n\n")
}

fn prose(text: &str) -> String {
    let lines: Vec<_> = text.lines().map(str::trim_end).filter(|line| !["", "---"].contains(line)).collect();
    lines.join("\n").replace("&nbsp;", " ").replace("\\_", "_").replace("\\[", "[").replace("\\*", "*")
}

/// A parameter is given as its text, or as UTF-16 offsets into the signature.
fn parameter_text(signature: &str, label: &Value) -> Option<String> {
    if let Some(text) = label.as_str() {
        return Some(text.to_owned());
    }
    let units: Vec<u16> = signature.encode_utf16().collect();
    String::from_utf16(units.get(label[0].as_u64()? as usize..label[1].as_u64()? as usize)?).ok()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_declaration_is_found_in_every_form_of_hover() {
        let markdown = |value: &str| json!({"kind": "markdown", "value": value});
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
        assert_eq!(split(&Value::Null), Hover::default());
    }
}
