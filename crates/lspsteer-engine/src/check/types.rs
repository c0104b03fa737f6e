//! Fetches the types that help to fix the findings that a note will show in full.

use std::cell::LazyCell;
use std::ops::RangeInclusive;
use std::time::Duration;

use lspsteer_core::note::leading_findings;
use lspsteer_core::{Finding, IgnoredValues, Position, RelPath, TypeFact};
use tokio::time::Instant;

use super::findings::Findings;
use super::proof::Proof;
use super::whole::Check;
use crate::lock;
use crate::navigator::UnitNavigator;

const MOST_TYPED: usize = 5;
/// A server hands over what it has this long before the deadline.
const HANDOVER: Duration = Duration::from_millis(20);

impl Check {
    /// Types are a help and no part of the verdict: whatever is not there by `deadline` is left out.
    /// This is the last step before findings are shown, so it also masks the values of ignored files.
    pub(crate) async fn attach_types(&self, findings: &mut Findings, shown: &[usize], deadline: Instant) {
        if self.context.settings().note_types {
            self.fetch_types(findings, shown, deadline).await;
        }
        let ignored = LazyCell::new(|| IgnoredValues::of(&self.difference.new));
        for &index in shown {
            let Finding { diagnostic, source_line, types, .. } = &mut findings.assessment.findings[index];
            let facts = types.iter_mut().flat_map(TypeFact::texts_mut);
            facts.chain([&mut diagnostic.message, source_line]).for_each(|text| ignored.mask(text));
        }
    }

    async fn fetch_types(&self, findings: &mut Findings, shown: &[usize], deadline: Instant) {
        let all = &findings.assessment.findings;
        let candidates: Vec<_> =
            shown.iter().map(|&index| &all[index]).filter(|finding| !finding.diagnostic.is_syntax).collect();
        let leaders = leading_findings(&candidates, &findings.causes, MOST_TYPED);
        let leaders: Vec<usize> =
            leaders.into_iter().filter_map(|leader| all.element_offset(leader)).collect();
        for index in leaders {
            let finding = &mut findings.assessment.findings[index];
            if let Some(proof) = self.proof_with_types(&finding.path) {
                finding.types = self.types_at(proof, finding, deadline).await;
                finding.types.extend(self.enclosing(&finding.path, finding.diagnostic.range.start));
            }
            finding.types.extend(self.environment(finding));
        }
    }

    /// The callees and bindings that are used on these lines, as far as they are known by `deadline`.
    pub(crate) async fn types_in_scope(
        &self,
        path: &RelPath,
        lines: RangeInclusive<u32>,
        deadline: Instant,
    ) -> Vec<TypeFact> {
        let Some(proof) = self.proof_with_types(path) else { return Vec::new() };
        let mut facts = Vec::from_iter(self.enclosing(path, Position { line: *lines.start(), column: 1 }));
        let (path, navigator) = (path.clone(), self.navigator(proof, deadline + HANDOVER * 5));
        let asked = navigator.run(move |checker, view| {
            let (path, lines) = (path.clone(), lines.clone());
            Box::pin(async move { checker.types_in_scope(view, &path, lines, deadline).await })
        });
        facts.extend(asked.await.unwrap_or_default());
        let ignored = IgnoredValues::of(&self.difference.new);
        facts.iter_mut().flat_map(TypeFact::texts_mut).for_each(|text| ignored.mask(text));
        facts
    }

    /// For an import that was not found, where the checker looked.
    fn environment(&self, finding: &Finding) -> Option<TypeFact> {
        let says = |text: &str, words: &[&str]| words.iter().any(|word| text.to_lowercase().contains(word));
        let is_unresolved = says(&finding.diagnostic.code, &["import"])
            && says(&finding.diagnostic.code, &["missing", "unresolved", "not-found"])
            && !finding.source_line.starts_with("from .");
        let runs = self.proofs.iter().filter(|proof| is_unresolved && proof.unit().has(&finding.path));
        let interpreter = runs
            .flat_map(|proof| proof.runs().all())
            .find_map(|run| run.checker.launch.interpreter.clone())?;
        let inside = RelPath::below(self.context.root(), interpreter.as_ref());
        Some(TypeFact::Environment(inside.map_or(interpreter, |path| path.to_string())))
    }

    /// That of the language's own type checker, if the file has several.
    fn proof_with_types(&self, path: &RelPath) -> Option<&Proof> {
        let holders =
            self.proofs.iter().filter(|proof| proof.unit().has(path) && proof.unit().is_source(path));
        holders.min_by_key(|proof| proof.unit().preference()).map(|proof| &**proof)
    }

    fn navigator(&self, proof: &Proof, deadline: Instant) -> UnitNavigator {
        UnitNavigator::new(&self.context, proof.unit(), proof.input().view.clone(), Vec::new(), deadline)
    }

    /// The signature of the innermost function that holds `position`, unless that line shows it anyway.
    fn enclosing(&self, path: &RelPath, position: Position) -> Option<TypeFact> {
        let declarations = self.context.configuration.declarations(&self.difference.new, path)?;
        let holders = declarations
            .iter()
            .filter(|declaration| declaration.is_function && declaration.range.contains(position));
        let innermost = holders.max_by_key(|declaration| declaration.range.start)?;
        (innermost.position.line != position.line).then(|| TypeFact::Enclosing(innermost.signature.clone()))
    }

    async fn types_at(&self, proof: &Proof, finding: &Finding, deadline: Instant) -> Vec<TypeFact> {
        let key = (finding.key(), finding.diagnostic.range.start.line);
        if let Some(known) = lock(&proof.types).get(&key) {
            return known.clone();
        }
        let (path, diagnostic, handover) =
            (finding.path.clone(), finding.diagnostic.clone(), deadline - HANDOVER);
        if Instant::now() >= handover {
            return Vec::new();
        }
        let navigator = self.navigator(proof, deadline);
        let asked = navigator.run(move |server, view| {
            let (path, diagnostic) = (path.clone(), diagnostic.clone());
            Box::pin(async move { server.types_at(view, &path, &diagnostic, handover).await })
        });
        let Ok(types) = asked.await else { return Vec::new() };
        if Instant::now() < handover {
            lock(&proof.types).insert(key, types.clone());
        }
        types
    }
}
