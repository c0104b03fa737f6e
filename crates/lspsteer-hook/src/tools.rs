//! Works out what a tool call may write. A tool that we do not know may write anywhere.

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_core::ContentHash;
use lspsteer_os::native;

use crate::event::{Call, Writes};
use crate::payload::Payload;
use crate::shell;

/// What the harnesses call their shell tool. Each has the text in `command`.
const SHELLS: [&str; 7] =
    ["Bash", "bash", "PowerShell", "powershell", "Shell", "run_shell_command", "run_in_terminal"];

/// One harness's tools.
pub(crate) struct Tools {
    /// Those that write one file, each with the input field that names it.
    pub(crate) editors: &'static [(&'static str, &'static str)],
    /// The input field of `apply_patch` that holds the patch.
    pub(crate) patch_field: Option<&'static str>,
    /// The input field that gives a command a working folder of its own.
    pub(crate) folder_field: Option<&'static str>,
    /// The names, between spaces, of those that write no source. A tool that runs a subagent is
    /// one of them, since the subagent's own calls are reported.
    pub(crate) readers: &'static str,
    /// What the harness puts before the name of one of our MCP tools.
    pub(crate) own_prefixes: &'static [&'static str],
}

impl Tools {
    /// The call in the fields `tool_name` and `tool_input`, which most harnesses share.
    pub(crate) fn call_in(&self, payload: &Payload, id_field: &str, folder: &Utf8Path) -> Option<Call> {
        self.call(&payload.text("tool_name")?, &payload.object("tool_input"), payload.text(id_field), folder)
    }

    /// `None` for a tool that cannot write.
    pub(crate) fn call(
        &self,
        name: &str,
        input: &Payload,
        id: Option<String>,
        folder: &Utf8Path,
    ) -> Option<Call> {
        let own = self.own_prefixes.iter().find_map(|prefix| name.strip_prefix(prefix));
        if own == Some("typecheck_scope") {
            return Some(Call {
                id: id.unwrap_or_default(),
                writes: Writes::Nothing,
                outlives_its_end: false,
                takes_from_git: false,
            });
        }
        let command = input.text("command").filter(|_| SHELLS.contains(&name));
        if own.is_some_and(|own| lspsteer_mcp::read_only_tools().any(|tool| tool == own))
            || self.readers.split_whitespace().any(|reader| reader == name)
            || command.as_deref().is_some_and(shell::cannot_write)
        {
            return None;
        }
        let files = self.named_files(name, input);
        // Harnesses expand these spellings, each in its own way.
        let is_plain = |file: &String| !["~", "@", "file:"].iter().any(|start| file.starts_with(start));
        let writes = if !files.is_empty() && files.iter().all(is_plain) {
            Writes::Files(files.iter().map(|file| folder.join(native(file.into()))).collect())
        } else {
            let own_folder = self.folder_field.and_then(|field| input.text(field));
            Writes::Anywhere(
                own_folder.map_or_else(|| folder.to_owned(), |own| folder.join(native(own.into()))),
            )
        };
        let takes_from_git = command.as_deref().is_some_and(shell::takes_from_git);
        let outlives_its_end = command.is_some_and(|command| {
            ["run_in_background", "is_background", "isBackground", "detach"]
                .iter()
                .any(|field| input.is_true(field))
                || input.is("mode", "async")
                || shell::leaves_running(&command)
        });
        Some(Call {
            id: id.unwrap_or_else(|| stable_id(name, input, &writes)),
            writes,
            outlives_its_end,
            takes_from_git,
        })
    }

    fn named_files(&self, name: &str, input: &Payload) -> Vec<String> {
        if let Some(field) = self.patch_field.filter(|_| name == "apply_patch") {
            return patched_files(&input.text(field).unwrap_or_default());
        }
        let editor = self.editors.iter().find(|(editor, _)| *editor == name);
        editor.and_then(|(_, field)| input.text(field)).into_iter().collect()
    }
}

fn patched_files(patch: &str) -> Vec<String> {
    let headers = ["*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:"];
    let file = |line: &str| {
        headers.iter().find_map(|header| Some(line.trim().strip_prefix(header)?.trim().to_owned()))
    };
    patch.lines().filter_map(file).collect()
}

/// An edit's text is left out, since the user or the harness may correct it while the call runs.
fn stable_id(name: &str, input: &Payload, writes: &Writes) -> String {
    let subject = match writes {
        Writes::Files(files) => files.iter().map(Utf8PathBuf::to_string).collect(),
        Writes::Anywhere(_) | Writes::Nothing => input.fingerprint(),
    };
    ContentHash::of(format!("{name} {subject}").as_bytes()).to_string()
}
