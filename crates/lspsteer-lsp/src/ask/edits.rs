//! Questions whose answers are edits: renames, moves and code actions. Nothing here applies one.

use std::sync::Arc;

use lspsteer_core::lookup::edits::{Edit, TextEdit};
use lspsteer_core::{Diagnostic, Position, Range, RelPath, Severity, quote};
use serde_json::{Value, json};

use super::{Action, AskError, Asked, Asker, items, string};
use crate::uri;

/// What the server sent for the action.
fn offer(action: &Action) -> &Value {
    action.offer.downcast_ref().unwrap_or(&Value::Null)
}

/// What the action would insert, as far as the server has said already.
pub(super) fn inserted_text(action: &Action) -> String {
    let edit = &offer(action)["edit"];
    let by_file = edit["changes"].as_object().into_iter().flat_map(|changes| changes.values());
    let lists = by_file.chain(items(&edit["documentChanges"]).iter().map(|change| &change["edits"]));
    lists.flat_map(items).map(|edit| string(&edit["newText"])).collect()
}

impl Asker<'_> {
    pub(super) async fn rename(&self, path: &RelPath, position: Position, new_name: &str) -> Asked<Edit> {
        let mut params = self.at(path, position);
        params["newName"] = json!(new_name);
        self.edit(&self.request("textDocument/rename", params).await?)
    }

    /// What must change, in other files and in this one, when it moves. The move itself is not in the edit.
    pub(super) async fn before_move(&self, from: &RelPath, to: &RelPath) -> Asked<Edit> {
        let params = json!({"files": [{"oldUri": self.session.uri(from), "newUri": self.session.uri(to)}]});
        let known = Edit { moves: vec![(from.clone(), to.clone())], ..Edit::default() };
        let mut edit = self.extend(known, &self.request("workspace/willRenameFiles", params).await?)?;
        edit.moves.remove(0);
        Ok(edit)
    }

    /// The actions for a range that are edits. One that only an editor can run is left out.
    pub(super) async fn actions(&self, path: &RelPath, range: Range) -> Asked<Vec<Action>> {
        self.request_actions(path, range, json!({"diagnostics": []})).await
    }

    pub(super) async fn fixes(&self, path: &RelPath, diagnostic: &Diagnostic) -> Asked<Vec<Action>> {
        let Diagnostic { range, severity, source, code, message, .. } = diagnostic;
        let lines = self.lines(path);
        // What the server sent may carry its fixes. An error from another checker has to be spelled out.
        let sent = self.session.raw_diagnostics(path).into_iter().find(|sent| {
            self.range(&lines, &sent["range"]) == Some(*range)
                && string(&sent["message"]).lines().next() == message.lines().next()
        });
        let spelled = json!({
            "range": self.lsp_range(path, *range),
            "severity": if *severity == Severity::Error { 1 } else { 2 },
            "source": source,
            "code": code.parse::<i32>().map_or(json!(code), Value::from),
            "message": message,
        });
        self.request_actions(
            path,
            *range,
            json!({"diagnostics": [sent.unwrap_or(spelled)], "only": ["quickfix"]}),
        )
        .await
    }

    pub(super) async fn edit_of(&self, action: &Action) -> Asked<Edit> {
        match &offer(action)["edit"] {
            Value::Null => {
                self.edit(&self.request("codeAction/resolve", offer(action).clone()).await?["edit"])
            }
            edit => self.edit(edit),
        }
    }

    async fn request_actions(&self, path: &RelPath, range: Range, context: Value) -> Asked<Vec<Action>> {
        let (uri, range) = (self.session.uri(path), self.lsp_range(path, range));
        let params = json!({"textDocument": {"uri": uri}, "range": range, "context": context});
        let reply = self.request("textDocument/codeAction", params).await?;
        let usable = items(&reply).iter().filter(|offer| {
            offer["disabled"].is_null() && !(offer["edit"].is_null() && offer["data"].is_null())
        });
        let actions = usable.map(|offer| Action {
            title: quote(string(&offer["title"]), 200),
            kind: quote(string(&offer["kind"]), 60),
            is_preferred: offer["isPreferred"] == true,
            offer: Arc::new(offer.clone()),
        });
        Ok(actions.collect())
    }

    fn lsp_range(&self, path: &RelPath, range: Range) -> Value {
        let lines = self.lines(path);
        json!({"start": self.session.to_lsp(&lines, range.start), "end": self.session.to_lsp(&lines, range.end)})
    }

    fn edit(&self, reply: &Value) -> Asked<Edit> {
        self.extend(Edit::default(), reply)
    }

    /// Unlike other answers, an edit is refused whole if any part of it cannot be read.
    fn extend(&self, mut edit: Edit, reply: &Value) -> Asked<Edit> {
        let changes = items(&reply["documentChanges"]);
        for change in changes {
            let path = |key: &str| self.edited_path(string(&change[key]));
            match string(&change["kind"]) {
                "create" => edit.created.extend([path("uri")?]),
                "delete" => edit.deleted.extend([edit.origin(&path("uri")?)]),
                "rename" => edit.moves.push((path("oldUri")?, path("newUri")?)),
                _ => self.add_texts(&mut edit, string(&change["textDocument"]["uri"]), &change["edits"])?,
            }
        }
        for (uri, list) in reply["changes"].as_object().filter(|_| changes.is_empty()).into_iter().flatten() {
            self.add_texts(&mut edit, uri, list)?;
        }
        Ok(edit)
    }

    fn add_texts(&self, edit: &mut Edit, uri: &str, list: &Value) -> Asked<()> {
        let path = edit.origin(&self.edited_path(uri)?);
        let lines = self.lines(&path);
        let read = |item: &Value| {
            Some(TextEdit {
                range: self.range(&lines, &item["range"])?,
                text: item["newText"].as_str()?.to_owned(),
            })
        };
        let texts: Option<Vec<_>> = items(list).iter().map(read).collect();
        let unreadable =
            || AskError::Refused(format!("{} sent an edit that cannot be read", self.session.habits.name));
        edit.texts.entry(path).or_default().extend(texts.ok_or_else(unreadable)?);
        Ok(())
    }

    fn edited_path(&self, uri: &str) -> Asked<RelPath> {
        let path = uri::to_path(uri);
        let below = path.as_ref().and_then(|path| RelPath::below(&self.session.root, path));
        below.filter(|path| !path.is_root()).ok_or_else(|| {
            let name = quote(path.as_ref().map_or(uri, |path| path.as_str()), 300);
            AskError::Refused(format!("the edit would change {name}, which is outside the project"))
        })
    }
}
