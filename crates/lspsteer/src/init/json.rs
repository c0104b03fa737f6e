//! Merges our entries into JSON, keeping the user's comments, order and spacing.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject, CstObjectProp, CstRootNode};
use lspsteer_core::without_bom;
use lspsteer_hook::piece::Entry;
use lspsteer_hook::program::{is_our_command, is_replaceable};
use serde_json::Value;

use super::merge::{Direction, Flaw};

/// Comments and trailing commas, but nothing else that a harness would refuse.
const JSONC: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

pub(super) fn value(text: &str) -> Option<Value> {
    parse(without_bom(text), &JSONC).ok()?.to_serde_value()
}

pub(super) fn first_line_that_is_not_strict(text: &str) -> Option<u32> {
    let strict = ParseOptions { allow_comments: false, allow_trailing_commas: false, ..JSONC };
    parse(without_bom(text), &strict).err().map(|flaw| flaw.line)
}

pub(super) fn edit(text: &str, entries: &[Entry], direction: Direction) -> Result<String, Flaw> {
    let document = parse(text, &JSONC)?;
    if direction == Direction::Add {
        let root = document
            .object_value_or_create()
            .ok_or_else(|| misfit(document.value(), "the file", "an object"))?;
        // Lines are those of the user's text only until something is added.
        entries.iter().try_for_each(|entry| check(&root, entry))?;
        entries.iter().for_each(|entry| add(&root, entry));
        return Ok(document.to_string());
    }
    let Some(root) = document.object_value() else { return Ok(text.to_owned()) };
    entries.iter().for_each(|entry| remove(&root, entry));
    let edited = document.to_string();
    let is_required = |property: &CstObjectProp| {
        let own = property.decoded_name().unwrap_or_default();
        entries.iter().any(|entry| matches!(entry, Entry::Required { name, .. } if *name == own))
    };
    let is_spent =
        edited != text && root.properties().iter().all(is_required) && !has_comment(document.children());
    Ok(if is_spent { String::new() } else { edited })
}

fn parse(text: &str, options: &ParseOptions) -> Result<CstRootNode, Flaw> {
    CstRootNode::parse(text, options)
        .map_err(|error| Flaw::at(text, error.range().start, error.kind().to_string()))
}

/// The keys that lead to the object or list that holds the entry.
fn path_of(entry: &Entry) -> Vec<&str> {
    match entry {
        Entry::Server { parent, .. } => vec![parent],
        Entry::Hook { event, .. } => vec!["hooks", event],
        Entry::Item { path, .. } => path.to_vec(),
        Entry::Required { .. } => Vec::new(),
    }
}

fn is_in_list(entry: &Entry) -> bool {
    matches!(entry, Entry::Hook { .. } | Entry::Item { .. })
}

/// The properties along `path`, as far as they exist.
fn walk(root: &CstObject, path: &[&str]) -> Vec<CstObjectProp> {
    let mut object = Some(root.clone());
    let step = |name: &&str| {
        let property = member(&object.take()?, name)?;
        object = property.object_value();
        Some(property)
    };
    path.iter().map_while(step).collect()
}

/// Of two keys with one name, harnesses read the last.
fn member(object: &CstObject, name: &str) -> Option<CstObjectProp> {
    object.properties().into_iter().rfind(|property| property.decoded_name().as_deref() == Some(name))
}

fn check(root: &CstObject, entry: &Entry) -> Result<(), Flaw> {
    let path = path_of(entry);
    for (depth, property) in walk(root, &path).iter().enumerate() {
        let (fits, wanted) = if depth + 1 == path.len() && is_in_list(entry) {
            (property.array_value().is_some(), "a list")
        } else {
            (property.object_value().is_some(), "an object")
        };
        if !fits {
            return Err(misfit(property.value(), &format!("`{}`", path[..=depth].join(".")), wanted));
        }
    }
    Ok(())
}

fn misfit(node: Option<CstNode>, what: &str, wanted: &str) -> Flaw {
    let line_ends = |node: &CstNode| -> usize {
        node.previous_siblings().map(|sibling| sibling.to_string().matches('\n').count()).sum()
    };
    let lineage = std::iter::successors(node, |node| node.parent().map(CstNode::from));
    let line = 1 + lineage.map(|node| line_ends(&node)).sum::<usize>() as u32;
    Flaw { line, message: format!("{what} must be {wanted}") }
}

fn add(root: &CstObject, entry: &Entry) {
    let path = path_of(entry);
    match entry {
        Entry::Required { name, value } => drop(member_or(root, name, input(value))),
        Entry::Server { value, .. } => add_server(&object_at(root, &path), value),
        Entry::Hook { value, .. } => {
            let list = list_at(root, &path);
            let own = list.elements().iter().flat_map(handlers).collect::<Vec<_>>();
            let commands = own.iter().filter_map(|handler| member(&handler.as_object()?, "command"));
            let wanted = value.get("command").unwrap_or(&value["hooks"][0]["command"]);
            for command in commands {
                let text = command.value().and_then(|text| text.to_serde_value()).unwrap_or_default();
                if text != *wanted && text.as_str().is_some_and(is_replaceable) {
                    command.set_value(input(wanted));
                }
            }
            // Last, since Codex remembers its approvals by position.
            if !own.iter().any(is_our_handler) {
                list.append(input(value));
            }
        }
        Entry::Item { text, .. } => {
            let list = list_at(root, &path);
            // A list that we begin gets a line for each item. The user's keeps its layout.
            if list.elements().is_empty() {
                list.ensure_multiline();
            }
            if !list.elements().iter().any(|item| is_text(item, text)) {
                list.append(text.into());
            }
        }
    }
}

fn add_server(servers: &CstObject, value: &Value) {
    let property = member_or(servers, "lspsteer", input(value));
    // The user's own way to run it, with a path or variables, stays.
    let own = property.value().and_then(|node| node.to_serde_value()).unwrap_or_default();
    let (words, wanted) = (words_of(&own), words_of(value));
    let runs_us = ["lspsteer", "mcp"].iter().all(|word| words.concat().contains(word));
    // The words that find a project's own lspsteer end with those that `init` wrote before it had one.
    let is_outdated = wanted.len() > words.len() && wanted.ends_with(&words);
    let server = property.object_value_or_set();
    for (name, value) in value.as_object().into_iter().flatten() {
        let property = member_or(&server, name, input(value));
        if !runs_us || (is_outdated && ["command", "args"].contains(&name.as_str())) {
            property.set_value(input(value));
        }
    }
}

/// The program and the arguments of a server or a hook.
fn words_of(entry: &Value) -> Vec<&str> {
    let values = [&entry["command"], &entry["args"]].into_iter();
    let words = values.flat_map(|value| value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice));
    words.filter_map(Value::as_str).collect()
}

/// Adds the member, with `default` as its value, if it is missing.
fn member_or(object: &CstObject, name: &str, default: CstInputValue) -> CstObjectProp {
    member(object, name).unwrap_or_else(|| object.append(name, default))
}

/// Makes whatever is missing along `path`.
fn object_at(root: &CstObject, path: &[&str]) -> CstObject {
    let mut object = root.clone();
    for name in path {
        object = member_or(&object, name, CstInputValue::Object(Vec::new())).object_value_or_set();
    }
    object
}

fn list_at(root: &CstObject, path: &[&str]) -> CstArray {
    let (name, parents) = path.split_last().expect("a list has a name");
    member_or(&object_at(root, parents), name, CstInputValue::Array(Vec::new())).array_value_or_set()
}

fn remove(root: &CstObject, entry: &Entry) {
    let path = path_of(entry);
    let properties = walk(root, &path);
    let Some(holder) = properties.last().filter(|_| properties.len() == path.len()) else { return };
    let items = holder.array_value().map(|list| list.elements()).unwrap_or_default();
    let ours: Vec<CstNode> = match entry {
        Entry::Required { .. } => Vec::new(),
        Entry::Server { .. } => holder
            .object_value()
            .and_then(|servers| member(&servers, "lspsteer"))
            .map(Into::into)
            .into_iter()
            .collect(),
        Entry::Item { text, .. } => items.into_iter().filter(|item| is_text(item, text)).collect(),
        Entry::Hook { .. } => items.iter().flat_map(our_part).collect(),
    };
    if ours.is_empty() {
        return;
    }
    ours.into_iter().for_each(CstNode::remove);
    for property in properties.into_iter().rev() {
        let is_empty = |node: CstNode| node.children_exclude_trivia_and_tokens().is_empty();
        if !property.value().is_some_and(is_empty) || has_comment(property.children()) {
            return;
        }
        property.remove();
    }
}

/// A whole group if every handler in it is ours.
fn our_part(item: &CstNode) -> Vec<CstNode> {
    let (ours, others): (Vec<_>, Vec<_>) = handlers(item).into_iter().partition(is_our_handler);
    if others.is_empty() && !ours.is_empty() { vec![item.clone()] } else { ours }
}

/// Cursor lists handlers; the others list groups of them.
fn handlers(item: &CstNode) -> Vec<CstNode> {
    let group = item.as_object().and_then(|group| member(&group, "hooks")?.array_value());
    group.map_or_else(|| vec![item.clone()], |handlers| handlers.elements())
}

fn is_our_handler(handler: &CstNode) -> bool {
    is_our_command(&words_of(&handler.to_serde_value().unwrap_or_default()).join(" "))
}

fn is_text(node: &CstNode, text: &str) -> bool {
    node.to_serde_value().is_some_and(|value| value == text)
}

fn has_comment(nodes: Vec<CstNode>) -> bool {
    nodes.iter().any(|node| node.is_comment() || has_comment(node.children()))
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => text.into(),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(fields) => {
            CstInputValue::Object(fields.iter().map(|(name, value)| (name.clone(), input(value))).collect())
        }
    }
}
