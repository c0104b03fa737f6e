//! The task that owns one checker: it starts it on demand, restarts a server with backoff, lets it rest after
//! repeated deaths, and stops it when idle. A batch checker runs once for each job, and its failure is its answer.

use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use camino::Utf8Path;
use lspsteer_checker::{Checker, Launch, Unit, Workspace};
use lspsteer_config::{Folders, Settings, write_private};
use lspsteer_core::{ContentHash, Gap, GapKind, counted};
use tokio::sync::{mpsc, watch};
use tokio::time::{Instant, sleep, sleep_until};

use super::handle::{CheckerState, Job, Order, Urgency, Vitals, Worker};
use super::tree::{PreparedTree, Tree};
use super::watchdog::Watchdog;
use crate::lock;
use crate::state::{file_name, seconds_since_epoch, trim_reports};

const FIRST_BACKOFF: Duration = Duration::from_millis(100);
/// After this many deaths with no answer between them, it rests: for longer each time.
const DEATHS_BEFORE_REST: u32 = 4;
const FIRST_REST: Duration = Duration::from_secs(10);
const LONGEST_REST: Duration = Duration::from_secs(600);
/// A shadow waits this long for the next stage of its check.
const SHADOW_IDLE: Duration = Duration::from_secs(20);
/// Other daemons free memory too, and send no signal when they do.
const ADMISSION_PAUSE: Duration = Duration::from_millis(100);

/// What a task needs of its pool.
pub(super) struct Supervision {
    pub(super) settings: watch::Receiver<Arc<Settings>>,
    pub(super) closing: watch::Receiver<bool>,
    pub(super) admit: Box<Admit>,
}

/// Tells whether the checker with these vitals may start now.
type Admit = dyn Fn(&Arc<Mutex<Vitals>>) -> bool + Send + Sync;

struct Task {
    supervision: Supervision,
    launch: Arc<Launch>,
    tree: Tree,
    vitals: Arc<Mutex<Vitals>>,
    orders: mpsc::UnboundedReceiver<Order>,
    running: Option<Running>,
    prepared: Option<PreparedTree>,
    deaths: u32,
    /// No start before this time, and why.
    held_back: Option<(Instant, Gap)>,
}

struct Running {
    checker: Box<dyn Checker>,
    watchdog: Watchdog,
    /// Of the unscanned inputs at its start. Nothing tells a server which of those changed.
    version: Option<ContentHash>,
}

enum Attempt {
    Ended(Result<(), Gap>),
    Withdrawn,
    Ordered(Order),
}

/// The task ends when its pool closes or every handle is dropped, and ends its checker first.
pub(super) fn spawn(unit: &Unit, launch: &Launch, tree: Tree, supervision: Supervision) -> Worker {
    let ((jobs, job_queue), (orders, order_queue)) = (mpsc::unbounded_channel(), mpsc::unbounded_channel());
    let (vitals, launch) = (Arc::<Mutex<Vitals>>::default(), Arc::new(launch.clone()));
    let worker = Worker {
        launch: launch.clone(),
        unit: unit.clone(),
        tree: tree.clone(),
        jobs,
        orders,
        claims: Arc::default(),
        vitals: vitals.clone(),
    };
    let mut closing = supervision.closing.clone();
    let mut task = Task {
        supervision,
        launch,
        tree,
        vitals,
        orders: order_queue,
        running: None,
        prepared: None,
        deaths: 0,
        held_back: None,
    };
    tokio::spawn(async move {
        tokio::select! {
            biased;
            _ = async { closing.wait_for(|is_closing| *is_closing).await.map(drop) } => {}
            () = task.serve(job_queue) => {}
        }
        task.leave("lspsteer stopped it").await;
    });
    worker
}

impl Task {
    async fn serve(&mut self, mut jobs: mpsc::UnboundedReceiver<Job>) {
        let mut idle_limit = Duration::ZERO;
        loop {
            let is_resting = lock(&self.vitals).state == CheckerState::Resting;
            let end_of_rest = self.held_back.as_ref().filter(|_| is_resting).map(|(until, _)| *until);
            let can_idle = !idle_limit.is_zero() && self.prepared.is_some();
            let checker = self.running.as_mut().map(|running| &mut running.checker);
            tokio::select! {
                biased;
                Some(order) = self.orders.recv() => self.obey(order).await,
                Some(gap) = async { Some(checker?.exited().await) } => self.note_death(gap).await,
                job = jobs.recv() => {
                    let Some(job) = job else { return };
                    let is_answered = self.run(job).await;
                    idle_limit = self.idle_limit(is_answered);
                }
                () = sleep_until(end_of_rest.unwrap_or_else(Instant::now)), if end_of_rest.is_some() => lock(&self.vitals).state = CheckerState::Stopped,
                () = sleep(idle_limit), if can_idle => self.leave("it was idle").await,
            }
        }
    }

    /// How long the checker waits for the next job. Zero is for ever.
    fn idle_limit(&self, has_answered: bool) -> Duration {
        if !self.is_shadow() {
            self.supervision.settings.borrow().timeouts.server_idle
        } else if self.launch.capabilities.checks_whole_project && has_answered {
            // It has answered for every file, and its build folder is wanted for the next shadow.
            Duration::from_millis(1)
        } else {
            SHADOW_IDLE
        }
    }

    /// Tries the job until it ends well, is withdrawn, or the checker has to rest. Tells whether it ended well.
    async fn run(&mut self, mut job: Job) -> bool {
        let is_batch = job.launch.capabilities.is_batch;
        let result = loop {
            match self.attempt(&mut job).await {
                Attempt::Ended(Err(gap)) if self.running.is_none() => break Err(gap),
                Attempt::Ended(Err(gap)) if gap.kind == GapKind::Failed && !is_batch => {
                    self.note_death(gap).await
                }
                Attempt::Ordered(Order::Fail { gap, .. }) | Attempt::Ended(Err(gap)) if is_batch => {
                    self.stop(&gap.reason).await;
                    break Err(gap);
                }
                Attempt::Ended(Err(gap)) => {
                    self.stop(&gap.reason).await;
                    break Err(gap);
                }
                Attempt::Ended(Ok(())) => break Ok(()),
                Attempt::Ordered(order) => self.obey(order).await,
                Attempt::Withdrawn => {
                    self.show_waiting();
                    return false;
                }
            }
        };
        if let Some(running) = self.running.as_mut().filter(|_| result.is_ok()) {
            running.watchdog.note_answer();
            self.deaths = 0;
        }
        self.show_waiting();
        let is_answered = result.is_ok();
        let _ = job.reply.send(result);
        is_answered
    }

    async fn attempt(&mut self, job: &mut Job) -> Attempt {
        let is_outdated = |running: &Running| {
            running.version != job.inputs.version(&job.view.disk)
                || running.checker.needs_restart(&job.view.disk)
        };
        if job.reply.is_closed() {
            return Attempt::Withdrawn;
        } else if job.launch.capabilities.is_batch {
            self.running = None;
            lock(&self.vitals).state = CheckerState::Stopped;
        } else if self.running.as_ref().is_some_and(is_outdated) {
            self.stop("its config or packages changed").await;
        }
        if self.running.is_none()
            && let Some(interruption) = self.start(job).await
        {
            return interruption;
        }
        let Some(Running { checker, watchdog, .. }) = &mut self.running else { return Attempt::Withdrawn };
        let (settings, started) = (self.supervision.settings.borrow().clone(), Instant::now());
        let is_loading = !watchdog.has_answered() && !self.launch.capabilities.is_batch;
        lock(&self.vitals).state = if is_loading { CheckerState::Loading } else { CheckerState::Busy };
        tokio::select! {
            biased;
            result = (job.call)(&mut **checker, &job.view) => {
                lock(&self.vitals).last_job = result.is_ok().then(|| started.elapsed());
                tracing::debug!("a job of {} took {:?}", self.launch.name, started.elapsed());
                Attempt::Ended(result)
            }
            () = job.reply.closed() => Attempt::Withdrawn,
            Some(order) = self.orders.recv() => Attempt::Ordered(order),
            gap = watchdog.hang(&self.launch.name, &settings.timeouts) => Attempt::Ended(Err(gap)),
        }
    }

    /// Gives what ended the attempt, if the checker did not start.
    async fn start(&mut self, job: &Job) -> Option<Attempt> {
        if let Some((until, gap)) = &self.held_back {
            if self.deaths >= DEATHS_BEFORE_REST && Instant::now() < *until {
                return Some(Attempt::Ended(Err(gap.clone())));
            }
            sleep_until(*until).await;
        }
        while !(self.supervision.admit)(&self.vitals) {
            lock(&self.vitals).detail = Some("it waits for room within `limits.total_memory_mb`".into());
            tokio::select! {
                () = sleep(ADMISSION_PAUSE) => {}
                Some(order) = self.orders.recv() => return Some(Attempt::Ordered(order)),
            }
            if job.reply.is_closed() {
                return Some(Attempt::Withdrawn);
            }
        }
        let gap = self.start_admitted(job).await.err()?;
        self.stop(&gap.reason).await;
        Some(Attempt::Ended(Err(gap)))
    }

    async fn start_admitted(&mut self, job: &Job) -> Result<(), Gap> {
        self.launch = job.launch.clone();
        let prepared = match self.prepared.take() {
            Some(prepared) => prepared,
            None => prepare(self.tree.clone(), job).await?,
        };
        let (prepared, vitals) = (self.prepared.insert(prepared), self.vitals.clone());
        let is_low = self.launch.capabilities.is_batch && job.urgency == Urgency::Sweep;
        let workspace = Workspace {
            root: prepared.root.clone(),
            live_root: self.tree.live_root.clone(),
            private: prepared.private(),
            on_spawn: Arc::new(move |pid| {
                lock(&vitals).pid = Some(pid);
                if is_low {
                    lspsteer_os::lower_priority(pid);
                }
            }),
        };
        let checker = self.launch.program.start(&workspace, &job.view.disk)?;
        let mut vitals = lock(&self.vitals);
        vitals.restarts += u32::from(self.held_back.take().is_some());
        (vitals.detail, vitals.root, vitals.started) = (None, workspace.root, Some(SystemTime::now()));
        let (name, folder) = (&self.launch.name, &job.inputs.unit.folder);
        let place = if self.is_shadow() { " in a shadow" } else { "" };
        match vitals.pid {
            Some(pid) => tracing::info!("started {name} for {folder}{place} as process {pid}"),
            None => tracing::info!("running {name} for {folder}{place}"),
        }
        let watchdog = Watchdog::new(vitals.pid.zip(checker.last_heard()));
        self.running = Some(Running { checker, watchdog, version: job.inputs.version(&job.view.disk) });
        Ok(())
    }

    async fn obey(&mut self, order: Order) {
        match order {
            Order::Stop { reason, done } => {
                (self.deaths, self.held_back) = (0, None);
                self.leave(&reason).await;
                let _ = done.send(());
            }
            Order::Fail { pid, gap } => {
                if lock(&self.vitals).pid == Some(pid) {
                    self.note_death(gap).await;
                }
            }
            Order::Report { folder, done } => {
                self.write_report(&folder);
                let _ = done.send(());
            }
        }
    }

    /// Deals with a server that died, hung or grew too large.
    async fn note_death(&mut self, gap: Gap) {
        self.deaths += 1;
        // The reason can quote the server's stderr, which belongs in the report and not in the log.
        tracing::warn!("{} failed, {} in a row", self.launch.name, counted(self.deaths as usize, "time"));
        if self.deaths == 1 {
            self.save_crash_report(&gap);
        }
        self.stop(&gap.reason).await;
        let Some(rests) = self.deaths.checked_sub(DEATHS_BEFORE_REST) else {
            self.held_back = Some((Instant::now() + FIRST_BACKOFF * (1 << (self.deaths - 1)), gap));
            return;
        };
        let rest = (FIRST_REST * (1 << rests.min(10))).min(LONGEST_REST);
        let hint = format!(
            "it rests for {} s after repeated failures; `lspsteer restart` starts it sooner; {}",
            rest.as_secs(),
            gap.hint
        );
        let mut vitals = lock(&self.vitals);
        vitals.state = CheckerState::Resting;
        vitals.detail = Some(format!("it failed {} times in a row: {}", self.deaths, gap.reason));
        self.held_back = Some((Instant::now() + rest, Gap { hint, ..gap }));
    }

    fn save_crash_report(&mut self, gap: &Gap) {
        let name = format!("crash-{}-{}", seconds_since_epoch(), file_name(&self.launch.name));
        let report = self.tree.state.reports().join(name);
        if !self.write_report(&report) {
            return;
        }
        let about = format!(
            "lspsteer {}\n{}\n\nThis folder holds source code.\n",
            env!("CARGO_PKG_VERSION"),
            gap.reason
        );
        let _ = write_private(&report.join("README.txt"), about.as_bytes());
        trim_reports(&self.tree.state);
        tracing::warn!("saved a report, which holds source code, in {report}");
    }

    /// Tells whether there was a server to report on.
    fn write_report(&mut self, folder: &Utf8Path) -> bool {
        let Some(running) = self.running.as_ref().filter(|_| !self.launch.capabilities.is_batch) else {
            return false;
        };
        let written = Folders::create_private(folder).and_then(|()| running.checker.write_report(folder));
        written.inspect_err(|error| tracing::warn!("cannot write {folder}: {error}")).is_ok()
    }

    async fn stop(&mut self, reason: &str) {
        if let Some(running) = self.running.take() {
            running.checker.stop().await;
            if let Some(pid) = lock(&self.vitals).pid {
                tracing::info!("{} (process {pid}) has ended", self.launch.name);
            }
        }
        let mut vitals = lock(&self.vitals);
        (vitals.state, vitals.pid, vitals.detail) = (CheckerState::Stopped, None, Some(reason.to_owned()));
    }

    /// Stops the checker, and gives up its folder.
    async fn leave(&mut self, reason: &str) {
        if self.running.is_some() {
            tracing::info!("stopping {}, since {reason}", self.launch.name);
        }
        if self.running.is_some() || self.held_back.is_none() {
            self.stop(reason).await;
        }
        if let Some(prepared) = self.prepared.take() {
            let _ = tokio::task::spawn_blocking(move || drop(prepared)).await;
        }
    }

    fn show_waiting(&mut self) {
        let Some(running) = &self.running else { return };
        let (mut vitals, is_batch) = (lock(&self.vitals), self.launch.capabilities.is_batch);
        let is_loaded = is_batch || running.watchdog.has_answered();
        vitals.state = if is_loaded { CheckerState::Ready } else { CheckerState::Loading };
        vitals.pid = vitals.pid.filter(|_| !is_batch);
        vitals.last_used = UNIX_EPOCH.elapsed().unwrap_or_default().as_millis();
    }

    fn is_shadow(&self) -> bool {
        self.tree.shadow_beside.is_some()
    }
}

async fn prepare(tree: Tree, job: &Job) -> Result<PreparedTree, Gap> {
    let (launch, inputs, snapshot) = (job.launch.clone(), job.inputs.clone(), job.view.disk.clone());
    let prepared = tokio::task::spawn_blocking(move || tree.prepare(&launch.name, &inputs, &snapshot)).await;
    prepared.map_err(|_| {
        Gap::new(
            GapKind::Failed,
            "lspsteer could not prepare a private folder",
            "`lspsteer logs` has the details",
        )
    })?
}
