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
                .chain([folder.join("Lib").join("site-packages")])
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
            let text = lspsteer_os::local_text(std::fs::read(file).ok()?)?;
            let redirected = |line: &str| {
                let folder = Some(line.trim()).filter(|folder| !folder.is_empty())?;
                let copy = (shadow.counterpart)(&file.with_file_name("").join(folder))?;
                // On Windows, Python before 3.12 reads the line in the old code page. A relative one has no user's name.
                let levels = file.strip_prefix(shadow.live_root).ok()?.components().count() - 1;
                let relative =
                    Utf8Path::new(&"../".repeat(levels)).join(copy.strip_prefix(shadow.shadow_root).ok()?);
                Some(if copy.as_str().is_ascii() { copy } else { relative })
            };
            let lines = text
                .lines()
                .map(|line| redirected(line).map_or_else(|| line.to_owned(), String::from) + "\n");
            return text.lines().any(|line| redirected(line).is_some()).then(|| lines.collect());
        }
        let finder =
            std::fs::read_to_string(file.file_name()?.starts_with("__editable__").then_some(file)?).ok()?;
        Some(lspsteer_os::replace_folder(&finder, shadow.live_root, shadow.shadow_root))
    }
}
