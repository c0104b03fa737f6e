//! Questions to a unit's navigator. Each is a job for its worker, ahead of all background work.

use futures_util::future::BoxFuture;
use lspsteer_checker::{Action, AskError, Asked, Checker, Navigator, Relation, Role, Unit, async_trait};
use lspsteer_core::lookup::edits::Edit;
use lspsteer_core::lookup::{Call, Completion, Hover, Location, Signature, Symbol};
use lspsteer_core::{Diagnostic, Gap, GapKind, Position, Range, RelPath, View};
use tokio::sync::OnceCell;
use tokio::time::Instant;

use crate::context::Context;
use crate::worker::{Claim, Urgency};

/// A unit's navigator, seeing one view.
pub(crate) struct UnitNavigator {
    context: Context,
    unit: Unit,
    view: View,
    /// The files that are open for each question.
    open: Vec<RelPath>,
    deadline: Instant,
    claim: OnceCell<Claim>,
}

impl UnitNavigator {
    pub(crate) fn new(
        context: &Context,
        unit: &Unit,
        view: View,
        open: Vec<RelPath>,
        deadline: Instant,
    ) -> Self {
        Self { context: context.clone(), unit: unit.clone(), view, open, deadline, claim: OnceCell::new() }
    }

    /// `job` is run again if the server dies under it.
    pub(crate) async fn run<T: Send + 'static>(
        &self,
        job: impl for<'a> Fn(&'a mut dyn Checker, &'a View) -> BoxFuture<'a, Result<T, Gap>>
        + Send
        + Sync
        + 'static,
    ) -> Result<T, Gap> {
        let claim = self.claim.get_or_try_init(|| self.claim_worker()).await?;
        let late = || {
            let reason = format!("{} is still loading or busy", claim.checker_name());
            Gap::new(GapKind::Deadline, reason, "ask again in a moment")
        };
        let inputs = self.context.inputs(&self.unit);
        let answer = tokio::time::timeout_at(self.deadline, claim.run(&inputs, &self.view, job));
        answer.await.unwrap_or_else(|_| Err(late()))
    }

    async fn claim_worker(&self) -> Result<Claim, Gap> {
        let unit = self.unit.clone();
        let located = self.context.blocking(move |context| Ok(unit.locate(Role::Navigator, &context.host())));
        let launch = located.await.ok().flatten().unwrap_or_else(|| {
            let reason = format!("no language server answers questions about {}", self.unit.language);
            Err(Gap::new(GapKind::NotInstalled, reason, "run `lspsteer doctor`"))
        })?;
        Ok(self.context.project.pool.live(&self.unit, &launch).claim(Urgency::Foreground))
    }

    async fn ask<I: Clone + Send + Sync + 'static, T: Send + 'static>(
        &self,
        input: I,
        question: for<'a> fn(&'a dyn Navigator, &'a I) -> BoxFuture<'a, Asked<T>>,
    ) -> Asked<T> {
        let open = self.open.clone();
        let answer = self.run(move |checker, view| {
            let (open, input) = (open.clone(), input.clone());
            Box::pin(async move {
                let navigator = checker.navigator(view, &open).await?;
                match question(&*navigator, &input).await {
                    Err(AskError::Gap(gap)) => Err(gap),
                    answer => Ok(answer),
                }
            })
        });
        answer.await.map_err(AskError::Gap)?
    }
}

#[async_trait]
impl Navigator for UnitNavigator {
    async fn hover(&self, path: &RelPath, position: Position) -> Asked<Option<Hover>> {
        self.ask((path.clone(), position), |server, (path, at)| server.hover(path, *at)).await
    }

    async fn signatures(&self, path: &RelPath, position: Position) -> Asked<Vec<Signature>> {
        self.ask((path.clone(), position), |server, (path, at)| server.signatures(path, *at)).await
    }

    async fn complete(
        &self,
        path: &RelPath,
        position: Position,
        prefix: &str,
        detailed: std::ops::Range<usize>,
    ) -> Asked<Vec<Completion>> {
        let input = (path.clone(), position, prefix.to_owned(), detailed);
        self.ask(input, |server, (path, at, prefix, detailed)| {
            server.complete(path, *at, prefix, detailed.clone())
        })
        .await
    }

    async fn places(&self, relation: Relation, path: &RelPath, position: Position) -> Asked<Vec<Location>> {
        let input = (relation, path.clone(), position);
        self.ask(input, |server, (relation, path, at)| server.places(*relation, path, *at)).await
    }

    async fn callers(&self, path: &RelPath, position: Position) -> Asked<Vec<Call>> {
        self.ask((path.clone(), position), |server, (path, at)| server.callers(path, *at)).await
    }

    async fn callees(&self, path: &RelPath, position: Position) -> Asked<Vec<Call>> {
        self.ask((path.clone(), position), |server, (path, at)| server.callees(path, *at)).await
    }

    async fn outline(&self, path: &RelPath) -> Asked<Vec<Symbol>> {
        self.ask(path.clone(), |server, path| server.outline(path)).await
    }

    async fn rename(&self, path: &RelPath, position: Position, new_name: &str) -> Asked<Edit> {
        let input = (path.clone(), position, new_name.to_owned());
        self.ask(input, |server, (path, at, new_name)| server.rename(path, *at, new_name)).await
    }

    async fn before_move(&self, from: &RelPath, to: &RelPath) -> Asked<Edit> {
        self.ask((from.clone(), to.clone()), |server, (from, to)| server.before_move(from, to)).await
    }

    async fn actions(&self, path: &RelPath, range: Range) -> Asked<Vec<Action>> {
        self.ask((path.clone(), range), |server, (path, range)| server.actions(path, *range)).await
    }

    async fn fixes(&self, path: &RelPath, diagnostic: &Diagnostic) -> Asked<Vec<Action>> {
        self.ask((path.clone(), diagnostic.clone()), |server, (path, diagnostic)| {
            server.fixes(path, diagnostic)
        })
        .await
    }

    async fn edit_of(&self, action: &Action) -> Asked<Edit> {
        self.ask(action.clone(), |server, action| server.edit_of(action)).await
    }
}
