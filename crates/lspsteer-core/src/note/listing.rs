//! Every diagnostic of some files, old ones included, within a bounded size.

use super::groups::describe;
use super::shown_path;
use crate::{Observation, RelPath, Severity, counted, quote};

const LISTING_BYTES: usize = 9_000;

pub struct FileListing {
    pub path: RelPath,
    pub observation: Observation,
}

/// Each file is clean, has diagnostics, or is incomplete. The files share the room equally.
pub fn list_files(files: &[FileListing]) -> String {
    let heads: Vec<String> = files.iter().map(head).collect();
    let mut room = LISTING_BYTES.saturating_sub(heads.iter().map(String::len).sum());
    let mut waiting = files.iter().filter(|file| !file.observation.diagnostics().is_empty()).count();
    let (mut lines, mut bytes) = (Vec::new(), 0);
    for (index, (file, head)) in files.iter().zip(heads).enumerate() {
        bytes += head.len();
        if bytes > LISTING_BYTES {
            lines.push(format!(
                "{} not listed: ask for fewer at a time.",
                counted(files.len() - index, "more file")
            ));
            break;
        }
        lines.push(head);
        let mut diagnostics: Vec<_> = file.observation.diagnostics().iter().collect();
        if diagnostics.is_empty() {
            continue;
        }
        diagnostics.sort_by_key(|diagnostic| (diagnostic.severity, diagnostic.range));
        let keep = room - room / waiting;
        waiting -= 1;
        for (listed, diagnostic) in diagnostics.iter().enumerate() {
            let start = diagnostic.range.start;
            let line = format!("  {}:{} {}", start.line, start.column, describe(diagnostic));
            if room < keep + line.len() + 1 {
                lines.push(format!(
                    "  and {} more: `lspsteer check --all --json PATH` lists every error.",
                    diagnostics.len() - listed
                ));
                break;
            }
            room -= line.len() + 1;
            lines.push(line);
        }
    }
    lines.join("\n")
}

fn head(file: &FileListing) -> String {
    let diagnostics = file.observation.diagnostics();
    let of = |severity: Severity| {
        (diagnostics.iter().filter(|diagnostic| diagnostic.severity == severity).count(), severity.name())
    };
    let mut parts: Vec<_> = [of(Severity::Error), of(Severity::Warning)]
        .iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, noun)| counted(*count, noun))
        .collect();
    match &file.observation {
        Observation::Final(_) if parts.is_empty() => parts.push("clean".into()),
        Observation::Final(_) => {}
        Observation::Outside => {
            parts.push("incomplete: it is outside the checker's program, so it was not checked".into())
        }
        Observation::Partial(_, gap) | Observation::Missing(gap) => {
            parts.push(format!(
                "incomplete: {}. Hint: {}",
                quote(&gap.reason, 300).trim_end_matches('.'),
                quote(&gap.hint, 240)
            ));
        }
    }
    format!("{}: {}", shown_path(&file.path), parts.join(", "))
}
