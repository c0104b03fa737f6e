//! What a check has found, and the parts of it that a note tells.

use lspsteer_core::note::{Note, behind_syntax_errors, name_files, name_places, shown_path};
use lspsteer_core::{Assessment, Cause, Finding, Origin, RelPath, counted};

const OTHERS_PLACES_BYTES: usize = 160;

/// An assessment, with the causes that its findings point at.
#[derive(Default)]
pub(crate) struct Findings {
    pub(crate) assessment: Assessment,
    pub(crate) causes: Vec<Cause>,
    /// The config of a check that leaves out a changed file.
    pub(crate) leaving_out: Option<RelPath>,
}

impl Findings {
    /// The indexes of the findings that a note lists: those that `is_shown` accepts, without what
    /// follows from a syntax error. A remark counts the latter.
    pub(crate) fn select(&mut self, is_shown: impl Fn(&Finding) -> bool) -> Vec<usize> {
        let all = &self.assessment.findings;
        let (visible, hidden) =
            behind_syntax_errors(all.iter().filter(|finding| is_shown(finding)).collect(), &self.causes);
        let indexes = visible.into_iter().filter_map(|finding| all.element_offset(finding)).collect();
        self.assessment.remarks.splice(0..0, hidden);
        indexes
    }

    pub(crate) fn note(&self, shown: &[usize], budget: usize) -> Note<'_> {
        let shown = shown.iter().map(|&index| &self.assessment.findings[index]).collect();
        Note {
            assessment: &self.assessment,
            causes: &self.causes,
            shown,
            since: None,
            closing: None,
            has_totals: true,
            budget,
        }
    }

    /// Sentences about files that the verdict leaves out, although the change concerns them.
    pub(crate) fn files_left_out(&self) -> impl Iterator<Item = String> + use<> {
        let coverage = &self.assessment.coverage;
        let outside = (!coverage.outside.is_empty()).then(|| {
            let check = self.leaving_out.as_ref().map_or("the project's check".to_owned(), |config| {
                format!("the check that {} sets up", shown_path(config))
            });
            format!("Not checked, since {check} does not take it in: {}.", name_files(&coverage.outside))
        });
        outside.into_iter().chain(self.files_dropped())
    }

    pub(crate) fn files_dropped(&self) -> Option<String> {
        let dropped = &self.assessment.coverage.dropped;
        (!dropped.is_empty()).then(|| {
            format!(
                "This change took files out of the checker's program, so they are no longer checked: {}.",
                name_files(dropped)
            )
        })
    }

    /// The one line that errors from others' changes get.
    pub(crate) fn others(&self) -> Option<String> {
        let foreign: Vec<_> =
            self.assessment.findings.iter().filter(|finding| finding.origin == Origin::Foreign).collect();
        let places = || name_places(&foreign, OTHERS_PLACES_BYTES);
        (!foreign.is_empty()).then(|| {
            format!(
                "Not from this session: {} came with changes by the user or another program ({}).",
                counted(foreign.len(), "error"),
                places()
            )
        })
    }
}
