//! Asking many sessions at once, since each may take seconds to answer.

/// `work` on each item, in batches of `batch_size` threads. The results are in the items' order.
///
/// An item is dropped as soon as its work is done, so that a session's connection does not stay open.
pub fn map<T: Send, R: Send>(items: Vec<T>, batch_size: usize, work: impl Fn(T) -> R + Sync) -> Vec<R> {
    let work = &work;
    let mut results = Vec::with_capacity(items.len());
    let mut items = items.into_iter().peekable();
    while items.peek().is_some() {
        std::thread::scope(|scope| {
            let batch = items.by_ref().take(batch_size);
            let threads: Vec<_> = batch.map(|item| scope.spawn(move || work(item))).collect();
            for thread in threads {
                results.push(thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
            }
        });
    }
    results
}
