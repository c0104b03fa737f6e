//! The text that an agent reads. It states facts, is cut only after matching, and gives true totals.
//!
//! Every line starts with lspsteer's own words or a place. Source text and checkers' messages are
//! quoted onto the ends of lines, so they cannot pass for either.

mod groups;
mod listing;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

pub use listing::{FileListing, list_files};

use self::groups::Groups;
use crate::{
    Assessment, Cause, Doubt, Finding, Gap, Origin, RelPath, Severity, TypeFact, Verdict, counted, quote,
};

pub const AFTER_EDIT_BYTES: usize = 2_000;
pub const FULL_BYTES: usize = 6_000;

const MOST_GAPS: usize = 4;
const MOST_REMARKS: usize = 4;
const MOST_NAMED_FILES: usize = 3;
const LATER_SYNTAX_BYTES: usize = 120;
const MOST_MEMBERS_BYTES: usize = 200;

pub struct Note<'a> {
    pub assessment: &'a Assessment,
    pub causes: &'a [Cause],
    /// The findings to list. The totals come from `assessment`.
    pub shown: Vec<&'a Finding>,
    /// "since HEAD", if the reader should be told what the tree is compared with.
    pub since: Option<&'a str>,
    /// A last paragraph, which is never cut.
    pub closing: Option<&'a str>,
    /// Whether to count files and old errors. While a check is under way, those numbers wander.
    pub has_totals: bool,
    pub budget: usize,
}

impl Note<'_> {
    pub fn summary(&self) -> String {
        let assessment = self.assessment;
        let since = self.since.map(|since| format!(" {since}")).unwrap_or_default();
        let head = match assessment.verdict() {
            Verdict::Errors => {
                let files: BTreeSet<_> = assessment.introduced().map(|finding| &finding.path).collect();
                format!("{} in {}{since}", new_errors(assessment.introduced()), counted(files.len(), "file"))
            }
            Verdict::Incomplete => {
                format!("incomplete: no new errors were confirmed{since}, but this is not a pass")
            }
            Verdict::Clean => format!("clean: no new errors{since}"),
        };
        let coverage = &assessment.coverage;
        let names: BTreeSet<_> = coverage.checkers.iter().map(|checker| quote(&checker.name, 40)).collect();
        let by = if names.is_empty() || coverage.checked == 0 {
            String::new()
        } else {
            format!(" by {}", Vec::from_iter(names).join(", "))
        };
        if !self.has_totals {
            return format!("lspsteer: {head}{}", if by.is_empty() { by } else { format!(" (found{by})") });
        }
        let mut details = vec![match coverage.total() {
            0 => "no file needed checking".to_owned(),
            total => format!("{} of {} checked{by}", coverage.checked, counted(total, "file")),
        }];
        let older = assessment.count(|origin| origin == Origin::Existing);
        if older > 0 {
            let is_shown = self.shown.iter().any(|finding| finding.origin == Origin::Existing);
            let bound = if coverage.has_unobserved { "at least " } else { "" };
            details.push(format!(
                "{bound}{}{}",
                counted(older, "older error"),
                if is_shown { "" } else { " not shown" }
            ));
        }
        if assessment.fixed > 0 {
            details.push(format!("{} fixed", assessment.fixed));
        }
        format!("lspsteer: {head} ({})", details.join("; "))
    }

    pub fn render(&self) -> String {
        let shown = |test: &dyn Fn(Origin) -> bool| {
            self.shown.iter().copied().filter(|finding| test(finding.origin)).collect::<Vec<_>>()
        };
        let (introduced, unattributed) =
            (shown(&|origin| origin == Origin::Introduced), shown(&Origin::is_unattributed));
        let existing = shown(&|origin| origin == Origin::Existing);
        let sections = [
            (String::new(), introduced),
            (unattributed_heading(&unattributed), unattributed),
            (format!("{}, not caused by this change:\n", counted(existing.len(), "older error")), existing),
        ];
        let sections: Vec<_> = sections.into_iter().filter(|(_, findings)| !findings.is_empty()).collect();

        let mut paragraphs = vec![self.summary()];
        let ending: Vec<_> = [self.footer(), self.closing.unwrap_or("").to_owned()]
            .into_iter()
            .filter(|text| !text.is_empty())
            .collect();
        let size =
            |paragraphs: &[String]| paragraphs.iter().map(|paragraph| paragraph.len() + 2).sum::<usize>();
        for (index, (heading, findings)) in sections.iter().enumerate() {
            let room = self.budget.saturating_sub(size(&paragraphs) + size(&ending) + heading.len());
            let kept_for_later = (sections.len() - 1 - index) * (self.budget / 5);
            let body = Groups::new(findings, self.causes).render(room.saturating_sub(kept_for_later));
            paragraphs.push(format!("{heading}{body}"));
        }
        paragraphs.extend(ending);
        paragraphs.join("\n\n")
    }

    /// Gaps and remarks, within a third of the budget.
    fn footer(&self) -> String {
        let assessment = self.assessment;
        let gaps = &assessment.coverage.gaps;
        let mut lines: Vec<_> =
            gaps.iter().take(MOST_GAPS).map(|(gap, paths)| describe_gap(gap, paths)).collect();
        lines.extend(assessment.remarks.iter().take(MOST_REMARKS).map(|remark| quote(remark, 500)));
        let total = gaps.len() + assessment.remarks.len();
        while lines.len() > 1 && lines.iter().map(String::len).sum::<usize>() > self.budget / 3 {
            lines.pop();
        }
        if total > lines.len() {
            lines.push(format!(
                "{} not shown: `lspsteer check --json` lists all.",
                counted(total - lines.len(), "more remark")
            ));
        }
        lines.join("\n")
    }
}

/// "4 new errors", or "2 new errors and 1 new warning".
pub fn new_errors<'a>(findings: impl Iterator<Item = &'a Finding>) -> String {
    let (errors, warnings): (Vec<_>, Vec<_>) =
        findings.partition(|finding| finding.diagnostic.severity == Severity::Error);
    let parts = [(errors.len(), "new error"), (warnings.len(), "new warning")];
    let parts: Vec<_> =
        parts.iter().filter(|(count, _)| *count > 0).map(|(count, noun)| counted(*count, noun)).collect();
    parts.join(" and ")
}

/// Splits off what a syntax error hides: the rest of its file, errors with a cause in that file and, if no
/// other changed file could be to blame, the new errors of unchanged files. Returns what is left, and a
/// remark on the rest.
pub fn behind_syntax_errors<'a>(
    findings: Vec<&'a Finding>,
    causes: &[Cause],
) -> (Vec<&'a Finding>, Option<String>) {
    let mut firsts: Vec<&Finding> = findings
        .iter()
        .copied()
        .filter(|finding| finding.diagnostic.is_syntax && finding.origin == Origin::Introduced)
        .collect();
    firsts.sort_by_key(|finding| (&finding.path, finding.diagnostic.range));
    firsts.dedup_by_key(|finding| &finding.path);
    let is_broken = |path: &RelPath| firsts.binary_search_by_key(&path, |first| &first.path);
    let blames_only_syntax = !firsts.is_empty()
        && findings.iter().all(|finding| !finding.is_in_changed_file || is_broken(&finding.path).is_ok());
    let (visible, hidden): (Vec<&Finding>, Vec<&Finding>) =
        findings.iter().partition(|finding| match is_broken(&finding.path) {
            _ if finding.origin != Origin::Introduced => true,
            Ok(index) => std::ptr::eq(firsts[index], **finding),
            Err(_) if finding.cause.is_some_and(|cause| is_broken(&causes[cause].path).is_ok()) => false,
            Err(_) => !blames_only_syntax,
        });
    // A later syntax error may be a mistake of its own, so its place is worth a few bytes.
    let later: Vec<&Finding> =
        hidden.iter().copied().filter(|finding| finding.diagnostic.is_syntax).collect();
    let places = if later.is_empty() {
        String::new()
    } else {
        format!(" (syntax errors at {})", name_places(&later, LATER_SYNTAX_BYTES))
    };
    let remark = format!(
        "Not shown, since the syntax error may be their cause: {}{places}.",
        counted(hidden.len(), "more error")
    );
    (visible, (!hidden.is_empty()).then_some(remark))
}

/// The findings that a note would show in full, and that are therefore worth fetching types for.
pub fn leading_findings<'a>(findings: &[&'a Finding], causes: &[Cause], most: usize) -> Vec<&'a Finding> {
    Groups::new(findings, causes).leaders().take(most).collect()
}

/// "Not checked: 3 files (a.py, b.py, c.py): pyright was not found. Hint: ..."
pub fn describe_gap(gap: &Gap, paths: &[RelPath]) -> String {
    let hint = if gap.hint.is_empty() { String::new() } else { format!(" Hint: {}", quote(&gap.hint, 240)) };
    if paths.is_empty() {
        return format!("Not checked: {}.{hint}", quote(&gap.reason, 400));
    }
    format!("Not checked: {}: {}.{hint}", name_files(paths), quote(&gap.reason, 300).trim_end_matches('.'))
}

/// The paths if they are few, and otherwise their number.
pub fn name_files(paths: &[RelPath]) -> String {
    if paths.len() > MOST_NAMED_FILES {
        return counted(paths.len(), "file");
    }
    paths.iter().map(shown_path).collect::<Vec<_>>().join(", ")
}

/// "a.ts:3,9 b.ts:1", cut to about `budget` bytes with the number left out.
pub fn name_places(findings: &[&Finding], budget: usize) -> String {
    let mut text = String::new();
    let mut previous: Option<&Finding> = None;
    for (index, finding) in findings.iter().enumerate() {
        let line = finding.diagnostic.range.start.line;
        let piece = match previous {
            Some(last) if last.path == finding.path && last.diagnostic.range.start.line == line => continue,
            Some(last) if last.path == finding.path => format!(",{line}"),
            _ => format!("{}{}:{line}", if text.is_empty() { "" } else { " " }, shown_path(&finding.path)),
        };
        if text.len() + piece.len() > budget {
            let rest = findings.len() - index;
            return if text.is_empty() {
                counted(rest, "place")
            } else {
                format!("{text} and {}", counted(rest, "more place"))
            };
        }
        text.push_str(&piece);
        previous = Some(finding);
    }
    text
}

pub fn describe_fact(fact: &TypeFact) -> String {
    match fact {
        TypeFact::Callee(signature) => format!("calls: {}", quote(signature, 240)),
        TypeFact::Binding(binding) => format!("type: {}", quote(binding, 160)),
        TypeFact::Enclosing(signature) => format!("in: {}", quote(signature, 160)),
        TypeFact::Environment(interpreter) => {
            format!("looked for in the environment of {}", quote(interpreter, 200))
        }
        TypeFact::Fix(title) => format!("quick fix: {}", quote(title, 120)),
        TypeFact::Receiver { type_name, members } if members.is_empty() => {
            format!("type: {}", quote(type_name, 160))
        }
        TypeFact::Receiver { type_name, members } => {
            let mut bytes = 0;
            let fits = |member: &String| {
                bytes += member.len() + 2;
                bytes <= MOST_MEMBERS_BYTES
            };
            let mut listed: Vec<_> =
                members.iter().map(|member| quote(member, 80)).take_while(fits).collect();
            if listed.len() < members.len() {
                listed.push(format!("{} more", members.len() - listed.len()));
            }
            format!("type: {} {{ {} }}", quote(type_name, 100), listed.join("; "))
        }
    }
}

pub fn shown_path(path: &RelPath) -> String {
    let quoted = quote(path.as_str(), 300);
    if quoted.starts_with("lspsteer:") { format!("./{quoted}") } else { quoted }
}

fn unattributed_heading(findings: &[&Finding]) -> String {
    let doubts: BTreeSet<Doubt> = findings
        .iter()
        .filter_map(|finding| match finding.origin {
            Origin::Unattributed(doubt) => Some(doubt),
            _ => None,
        })
        .collect();
    let reasons = doubts.iter().take(2).map(|doubt| match doubt {
        Doubt::NoBaseline => {
            "there is no commit or saved baseline to compare with; `lspsteer baseline` saves one"
        }
        Doubt::Pending => "the baseline was not checked in time",
        Doubt::BaselineFailed => "the baseline could not be checked",
        Doubt::Masked => "older errors kept the checker from these lines before",
        Doubt::PackagesChanged => "the installed packages changed, or an older file could not be read",
        Doubt::Generated => "they are in new files that git ignores",
        Doubt::MayBeAccepted => "they are new, but no config or script says that the project refuses them",
        Doubt::MixedChange => "they came with a conflict, a background command or another program's change",
        Doubt::Unfinished => "a subagent that may still be at work wrote them",
    });
    format!(
        "{} of unknown origin ({}):\n",
        counted(findings.len(), "error"),
        reasons.collect::<Vec<_>>().join("; ")
    )
}
