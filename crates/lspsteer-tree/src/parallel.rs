//! Spreads a scan's work over several threads. A small project starts none, and none outlives the work.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::{panic, thread};

/// With fewer calls of `stat` than this for each thread, threads cost more than they save.
const CALLS_FOR_A_THREAD: usize = 1_500;
const MOST_THREADS: usize = 8;

/// `filter_map`, in order. `cost` is the work of one item, in calls of `stat`.
pub(crate) fn in_parallel<T: Sync, U: Send>(
    items: &[T],
    cost: usize,
    work: impl Fn(&T) -> Option<U> + Send + Sync,
) -> Vec<U> {
    let share = CALLS_FOR_A_THREAD / cost;
    if items.len() < 2 * share {
        return items.iter().filter_map(work).collect();
    }
    let threads =
        thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS).min(items.len() / share);
    // Small chunks, since one thread may be slow to start.
    let (chunks, next) = (Vec::from_iter(items.chunks(share / 8)), AtomicUsize::new(0));
    let take_chunks = || {
        let indices = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        let done = indices
            .map_while(|index| Some((index, Vec::from_iter(chunks.get(index)?.iter().filter_map(&work)))));
        done.collect::<Vec<_>>()
    };
    let mut done = thread::scope(|scope| {
        let helpers: Vec<_> = (1..threads)
            .filter_map(|_| thread::Builder::new().spawn_scoped(scope, take_chunks).ok())
            .collect();
        let mut done = take_chunks();
        done.extend(
            helpers
                .into_iter()
                .flat_map(|helper| helper.join().unwrap_or_else(|cause| panic::resume_unwind(cause))),
        );
        done
    });
    done.sort_unstable_by_key(|(index, _)| *index);
    done.into_iter().flat_map(|(_, results)| results).collect()
}
