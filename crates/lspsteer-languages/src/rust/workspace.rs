//! A workspace's packages and targets, as `cargo metadata` gives them.

use camino::Utf8PathBuf;
use lspsteer_core::{Gap, GapKind};
use serde::Deserialize;

#[derive(Deserialize)]
pub(crate) struct Workspace {
    #[serde(rename = "workspace_root")]
    pub(crate) root: Utf8PathBuf,
    pub(crate) packages: Vec<Package>,
}

#[derive(Deserialize)]
pub(crate) struct Package {
    pub(crate) name: String,
    pub(crate) manifest_path: Utf8PathBuf,
    pub(crate) targets: Vec<Target>,
}

#[derive(Deserialize)]
pub(crate) struct Target {
    kind: Vec<String>,
    pub(crate) src_path: Utf8PathBuf,
    #[serde(default)]
    test: bool,
}

impl Workspace {
    pub(crate) fn parse(metadata: &str) -> Result<Self, Gap> {
        serde_json::from_str(metadata).map_err(|error| {
            let reason = format!("the output of `cargo metadata` cannot be read: {error}");
            Gap::new(GapKind::Failed, reason, "run `lspsteer doctor`")
        })
    }
}

impl Target {
    pub(crate) fn is_build_script(&self) -> bool {
        self.kind == ["custom-build"]
    }

    /// For each time that cargo compiles the target, whether it does so with `cfg(test)`.
    pub(crate) fn modes(&self) -> &'static [bool] {
        if self.kind == ["test"] || self.kind == ["bench"] {
            &[true]
        } else if self.test {
            &[false, true]
        } else {
            &[false]
        }
    }
}
