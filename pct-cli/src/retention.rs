//! Removing old logs whenever a session is started.

use std::time::Duration;

use pct_pty::Sessions;
use pct_pty::config::Config;

const SECONDS_PER_DAY: u64 = 86_400;

/// Removes the logs that have outlived `log_days`. A failure does not concern the call that happened to start a
/// session, so it is left for `pct gc` to report.
pub fn expire_logs(sessions: &Sessions, config: &Config) {
    let age = Duration::from_secs(config.log_days.saturating_mul(SECONDS_PER_DAY));
    let clients = match sessions.all() {
        Ok(clients) => clients,
        Err(error) => {
            tracing::debug!("cannot look for old logs: {error}");
            return;
        }
    };
    for client in clients {
        if let Err(error) = client.remove_if_ended(age) {
            tracing::debug!("cannot remove old logs: {error}");
        }
    }
}
