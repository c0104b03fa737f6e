//! Where a checker infers types from whole bodies, the reach is found in rounds, by asking its server.

use std::collections::BTreeMap;

use lspsteer_core::{Position, RelPath};

use crate::Unaffected;

/// A definition whose inferred type may have changed.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Probe {
    pub path: RelPath,
    pub name: String,
    /// Of its name, before the change and after it.
    pub positions: [Position; 2],
}

/// What the server shows at each probe, before the change and after it. Empty where it shows nothing.
pub type Hovers = BTreeMap<Probe, [String; 2]>;

/// One round.
#[derive(Default)]
pub struct Inquiry {
    /// If the types at `probes` are as they were. So it is proved only once there are none.
    pub unaffected: Unaffected,
    /// Where the change has come to, by the hovers so far.
    pub probes: Vec<Probe>,
}
