//! How a harness's config runs lspsteer: from `PATH`, or as a dependency of the project.

use camino::{Utf8Path, Utf8PathBuf};

/// The same everywhere, since Cursor also runs Claude Code's hooks and merges only identical commands.
///
/// It is committed, so it has to end with status 0 in any shell, with or without lspsteer. To sh and fish, `true` gets
/// one string. To PowerShell and cmd, `\"` ends that string: each runs its own part of it and exits. Cursor appends a
/// here-document, so sh's part is last and is one command. Cursor also wants JSON from a hook that succeeds.
const FOR_OTHER_SHELLS: &str = r#"true "\"; lspsteer hook; exit 0 # & lspsteer hook & exit 0 "; "#;
/// The agent that needs this runs it in sh, and its user has lspsteer.
pub(crate) const USER_COMMAND: &str = "{ lspsteer hook --user || true; }";
/// What 0.1.0 committed. fish and PowerShell cannot parse it.
const OLD_COMMAND: &str = "{ lspsteer hook || true; }";

/// Where package managers put the program itself. npm's `.bin` has only a launcher, which takes a start of Node.
/// The first leads through pnpm's link too. The second is Yarn's, under Plug'n'Play.
const PINNED_PLACES: [&str; 4] = [
    "node_modules/lspsteer/../@lspsteer/*/bin/lspsteer",
    ".yarn/unplugged/@lspsteer-*/*/*/*/bin/lspsteer",
    ".venv/bin/lspsteer",
    "venv/bin/lspsteer",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Program {
    OnPath,
    /// The project's own, or else the one on `PATH`.
    Pinned,
    /// A plugin's launcher, below this placeholder for the plugin's folder.
    InPlugin(&'static str),
}

impl Program {
    /// Whether a file's text runs lspsteer as [`Program::Pinned`] does.
    pub fn is_pinned_in(text: &str) -> bool {
        text.contains(PINNED_PLACES[0])
    }

    pub fn hook_command(self) -> String {
        match self {
            Self::OnPath => format!("{FOR_OTHER_SHELLS}sh -c 'if ! lspsteer hook; then echo {{}}; fi'"),
            // The agent may have moved to a stranger's repository, so the search begins where it was started.
            Self::Pinned => {
                format!(
                    "{FOR_OTHER_SHELLS}sh -c '{} || echo {{}}'",
                    search("${CLAUDE_PROJECT_DIR:-.}", "hook")
                )
            }
            Self::InPlugin(folder) => {
                format!(r#"sh -c 'sh "$0" hook --plugin || echo {{}}' "{folder}/bin/lspsteer""#)
            }
        }
    }

    /// The words that stand for `lspsteer` before its arguments. In sh, `d=` and `folder` give a folder in the project.
    pub(crate) fn words(self, folder: &str) -> Vec<String> {
        match self {
            Self::OnPath => vec!["lspsteer".into()],
            Self::Pinned => vec!["sh".into(), "-c".into(), search(folder, r#""$@""#), "lspsteer".into()],
            Self::InPlugin(plugin) => vec!["sh".into(), format!("{plugin}/bin/lspsteer")],
        }
    }

    /// The words that start the MCP server in the project.
    pub(crate) fn server_words(self) -> Vec<String> {
        self.words(".").into_iter().chain(["mcp".into()]).collect()
    }
}

/// The programs that the project around `folder` has among its dependencies, the nearest first.
pub fn pinned_programs(folder: &Utf8Path) -> Vec<Utf8PathBuf> {
    let top = folder.ancestors().position(|above| above.join(".git").exists()).unwrap_or(usize::MAX);
    let patterns = folder.ancestors().take(top.saturating_add(1)).flat_map(|above| {
        PINNED_PLACES.map(|place| format!("{}/{place}", glob::Pattern::escape(above.as_str())))
    });
    let found = patterns.flat_map(|pattern| glob::glob(&pattern).into_iter().flatten().flatten());
    let is_usable = |program: &Utf8PathBuf| {
        lspsteer_os::is_executable(program) && lspsteer_os::is_owned_like(program, folder)
    };
    found.filter_map(|program| program.try_into().ok()).filter(is_usable).collect()
}

/// Whether a hook's command is lspsteer's and does nothing else, however the user has spelled it.
pub fn is_our_command(command: &str) -> bool {
    if [Program::OnPath, Program::Pinned].iter().any(|program| program.hook_command() == command) {
        return true;
    }
    let command = command.trim().trim_matches(['{', '}', ';', ' ']);
    let command = command.trim_end_matches("|| true").trim_end().trim_end_matches("--user").trim_end();
    let program = command.strip_suffix(" hook").unwrap_or_default().trim_matches(['"', '\'']);
    program == "lspsteer" || (program.ends_with("/lspsteer") && !program.contains([';', '&', '|', '\n']))
}

/// Whether `init` wrote this command, and may put another in its place.
pub fn is_replaceable(command: &str) -> bool {
    command == OLD_COMMAND || command == Program::OnPath.hook_command()
}

/// A script for sh that does what `pinned_programs` does. A folder can hold the packages of several platforms, so a
/// program that fails gives way to the next.
fn search(folder: &str, arguments: &str) -> String {
    let places = PINNED_PLACES.map(|place| format!(r#""$d"/{place}"#)).join(" ");
    format!(
        r#"d={folder}; while [ -d "$d" ]; do for p in {places}; do [ -x "$p" ] && "$p" {arguments} && exit; done; [ -e "$d/.git" -o "$d" -ef / ] && break; d=$d/..; done; lspsteer {arguments}"#
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_that_does_more_than_call_lspsteer_is_the_users() {
        for command in ["lspsteer hook", "{ lspsteer hook --user || true; }", "'/my tools/lspsteer' hook"] {
            assert!(is_our_command(command), "{command}");
        }
        for command in
            ["fmt && lspsteer hook", "fmt; ./lspsteer hook", "lspsteer hook | tee log", "lspsteer check"]
        {
            assert!(!is_our_command(command), "{command}");
        }
    }
}
