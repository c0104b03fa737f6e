//! Reads a tool's arguments. A slip with one possible meaning (`"12"` for 12, `newName` for `new_name`)
//! is accepted; anything else is refused with what to send, since ignoring it would answer another question.

use std::collections::BTreeMap;

use lspsteer_core::{Problem, quote};
use lspsteer_ipc::LineRange;
use rmcp::model::JsonObject;
use serde_json::Value;

use crate::tools::{Parameter, Shape, Tool};

/// What other tools call the same things, in the spelling of `simplify`.
const SYNONYMS: &[(&str, &str)] = &[
    ("filepath", "file"),
    ("path", "file"),
    ("paths", "files"),
    ("symbol", "query"),
    ("character", "column"),
];

pub(crate) struct Arguments {
    tool: &'static Tool,
    values: BTreeMap<&'static str, Argument>,
}

enum Argument {
    Text(String),
    Texts(Vec<String>),
    Number(u32),
    Flag(bool),
    LineRanges(Vec<LineRange>),
}

impl Arguments {
    pub(crate) fn read(tool: &'static Tool, given: JsonObject) -> Result<Self, Problem> {
        let mut arguments = Self { tool, values: BTreeMap::new() };
        for (name, value) in given {
            let Some(parameter) = parameter_named(tool, &name) else {
                let names: Vec<_> = tool.parameters().map(|parameter| parameter.name).collect();
                let names = if names.is_empty() { "none".to_owned() } else { names.join(", ") };
                let name = quote(&name, 60);
                return Err(arguments.refuse(&format!("there is no argument `{name}`; it takes {names}")));
            };
            // Some models fill in every optional argument. Empty content is an empty file, though.
            if value.is_null() || (value == "" && parameter.name != "content") {
                continue;
            }
            let Some(argument) = convert(parameter.shape, &value) else {
                let (name, found) = (parameter.name, quote(&value.to_string(), 80));
                let expected = expectation(parameter.shape);
                return Err(arguments.refuse(&format!("`{name}` must be {expected}, not {found}")));
            };
            arguments.values.insert(parameter.name, argument);
        }
        Ok(arguments)
    }

    /// An error that shows a right call.
    pub(crate) fn refuse(&self, reason: &str) -> Problem {
        Problem::new(format!("{}: {reason}", self.tool.name))
            .with_hint(format!("send, for example, {}", self.tool.example))
    }

    pub(crate) fn text(&self, name: &str) -> Option<String> {
        let Argument::Text(text) = self.values.get(name)? else { return None };
        Some(text.clone())
    }

    pub(crate) fn texts(&self, name: &str) -> Vec<String> {
        let Some(Argument::Texts(texts)) = self.values.get(name) else { return Vec::new() };
        texts.clone()
    }

    pub(crate) fn number(&self, name: &str) -> Option<u32> {
        let Argument::Number(number) = self.values.get(name)? else { return None };
        Some(*number)
    }

    pub(crate) fn flag(&self, name: &str) -> bool {
        matches!(self.values.get(name), Some(Argument::Flag(true)))
    }

    pub(crate) fn line_ranges(&self, name: &str) -> Vec<LineRange> {
        let Some(Argument::LineRanges(ranges)) = self.values.get(name) else { return Vec::new() };
        ranges.clone()
    }
}

fn parameter_named(tool: &Tool, name: &str) -> Option<&'static Parameter> {
    let find = |simple: &str| tool.parameters().find(|parameter| simplify(parameter.name) == simple);
    let simple = simplify(name);
    find(&simple).or_else(|| {
        let (_, ours) = SYNONYMS.iter().find(|(theirs, _)| *theirs == simple)?;
        find(ours)
    })
}

fn simplify(name: &str) -> String {
    name.replace(['_', '-'], "").to_lowercase()
}

fn convert(shape: Shape, value: &Value) -> Option<Argument> {
    // Models often send a number, a flag or a list as its JSON text.
    let decoded = value.as_str().and_then(|text| serde_json::from_str::<Value>(text).ok());
    let decoded = decoded.as_ref().unwrap_or(value);
    let list = decoded.as_array().map_or(std::slice::from_ref(decoded), Vec::as_slice);
    Some(match shape {
        Shape::Text => Argument::Text(match value {
            Value::Number(number) => number.to_string(),
            _ => value.as_str()?.to_owned(),
        }),
        Shape::Texts => {
            Argument::Texts(list.iter().map(|item| Some(item.as_str()?.to_owned())).collect::<Option<_>>()?)
        }
        Shape::Ordinal => Argument::Number(ordinal(decoded)?),
        Shape::Count => Argument::Number(count(decoded)?),
        Shape::Flag => Argument::Flag(decoded.as_bool()?),
        Shape::Choice(choices) => {
            let choice = value.as_str()?.to_lowercase();
            choices.contains(&choice.as_str()).then_some(Argument::Text(choice))?
        }
        Shape::LineRanges => Argument::LineRanges(list.iter().map(line_range).collect::<Option<_>>()?),
    })
}

fn count(value: &Value) -> Option<u32> {
    value.as_f64().filter(|number| *number >= 0.0 && number.fract() == 0.0).map(|number| number as u32)
}

fn ordinal(value: &Value) -> Option<u32> {
    count(value).filter(|number| *number > 0)
}

fn line_range(value: &Value) -> Option<LineRange> {
    let (start, end) = match value {
        Value::Array(pair) if pair.len() == 2 => (&pair[0], &pair[1]),
        Value::Object(fields) => {
            let field = |end: &str| {
                let found = fields.iter().find(|(name, _)| simplify(name).trim_end_matches("line") == end);
                found.map(|(_, value)| value.get("line").unwrap_or(value))
            };
            (field("start")?, field("end").or(field("start"))?)
        }
        _ => return None,
    };
    Some(LineRange { start: ordinal(start)?, end: ordinal(end)? }).filter(|range| range.start <= range.end)
}

fn expectation(shape: Shape) -> String {
    match shape {
        Shape::Text => "a string".to_owned(),
        Shape::Texts => "a list of strings".to_owned(),
        Shape::Ordinal => "a whole number, counted from 1".to_owned(),
        Shape::Count => "a whole number, 0 or more".to_owned(),
        Shape::Flag => "true or false".to_owned(),
        Shape::Choice(choices) => format!("one of {}", choices.join(", ")),
        Shape::LineRanges => {
            r#"a list of {"start", "end"} lines, counted from 1, with start <= end"#.to_owned()
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::tools::TOOLS;

    fn read(tool: &str, given: Value) -> Result<Arguments, Problem> {
        let tool = TOOLS.iter().find(|candidate| candidate.name == tool).unwrap();
        Arguments::read(tool, given.as_object().unwrap().clone())
    }

    #[test]
    fn every_example_is_accepted() {
        for tool in TOOLS {
            assert!(read(tool.name, serde_json::from_str(tool.example).unwrap()).is_ok(), "{}", tool.name);
        }
    }

    #[test]
    fn slips_with_one_meaning_are_accepted() {
        let given = json!({"file_path": "a.ts", "line": "12", "newName": "b", "apply": "true", "symbol": ""});
        let arguments = read("lsp_rename", given).unwrap();
        assert_eq!(arguments.text("file").as_deref(), Some("a.ts"));
        assert_eq!(arguments.text("new_name").as_deref(), Some("b"));
        assert_eq!((arguments.number("line"), arguments.flag("apply")), (Some(12), true));
        assert_eq!(arguments.text("symbol"), None);
    }

    #[test]
    fn line_ranges_have_several_spellings() {
        for ranges in
            [json!([[2, 4]]), json!([{"startLine": 2, "endLine": 4}]), json!(r#"{"start":2,"end":4}"#)]
        {
            let ranges = read("typecheck_scope", json!({"changedRanges": ranges}))
                .unwrap()
                .line_ranges("changedRanges");
            assert!(matches!(ranges[..], [LineRange { start: 2, end: 4 }]));
        }
    }

    #[test]
    fn empty_content_is_an_empty_file() {
        assert_eq!(
            read("get_diagnostics", json!({"content": ""})).unwrap().text("content").as_deref(),
            Some("")
        );
    }
}
