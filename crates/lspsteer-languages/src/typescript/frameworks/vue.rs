//! The scripts that run inside vue-tsc and tsserver for a Vue project.

use std::path::Path;
use std::{fs, io};

use camino::Utf8PathBuf;
use lspsteer_os::Command;

use crate::typescript::server::Plugin;

pub(in crate::typescript) const PLUGIN: Plugin = Plugin {
    name: "lspsteer-vue",
    script: include_str!("vue-plugin.js"),
    extension: "vue",
    prepare: keep_global_types_in,
};

/// Has vue-tsc write its own types to `folder`, and not among the project's packages.
pub(in crate::typescript) fn keep_global_types_in(folder: &Path, command: &mut Command) -> io::Result<()> {
    let folder = folder.join("global-types");
    let _ = fs::remove_dir_all(&folder);
    fs::create_dir(&folder)?;
    let script = folder.join("preload.cjs");
    fs::write(&script, include_str!("vue-global-types.js"))?;
    let quoted = script.to_string_lossy().replace('\\', "\\\\").replace('"', "\\\"");
    *command.environment.entry("NODE_OPTIONS".to_owned()).or_default() += &format!(" --require \"{quoted}\"");
    Ok(())
}

/// The file behind one that vue-tsc lists. `None` for its own types, which each run makes anew.
pub(in crate::typescript) fn real_file(listed: Utf8PathBuf) -> Option<Utf8PathBuf> {
    // Version 1 lists the script that it makes of a component.
    let component = listed.with_extension("");
    if component.extension() == Some("vue") && !listed.exists() {
        return Some(component);
    }
    let is_own = ["/node_modules/.vue-global-types/", "__VLS_"]
        .iter()
        .any(|sign| lspsteer_os::with_slashes(listed.as_str()).contains(sign));
    (!is_own).then_some(listed)
}
