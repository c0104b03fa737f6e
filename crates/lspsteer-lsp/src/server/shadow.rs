//! Points what was found for a project at a shadow of it, so that a baseline never sees the live tree.

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_os::Command;
use serde_json::Value;

use crate::discover::Tools;

pub(super) struct Redirect<'a> {
    pub(super) live: &'a Utf8Path,
    pub(super) shadow: &'a Utf8Path,
}

impl Redirect<'_> {
    pub(super) fn apply(
        &self,
        tools: &mut Tools,
        command: &mut Command,
        private: &Utf8Path,
    ) -> std::io::Result<()> {
        for path in tools.interpreter.iter_mut().chain(&mut tools.virtual_environment) {
            if let Some(moved) = self.moved(path).filter(|moved| moved.exists()) {
                *path = moved;
            }
        }
        if let Some(database) = &mut tools.database {
            *database = self.copy_database(database, private)?;
        }
        let variable = command.environment.get("PYTHONPATH").into_iter().flat_map(|list| list.split(':'));
        let variable = variable.map(|entry| self.moved(entry.into()).unwrap_or_else(|| entry.into()));
        let editable = tools.site_packages.iter().flat_map(|folder| editable_paths(folder));
        let entries: Vec<_> = variable
            .chain(editable.filter_map(|path| self.moved(&path)))
            .map(Utf8PathBuf::into_string)
            .collect();
        if !entries.is_empty() {
            command.environment.insert("PYTHONPATH".to_owned(), entries.join(":"));
        }
        Ok(())
    }

    fn moved(&self, path: &Utf8Path) -> Option<Utf8PathBuf> {
        Some(self.shadow.join(path.strip_prefix(self.live).ok()?))
    }

    /// `compile_commands.json` names files by absolute paths. `compile_flags.txt` counts from its own folder.
    fn copy_database(&self, database: &Utf8Path, private: &Utf8Path) -> std::io::Result<Utf8PathBuf> {
        let source =
            self.moved(database).filter(|moved| moved.is_file()).unwrap_or_else(|| database.to_owned());
        if source.extension() != Some("json") {
            return Ok(source);
        }
        let in_json = |path: &Utf8Path| Value::from(path.as_str()).to_string().trim_matches('"').to_owned();
        let (live, shadow) = (in_json(self.live), in_json(self.shadow));
        let text = std::fs::read_to_string(&source)?;
        let mut parts = text.split(&live);
        let mut copy = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            copy.extend([if part.starts_with(['/', '"', ' ', '\\']) { &shadow } else { &live }, part]);
        }
        let target = private.join("compile_commands.json");
        std::fs::write(&target, copy)?;
        Ok(target)
    }
}

/// The folders that editable installs add to the search path.
fn editable_paths(site_packages: &Utf8Path) -> Vec<Utf8PathBuf> {
    let entries = site_packages.read_dir_utf8().into_iter().flatten().flatten();
    let links = entries.filter(|entry| matches!(entry.path().extension(), Some("pth" | "egg-link")));
    let texts: Vec<_> = links.filter_map(|entry| std::fs::read_to_string(entry.path()).ok()).collect();
    texts.iter().flat_map(|text| text.lines()).map(|line| Utf8PathBuf::from(line.trim())).collect()
}
