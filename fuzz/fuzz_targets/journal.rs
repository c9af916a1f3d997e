//! Whatever is in a dead session's files, reading them ends, with plain text or an error.
#![no_main]

use std::fs;
use std::path::Path;

use libfuzzer_sys::arbitrary::{self, Arbitrary};
use pct_fuzz::assert_plain;
use pct_pty::{CommandId, Log, Places, Selector, Sessions};
use serde_json::json;

/// Checksums are added here, since a fuzzer would never find them.
#[derive(Arbitrary, Debug)]
struct Files {
    lines: Vec<(u8, Line)>,
    segments: Vec<Segment>,
    first_line: Number,
    count: Number,
}

#[derive(Arbitrary, Debug)]
enum Line {
    Submitted { columns: u16, rows: u16 },
    Began(Position),
    Ended(Position, Option<i32>),
    Noise(Vec<u8>),
}

#[derive(Arbitrary, Debug)]
struct Segment {
    number: Number,
    table: Vec<Position>,
    output: Vec<u8>,
}

#[derive(Arbitrary, Debug)]
struct Position {
    offset: Number,
    line: Number,
}

/// Mostly small, so that the parts of the files refer to each other.
#[derive(Arbitrary, Clone, Copy, Debug)]
enum Number {
    Small(u8),
    InSegment(u8, u8),
    Any(u64),
}

impl Number {
    fn get(self) -> u64 {
        match self {
            Self::Small(number) => number.into(),
            Self::InSegment(segment, offset) => (u64::from(segment % 4) << 20) + u64::from(offset),
            Self::Any(number) => number,
        }
    }
}

impl Line {
    fn encode(&self, id: u8) -> Vec<u8> {
        let position = |at: &Position| json!({ "offset": at.offset.get(), "line": at.line.get() });
        let change = match self {
            Self::Submitted { columns, rows } => json!({ "submitted": {
                "command": "true", "origin": "program", "cwd": "/", "at": 1,
                "size": pct_pty::Size::new(*columns, *rows),
            } }),
            Self::Began(start) => json!({ "began": position(start) }),
            Self::Ended(end, code) => json!({ "ended": { "end": position(end), "code": code } }),
            Self::Noise(bytes) => return bytes.clone(),
        };
        let entry = format!(r#"{{"id":{},"change":{change}}}"#, id % 4);
        format!("{:08x} {entry}\n", crc32fast::hash(entry.as_bytes())).into_bytes()
    }
}

impl Segment {
    fn encode(&self) -> Vec<u8> {
        let mut file = Vec::new();
        for Position { offset, line } in &self.table {
            let checkpoint = [offset.get().to_le_bytes(), line.get().to_le_bytes()].concat();
            file.extend([&checkpoint[..], &crc32fast::hash(&checkpoint).to_le_bytes(), &[0; 12]].concat());
        }
        file.resize(512, 0);
        [file, self.output.clone()].concat()
    }
}

fn write(folder: &Path, number: u64, content: &[u8]) {
    fs::create_dir_all(folder).unwrap();
    fs::write(folder.join(format!("{number:010}")), content).unwrap();
}

libfuzzer_sys::fuzz_target!(|files: Files| {
    let home = tempfile::tempdir().unwrap();
    let folder = home.path().join("sessions/damaged");
    let page: Vec<u8> = files.lines.iter().flat_map(|(id, line)| line.encode(*id)).collect();
    write(&folder.join("commands"), 0, &page);
    for segment in files.segments.iter().take(4) {
        write(&folder.join("output"), segment.number.get(), &segment.encode());
    }

    let selector = Selector::here().name("damaged".parse().unwrap());
    let session = Sessions::new(Places::under(home.path())).open(&selector).unwrap();
    session.history(true).unwrap();
    let first = files.first_line.get();
    let count = files.count.get();
    for log in [Log::new(), Log::new().id(CommandId::FIRST), Log::new().whole_session(true)] {
        for log in [log.clone(), log.clone().tail(count), log.lines(first..).head(count)] {
            // Damaged files may well be refused, which is no fault.
            if let Ok(outcome) = session.log(&log) {
                assert_plain(&outcome.output);
            }
        }
    }
});
