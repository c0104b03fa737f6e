//! What the replies to all events share.

use lspsteer_core::{Doubt, Finding, Origin};

/// A sentence that stands outside a note says who speaks.
pub(super) fn signed(sentence: String) -> String {
    format!("lspsteer: {sentence}")
}

pub(super) fn joined(lines: impl IntoIterator<Item = String>) -> Option<String> {
    let lines: Vec<_> = lines.into_iter().collect();
    (!lines.is_empty()).then(|| lines.join("\n"))
}

pub(super) fn is_for_model(finding: &Finding) -> bool {
    match finding.origin {
        // These are most likely old errors. The stop tells the user about them.
        Origin::Unattributed(Doubt::Pending | Doubt::PackagesChanged) => false,
        Origin::Unattributed(_) | Origin::Introduced => true,
        Origin::Existing | Origin::Foreign => false,
    }
}
