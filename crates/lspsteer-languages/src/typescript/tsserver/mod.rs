//! tsserver, the server of TypeScript 6 and earlier. It has a protocol of its own, into which LSP is translated.

mod documents;
mod edits;
mod places;
pub(super) mod pnp;
mod prose;
mod questions;
mod requests;
mod translator;
mod watchers;

use std::{fs, io};

use serde_json::json;

use self::translator::Translator;
use super::server::{Plugin, Tools};
use crate::server::Start;

/// The `scriptKind` of a file whose language a plugin decides.
const DEFERRED: u8 = 7;

/// Sets up the start of a tsserver.
pub(super) fn prepare(start: &mut Start<'_>, tools: &Tools) -> io::Result<()> {
    let private = &start.workspace.private;
    let cancelled = private.join("cancelled");
    fs::create_dir_all(&cancelled)?;
    let additions = &mut start.additions;
    if let Some(packed) = &tools.packed {
        (start.command.program, start.command.folder) = (packed.node.clone(), start.workspace.root.clone());
        additions.arguments = packed.arguments("tsserver");
    }
    // tsserver takes the first `*` for the number of a request, and refuses a name that has two.
    if !cancelled.as_str().contains('*') {
        additions.arguments.extend(["--cancellationPipeName".to_owned(), format!("{cancelled}/*")]);
    }
    if takes_watch_events(tools) {
        additions.arguments.push("--canUseWatchEvents".to_owned());
    }
    if let Some(Plugin { name, script, extension, prepare }) = tools.plugin {
        let package = private.join("node_modules").join(name);
        fs::create_dir_all(&package)?;
        fs::write(package.join("index.js"), script)?;
        prepare(package.as_std_path(), &mut start.command)?;
        let arguments = ["--globalPlugins", name, "--pluginProbeLocations", private.as_str()];
        additions.arguments.extend(arguments.map(str::to_owned));
        let kind =
            json!({"extension": format!(".{extension}"), "scriptKind": DEFERRED, "isMixedContent": false});
        additions.initialization_options.insert("configure".into(), json!({"extraFileExtensions": [kind]}));
    }
    additions.dialect = Some(Box::new(Translator::new(start.workspace.root.clone(), cancelled)));
    Ok(())
}

/// Versions 5.3 to 5.4.3 take them in another form.
fn takes_watch_events(tools: &Tools) -> bool {
    tools.is_at_least([5, 4, 4])
}
