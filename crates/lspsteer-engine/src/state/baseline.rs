//! The baseline that `lspsteer baseline` saves. It is the user's: it never expires, and damage to it is told.

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_config::{Folders, write_private};
use lspsteer_core::{Gap, GapKind, Snapshot, Stamps};
use lspsteer_tree::{StoredSnapshot, TextStore};

const FORMAT: u32 = 1;

pub(crate) struct SavedBaseline {
    file: Utf8PathBuf,
    texts: TextStore,
}

impl SavedBaseline {
    pub(crate) fn of(root: &Utf8Path, folders: &Folders) -> Self {
        let folder = folders.project_data(root);
        Self {
            file: folder.join("baseline.json"),
            texts: TextStore::new(folder.join("baseline-texts"), write_private),
        }
    }

    /// The old baseline stays whole until the new one is.
    pub(crate) fn save(&mut self, snapshot: &Snapshot) -> anyhow::Result<()> {
        let stored = self.texts.save(snapshot, &Snapshot::default())?;
        super::files::save(&self.file, FORMAT, &stored)?;
        self.texts.keep_only(&stored);
        Ok(())
    }

    pub(crate) fn load(&self, live: &Snapshot) -> Result<Option<Snapshot>, Gap> {
        let stored = super::files::load::<StoredSnapshot>(&self.file, FORMAT);
        stored
            .and_then(|stored| {
                stored.map(|stored| self.texts.load(&stored, &Snapshot::default(), live)).transpose()
            })
            .map(|saved| saved.map(|saved| with_inputs_of(saved, live)))
            .map_err(|error| {
                Gap::new(
                    GapKind::Unreadable,
                    format!("the saved baseline {} is damaged: {error:#}", self.file),
                    "save a new one with `lspsteer baseline`",
                )
            })
    }
}

/// Versions of inputs mean nothing once the state is cleaned, so a saved baseline borrows today's, as a commit does.
fn with_inputs_of(saved: Snapshot, live: &Snapshot) -> Snapshot {
    let stamps = Stamps { packages: saved.packages().clone(), inputs: live.stamps().inputs.clone() };
    saved.with_stamps(stamps)
}
