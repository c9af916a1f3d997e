//! How requests reach a session, and how its server is started.

mod connection;
mod launch;
mod link;

pub(crate) use connection::{Connection, ReceiveError};
pub(crate) use launch::{LaunchRequest, launch};
pub(crate) use link::{Link, Remote, wrong_answer};
