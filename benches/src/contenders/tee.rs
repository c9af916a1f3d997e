//! A plain pipeline that also keeps a log.

use std::fs::{self, File};
use std::process::Stdio;

use anyhow::{Context, Result, ensure};

use super::Capture;
use crate::fixture::Fixture;
use crate::samples::timed;

/// Times `COMMAND | tee LOG > FILE`, and returns what the file then holds. No shell is started for it.
pub fn through_tee(fixture: &Fixture, command: &str) -> Result<Capture> {
    let log = fixture.home().join("tee.log");
    let path = fixture.home().join("tee.out");
    let (program, argument) = command.split_once(' ').context("the command has no argument")?;
    let mut writer = fixture.command(program);
    writer.arg(argument).stdout(Stdio::piped());
    let mut tee = fixture.command("tee");
    tee.arg(&log).stdout(File::create(&path)?);
    let (time, has_succeeded) = timed(|| {
        let mut writer = writer.spawn()?;
        let status = tee.stdin(writer.stdout.take().context("no standard output")?).status()?;
        Ok(writer.wait()?.success() && status.success())
    })?;
    ensure!(has_succeeded, "`{command} | tee` has failed");
    let bytes = fs::read(&path)?;
    fs::remove_file(path)?;
    fs::remove_file(log)?;
    Ok(Capture { time, bytes })
}
