//! A call's link with its client while it waits: progress goes out, and a cancellation comes in.

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use pct_pty::{Cancel, Client, CommandId, Log};
use rmcp::model::ProgressNotificationParam;

use super::Request;
use crate::guard::mask::Mask;

const INTERVAL: Duration = Duration::from_secs(1);
const LONGEST_MESSAGE: usize = 200;

#[derive(Clone, Default)]
pub struct Progress {
    pub cancel: Cancel,
    watched: Arc<Mutex<Option<(Client, CommandId)>>>,
}

/// Ends the wait when the call is abandoned for any reason. The command goes on.
struct CancelOnDrop<'a>(&'a Cancel);

impl Drop for CancelOnDrop<'_> {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

impl Progress {
    /// Names the command whose last line is reported.
    pub fn watch(&self, client: &Client, id: CommandId) {
        *self.watched.lock() = Some((client.clone(), id));
    }

    pub async fn report_during<T>(&self, work: impl Future<Output = T>, request: &Request, mask: &Mask) -> T {
        let _cancel = CancelOnDrop(&self.cancel);
        tokio::pin!(work);
        tokio::select! {
            done = &mut work => return done,
            _ = request.ct.run_until_cancelled(self.report(request, mask)) => self.cancel.cancel(),
        }
        work.await
    }

    async fn report(&self, request: &Request, mask: &Mask) {
        let Some(token) = request.meta.get_progress_token() else { return std::future::pending().await };
        let began = Instant::now();
        loop {
            tokio::time::sleep(INTERVAL).await;
            let mut note = ProgressNotificationParam::new(token.clone(), began.elapsed().as_secs() as f64);
            let watched = self.watched.lock().clone();
            let line = tokio::task::spawn_blocking(|| last_line(watched?)).await.ok().flatten();
            note.message = line.map(|line| mask.over(&line).chars().take(LONGEST_MESSAGE).collect());
            let _ = request.peer.notify_progress(note).await;
        }
    }
}

fn last_line((client, id): (Client, CommandId)) -> Option<String> {
    let output = client.log(&Log::new().id(id).tail(1)).ok()?.output;
    Some(output.trim().to_owned()).filter(|line| !line.is_empty())
}
