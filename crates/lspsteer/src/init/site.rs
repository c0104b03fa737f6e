//! The folder in which a harness is started, and what it has of the harness's pieces.

use camino::Utf8Path;
use lspsteer_config::Environment;
use lspsteer_hook::Harness;
use lspsteer_hook::piece::{Piece, Role, Surroundings};
use lspsteer_hook::program::{Program, pinned_programs};
use serde_json::Value;

use super::plan::Plan;
use super::{json, merge};

/// Where the harness is started, and by whom.
pub(super) struct Site<'a> {
    pub(super) folder: &'a Utf8Path,
    pub(super) environment: &'a Environment,
    program: Program,
}

struct PlannedSite<'a> {
    site: &'a Site<'a>,
    plan: &'a Plan<'a>,
}

impl<'a> Site<'a> {
    /// Wiring that looks for the project's own lspsteer stays so, also where a colleague has not installed that.
    pub(super) fn new(folder: &'a Utf8Path, environment: &'a Environment) -> Self {
        let (site, plan) = (Self { folder, environment, program: Program::OnPath }, Plan::new(folder, None));
        let mut pieces = Harness::ALL.into_iter().flat_map(|harness| site.pieces(harness, &plan));
        let is_pinned = !pinned_programs(folder).is_empty()
            || pieces.any(|piece| plan.text(&piece.path).is_some_and(|text| Program::is_pinned_in(&text)));
        Self { program: if is_pinned { Program::Pinned } else { Program::OnPath }, ..site }
    }

    pub(super) fn pieces(&self, harness: Harness, plan: &Plan) -> Vec<Piece> {
        harness.pieces(&PlannedSite { site: self, plan })
    }

    /// Rules and user-level files are shared, so they say nothing about this harness in this project.
    pub(super) fn is_wired(&self, harness: Harness) -> bool {
        self.has_piece(harness, |piece| piece.role != Role::Rule && !piece.is_users())
    }

    pub(super) fn has_hooks(&self, harness: Harness) -> bool {
        self.has_piece(harness, |piece| piece.role == Role::Hooks)
    }

    pub(super) fn takes_user_level_hooks(&self, harness: Harness) -> bool {
        self.pieces(harness, &Plan::new(self.folder, None)).iter().any(Piece::is_users)
    }

    fn has_piece(&self, harness: Harness, counts: impl Fn(&Piece) -> bool) -> bool {
        let plan = Plan::new(self.folder, None);
        let is_there = |piece: &Piece| plan.text(&piece.path).is_some_and(|text| merge::is_in(piece, &text));
        self.pieces(harness, &plan).iter().any(|piece| counts(piece) && is_there(piece))
    }
}

impl Surroundings for PlannedSite<'_> {
    fn environment(&self) -> &Environment {
        self.site.environment
    }

    fn program(&self) -> Program {
        self.site.program
    }

    fn text(&self, path: &Utf8Path) -> Option<String> {
        self.plan.text(path)
    }

    fn json(&self, path: &Utf8Path) -> Option<Value> {
        json::value(&self.text(path)?)
    }
}
