//! The two kinds of checker behind the one primitive, `observe`, and the folder that each works in.

use std::sync::{Arc, Mutex};

use camino::Utf8PathBuf;
use lspsteer_cargo::CargoCheck;
use lspsteer_config::Folders;
use lspsteer_core::{Gap, GapKind, Observation, RelPath, Snapshot, View};
use lspsteer_lsp::{CheckerKind, Launch, Server, Unit};
use lspsteer_tree::write_shadow;

use super::Vitals;
use crate::lock;
use crate::state::{Slot, StateFolder, file_name, unit_name};

/// Where a shadow lies in its slot.
pub(crate) const SHADOW_FOLDER: &str = "shadow";

pub(crate) enum Checker {
    Server(Box<Server>),
    Cargo(Cargo),
}

pub(crate) struct Cargo {
    launch: Arc<Launch>,
    root: Utf8PathBuf,
    private: Utf8PathBuf,
    vitals: Arc<Mutex<Vitals>>,
}

/// The tree that a checker looks at.
#[derive(Clone)]
pub(super) struct Site {
    pub(super) live_root: Utf8PathBuf,
    pub(super) state: StateFolder,
    /// Set for a shadow: the live tree's snapshot. The shadow's own comes with each job.
    pub(super) shadow_beside: Option<Arc<Snapshot>>,
}

/// A site made ready. Dropping it blocks while a shadow is removed.
pub(super) struct Premises {
    root: Utf8PathBuf,
    slot: Slot,
}

impl Site {
    /// Blocks.
    pub(super) fn prepare(&self, launch: &Launch, unit: &Unit, snapshot: &Snapshot) -> Result<Premises, Gap> {
        let prepare = || {
            let name = format!(
                "{}-{}{}",
                file_name(&launch.name),
                unit_name(unit),
                if self.shadow_beside.is_some() { "-shadow" } else { "" }
            );
            let mut premises =
                Premises { root: self.live_root.clone(), slot: Slot::take(&self.state.servers(), &name)? };
            Folders::create_private(&premises.private())?;
            if let Some(live) = &self.shadow_beside {
                premises.root = write_shadow(
                    &premises.slot.folder.canonicalize_utf8()?.join(SHADOW_FOLDER),
                    &self.live_root,
                    live,
                    snapshot,
                    |path| unit.is_input(path),
                )?;
            }
            Ok(premises)
        };
        prepare().map_err(|error: std::io::Error| {
            Gap::new(
                GapKind::Setup,
                format!("cannot write to {}: {error}", self.state.servers()),
                "make room there, or set LSPSTEER_HOME to a folder that can be written",
            )
        })
    }
}

impl Premises {
    fn private(&self) -> Utf8PathBuf {
        self.slot.folder.join("private")
    }
}

impl Drop for Premises {
    fn drop(&mut self) {
        let _ = std::fs::remove_dir_all(self.slot.folder.join(SHADOW_FOLDER));
    }
}

impl Checker {
    pub(super) fn start(
        launch: &Arc<Launch>,
        unit: &Unit,
        premises: &Premises,
        snapshot: &Arc<Snapshot>,
        vitals: &Arc<Mutex<Vitals>>,
    ) -> Result<Self, Gap> {
        let (root, private) = (premises.root.clone(), premises.private());
        Ok(match launch.kind {
            CheckerKind::LanguageServer => {
                Self::Server(Box::new(Server::start(launch, unit, &root, snapshot, &private)?))
            }
            CheckerKind::CargoCheck => {
                Self::Cargo(Cargo { launch: launch.clone(), root, private, vitals: vitals.clone() })
            }
        })
    }

    pub(crate) async fn observe(
        &mut self,
        unit: &Unit,
        view: &View,
        files: &[RelPath],
    ) -> Result<Vec<(RelPath, Observation)>, Gap> {
        match self {
            Self::Server(server) => server.observe(view, files).await,
            Self::Cargo(Cargo { launch, root, private, vitals }) => {
                let check = CargoCheck {
                    cargo: &launch.command,
                    root,
                    snapshot: &view.disk,
                    folder: &unit.folder,
                    private,
                    files: &unit.files,
                };
                check.observe(|pid| lock(vitals).pid = Some(pid)).await
            }
        }
    }

    pub(super) fn server(&mut self) -> Option<&mut Server> {
        match self {
            Self::Server(server) => Some(server),
            Self::Cargo(_) => None,
        }
    }
}
