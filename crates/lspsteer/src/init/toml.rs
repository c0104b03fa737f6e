//! Merges our entries into TOML, keeping the user's comments, order and spacing.

use std::time::Duration;

use lspsteer_hook::program::is_our_command;
use toml_edit::{
    Array, ArrayOfTables, Document, DocumentMut, Item, RawString, Table, TableLike, Value, value,
};

use super::line_ends::with_line_ends_of;
use super::merge::{Direction, Flaw};

/// Codex's `[mcp_servers.lspsteer]`.
pub(super) fn edit_server(
    text: &str,
    words: &[String],
    forwarded_variables: &[&str],
    direction: Direction,
) -> Result<String, Flaw> {
    let mut document = parse(text, "mcp_servers", "a table", Item::is_table_like)?;
    let server = document.get("mcp_servers").and_then(|servers| servers.get("lspsteer"));
    let is_outdated = words[0] != "lspsteer" && server.is_some_and(is_plain);
    match (direction, server.is_some()) {
        (Direction::Add, false) => add_server(&mut document, text, words, forwarded_variables),
        (Direction::Add, true) if is_outdated => set_words(&mut document["mcp_servers"]["lspsteer"], words),
        (Direction::Remove, true) => remove_server(&mut document),
        _ => return Ok(text.to_owned()),
    }
    Ok(with_line_ends_of(text, &document.to_string()))
}

/// Kimi's `[[hooks]]`.
pub(super) fn edit_hooks(
    text: &str,
    command: &str,
    events: &[(&str, Duration)],
    direction: Direction,
) -> Result<String, Flaw> {
    let mut document =
        parse(text, "hooks", "a list", |hooks| hooks.is_array() || hooks.is_array_of_tables())?;
    let unchanged = document.to_string();
    if direction == Direction::Remove {
        remove_hooks(&mut document);
    } else {
        for (event, timeout) in events {
            add_hook(&mut document, text, event, command, *timeout);
        }
    }
    let edited = document.to_string();
    Ok(if edited == unchanged { text.to_owned() } else { with_line_ends_of(text, &edited) })
}

fn add_server(document: &mut DocumentMut, text: &str, words: &[String], forwarded_variables: &[&str]) {
    let mut server = Item::Table(last_table(document, "mcp_servers", text));
    set_words(&mut server, words);
    server["env_vars"] = value(Array::from_iter(forwarded_variables.iter().copied()));
    servers(document).insert("lspsteer", server);
}

fn set_words(server: &mut Item, words: &[String]) {
    server["command"] = value(&words[0]);
    server["args"] = value(Array::from_iter(&words[1..]));
}

/// Whether it is as `init` writes it for a project with no lspsteer of its own.
fn is_plain(server: &Item) -> bool {
    let arguments = server.get("args").and_then(Item::as_array);
    server.get("command").and_then(Item::as_str) == Some("lspsteer")
        && arguments.is_some_and(|arguments| arguments.iter().map(Value::as_str).eq([Some("mcp")]))
}

fn remove_server(document: &mut DocumentMut) {
    let removed = servers(document).remove("lspsteer");
    keep_comments(document, removed.as_ref().and_then(Item::as_table));
}

fn servers(document: &mut DocumentMut) -> &mut dyn TableLike {
    let mut implicit = Table::new();
    implicit.set_implicit(true);
    let servers = document.entry("mcp_servers").or_insert(Item::Table(implicit));
    servers.as_table_like_mut().expect("`parse` saw that it is a table")
}

fn add_hook(document: &mut DocumentMut, text: &str, event: &str, command: &str, timeout: Duration) {
    let listed = (0..).map_while(|index| document.get("hooks")?.get(index));
    let is_for_event = |hook: &dyn TableLike| hook.get("event").and_then(Item::as_str) == Some(event);
    if listed.filter_map(Item::as_table_like).any(|hook| is_ours(hook) && is_for_event(hook)) {
        return;
    }
    let mut hook = last_table(document, "hooks", text);
    hook["event"] = value(event);
    hook["command"] = value(command);
    hook["timeout"] = value(timeout.as_secs().cast_signed());
    match document.entry("hooks").or_insert(Item::ArrayOfTables(ArrayOfTables::new())) {
        Item::ArrayOfTables(hooks) => hooks.push(hook),
        Item::Value(Value::Array(hooks)) => hooks.push(hook.into_inline_table()),
        _ => {}
    }
}

fn remove_hooks(document: &mut DocumentMut) {
    let mut removed = Vec::new();
    match document.get_mut("hooks") {
        Some(Item::ArrayOfTables(hooks)) => {
            removed.extend(hooks.iter().filter(|hook| is_ours(*hook)).cloned());
            hooks.retain(|hook| !is_ours(hook));
        }
        Some(Item::Value(Value::Array(hooks))) => {
            hooks.retain(|hook| !hook.as_inline_table().is_some_and(|hook| is_ours(hook)));
        }
        _ => {}
    }
    removed.iter().rev().for_each(|hook| keep_comments(document, Some(hook)));
}

fn is_ours(hook: &dyn TableLike) -> bool {
    hook.get("command").and_then(Item::as_str).is_some_and(is_our_command)
}

fn parse(text: &str, key: &str, wanted: &str, fits: impl Fn(&Item) -> bool) -> Result<DocumentMut, Flaw> {
    let flaw = |span: Option<std::ops::Range<usize>>, message: &str| {
        Flaw::at(text, span.unwrap_or_default().start, message)
    };
    let document = Document::parse(text).map_err(|error| flaw(error.span(), error.message()))?;
    match document.get_key_value(key) {
        Some((name, item)) if !fits(item) => Err(flaw(name.span(), &format!("`{key}` must be {wanted}"))),
        _ => Ok(document.into_mut()),
    }
}

/// A table to go in `parent`, at the end of the file. The comments there stay above it.
fn last_table(document: &mut DocumentMut, parent: &str, text: &str) -> Table {
    let mut table = Table::new();
    let goes_inline = document.get(parent).is_some_and(Item::is_value);
    if !text.is_empty() && !goes_inline {
        let comments = document.trailing().as_str().unwrap_or_default();
        table.decor_mut().set_prefix(format!("{comments}\n"));
        document.set_trailing("");
    }
    table.set_position(Some(isize::MAX));
    table
}

/// The comments above a table go with it, though they are the user's.
fn keep_comments(document: &mut DocumentMut, removed: Option<&Table>) {
    let above =
        removed.and_then(|table| table.decor().prefix()).and_then(RawString::as_str).unwrap_or_default();
    let above = above.replace("\r\n", "\n");
    let kept =
        above.strip_suffix('\n').filter(|rest| rest.is_empty() || rest.ends_with('\n')).unwrap_or(&above);
    let trailing = format!("{kept}{}", document.trailing().as_str().unwrap_or_default());
    document.set_trailing(trailing);
}
