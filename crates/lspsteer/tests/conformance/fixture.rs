//! The format of the files in `projects/`.

use std::collections::BTreeMap;

use lspsteer_testkit::project::Project;
use serde::Deserialize;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Fixture {
    /// `{root}` in a text stands for the project's folder.
    pub(crate) files: BTreeMap<String, String>,
    /// The project imports from the tool's `node_modules`.
    #[serde(default)]
    pub(crate) links_node_modules: bool,
    /// The `path:line` of the one error that the project starts with.
    pub(crate) old_error: String,
    pub(crate) edited_file: Change,
    pub(crate) broken_dependent: Change,
    pub(crate) shifted_old_error: Change,
    pub(crate) fix: Change,
    pub(crate) created_file: Change,
    pub(crate) deleted_file: Change,
    pub(crate) config: Change,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Change {
    /// Each is a path, a text in that file, and the text to put in its place.
    #[serde(default)]
    replace: Vec<(String, String, String)>,
    #[serde(default)]
    create: BTreeMap<String, String>,
    #[serde(default)]
    delete: Vec<String>,
    /// The `path:line` of each error that the change causes.
    #[serde(default)]
    pub(crate) introduced: Vec<String>,
    /// Where the old error is afterwards, if that differs. Empty once it is fixed.
    pub(crate) old_errors: Option<Vec<String>>,
    /// Only a server that checks types across files can see these errors.
    #[serde(default)]
    pub(crate) needs_types: bool,
}

impl Fixture {
    pub(crate) fn read(name: &str) -> Self {
        let path = format!("{}/tests/conformance/projects/{name}.toml", env!("CARGO_MANIFEST_DIR"));
        toml::from_str(&std::fs::read_to_string(path).unwrap()).unwrap()
    }

    pub(crate) fn changes(&self) -> [(&'static str, &Change); 7] {
        [
            ("an error in the edited file", &self.edited_file),
            ("a broken dependent", &self.broken_dependent),
            ("a shifted old error", &self.shifted_old_error),
            ("a fix", &self.fix),
            ("a created file", &self.created_file),
            ("a deleted file", &self.deleted_file),
            ("a config change", &self.config),
        ]
    }

    pub(crate) fn write(&self, project: &Project) {
        for (path, text) in &self.files {
            project.write(path, text.replace("{root}", project.root.as_str()));
        }
    }
}

impl Change {
    pub(crate) fn apply(&self, project: &Project) {
        for (path, old, new) in &self.replace {
            let text = project.read(path);
            assert!(text.contains(old), "{path} does not hold {old}");
            project.write(path, text.replace(old, &new.replace("{root}", project.root.as_str())));
        }
        for (path, text) in &self.create {
            project.write(path, text);
        }
        for path in &self.delete {
            std::fs::remove_file(project.root.join(path)).unwrap();
        }
    }

    /// This change together with one that only moves the old error.
    pub(crate) fn with(&self, shift: &Self) -> Self {
        let replace = [&self.replace[..], &shift.replace].concat();
        Self { replace, old_errors: shift.old_errors.clone(), ..self.clone() }
    }
}
