//! The process that carries out plans, so that a dropped connection ends only the caller. It reads its order from
//! standard input, and writes a line of JSON for each change to a report, whether or not anybody still reads them.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader};
use std::sync::mpsc::{self, Receiver};

use anyhow::{Context as _, Result};
use parking_lot::Mutex;
use pct_pty::system;
use serde::{Deserialize, Serialize};

use super::attempts::{self, Claimed};
use super::plan::Plan;
use super::report::{Outcome, Report};
use crate::context::{Context, own_program};
use crate::exit::Exit;
use crate::print;

pub const VERB: &str = "__drive";

#[derive(Serialize, Deserialize)]
struct Order {
    plans: Vec<Plan>,
    jobs: usize,
}

/// A plan's place in the order, and its report.
pub type News = (usize, Report);

/// The caller's end of a driver.
pub struct Driver {
    /// Ends when the driver does.
    pub news: Receiver<News>,
    /// By plan, for the caller to keep current.
    pub reports: Vec<Report>,
}

impl Driver {
    /// Starts on `plans`, at most `jobs` at a time.
    pub fn start(plans: Vec<Plan>, jobs: usize) -> Result<Self> {
        let reports = plans.iter().map(attempts::queued).collect();
        let order = serde_json::to_vec(&Order { plans, jobs })?;
        let output = system::spawn_detached(&own_program(), VERB, &order)
            .context("cannot start the process that drives the agent")?;
        let (sender, news) = mpsc::sync_channel(256);
        std::thread::spawn(move || {
            let lines = BufReader::new(output).lines().map_while(Result::ok);
            lines.filter_map(|line| serde_json::from_str(&line).ok()).all(|news| sender.send(news).is_ok())
        });
        Ok(Self { news, reports })
    }

    /// The last reports, once the news has ended.
    pub fn finish(mut self) -> Vec<Report> {
        self.reports
            .iter_mut()
            .filter(|report| report.outcome == Outcome::Running)
            .for_each(|report| report.outcome = Outcome::Lost);
        self.reports
    }
}

/// The driver's own end.
pub fn serve(context: &Context<'_>) -> Result<Exit> {
    let Order { plans, jobs } = serde_json::from_reader(io::stdin().lock())?;
    // A caller that is suspended must not hold the runs up. Their attempts bound what piles up here.
    let (sender, news) = mpsc::channel::<News>();
    let claims = plans.iter().enumerate().filter_map(|(at, plan)| {
        let refuse = |error| drop(sender.send((at, Report::refused(plan.project(), error))));
        Some((at, Claimed::new(plan, &context.sessions).map_err(refuse).ok()?))
    });
    let queue = Mutex::new(claims.collect::<VecDeque<_>>());
    let next = || queue.lock().pop_front();
    std::thread::scope(|scope| {
        for sender in std::iter::repeat_n(sender, jobs.min(plans.len())) {
            scope.spawn(move || {
                while let Some((at, run)) = next() {
                    run.carry_out(&|report| drop(sender.send((at, report.clone()))));
                }
            });
        }
        news.iter().for_each(|news| drop(print::json(&news)));
    });
    Ok(Exit::SUCCESS)
}
