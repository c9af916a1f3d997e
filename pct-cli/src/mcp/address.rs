//! How a call names a session or a job, and how a result tells a model to name it.

use pct_pty::{JobName, SessionName};

/// A call's `session` and `job` arguments.
#[derive(Clone, Debug, Default)]
pub struct Address {
    pub session: Option<SessionName>,
    pub job: Option<JobName>,
}

impl Address {
    pub fn is_empty(&self) -> bool {
        self.session.is_none() && self.job.is_none()
    }

    /// The arguments that reach a command of this call again. `ran_in` is the session that has the command.
    pub fn arguments(&self, ran_in: &SessionName) -> String {
        match (&self.session, &self.job) {
            (None, Some(job)) => format!("job={:?}", job.as_str()),
            (Some(session), Some(job)) => format!("session={:?} job={:?}", session.as_str(), job.as_str()),
            (_, None) => format!("session={:?}", ran_in.as_str()),
        }
    }
}
