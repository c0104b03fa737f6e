//! Findings that are worth a line, but are outside the verdict.

use crate::note::shown_path;
use crate::{Assessment, Finding, Origin, quote};

const MOST_LINES: usize = 2;
/// With this many old findings of a kind, the project does not mind that kind.
const TOLERATED: usize = 3;

impl Assessment {
    /// Takes the advice out of the findings from index `start` on, and keeps a few new ones as remarks.
    pub fn set_advice_aside(&mut self, start: usize, is_advice: impl Fn(&mut Finding) -> bool) {
        let advice: Vec<_> = self.findings.extract_if(start.., is_advice).collect();
        let is_tolerated = |new: &Finding| {
            let is_alike =
                |old: &&Finding| old.origin == Origin::Existing && old.diagnostic.code == new.diagnostic.code;
            advice.iter().filter(is_alike).nth(TOLERATED - 1).is_some()
        };
        let new =
            advice.iter().filter(|finding| finding.origin == Origin::Introduced && !is_tolerated(finding));
        for Finding { path, diagnostic, .. } in new.take(MOST_LINES) {
            let (place, line) = (shown_path(path), diagnostic.range.start.line);
            let message = quote(diagnostic.message.lines().next().unwrap_or_default(), 200);
            self.remark(format!(
                "Advice from {}, outside the verdict: {place}:{line} {message}",
                diagnostic.source
            ));
        }
    }
}
