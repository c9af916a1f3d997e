//! A person's terminal: a real PTY, and an emulator that answers queries as theirs would.

use std::io::{Read, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use pct_core::screen::{self, Modes, Screen, Snapshot};
use pct_pty::Size;
use portable_pty::{Child, CommandBuilder, PtyPair, PtySize, native_pty_system};

use crate::lab::{HANG, Lab, eventually};

pub const DETACH: &str = "\x02d";
/// A title, which leaves no trace on the screen.
const LAST_BYTES: &str = "\x1b]0;over\x07";

pub struct Desk<'a> {
    lab: &'a Lab,
    pty: PtyPair,
    child: Box<dyn Child + Send + Sync>,
    shared: Arc<Shared>,
    line_settings: String,
}

struct Shared {
    keyboard: Mutex<Box<dyn Write + Send>>,
    screen: Mutex<Screen>,
    received: Mutex<Vec<u8>>,
    is_frozen: AtomicBool,
}

impl<'a> Desk<'a> {
    /// `pct` on a terminal of 80x24.
    pub fn pct(lab: &'a Lab, arguments: &[&str]) -> Self {
        Self::open(lab, Size::new(80, 24), lab.binary.to_str().unwrap(), arguments)
    }

    pub fn open(lab: &'a Lab, size: Size, program: &str, arguments: &[&str]) -> Self {
        let pty = native_pty_system().openpty(pty_size(size)).unwrap();
        let shared = Arc::new(Shared {
            keyboard: Mutex::new(pty.master.take_writer().unwrap()),
            screen: Mutex::new(Screen::new(size)),
            received: Mutex::default(),
            is_frozen: AtomicBool::new(false),
        });
        let (output, reader) = (pty.master.try_clone_reader().unwrap(), Arc::clone(&shared));
        std::thread::spawn(move || reader.read(output));
        let line_settings = line_settings(lab, &pty, "");
        let child = pty.slave.spawn_command(command(lab, program, arguments)).unwrap();
        Self { lab, pty, child, shared, line_settings }
    }

    pub fn press(&self, keys: &str) {
        self.shared.keyboard.lock().write_all(keys.as_bytes()).unwrap();
    }

    pub fn resize(&self, size: Size) {
        self.shared.screen.lock().resize(size);
        self.pty.master.resize(pty_size(size)).unwrap();
    }

    /// Stops or resumes reading, as a stalled connection does.
    pub fn freeze(&self, is_frozen: bool) {
        self.shared.is_frozen.store(is_frozen, Ordering::SeqCst);
    }

    pub fn signal(&self, name: &str) {
        self.lab.sh(&format!("kill -{name} {}", self.child.process_id().unwrap()));
    }

    pub fn screen(&self) -> Snapshot {
        self.shared.screen.lock().snapshot()
    }

    pub fn modes(&self) -> Modes {
        self.shared.screen.lock().modes()
    }

    /// Every byte so far.
    pub fn received(&self) -> String {
        String::from_utf8_lossy(&self.shared.received.lock()).into()
    }

    /// The terminal's own scrollback, and its screen.
    pub fn scrollback(&self) -> String {
        screen::scrollback(self.received().as_bytes(), self.screen().size, 10_000).joined_text()
    }

    #[track_caller]
    pub fn shows(&self, text: &str) {
        self.until(text, |screen| screen.joined_text().contains(text));
    }

    /// Waits for the screen to be as `is_right` says.
    #[track_caller]
    pub fn until(&self, what: &str, mut is_right: impl FnMut(&Snapshot) -> bool) {
        let began = Instant::now();
        while !is_right(&self.screen()) {
            assert!(began.elapsed() < HANG, "never shown: {what}\n{}", self.screen().text());
            std::thread::sleep(Duration::from_millis(10));
        }
    }

    /// Waits for the program's exit status, and checks that it has left the terminal as it found it.
    #[track_caller]
    pub fn exit_status(&mut self) -> u32 {
        eventually("the program ends", || self.child.try_wait().unwrap().is_some());
        self.freeze(false);
        assert_eq!(line_settings(self.lab, &self.pty, LAST_BYTES), self.line_settings);
        eventually("all output is read", || self.received().contains(LAST_BYTES));
        assert_eq!((self.modes(), self.screen().cursor.visible), (Screen::new(Size::default()).modes(), true));
        self.child.wait().unwrap().exit_code()
    }

    #[track_caller]
    pub fn detach(&mut self) {
        self.press(DETACH);
        assert_eq!(self.exit_status(), 0);
    }
}

impl Drop for Desk<'_> {
    fn drop(&mut self) {
        self.freeze(false);
        if self.child.try_wait().is_ok_and(|status| status.is_none()) {
            let _ = self.child.kill();
            let _ = self.child.wait();
        }
    }
}

impl Shared {
    fn read(&self, mut output: impl Read) {
        let mut bytes = [0; 4096];
        while let Ok(length @ 1..) = output.read(&mut bytes) {
            let mut replies = Vec::new();
            self.screen.lock().feed(&bytes[..length], &mut replies);
            self.received.lock().extend_from_slice(&bytes[..length]);
            if !replies.is_empty() {
                let _ = self.keyboard.lock().write_all(&replies);
            }
            while self.is_frozen.load(Ordering::SeqCst) {
                std::thread::sleep(Duration::from_millis(10));
            }
        }
    }
}

fn pty_size(size: Size) -> PtySize {
    PtySize { cols: size.columns(), rows: size.rows(), ..PtySize::default() }
}

fn command(lab: &Lab, program: &str, arguments: &[&str]) -> CommandBuilder {
    let mut command = CommandBuilder::new(program);
    command.args(arguments);
    command.cwd(&lab.dir);
    command.env_clear();
    lab.env.iter().for_each(|(name, value)| command.env(name, value));
    command
}

/// What `stty` says about the terminal, to which `text` is then written.
fn line_settings(lab: &Lab, pty: &PtyPair, text: &str) -> String {
    let file = tempfile::NamedTempFile::new_in(&lab.root).unwrap();
    let mut stty =
        command(lab, "sh", &["-c", r#"stty -g >"$0" && printf %s "$1""#, file.path().to_str().unwrap(), text]);
    stty.set_controlling_tty(false);
    assert!(pty.slave.spawn_command(stty).unwrap().wait().unwrap().success());
    std::fs::read_to_string(file).unwrap()
}
