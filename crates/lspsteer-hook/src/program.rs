//! How a harness's config runs lspsteer: from `PATH`, or as a dependency of the project.

use camino::{Utf8Path, Utf8PathBuf};

const IN_CMD: &str = "lspsteer hook 2>nul";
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
/// The same on Windows, where `..` does not lead through a link, and cmd has no patterns. Each lacks its `.exe`.
const WINDOWS_PLACES: [&str; 4] = [
    "node_modules/@lspsteer/win32-x64/bin/lspsteer",
    "node_modules/.pnpm/node_modules/@lspsteer/win32-x64/bin/lspsteer",
    ".venv/Scripts/lspsteer",
    "venv/Scripts/lspsteer",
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

    /// The same in every harness, since Cursor also runs Claude Code's hooks and merges only identical commands.
    /// Cursor also wants JSON from a hook that succeeds.
    pub fn hook_command(self) -> String {
        match self {
            Self::OnPath => {
                for_every_shell(&in_powershell(""), IN_CMD, "if ! lspsteer hook; then echo {}; fi")
            }
            // The agent may have moved to a stranger's repository, so the search begins where it was started.
            Self::Pinned => for_every_shell(
                &in_powershell(&search_in_powershell()),
                &search_in_cmd(),
                &format!("{} hook || echo {{}}", search("${CLAUDE_PROJECT_DIR:-.}", "hook")),
            ),
            Self::InPlugin(folder) => {
                format!(r#"sh -c 'sh "$0" hook --plugin || echo {{}}' "{folder}/bin/lspsteer""#)
            }
        }
    }

    /// The words that stand for `lspsteer` before its arguments. In sh, `d=` and `folder` give a folder in the project.
    pub(crate) fn words(self, folder: &str) -> Vec<String> {
        match self {
            Self::OnPath => vec!["lspsteer".into()],
            // Windows has no sh on `PATH`, but its git brings one, and runs an alias there with the arguments added.
            Self::Pinned => {
                let alias = format!(r#"alias.lspsteer=!cd "./$GIT_PREFIX"; {}"#, search(folder, r#""$@""#));
                vec!["git".into(), "-c".into(), alias, "lspsteer".into()]
            }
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
    let in_folder = |above: &Utf8Path| {
        let patterns =
            PINNED_PLACES.map(|place| format!("{}/{place}", glob::Pattern::escape(above.as_str())));
        let found =
            patterns.into_iter().flat_map(|pattern| glob::glob(&pattern).into_iter().flatten().flatten());
        found
            .filter_map(|program| program.try_into().ok())
            .chain(WINDOWS_PLACES.map(|place| above.join(place)))
    };
    let found = folder.ancestors().take(top.saturating_add(1)).flat_map(in_folder);
    let programs = found.filter_map(|program| lspsteer_os::program_at(&program));
    programs.filter(|program| lspsteer_os::is_owned_like(program, folder)).collect()
}

/// Whether a hook's command is lspsteer's and does nothing else, however the user has spelled it.
pub fn is_our_command(command: &str) -> bool {
    if [Program::OnPath, Program::Pinned].iter().any(|program| program.hook_command() == command) {
        return true;
    }
    let command = command.trim().trim_matches(['{', '}', ';', ' ']);
    let command = command.trim_end_matches("|| true").trim_end().trim_end_matches("--user").trim_end();
    let program = command.strip_suffix(" hook").unwrap_or_default().trim_matches(['"', '\'']);
    let program = program.trim_end_matches(".exe").replace('\\', "/");
    program == "lspsteer" || (program.ends_with("/lspsteer") && !program.contains([';', '&', '|', '\n']))
}

/// Whether `init` wrote this command, and may put another in its place.
pub fn is_replaceable(command: &str) -> bool {
    command == OLD_COMMAND || command == Program::OnPath.hook_command()
}

/// A committed command has to end with status 0 in any shell, with or without lspsteer. Each shell runs its own part,
/// and takes the others' for text:
///
/// - To sh and fish, `\"` is inside a string, so `echo` gets everything before their part.
/// - To PowerShell, `"\"` and `'\"'` are whole strings. It exits after its part.
/// - To cmd, every `"` begins or ends a string, and only its part is outside one.
///
/// So the first two parts may have no `"`, backtick, `$(` or `%`. Cursor appends a here-document, so sh's is last and is
/// one command. On Windows it puts the line between braces, so there is no comment.
fn for_every_shell(powershell: &str, cmd: &str, sh: &str) -> String {
    format!(
        r#"echo "\"'\"' >$null 2>&1; {powershell}; exit 0; '\" >nul & {cmd} & exit 0 \"'; echo "\" >/dev/null; sh -c '{sh}'"#
    )
}

/// `search` may put programs in `$l`. npm's `lspsteer.ps1` is passed over, since scripts are forbidden by default.
///
/// Cursor pipes the payload to the line's first command, so it is read again. The name `$input` would make PowerShell
/// take every other harness's payload, and decode it in an old code page.
fn in_powershell(search: &str) -> String {
    format!(
        "try {{$l=@(); {search}$p=($l+@(gcm lspsteer -Type Application -ea 0))[0]; \
         if ($MyInvocation.ExpectingInput) {{$i=gv input -ValueOnly; $i.Reset(); $i|&$p hook}} else {{&$p hook}}}} catch {{'{{}}'}}"
    )
}

fn search_in_powershell() -> String {
    let places = WINDOWS_PLACES.map(|place| format!("'{place}.exe'")).join(",");
    format!(
        "$d=[IO.Path]::Combine($PWD.ProviderPath,[string]$env:CLAUDE_PROJECT_DIR); \
         while ($d) {{foreach ($p in {places}) {{if ([IO.File]::Exists($d+'/'+$p)) {{$l+=$d+'/'+$p}}}}; \
         if (Test-Path -LiteralPath ($d+'/.git')) {{break}}; $d=[IO.Path]::GetDirectoryName($d)}}; "
    )
}

/// Only in the folder that the hook runs in.
fn search_in_cmd() -> String {
    let places = WINDOWS_PLACES.map(|place| format!("{}.exe", place.replace('/', "\\")));
    format!("({}{IN_CMD})", places.map(|place| format!("if exist {place} ({place} hook) else ")).concat())
}

/// A script for sh that does what `pinned_programs` does, and ends with the name of the program on `PATH`.
/// A folder can hold the packages of several platforms, so a program that fails gives way to the next.
fn search(folder: &str, arguments: &str) -> String {
    // Git Bash adds the `.exe`.
    let places = PINNED_PLACES.iter().chain(&WINDOWS_PLACES[1..]).map(|place| format!(r#""$d"/{place}"#));
    let places = Vec::from_iter(places).join(" ");
    format!(
        r#"d={folder}; while [ -d "$d" ]; do for p in {places}; do [ -x "$p" ] && "$p" {arguments} && exit; done; [ -e "$d/.git" -o "$d" -ef / ] && break; d=$d/..; done; lspsteer"#
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_that_does_more_than_call_lspsteer_is_the_users() {
        for command in [
            "lspsteer hook",
            "{ lspsteer hook --user || true; }",
            "'/my tools/lspsteer' hook",
            r"C:\bin\lspsteer.exe hook",
        ] {
            assert!(is_our_command(command), "{command}");
        }
        for command in
            ["fmt && lspsteer hook", "fmt; ./lspsteer hook", "lspsteer hook | tee log", "lspsteer check"]
        {
            assert!(!is_our_command(command), "{command}");
        }
    }
}
