//! The task that owns one checker: it starts it on demand, restarts it with backoff, lets it rest after
//! repeated deaths, and stops it when idle.

use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, UNIX_EPOCH};

use camino::Utf8Path;
use lspsteer_config::{Folders, write_private};
use lspsteer_core::{Gap, GapKind, counted};
use lspsteer_ipc::status::ServerState;
use lspsteer_lsp::{Launch, Server, Unit};
use tokio::sync::{mpsc, watch};
use tokio::time::{Instant, sleep, sleep_until};

use super::checker::{Checker, Premises, Site};
use super::watchdog::Watchdog;
use super::{Job, Order, Vitals, Worker};
use crate::engine::Engine;
use crate::lock;
use crate::state::{file_name, seconds_since_epoch, trim_reports};

const FIRST_BACKOFF: Duration = Duration::from_millis(100);
/// After this many deaths with no answer between them, it rests: for longer each time.
const DEATHS_BEFORE_REST: u32 = 4;
const FIRST_REST: Duration = Duration::from_secs(10);
const LONGEST_REST: Duration = Duration::from_secs(600);
/// A shadow waits this long for the next stage of its check.
const SHADOW_IDLE: Duration = Duration::from_secs(20);

struct Task {
    engine: Weak<Engine>,
    launch: Arc<Launch>,
    site: Site,
    vitals: Arc<Mutex<Vitals>>,
    orders: mpsc::UnboundedReceiver<Order>,
    running: Option<Running>,
    premises: Option<Premises>,
    deaths: u32,
    /// No start before this time, and why.
    held_back: Option<(Instant, Gap)>,
}

struct Running {
    checker: Checker,
    watchdog: Watchdog,
}

enum Outcome {
    Ended(Result<(), Gap>),
    Withdrawn,
    Ordered(Order),
}

/// The task ends when `closing` turns true or every handle is dropped, and ends its checker first.
pub(super) fn spawn(
    engine: &Arc<Engine>,
    unit: &Unit,
    launch: &Launch,
    site: Site,
    mut closing: watch::Receiver<bool>,
) -> Worker {
    let ((jobs, job_queue), (orders, order_queue)) = (mpsc::unbounded_channel(), mpsc::unbounded_channel());
    let vitals = Arc::new(Mutex::new(Vitals {
        state: ServerState::Stopped,
        pid: None,
        restarts: 0,
        detail: None,
        last_used: 0,
    }));
    let launch = Arc::new(launch.clone());
    let is_shadow = site.shadow_beside.is_some();
    let worker = Worker {
        launch: launch.clone(),
        unit: unit.clone(),
        is_shadow,
        jobs,
        orders,
        claims: Arc::default(),
        vitals: vitals.clone(),
    };
    let mut task = Task {
        engine: Arc::downgrade(engine),
        launch,
        site,
        vitals,
        orders: order_queue,
        running: None,
        premises: None,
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
        drop(closing);
    });
    worker
}

impl Task {
    async fn serve(&mut self, mut jobs: mpsc::UnboundedReceiver<Job>) {
        let mut idle_limit = Duration::ZERO;
        loop {
            let is_running = self.running.is_some();
            let is_resting = lock(&self.vitals).state == ServerState::Resting;
            let end_of_rest = self.held_back.as_ref().filter(|_| is_resting).map(|(until, _)| *until);
            let server = self.running.as_mut().and_then(|running| running.checker.server());
            tokio::select! {
                biased;
                Some(order) = self.orders.recv() => self.obey(order).await,
                Some(gap) = async { Some(server?.exited().await) } => self.bury(gap).await,
                job = jobs.recv() => {
                    let Some(job) = job else { return };
                    let is_answered = self.run(job).await;
                    idle_limit = self.idle_limit(is_answered);
                }
                () = sleep_until(end_of_rest.unwrap_or_else(Instant::now)), if end_of_rest.is_some() => lock(&self.vitals).state = ServerState::Stopped,
                () = sleep(idle_limit), if !idle_limit.is_zero() && (is_running || self.premises.is_some()) => self.leave("it was idle").await,
            }
        }
    }

    /// How long the checker waits for the next job. Zero is for ever.
    fn idle_limit(&self, has_answered: bool) -> Duration {
        if !self.is_shadow() {
            let engine = self.engine.upgrade();
            engine.map_or(SHADOW_IDLE, |engine| engine.latest_settings().timeouts.server_idle)
        } else if self.launch.checks_whole_project && has_answered {
            // It has answered for every file, and its build folder is wanted for the next shadow.
            Duration::from_millis(1)
        } else {
            SHADOW_IDLE
        }
    }

    /// Tries the job until it ends well, is withdrawn, or the checker has to rest. Tells whether it ended well.
    async fn run(&mut self, mut job: Job) -> bool {
        let result = loop {
            match self.attempt(&mut job).await {
                Outcome::Ended(Err(gap)) if self.running.is_none() => break Err(gap),
                Outcome::Ended(Err(gap)) if gap.kind == GapKind::Failed => self.bury(gap).await,
                Outcome::Ended(Err(gap)) => {
                    self.stop(&gap.reason).await;
                    break Err(gap);
                }
                Outcome::Ended(Ok(())) => break Ok(()),
                Outcome::Ordered(order) => self.obey(order).await,
                Outcome::Withdrawn => {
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

    async fn attempt(&mut self, job: &mut Job) -> Outcome {
        if job.reply.is_closed() {
            return Outcome::Withdrawn;
        }
        if self.server().is_some_and(|server| server.needs_restart(&job.view.disk)) {
            self.stop("its config or packages changed").await;
        }
        if let Err(gap) = self.start(job).await {
            return Outcome::Ended(Err(gap));
        }
        let (Some(Running { checker, watchdog }), Some(engine)) = (&mut self.running, self.engine.upgrade())
        else {
            return Outcome::Withdrawn;
        };
        let settings = engine.latest_settings();
        drop(engine);
        lock(&self.vitals).state =
            if watchdog.has_answered() { ServerState::Busy } else { ServerState::Loading };
        tokio::select! {
            biased;
            result = (job.call)(checker, &job.view) => Outcome::Ended(result),
            () = job.reply.closed() => Outcome::Withdrawn,
            Some(order) = self.orders.recv() => Outcome::Ordered(order),
            gap = watchdog.hang(&self.launch.name, &settings.timeouts) => Outcome::Ended(Err(gap)),
        }
    }

    async fn start(&mut self, job: &Job) -> Result<(), Gap> {
        if self.running.is_some() {
            return Ok(());
        }
        if let Some((until, gap)) = &self.held_back {
            if self.deaths >= DEATHS_BEFORE_REST && Instant::now() < *until {
                return Err(gap.clone());
            }
            sleep_until(*until).await;
        }
        self.launch = job.launch.clone();
        let premises = match self.premises.take() {
            Some(premises) => premises,
            None => prepare(self.site.clone(), job).await?,
        };
        let started = Checker::start(
            &self.launch,
            &job.unit,
            self.premises.insert(premises),
            &job.view.disk,
            &self.vitals,
        );
        let mut vitals = lock(&self.vitals);
        let mut checker = started.inspect_err(|gap| vitals.detail = Some(gap.reason.clone()))?;
        vitals.pid = checker.server().map(|server| server.pid());
        vitals.restarts += u32::from(self.held_back.take().is_some());
        vitals.detail = None;
        if let Some(pid) = vitals.pid {
            tracing::info!(
                "started {} for {}{} as process {pid}",
                self.launch.name,
                job.unit.folder,
                if self.is_shadow() { " in a shadow" } else { "" }
            );
        }
        self.running = Some(Running {
            watchdog: Watchdog::new(checker.server().map(|server| (server.pid(), server.pulse()))),
            checker,
        });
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
                    self.bury(gap).await;
                }
            }
            Order::Report { folder, done } => {
                self.write_report(&folder);
                let _ = done.send(());
            }
        }
    }

    /// Deals with a checker that died, hung or grew too large.
    async fn bury(&mut self, gap: Gap) {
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
        vitals.state = ServerState::Resting;
        vitals.detail = Some(format!("it failed {} times in a row: {}", self.deaths, gap.reason));
        self.held_back = Some((Instant::now() + rest, Gap { hint, ..gap }));
    }

    fn save_crash_report(&mut self, gap: &Gap) {
        let name = format!("crash-{}-{}", seconds_since_epoch(), file_name(&self.launch.name));
        let report = self.site.state.reports().join(name);
        if !self.write_report(&report) {
            return;
        }
        let about = format!(
            "lspsteer {}\n{}\n\nThis folder holds source code.\n",
            env!("CARGO_PKG_VERSION"),
            gap.reason
        );
        let _ = write_private(&report.join("README.txt"), about.as_bytes());
        trim_reports(&self.site.state);
        tracing::warn!("saved a report, which holds source code, in {report}");
    }

    /// Tells whether there was a server to report on.
    fn write_report(&mut self, folder: &Utf8Path) -> bool {
        let Some(server) = self.server() else {
            return false;
        };
        let written = Folders::create_private(folder).and_then(|()| server.write_report(folder));
        written.inspect_err(|error| tracing::warn!("cannot write {folder}: {error}")).is_ok()
    }

    async fn stop(&mut self, reason: &str) {
        if let Some(Running { checker: Checker::Server(server), .. }) = self.running.take() {
            let pid = server.pid();
            server.stop().await;
            tracing::info!("{} (process {pid}) has ended", self.launch.name);
        }
        let mut vitals = lock(&self.vitals);
        (vitals.state, vitals.pid, vitals.detail) = (ServerState::Stopped, None, Some(reason.to_owned()));
    }

    /// Stops the checker, and gives up its folder.
    async fn leave(&mut self, reason: &str) {
        if self.running.is_some() {
            tracing::info!("stopping {}, since {reason}", self.launch.name);
        }
        if self.running.is_some() || self.held_back.is_none() {
            self.stop(reason).await;
        }
        if let Some(premises) = self.premises.take() {
            let _ = tokio::task::spawn_blocking(move || drop(premises)).await;
        }
    }

    fn show_waiting(&mut self) {
        let Some(running) = &mut self.running else { return };
        let mut vitals = lock(&self.vitals);
        vitals.state =
            if running.watchdog.has_answered() { ServerState::Ready } else { ServerState::Loading };
        vitals.pid = running.checker.server().map(|server| server.pid());
        vitals.last_used = UNIX_EPOCH.elapsed().unwrap_or_default().as_millis();
    }

    fn server(&mut self) -> Option<&mut Server> {
        self.running.as_mut()?.checker.server()
    }

    fn is_shadow(&self) -> bool {
        self.site.shadow_beside.is_some()
    }
}

async fn prepare(site: Site, job: &Job) -> Result<Premises, Gap> {
    let (launch, unit, snapshot) = (job.launch.clone(), job.unit.clone(), job.view.disk.clone());
    let prepared = tokio::task::spawn_blocking(move || site.prepare(&launch, &unit, &snapshot)).await;
    prepared.map_err(|_| {
        Gap::new(
            GapKind::Failed,
            "lspsteer could not prepare a private folder",
            "`lspsteer logs` has the details",
        )
    })?
}
