//! Shares a job among threads.

use std::{panic, thread};

/// Calls `work` on all the items at the same time, and gives the results in order, or the first
/// error. The caller's thread takes the first item, and any for which no thread can be started.
pub fn map_at_once<I: Copy + Send, T: Send, E: Send>(
    items: impl IntoIterator<Item = I>,
    work: impl Fn(I) -> Result<T, E> + Sync,
) -> Result<Vec<T>, E> {
    let (mut items, work) = (items.into_iter(), &work);
    let first = items.next();
    thread::scope(|scope| {
        let start = |item| (item, thread::Builder::new().spawn_scoped(scope, move || work(item)));
        let started: Vec<_> = items.map(start).collect();
        let others = started.into_iter().map(|(item, thread)| match thread {
            Ok(thread) => thread.join().unwrap_or_else(|cause| panic::resume_unwind(cause)),
            Err(_) => work(item),
        });
        first.map(work).into_iter().chain(others).collect()
    })
}
