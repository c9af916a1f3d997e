//! The questions that nobody could be asked, kept on disk for `pct approve`.

use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use pct_pty::{Error, ErrorCode, Places};
use serde::{Deserialize, Serialize};

use super::question::Question;

const FILE: &str = "pending.json";
const MAX_REQUESTS: usize = 50;
/// How long a request waits for a person, in seconds.
const REQUEST_LIFE: i64 = 24 * 3600;
/// How long a permit waits for the retry, in seconds.
const PERMIT_LIFE: i64 = 600;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Request {
    pub question: Question,
    /// The config of the server that was asked, where an approval for good belongs.
    pub config: PathBuf,
    /// When it was last asked or, if it is permitted, when a person did that. In seconds since 1970.
    pub at: i64,
    permitted: bool,
}

impl Request {
    fn is_current(&self, now: i64) -> bool {
        (0..if self.permitted { PERMIT_LIFE } else { REQUEST_LIFE }).contains(&(now - self.at))
    }

    fn is_about(&self, question: &Question, config: &Path) -> bool {
        self.question == *question && self.config == config
    }
}

pub struct Pending(Places);

impl Pending {
    pub fn new(places: Places) -> Self {
        Self(places)
    }

    /// Keeps a question for a person.
    pub fn add(&self, question: &Question, config: &Path) -> Result<(), Error> {
        self.change(|requests, at| {
            requests.retain(|request| request.permitted || !request.is_about(question, config));
            requests.push(Request { question: question.clone(), config: config.into(), at, permitted: false });
            let oldest = requests.iter().position(|request| !request.permitted);
            oldest.filter(|_| requests.len() > MAX_REQUESTS).map(|oldest| requests.remove(oldest));
        })
    }

    /// Uses up the permit for this question, if there is one.
    pub fn take_permit(&self, question: &Question, config: &Path) -> Result<bool, Error> {
        self.change(|requests, _| {
            requests.extract_if(.., |request| request.permitted && request.is_about(question, config)).next().is_some()
        })
    }

    /// The requests that wait for a person, oldest first.
    pub fn waiting(&self) -> Result<Vec<Request>, Error> {
        self.change(|requests, _| requests.iter().filter(|request| !request.permitted).cloned().collect())
    }

    /// Takes a request off the list, and with `permit` lets one retry through.
    pub fn settle(&self, request: &Request, permit: bool) -> Result<(), Error> {
        self.change(|requests, at| {
            requests.retain(|other| !other.is_about(&request.question, &request.config));
            requests.extend(permit.then(|| Request { at, permitted: true, ..request.clone() }));
        })
    }

    fn change<T>(&self, change: impl FnOnce(&mut Vec<Request>, i64) -> T) -> Result<T, Error> {
        let mut file = self.0.lock_state_file(FILE)?;
        let rewrite = || -> io::Result<T> {
            let mut content = Vec::new();
            file.read_to_end(&mut content)?;
            // A damaged file permits nothing, and its requests come back when they are retried.
            let stored: Vec<Request> = serde_json::from_slice(&content).unwrap_or_default();
            let now = Timestamp::now().as_second();
            let mut requests = stored.iter().filter(|request| request.is_current(now)).cloned().collect();
            let result = change(&mut requests, now);
            if requests != stored {
                let content = serde_json::to_vec(&requests)?;
                file.set_len(0)?;
                file.rewind()?;
                file.write_all(&content)?;
            }
            Ok(result)
        };
        rewrite().map_err(|cause| {
            let message = format!("cannot use {}: {cause}", self.0.state_dir().join(FILE).display());
            Error::new(ErrorCode::Storage, message, "fix that and try again")
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn question(number: usize) -> Question {
        Question::run(&format!("make {number}"), "/src".into()).unwrap()
    }

    #[test]
    fn a_permit_lapses_after_ten_minutes_and_when_the_clock_is_set_back() {
        let permit = Request { question: question(0), config: "c".into(), at: 1000, permitted: true };
        assert_eq!([999, 1000, 1599, 1600].map(|now| permit.is_current(now)), [false, true, true, false]);
    }

    #[test]
    fn a_flood_of_requests_drops_the_oldest_and_no_permit() {
        let folder = tempfile::tempdir().unwrap();
        let (pending, config) = (Pending::new(Places::under(folder.path())), Path::new("c"));
        pending.add(&question(0), config).unwrap();
        pending.settle(&pending.waiting().unwrap()[0], true).unwrap();
        (1..=60).for_each(|number| pending.add(&question(number), config).unwrap());
        let waiting = pending.waiting().unwrap();
        assert_eq!((waiting.len(), &waiting[0].question), (MAX_REQUESTS - 1, &question(12)));
        assert!(!pending.take_permit(&question(0), Path::new("another")).unwrap());
        assert!(pending.take_permit(&question(0), config).unwrap());
    }
}
