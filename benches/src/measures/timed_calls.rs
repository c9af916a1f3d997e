//! Short calls that take turns, and the times that they took.

use std::time::Duration;

use anyhow::Result;

use super::Scale;
use crate::samples::Samples;

struct TimedCall<'a> {
    name: String,
    /// Makes the call once, and returns how long it took.
    call: Box<dyn FnMut() -> Result<Duration> + 'a>,
    milliseconds: Samples,
}

#[derive(Default)]
pub struct TimedCalls<'a>(Vec<TimedCall<'a>>);

impl<'a> TimedCalls<'a> {
    pub fn add(&mut self, name: impl Into<String>, call: impl FnMut() -> Result<Duration> + 'a) {
        self.0.push(TimedCall { name: name.into(), call: Box::new(call), milliseconds: Samples::default() });
    }

    /// Gives each call its turns, one after the other.
    pub fn run(&mut self, scale: &Scale) -> Result<()> {
        for _ in 0..scale.turns() {
            for timed in &mut self.0 {
                scale.repeat(|| {
                    timed.milliseconds.push_milliseconds((timed.call)()?);
                    Ok(())
                })?;
            }
        }
        Ok(())
    }

    pub fn rows(&self) -> Vec<Vec<String>> {
        self.0.iter().map(|timed| vec![timed.name.clone(), timed.milliseconds.to_string()]).collect()
    }

    /// The median of the call with this name, in milliseconds.
    pub fn median(&self, name: &str) -> Option<f64> {
        Some(self.0.iter().find(|timed| timed.name == name)?.milliseconds.median())
    }

    /// The medians of the calls whose names start with `prefix`.
    pub fn medians(&self, prefix: &str) -> impl Iterator<Item = f64> {
        self.0.iter().filter(move |timed| timed.name.starts_with(prefix)).map(|timed| timed.milliseconds.median())
    }
}
