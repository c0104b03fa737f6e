//! Checks the code behind features that are off by default.
//!
//! It tries them all at once. Where that does not build, it splits them until each part builds or is a single
//! feature. The default build's answers stand whatever becomes of the others.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use lspsteer_core::{Diagnostic, Gap, GapKind, Observation, RelPath, quote};

use super::builder::{Build, Builder};
use super::features::{self, Feature};
use super::messages::identity;
use super::obstacle::{Obstacle, ObstacleKind};
use super::{failure, masking};

/// A run that cargo refuses at once costs 1.
const EFFORT: usize = 48;
const EFFORT_OF_A_BUILD: usize = 4;
pub(super) const NO_DEFAULTS: &str = "--no-default-features";
const ALL_FEATURES: &str = "--all-features";

pub(super) struct FeatureBuilds<'a> {
    builder: &'a Builder<'a>,
    default: Build,
    /// Each with its options.
    others: Vec<(Vec<String>, Build)>,
    /// By the folder of a package, why one of its features was not checked.
    gaps: BTreeMap<RelPath, Gap>,
    effort: usize,
}

impl<'a> FeatureBuilds<'a> {
    pub(super) async fn after(
        default: Build,
        builder: &'a Builder<'a>,
        without_defaults: bool,
    ) -> Result<Self, Gap> {
        let mut builds = Self { builder, default, others: Vec::new(), gaps: BTreeMap::new(), effort: 0 };
        let off = features::off_by_default(builder.workspace);
        if without_defaults && !builder.cargo.chooses_features() {
            let options = vec![NO_DEFAULTS.to_owned()];
            let build =
                builder.build(&options).await?.map_err(|output| failure::gap(&output, builder.paths))?;
            builds.others.push((options, build));
        }
        if off.is_empty() || builder.cargo.chooses_features() {
            return Ok(builds);
        }
        let mut pending = VecDeque::from([(vec![ALL_FEATURES.to_owned()], off)]);
        while let Some((options, set)) = pending.pop_front() {
            if builds.effort >= EFFORT {
                builds.add_gap(&set, GapKind::Unbuilt, "too few of the features build together", None);
                continue;
            }
            let parts = builds.try_set(options, &set).await?;
            pending.extend(
                parts.into_iter().map(|part| (features::options(builder.workspace, part.clone()), part)),
            );
        }
        Ok(builds)
    }

    pub(super) fn all(&self) -> impl Iterator<Item = &Build> {
        std::iter::once(&self.default).chain(self.others.iter().map(|(_, build)| build))
    }

    pub(super) fn observations(&self, files: &[RelPath]) -> BTreeMap<RelPath, Observation> {
        let mut diagnostics = self.diagnostics();
        let observe = |file: &RelPath| self.observation(file, diagnostics.remove(file).unwrap_or_default());
        files.iter().cloned().zip(files.iter().map(observe)).collect()
    }

    /// Gives the parts of the set that are still to be built.
    async fn try_set(
        &mut self,
        mut options: Vec<String>,
        set: &[Feature<'a>],
    ) -> Result<Vec<Vec<Feature<'a>>>, Gap> {
        let (mut build, mut obstacle) = self.attempt(&options).await?;
        if let (
            [feature],
            Some(Obstacle { kind: ObstacleKind::Refusal | ObstacleKind::Duplicate, names, .. }),
        ) = (set, &obstacle)
            && let Some(without_rivals) = feature.options_without(names, self.builder.workspace)
        {
            options = without_rivals;
            (build, obstacle) = self.attempt(&options).await?;
        }
        let Some(obstacle) = obstacle else {
            self.others.extend(build.map(|build| (options, build)));
            return Ok(Vec::new());
        };
        let is_alone = set.len() == 1;
        match (obstacle.kind, build) {
            (ObstacleKind::Error, Some(build)) => {
                let is_settled = is_alone || !build.coverage.masks_more_than(&self.default.coverage);
                self.others.push((options, build));
                return Ok(if is_settled { Vec::new() } else { split(set, &obstacle) });
            }
            (ObstacleKind::Duplicate, Some(build)) if is_alone => self.others.push((options, build)),
            (ObstacleKind::Crash, _) => self.add_gap(set, GapKind::Failed, &obstacle.reason, None),
            _ if is_alone => self.add_gap(set, GapKind::Unbuilt, &obstacle.reason, obstacle.hint),
            _ => return Ok(split(set, &obstacle)),
        }
        Ok(Vec::new())
    }

    async fn attempt(&mut self, options: &[String]) -> Result<(Option<Build>, Option<Obstacle>), Gap> {
        Ok(match self.builder.build(options).await? {
            Ok(build) => {
                self.effort += EFFORT_OF_A_BUILD;
                let obstacle = Obstacle::of_build(&build, &self.default, self.builder);
                (Some(build), obstacle)
            }
            Err(output) => {
                self.effort += 1;
                (None, Some(Obstacle::of_output(&output, self.builder.paths)))
            }
        })
    }

    fn add_gap(&mut self, set: &[Feature<'_>], kind: GapKind, reason: &str, hint: Option<String>) {
        for feature in set {
            let Feature { package, name } = feature;
            let Some(folder) =
                self.builder.paths.place(&package.manifest_path).and_then(|path| path.parent())
            else {
                continue;
            };
            let reason = format!("the feature `{name}` of {} could not be checked: {reason}", package.name);
            let run = || format!("run `cargo check -p {} --features {name}` to see why", package.name);
            if self.gaps.get(&folder).is_none_or(|gap| gap.kind != kind && kind == GapKind::Failed) {
                self.gaps.insert(folder, Gap::new(kind, reason, hint.clone().unwrap_or_else(run)));
            }
        }
    }

    /// Those that the default build does not have say how to see them.
    fn diagnostics(&self) -> BTreeMap<RelPath, Vec<Diagnostic>> {
        let mut found = self.default.diagnostics.clone();
        let mut seen: BTreeSet<_> =
            found.iter().map(|(path, diagnostic)| identity(path, diagnostic)).collect();
        for (options, build) in &self.others {
            // What is unused under some of the features is no concern of the project's.
            let counts =
                |diagnostic: &Diagnostic| options[0] == ALL_FEATURES || !masking::is_lint(&diagnostic.code);
            for (path, diagnostic) in &build.diagnostics {
                if counts(diagnostic) && seen.insert(identity(path, diagnostic)) {
                    let message =
                        masking::behind_features(&diagnostic.message, &quote(&options.join(" "), 120));
                    found.push((path.clone(), Diagnostic { message, ..diagnostic.clone() }));
                }
            }
        }
        found.sort();
        found.dedup();
        let mut by_file = BTreeMap::<_, Vec<_>>::new();
        found.into_iter().for_each(|(path, diagnostic)| by_file.entry(path).or_default().push(diagnostic));
        by_file
    }

    fn observation(&self, file: &RelPath, diagnostics: Vec<Diagnostic>) -> Observation {
        let of_package = self.default.coverage.package_of(file).and_then(|folder| self.gaps.get(&folder));
        let crash = of_package.filter(|gap| gap.kind == GapKind::Failed);
        if let Some(gap) = self.default.coverage.gap(file).or(crash) {
            return Observation::Partial(diagnostics.into(), gap.clone());
        }
        if self.all().any(|build| build.coverage.has_checked(file)) {
            return Observation::Final(diagnostics.into());
        }
        // Only features bring the file in, and it must not keep every check of the others from being clean.
        match self.all().find_map(|build| build.coverage.gap(file)).or(of_package) {
            Some(gap) => {
                Observation::Partial(diagnostics.into(), Gap { kind: GapKind::Unbuilt, ..gap.clone() })
            }
            None if diagnostics.is_empty() => Observation::Outside,
            None => Observation::Final(diagnostics.into()),
        }
    }
}

/// The features that are likely to build come first. The set has at least two.
fn split<'a>(set: &[Feature<'a>], obstacle: &Obstacle) -> Vec<Vec<Feature<'a>>> {
    let is_named = |feature: &Feature<'_>| feature.involves(&obstacle.names);
    let may_be_unnamed =
        |it: &Feature<'_>| obstacle.kind == ObstacleKind::Dependency && it.involves_dependency();
    let (suspects, others) =
        [set.iter().copied().partition(is_named), set.iter().copied().partition(may_be_unnamed)]
            .into_iter()
            .find(|(suspects, others): &(Vec<_>, Vec<_>)| !suspects.is_empty() && !others.is_empty())
            .unwrap_or_else(|| (set[set.len() / 2..].to_vec(), set[..set.len() / 2].to_vec()));
    vec![others, suspects]
}
