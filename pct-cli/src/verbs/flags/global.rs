//! The options of every verb.

use std::path::PathBuf;

use pct_pty::{Dialect, JobName, Remedy, SessionName};

use crate::values;

#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Options of every verb")]
pub struct GlobalFlags {
    /// The session with this name, in place of the project's
    #[arg(short, long, global = true, value_name = "NAME", value_parser = values::parse::<SessionName>)]
    pub session: Option<SessionName>,
    /// The session of this project, by directory or name
    #[arg(long, global = true, value_name = "DIR")]
    pub project: Option<PathBuf>,
    /// The session's job with this name: a command that runs beside the shell, with a terminal of its own
    #[arg(long, global = true, value_name = "NAME", value_parser = values::parse::<JobName>)]
    pub job: Option<JobName>,
    /// Do it on this machine, through your own ssh
    #[arg(long, global = true, value_name = "DEST", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    pub host: Option<String>,
    /// Print one JSON value, for a refusal too
    #[arg(long, global = true)]
    pub json: bool,
}

impl GlobalFlags {
    /// Whether the caller has chosen a session, rather than taking the current directory's.
    pub fn has_chosen_session(&self) -> bool {
        self.session.is_some() || self.project.is_some() || self.job.is_some()
    }

    /// The same choices, for the session that the job belongs to.
    pub fn without_job(&self) -> Self {
        Self { job: None, ..self.clone() }
    }

    /// As [`invocation`](Self::invocation), for the hint of an error. Not every remedy is about the job.
    pub fn invocation_for(&self, remedy: Option<Remedy>) -> String {
        match remedy {
            Some(Remedy::ListJobs | Remedy::EndAJob | Remedy::FreeSpace) => self.without_job().invocation(),
            _ => self.invocation(),
        }
    }

    /// How a call in a hint must begin to reach the caller's session, such as `pct -s build`.
    pub fn invocation(&self) -> String {
        let mut words = vec!["pct".to_owned()];
        if let Some(host) = &self.host {
            words.extend(["--host".into(), host.clone()]);
        }
        if let Some(name) = &self.session {
            words.extend(["-s".into(), name.to_string()]);
        } else if let Some(project) = &self.project {
            words.extend(["--project".into(), project.to_string_lossy().into_owned()]);
        }
        if let Some(job) = &self.job {
            words.extend(["--job".into(), job.to_string()]);
        }
        Dialect::Bash.join(&words)
    }
}
