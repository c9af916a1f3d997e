//! The audit log: a line of JSON for each thing that a caller tried, and what came of it.

use std::io::{self, Seek, SeekFrom, Write};
use std::path::Path;

use pct_pty::Places;
use pct_pty::permissions::Verdict;
use serde::Serialize;
use serde_json::{Value, json};

use super::mask::Mask;
use crate::print;

const FILE: &str = "audit.jsonl";
const OLDER_FILE: &str = "audit.1.jsonl";
const MAX_FILE_BYTES: u64 = 8 << 20;
const MAX_TEXT_BYTES: usize = 8 << 10;

/// How a person gave their approval.
#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Approver {
    /// In the client's form.
    Elicitation,
    /// With `pct approve`.
    Terminal,
}

#[derive(Clone)]
pub struct Audit {
    places: Places,
    mask: Mask,
}

impl Audit {
    pub fn new(places: Places, mask: Mask) -> Self {
        Self { places, mask }
    }

    /// Adds a line with the keys of all of `parts`. A log that cannot be written is reported, and stops no work.
    pub fn record(&self, event: &str, parts: impl IntoIterator<Item = Value>) {
        let mut entry = serde_json::Map::new();
        for part in parts {
            entry.extend(if let Value::Object(keys) = part { keys } else { continue });
        }
        let mask = self.mask.with_command(entry.get("command").and_then(Value::as_str).unwrap_or_default());
        for value in entry.values_mut() {
            if let Value::String(text) = value {
                *text = shortened(&mask.over(text));
            }
        }
        entry.insert("ts".into(), format!("{:.3}", jiff::Timestamp::now()).into());
        entry.insert("event".into(), event.into());
        if let Err(cause) = self.append(&format!("{}\n", Value::Object(entry))) {
            print::note(format!("the audit log is missing a line: {cause}"));
        }
    }

    fn append(&self, line: &str) -> anyhow::Result<()> {
        let mut file = self.places.lock_state_file(FILE)?;
        if file.seek(SeekFrom::End(0))? + line.len() as u64 > MAX_FILE_BYTES {
            // It is copied and not renamed, because other servers have it open while they wait for the lock.
            let mut older = self.places.lock_state_file(OLDER_FILE)?;
            older.set_len(0)?;
            file.rewind()?;
            io::copy(&mut file, &mut older)?;
            file.set_len(0)?;
            file.rewind()?;
        }
        Ok(file.write_all(line.as_bytes())?)
    }
}

/// The keys that say what was judged, and how.
pub fn judged(command: &str, directory: &Path, verdict: &Verdict) -> Value {
    json!({
        "command": command, "directory": directory.to_string_lossy(),
        "decision": verdict.decision, "basis": verdict.basis, "reason": verdict.reason,
    })
}

fn shortened(text: &str) -> String {
    let (kept, rest) = text.split_at(text.floor_char_boundary(MAX_TEXT_BYTES));
    if rest.is_empty() { kept.into() } else { format!("{kept}[{} more bytes]", rest.len()) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_log_becomes_the_older_one_and_long_text_is_cut() {
        let folder = tempfile::tempdir().unwrap();
        let audit = Audit::new(Places::under(folder.path()), Mask::of_this_process());
        std::fs::write(folder.path().join(OLDER_FILE), "oldest").unwrap();
        std::fs::File::create(folder.path().join(FILE)).unwrap().set_len(MAX_FILE_BYTES - 10).unwrap();
        audit.record("run", [json!({ "command": "é".repeat(10_000) })]);
        assert_eq!(folder.path().join(OLDER_FILE).metadata().unwrap().len(), MAX_FILE_BYTES - 10);
        let entry: Value = serde_json::from_slice(&std::fs::read(folder.path().join(FILE)).unwrap()).unwrap();
        assert_eq!(entry["command"], "é".repeat(4096) + "[11808 more bytes]");
    }
}
