//! What a repository's index and config say about its worktree.
//!
//! `folder` is always where the repository lies in the project, and is put in front of each path.

use std::collections::BTreeSet;
use std::process::Output;
use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_core::RelPath;
use lspsteer_os::{FileStamp, file_stamp};

use super::{Git, records};
use crate::root::{common_git_folder, git_folder};

const IGNORE_RULES_TIME: Duration = Duration::from_secs(2);

pub(crate) struct IgnoreConfig {
    pub(crate) excludes_file: Option<Utf8PathBuf>,
    pub(crate) ignores_case: bool,
    /// The config files that were read, and those that would be if they existed.
    pub(crate) sources: BTreeSet<Utf8PathBuf>,
}

impl Git {
    pub(crate) fn index_stamp(&self) -> Option<FileStamp> {
        file_stamp(&git_folder(&self.root)?.join("index"))
    }

    /// If git cannot tell which those are, every file that it tracks.
    pub(crate) fn tracked_although_ignored(&self, folder: &RelPath) -> Vec<RelPath> {
        let ignored =
            self.with_ignore_rules(&["ls-files", "-z", "--cached", "--ignored", "--exclude-standard"]);
        let output =
            ignored.map_or_else(|| self.run(&["ls-files", "-z"]).unwrap_or_default(), |output| output.stdout);
        records(&output).filter_map(|path| folder.join(path)).collect()
    }

    /// True also if git cannot tell.
    pub(crate) fn ignores(&self, path: &Utf8Path) -> bool {
        let output = self.with_ignore_rules(&["check-ignore", "--quiet", "--", path.as_str()]);
        output.is_none_or(|output| output.status.code() != Some(1))
    }

    /// Git waits for ever on a `.gitignore` that is a FIFO.
    fn with_ignore_rules(&self, arguments: &[&str]) -> Option<Output> {
        lspsteer_os::output_within(&mut self.command(arguments), IGNORE_RULES_TIME).ok()
    }

    /// The files below `inner` that git expects on disk.
    pub(crate) fn tracked_below(&self, folder: &RelPath, inner: &RelPath) -> Vec<RelPath> {
        let relative = inner.as_str()[folder.as_str().len()..].trim_start_matches('/');
        let output =
            self.run(&["--literal-pathspecs", "ls-files", "-z", "-t", "--", relative]).unwrap_or_default();
        let present = records(&output).filter(|record| !record.starts_with("S "));
        present.filter_map(|record| folder.join(record.get(2..)?)).filter(|path| path != inner).collect()
    }

    /// The files that a sparse checkout leaves out.
    pub(crate) fn left_out(&self, folder: &RelPath) -> anyhow::Result<BTreeSet<RelPath>> {
        let output = self.run(&["ls-files", "-z", "-t"])?;
        Ok(records(&output).filter_map(|record| folder.join(record.strip_prefix("S ")?)).collect())
    }

    pub(crate) fn ignore_config(&self) -> IgnoreConfig {
        let variable =
            |name| std::env::var(name).ok().filter(|value| !value.is_empty()).map(Utf8PathBuf::from);
        let home = variable("HOME").or_else(|| variable(lspsteer_os::HOME_VARIABLE));
        let user_folder = variable("XDG_CONFIG_HOME").or_else(|| Some(home.as_ref()?.join(".config")));
        let usual_sources = [
            variable("GIT_CONFIG_GLOBAL").or_else(|| Some(home.as_ref()?.join(".gitconfig"))),
            user_folder.as_ref().map(|folder| folder.join("git/config")),
            common_git_folder(&self.root).map(|git| git.join("config")),
            git_folder(&self.root).map(|git| git.join("config.worktree")),
        ];
        let mut config = IgnoreConfig {
            excludes_file: user_folder.map(|folder| folder.join("git/ignore")),
            ignores_case: false,
            sources: usual_sources.into_iter().flatten().collect(),
        };
        let expanded = |path: &str| match (path.strip_prefix("~/"), &home) {
            (Some(rest), Some(home)) => home.join(rest),
            _ => path.into(),
        };
        let listed = self.run(&["config", "--list", "--show-origin", "-z"]).unwrap_or_default();
        let listed = String::from_utf8_lossy(&listed);
        let mut fields = listed.split('\0');
        while let Some((origin, setting)) = fields.next().zip(fields.next()) {
            let file = origin.strip_prefix("file:").map(|file| self.root.join(file));
            match setting.split_once('\n').unwrap_or((setting, "true")) {
                ("core.excludesfile", "") => config.excludes_file = None,
                ("core.excludesfile", path) => config.excludes_file = Some(self.root.join(expanded(path))),
                ("core.ignorecase", value) => {
                    config.ignores_case = matches!(&*value.to_lowercase(), "true" | "yes" | "on" | "1");
                }
                (key, path) if key.starts_with("include") && key.ends_with(".path") => {
                    config
                        .sources
                        .extend(file.as_ref().map(|file| file.with_file_name("").join(expanded(path))));
                    if key.starts_with("includeif.onbranch:") {
                        config.sources.extend(git_folder(&self.root).map(|git| git.join("HEAD")));
                    }
                }
                _ => {}
            }
            config.sources.extend(file);
        }
        config
    }
}
