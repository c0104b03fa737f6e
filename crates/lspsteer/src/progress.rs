//! A progress bar on stderr, for a person who has begun to wait.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use lspsteer_core::quote;
use lspsteer_ipc::Progress;

/// A warm answer comes sooner than this, and a bar would only flicker.
const DELAY: Duration = Duration::from_millis(300);
const WITHOUT_TOTAL: &str = "{spinner:.cyan} {msg} {elapsed:.dim}";
const WITH_TOTAL: &str = "{spinner:.cyan} {msg} {bar:30.cyan/dim} {pos}/{len} files {elapsed:.dim}";

/// Runs `work`, and shows the progress that it reports. Shows nothing off a terminal.
pub(crate) fn with_bar<T>(work: impl FnOnce(&dyn Fn(Progress)) -> T) -> T {
    let bar = &ProgressBar::hidden();
    let show = |progress: Progress| {
        let template = if progress.total == 0 { WITHOUT_TOTAL } else { WITH_TOTAL };
        bar.set_style(ProgressStyle::with_template(template).expect("both templates are valid"));
        bar.set_length(progress.total as u64);
        bar.set_position(progress.checked as u64);
        bar.set_message(quote(&progress.activity, 60));
    };
    show(Progress { activity: "working".to_owned(), checked: 0, total: 0 });
    let result = std::thread::scope(|scope| {
        let (_working, done) = mpsc::channel::<()>();
        scope.spawn(move || {
            if done.recv_timeout(DELAY) == Err(RecvTimeoutError::Timeout) {
                bar.set_draw_target(ProgressDrawTarget::stderr());
                bar.enable_steady_tick(Duration::from_millis(100));
            }
        });
        work(&show)
    });
    bar.finish_and_clear();
    result
}
