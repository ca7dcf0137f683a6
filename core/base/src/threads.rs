//! Work on several cores, for the time of one call. A panic on any thread reaches the caller.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{panic, thread};

pub fn cores() -> usize {
    thread::available_parallelism().map_or(1, usize::from)
}

/// Also takes a lock whose last holder panicked, so that one failure does not spread.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs `there` on a thread of its own while this one runs `here`.
pub fn both<A, B: Send>(here: impl FnOnce() -> A, there: impl FnOnce() -> B + Send) -> (A, B) {
    thread::scope(|scope| {
        let other = scope.spawn(there);
        (here(), joined(other))
    })
}

/// Runs `work` on this thread and on so many more. Each is given its number, from 0.
pub fn with_helpers<T: Send>(helpers: usize, work: impl Fn(usize) -> T + Sync) -> Vec<T> {
    thread::scope(|scope| {
        let work = &work;
        let others: Vec<_> =
            (1..=helpers).map(|number| scope.spawn(move || work(number))).collect();
        [work(0)].into_iter().chain(others.into_iter().map(joined)).collect()
    })
}

/// Maps in order, on several threads once there is enough work to pay for them.
pub fn in_parallel<T: Sync, U: Send>(items: &[T], work: impl Fn(&T) -> U + Sync) -> Vec<U> {
    in_shares(items, |share| share.iter().map(&work).collect())
}

/// Like [`in_parallel`], for work that keeps something from item to item.
pub fn in_shares<T: Sync, U: Send>(items: &[T], work: impl Fn(&[T]) -> Vec<U> + Sync) -> Vec<U> {
    const WORTH_A_THREAD: usize = 400;
    if items.len() < 2 * WORTH_A_THREAD {
        return work(items);
    }
    in_chunks(items, items.len().div_ceil(cores()).max(WORTH_A_THREAD), work)
}

/// A thread for each `size` items, however many cores there are. The results keep their order.
pub fn in_chunks<T: Sync, U: Send>(
    items: &[T],
    size: usize,
    work: impl Fn(&[T]) -> Vec<U> + Sync,
) -> Vec<U> {
    let shares: Vec<_> = items.chunks(size).collect();
    let Some(helpers) = shares.len().checked_sub(1) else { return Vec::new() };
    let mut done = with_helpers(helpers, |number| work(shares[number]));
    let mut results = done.remove(0);
    results.extend(done.into_iter().flatten());
    results
}

fn joined<T>(worker: thread::ScopedJoinHandle<'_, T>) -> T {
    worker.join().unwrap_or_else(|cause| panic::resume_unwind(cause))
}
