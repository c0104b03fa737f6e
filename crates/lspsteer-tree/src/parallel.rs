//! Spreads a scan's work over several threads. A small project starts none.

use std::sync::LazyLock;

use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

/// With fewer calls of `stat` than this for each thread, threads cost more than they save.
const CALLS_FOR_A_THREAD: usize = 1_500;
const MOST_THREADS: usize = 8;

static POOL: LazyLock<Option<ThreadPool>> = LazyLock::new(|| {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    ThreadPoolBuilder::new().num_threads(cores.min(MOST_THREADS)).build().ok()
});

/// `filter_map`, in order. `cost` is the work of one item, in calls of `stat`.
pub(crate) fn in_parallel<T: Sync, U: Send>(
    items: &[T],
    cost: usize,
    work: impl Fn(&T) -> Option<U> + Send + Sync,
) -> Vec<U> {
    let share = CALLS_FOR_A_THREAD / cost;
    match (items.len() >= 2 * share).then(|| POOL.as_ref()).flatten() {
        Some(pool) => pool.install(|| items.par_iter().with_min_len(share).filter_map(work).collect()),
        None => items.iter().filter_map(work).collect(),
    }
}
