//! Where a composite project's outputs go.

use camino::{Utf8Component, Utf8Path, Utf8PathBuf};

use super::compiler::ResolvedConfig;

/// All paths are absolute.
pub(super) struct Layout {
    /// The files that its config names.
    pub(super) files: Vec<Utf8PathBuf>,
    folder: Utf8PathBuf,
    source_folder: Utf8PathBuf,
    output_folder: Option<Utf8PathBuf>,
    bundle: Option<Utf8PathBuf>,
}

impl Layout {
    /// `folder` holds the config.
    pub(super) fn new(folder: Utf8PathBuf, config: ResolvedConfig) -> Self {
        let absolute = |path: Utf8PathBuf| join(&folder, &path);
        let options = config.compiler_options;
        Self {
            files: config.files.into_iter().map(absolute).collect(),
            source_folder: absolute(options.root_dir.unwrap_or_default()),
            output_folder: options.declaration_dir.or(options.out_dir).map(absolute),
            bundle: options.out_file.map(absolute),
            folder,
        }
    }

    /// The same in another copy of the tree. `None` if it names a path outside `from`.
    pub(super) fn moved(&self, from: &Utf8Path, to: &Utf8Path) -> Option<Self> {
        let moved = |path: &Utf8PathBuf| Some(to.join(path.strip_prefix(from).ok()?));
        let if_set =
            |path: &Option<Utf8PathBuf>| path.as_ref().map_or(Some(None), |path| moved(path).map(Some));
        Some(Self {
            files: self.files.iter().map(moved).collect::<Option<_>>()?,
            folder: moved(&self.folder)?,
            source_folder: moved(&self.source_folder)?,
            output_folder: if_set(&self.output_folder)?,
            bundle: if_set(&self.bundle)?,
        })
    }

    /// What a build of declarations may write for a source, or the copy of a JSON file.
    pub(super) fn outputs(&self, source: &Utf8Path) -> Vec<Utf8PathBuf> {
        // tsc writes beside a source that is outside `rootDir`.
        let moved = self.output_folder.as_ref().zip(source.strip_prefix(&self.source_folder).ok());
        let moved = moved.map(|(folder, rest)| folder.join(rest));
        let extension = match source.extension() {
            _ if is_declaration_file(source) => return Vec::new(),
            Some("json") => return Vec::from_iter(moved.filter(|moved| moved != source)),
            Some("mts" | "mjs") => "d.mts",
            Some("cts" | "cjs") => "d.cts",
            Some("vue") => "vue.d.ts",
            _ => "d.ts",
        };
        let own = moved.as_deref().unwrap_or(source).with_extension(extension);
        let bundles =
            self.bundle.iter().flat_map(|name| [name.with_extension("d.ts"), format!("{name}.d.ts").into()]);
        bundles.chain([own]).flat_map(|output| [format!("{output}.map").into(), output]).collect()
    }

    /// The declarations and scripts in the output folder whose source is gone.
    pub(super) fn orphans(&self) -> Vec<Utf8PathBuf> {
        let sources: Vec<_> =
            self.files.iter().filter(|file| file.starts_with(&self.source_folder)).collect();
        let holds_all = |folder: &&Utf8Path| sources.iter().all(|file| file.starts_with(folder));
        // Beside the sources' common folder, a bundler may have put outputs of its own.
        let common = sources.first().and_then(|file| file.ancestors().skip(1).find(holds_all));
        let mut orphans = Vec::new();
        if let Some(output_folder) =
            self.output_folder.as_ref().filter(|folder| !holds_all(&folder.as_path()))
            && let Some(common) = common
            && let Ok(below) = common.strip_prefix(&self.source_folder)
        {
            let manifest = std::fs::read_to_string(self.folder.join("package.json")).unwrap_or_default();
            self.find_orphans(&output_folder.join(below), common, &manifest, &mut orphans);
        }
        orphans
    }

    fn find_orphans(
        &self,
        outputs: &Utf8Path,
        sources: &Utf8Path,
        manifest: &str,
        orphans: &mut Vec<Utf8PathBuf>,
    ) {
        let entries = |folder: &Utf8Path| folder.read_dir_utf8().into_iter().flatten().flatten();
        let stem = |name: &str| Some(name.rsplit_once(".d.").or(name.rsplit_once('.'))?.0.to_owned());
        let stems: std::collections::BTreeSet<_> = entries(sources)
            .map(|entry| stem(entry.file_name()).unwrap_or(entry.file_name().into()))
            .collect();
        for entry in entries(outputs) {
            let (path, name) = (entry.path(), entry.file_name());
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                // A folder that the package names and that has no sources is another build's, such as `dist/cjs`.
                let named = path.strip_prefix(&self.folder).is_ok_and(|path| {
                    manifest.contains(&format!("{}/", lspsteer_os::with_slashes(path.as_str())))
                });
                if name != "node_modules" && (!named || stems.contains(name)) {
                    self.find_orphans(path, &sources.join(name), manifest, orphans);
                }
            } else if (is_declaration_file(path) || matches!(path.extension(), Some("js" | "mjs" | "cjs")))
                && stem(name).is_some_and(|stem| !stems.contains(&stem))
            {
                orphans.push(path.to_owned());
            }
        }
    }
}

pub(super) fn is_declaration_file(path: &Utf8Path) -> bool {
    let name = path.file_name().unwrap_or_default();
    name.ends_with(".d.mts") || name.ends_with(".d.cts") || (name.ends_with(".ts") && name.contains(".d."))
}

/// As tsc does, it resolves `..` by spelling, whatever links are on the way.
pub(super) fn join(folder: &Utf8Path, path: &Utf8Path) -> Utf8PathBuf {
    let mut joined = folder.to_owned();
    for component in path.components() {
        match component {
            Utf8Component::ParentDir => drop(joined.pop()),
            Utf8Component::CurDir => {}
            other => joined.push(other),
        }
    }
    joined
}
