//! Where the terminal's output goes: the journal, the line index and the screen.

use pct_core::Size;
use pct_core::command::{Offset, Position};
use pct_core::screen::Screen;
use pct_core::transcript::{BOUNDARY, Transcript};

use crate::options::Blueprint;
use crate::store::{Archive, Folder, JournalReader, JournalWriter, Masks, Resize, Resizes};

/// How much earlier output is searched for a secret that has only now become known.
const HINDSIGHT: u64 = 16 << 20;

pub(super) struct Capture {
    pub screen: Screen,
    pub masks: Masks,
    pub journal: JournalWriter,
    /// The terminal's answers to queries, until they are typed.
    pub replies: Vec<u8>,
    /// Counts lines and finds checkpoints. It sees exactly the bytes that were stored.
    transcript: Transcript,
    /// Where the transcript began.
    base: Position,
    text: String,
    /// Whether output was dropped since the last command began.
    dropped: bool,
}

impl Capture {
    pub(super) fn open(folder: &Folder, archive: &Archive<'_>, blueprint: &Blueprint) -> Self {
        let recorded =
            archive.newest.iter().flat_map(|record| [record.start, record.ending.as_ref().map(|ending| ending.end)]);
        let claimed = recorded.flatten().max_by_key(|position| position.offset).unwrap_or_default();
        let journal = JournalWriter::open(folder, archive.end.offset, claimed.offset, blueprint.log_limit);
        let mut capture = Self {
            base: Position { offset: journal.end(), line: archive.end.line.max(claimed.line) },
            screen: Screen::new(blueprint.size),
            masks: Masks::open(folder),
            transcript: Transcript::new(blueprint.size),
            replies: Vec::new(),
            text: String::new(),
            dropped: false,
            journal,
        };
        capture.push(BOUNDARY);
        capture
    }

    pub(super) fn push(&mut self, bytes: &[u8]) {
        self.screen.feed(bytes, &mut self.replies);
        let mut rest = bytes;
        while !rest.is_empty() {
            let from = self.journal.end();
            // On a full disk the command must go on, so its output is dropped.
            let Ok(stored) = self.journal.append(rest) else { return self.dropped = true };
            keep_open_line(&mut self.text);
            self.transcript.feed(&rest[..stored], &mut self.text);
            let known = self.transcript.checkpoint();
            let checkpoint =
                known.map(|at| Position { offset: self.base.offset + at.offset, line: self.base.line + at.line });
            self.journal.index(from, checkpoint.unwrap_or(self.base));
            rest = &rest[stored..];
            if self.masks.has_unseen() {
                let settled = self.text.len();
                self.text.push_str(&self.transcript.held());
                self.masks.inspect(&self.text);
                self.text.truncate(settled);
            }
        }
    }

    /// Starts the output of a command that was accepted when the terminal had `accepted_size`.
    pub(super) fn begin(&mut self, folder: &Folder, accepted_size: Size) -> Position {
        self.dropped = false;
        self.push(BOUNDARY);
        // A reader starts from the size in the command's record.
        self.record_resize(folder, accepted_size);
        Position { offset: self.end(), line: self.base.line + self.transcript.line_feeds() }
    }

    /// Ends a command's output. Returns where, and whether any of it was dropped.
    pub(super) fn finish(&mut self) -> (Position, bool) {
        let offset = self.end();
        self.push(BOUNDARY);
        (Position { offset, line: self.base.line + self.transcript.line_feeds() }, self.dropped)
    }

    /// Undoes the modes that a program left on.
    pub(super) fn tidy(&mut self) {
        let undo = self.screen.tidy();
        self.push(&undo);
    }

    pub(super) fn resize(&mut self, folder: &Folder, size: Size) {
        let from = self.screen.size();
        self.screen.resize(size);
        self.transcript.resize(size);
        self.record_resize(folder, from);
    }

    fn record_resize(&mut self, folder: &Folder, from: Size) {
        let resize = Resize { offset: self.end(), from, to: self.screen.size() };
        if resize.from != resize.to && Resizes::append(folder, resize).is_err() {
            // The disk is full, and what follows cannot be read back as it was shown.
            self.dropped = true;
        }
    }

    pub(super) fn end(&self) -> Offset {
        self.journal.end()
    }

    pub(super) fn has_dropped(&self) -> bool {
        self.dropped
    }

    /// The end of the journal. An unfinished line counts.
    pub(super) fn position(&self) -> Position {
        let held = self.transcript.held();
        let unfinished = u64::from(!held.is_empty() && !held.ends_with('\n'));
        Position { offset: self.end(), line: self.base.line + self.transcript.line_feeds() + unfinished }
    }

    /// Where the unfinished last line of the output since `start` begins.
    pub(super) fn last_line(&self, folder: &Folder, start: Position) -> Position {
        const LONGEST_PROMPT: u64 = 8 << 10;
        let mut journal = JournalReader::new(folder);
        let (at, tail) = journal.read(start.offset.max(self.end() - LONGEST_PROMPT), self.end());
        let offset = at + memchr::memrchr(b'\n', tail).map_or(0, |last| last as u64 + 1);
        Position { offset, line: self.base.line + self.transcript.line_feeds() }
    }

    /// Looks for newly known secrets in recent output.
    pub(super) fn look_back(&mut self, folder: &Folder) {
        let (mut journal, end) = (JournalReader::new(folder), self.end());
        let start = journal.seek(Position::default(), end, |checkpoint| checkpoint.offset <= end - HINDSIGHT);
        let mut text = String::new();
        journal.replay(start, end, self.screen.size(), |piece| {
            keep_open_line(&mut text);
            text.push_str(piece);
            self.masks.inspect(&text);
        });
    }
}

/// Keeps only the end of an unfinished line, in which a secret may have begun.
fn keep_open_line(text: &mut String) {
    const LONGEST_SECRET: usize = 4096;
    let line = memchr::memrchr(b'\n', text.as_bytes()).map_or(0, |at| at + 1);
    text.drain(..text.floor_char_boundary(line.max(text.len().saturating_sub(LONGEST_SECRET))));
}
