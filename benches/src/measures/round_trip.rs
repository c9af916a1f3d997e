//! The time from asking for `true` to knowing that it has ended.

use std::hint::black_box;
use std::path::Path;
use std::time::Duration;

use anyhow::{Result, ensure};
use pct_pty::config::ConfigFile;
use pct_pty::permissions::{self, Policy};
use pct_pty::{Options, Session, Terminal};

use super::Plan;
use crate::contenders::{self, Contender, Pct, TMUX};
use crate::lab::{Lab, run};
use crate::report::{Goal, Report};
use crate::samples::{Samples, timed};

const COMMAND: &str = "`pct run true`";
const SESSION: &str = "pct's library, `Session`";
const CLIENT: &str = "pct's library, `Client`";

/// Commands to judge, by name.
pub const SCRIPTS: [(&str, &str); 3] = [
    ("one command", "git status --short"),
    ("a pipeline", "grep -rn 'fn main' src tests | sort | uniq -c | head -20 && cat ~/notes/*.md"),
    ("a script", "for f in src/*.rs; do if [ -s \"$f\" ]; then wc -l \"$f\"; fi; done; echo \"$(date)\" > ../out.txt"),
];

/// The policy of a user whose home directory is `home`, and who has no config file.
pub fn default_policy(home: &Path) -> Result<Policy> {
    let file = ConfigFile::usual(home.join("config.yaml"), home);
    Ok(permissions::policy(&file.load()?, &file, &[], home))
}

type Call<'a> = Box<dyn FnMut() -> Result<Duration> + 'a>;

pub fn measure(lab: &Lab, plan: &Plan, report: &mut Report) -> Result<()> {
    let (mut pct, policy) = (Pct::start(lab)?, &default_policy(lab.home())?);
    let client = pct.client()?;
    let options = Options::new().env_clear().shell("bash").dir(lab.home());
    let session =
        Session::open_with(&lab.variables().into_iter().fold(options, |all, (name, value)| all.env(name, value)))?;
    let mut calls: Vec<(String, Call<'_>)> = vec![
        (COMMAND.into(), Box::new(|| pct.round_trip())),
        (SESSION.into(), Box::new(|| through(&session))),
        (CLIENT.into(), Box::new(|| through(&client))),
    ];
    for mut peer in contenders::peers(lab)? {
        calls.push((peer.name().into(), Box::new(move || peer.round_trip())));
    }
    let nothing = crate::lab::in_path("true").unwrap_or_else(|| "true".into());
    calls.push((
        "Starting the program `true`, for scale".into(),
        Box::new(move || Ok(timed(|| run(&mut lab.command(&nothing)))?.0)),
    ));
    let first_verdict = calls.len();
    for (name, script) in SCRIPTS {
        let judge = move || Ok(timed(|| Ok(black_box(policy.judge(script, lab.home()))))?.0);
        calls.push((format!("A permission verdict on {name}"), Box::new(judge)));
    }

    let mut times = vec![Samples::default(); calls.len()];
    for _ in 0..plan.rounds {
        for ((_, call), times) in calls.iter_mut().zip(&mut times) {
            plan.repeat(|| call().map(|time| times.push_milliseconds(time)))?;
        }
    }
    let rows = calls.iter().zip(&times).map(|((name, _), times)| vec![name.clone(), times.to_string()]);
    report.table("Round trip of `true`, in ms", &["", "Time"], &Vec::from_iter(rows));
    let median = |wanted: &str| {
        let matching = calls.iter().zip(&times).filter(|((name, _), _)| name.starts_with(wanted));
        matching.map(|(_, times)| times.median()).reduce(f64::min)
    };
    let lead = |ours| Some(median(TMUX)? / median(ours)?);
    report.goal("tmux's round trip, against `pct run true`", Goal::AtLeast(3.0), "x", lead(COMMAND));
    report.goal("tmux's round trip, against the library's `Session`", Goal::AtLeast(20.0), "x", lead(SESSION));
    let slowest = times[first_verdict..].iter().map(Samples::median).fold(0.0, f64::max);
    let share = median(SESSION).map(|trip| slowest / trip * 100.0);
    report.goal("Slowest verdict, of the library's round trip", Goal::AtMost(100.0), "%", share);
    Ok(())
}

pub(super) fn through(terminal: &Terminal) -> Result<Duration> {
    let (time, result) = timed(|| Ok(terminal.run("true")?))?;
    ensure!(result.exit_code == Some(0) && result.output.is_empty(), "`true` gave {result:?}");
    Ok(time)
}
