//! Python's environments and caches, and the files through which an editable install leads to the project.

use camino::Utf8Path;
use lspsteer_checker::{PackageLayout, Redirection, ToolFolders};

pub(crate) struct PythonFolders;

impl ToolFolders for PythonFolders {
    fn is_cache(&self, folder_name: &str) -> bool {
        ["__pycache__", ".mypy_cache", ".pytest_cache", ".ruff_cache"].contains(&folder_name)
    }

    fn holds_packages(&self, folder: &Utf8Path) -> bool {
        folder.join("pyvenv.cfg").is_file() || folder.join("conda-meta").is_dir()
    }

    fn layout(&self, folder: &Utf8Path) -> PackageLayout {
        let libraries = folder.join("lib");
        let versions = libraries.read_dir_utf8().into_iter().flatten().flatten();
        PackageLayout {
            lists: versions
                .map(|version| version.path().join("site-packages"))
                .filter(|list| list.is_dir())
                .collect(),
            lists_below: Some(libraries),
            config: Some(folder.join("pyvenv.cfg")),
            // The name of a package's `.dist-info` folder holds its version.
            manifest_name: None,
        }
    }

    fn redirect(&self, file: &Utf8Path, shadow: &Redirection<'_>) -> Option<String> {
        if matches!(file.extension(), Some("pth" | "egg-link")) {
            let text = std::fs::read_to_string(file).ok()?;
            let redirected = |line: &str| {
                let folder = Some(line.trim()).filter(|folder| !folder.is_empty())?;
                (shadow.counterpart)(&file.with_file_name("").join(folder))
            };
            let lines = text
                .lines()
                .map(|line| redirected(line).map_or_else(|| line.to_owned(), String::from) + "\n");
            return text.lines().any(|line| redirected(line).is_some()).then(|| lines.collect());
        }
        let finder =
            std::fs::read_to_string(file.file_name()?.starts_with("__editable__").then_some(file)?).ok()?;
        Some(finder.replace(shadow.live_root.as_str(), shadow.shadow_root.as_str()))
    }
}
