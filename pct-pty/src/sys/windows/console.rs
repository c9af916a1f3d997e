//! The console that this process itself runs on.

use std::fs::File;
use std::io::{self, IsTerminal};
use std::os::windows::io::AsRawHandle;
use std::ptr::null;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use pct_core::Size;
use windows_sys::Win32::System::Console::{
    CONSOLE_MODE, CONSOLE_SCREEN_BUFFER_INFO, CTRL_C_EVENT, CTRL_CLOSE_EVENT, DISABLE_NEWLINE_AUTO_RETURN,
    ENABLE_ECHO_INPUT, ENABLE_LINE_INPUT, ENABLE_PROCESSED_INPUT, ENABLE_PROCESSED_OUTPUT,
    ENABLE_VIRTUAL_TERMINAL_INPUT, ENABLE_VIRTUAL_TERMINAL_PROCESSING, ENABLE_WINDOW_INPUT, GetConsoleMode,
    GetConsoleScreenBufferInfo, INPUT_RECORD, KEY_EVENT, ReadConsoleInputW, SetConsoleCtrlHandler, SetConsoleMode,
    WINDOW_BUFFER_SIZE_EVENT, WriteConsoleW,
};

use super::handles::{EventObject, check, wait_for_any, warn_if_zero};
use crate::sys::ConsoleEvent;
use crate::sys::best_effort::warn_on_failure;

const NONE: u32 = u32::MAX;
/// The status of a process whose terminal has gone, as on Unix.
const HUNG_UP: i32 = 129;

/// Set by a control event or a wake-up. It is never closed, since a handler may run at any time.
static WAKEUP: OnceLock<EventObject> = OnceLock::new();
static CONTROL_EVENT: AtomicU32 = AtomicU32::new(NONE);

extern "system" fn on_control_event(event: u32) -> i32 {
    CONTROL_EVENT.store(event, Ordering::SeqCst);
    if let Some(wakeup) = WAKEUP.get() {
        wakeup.set();
    }
    // When the console is closed, Windows ends the process as soon as this returns. It needs time to detach first.
    if event >= CTRL_CLOSE_EVENT {
        std::thread::sleep(Duration::from_secs(4));
    }
    1
}

/// Only one exists at a time. Dropping it puts the console's modes and handlers back.
pub(crate) struct ConsoleDevice {
    wakeup: &'static EventObject,
    input: File,
    output: File,
    output_mode: CONSOLE_MODE,
    /// The input mode to go back to, while the keyboard is taken.
    cooked: Mutex<Option<CONSOLE_MODE>>,
    /// The first half of a character that was typed, and the first bytes of one that is being shown.
    half_typed: Mutex<Option<u16>>,
    half_shown: Mutex<Vec<u8>>,
}

impl ConsoleDevice {
    /// Whether standard input is a console. mintty's pipes pass for a terminal, but are not a console.
    pub(crate) fn has_keyboard() -> bool {
        io::stdin().is_terminal() && mode_of(&io::stdin()).is_ok()
    }

    pub(crate) fn size() -> Option<Size> {
        let output = open("CONOUT$").ok()?;
        let mut facts = CONSOLE_SCREEN_BUFFER_INFO::default();
        // SAFETY: the handle is open, and `facts` is writable.
        check(unsafe { GetConsoleScreenBufferInfo(output.as_raw_handle(), &mut facts) }).ok()?;
        let window = facts.srWindow;
        Some(Size::new(
            (window.Right - window.Left + 1).try_into().ok()?,
            (window.Bottom - window.Top + 1).try_into().ok()?,
        ))
    }

    /// Starts to catch control events, and makes the console follow escape sequences.
    pub(crate) fn open() -> io::Result<Self> {
        let input = open("CONIN$")?;
        let output = open("CONOUT$")?;
        let output_mode = mode_of(&output)?;
        let new = EventObject::new()?;
        let wakeup = WAKEUP.get_or_init(|| new);
        wakeup.reset();
        CONTROL_EVENT.store(NONE, Ordering::SeqCst);
        let console = Self {
            wakeup,
            input,
            output,
            output_mode,
            cooked: Mutex::default(),
            half_typed: Mutex::default(),
            half_shown: Mutex::default(),
        };
        console.set_raw(false)?;
        // SAFETY: the handler only touches statics.
        check(unsafe { SetConsoleCtrlHandler(Some(on_control_event), 1) })?;
        Ok(console)
    }

    /// While raw, each key is an event as it is pressed, and output is shown unchanged.
    pub(crate) fn set_raw(&self, raw: bool) -> io::Result<()> {
        let mut cooked = self.cooked.lock();
        if raw {
            let mode = *cooked.get_or_insert(mode_of(&self.input)?);
            let unprocessed = mode & !(ENABLE_LINE_INPUT | ENABLE_ECHO_INPUT | ENABLE_PROCESSED_INPUT);
            set_mode(&self.input, unprocessed | ENABLE_VIRTUAL_TERMINAL_INPUT | ENABLE_WINDOW_INPUT)?;
        } else if let Some(mode) = cooked.take() {
            set_mode(&self.input, mode)?;
        }
        let bare_line_feeds = if raw { DISABLE_NEWLINE_AUTO_RETURN } else { 0 };
        let sequences = ENABLE_PROCESSED_OUTPUT | ENABLE_VIRTUAL_TERMINAL_PROCESSING;
        set_mode(&self.output, self.output_mode | sequences | bare_line_feeds)
    }

    /// The next event. None comes after `timeout`, or after a [`wake`](Self::wake).
    pub(crate) fn wait(&self, timeout: Option<Duration>) -> Option<ConsoleEvent> {
        let began = Instant::now();
        loop {
            let objects: [&dyn AsRawHandle; 2] = [&self.wakeup.0, &self.input];
            let is_raw = self.cooked.lock().is_some();
            let watched = if is_raw { &objects[..] } else { &objects[..1] };
            let remaining = timeout.map(|timeout| timeout.saturating_sub(began.elapsed()));
            if wait_for_any(watched, remaining)? == 0 {
                self.wakeup.reset();
                return match CONTROL_EVENT.swap(NONE, Ordering::SeqCst) {
                    NONE => None,
                    CTRL_C_EVENT => Some(ConsoleEvent::Interrupted),
                    _ => Some(ConsoleEvent::Ended(HUNG_UP)),
                };
            }
            if let Some(event) = self.read_events() {
                return Some(event);
            }
        }
    }

    /// Reads the records that wait, up to the first that is not a key: an escape sequence must stay in one piece.
    fn read_events(&self) -> Option<ConsoleEvent> {
        let mut units: Vec<u16> = self.half_typed.lock().take().into_iter().collect();
        while units.len() < 4096 && wait_for_any(&[&self.input], Some(Duration::ZERO)).is_some() {
            let mut record = INPUT_RECORD::default();
            // SAFETY: there is room for the one record that is asked for.
            if unsafe { ReadConsoleInputW(self.input.as_raw_handle(), &mut record, 1, &mut 0) } == 0 {
                return Some(ConsoleEvent::Ended(HUNG_UP));
            }
            match u32::from(record.EventType) {
                KEY_EVENT => {
                    // SAFETY: the type says which member is set.
                    let key = unsafe { record.Event.KeyEvent };
                    // SAFETY: the wide call fills in the wide character.
                    let unit = unsafe { key.uChar.UnicodeChar };
                    if key.bKeyDown != 0 && unit != 0 {
                        units.extend(std::iter::repeat_n(unit, key.wRepeatCount.max(1).into()));
                    }
                }
                WINDOW_BUFFER_SIZE_EVENT if units.is_empty() => return Self::size().map(ConsoleEvent::Resized),
                _ => {}
            }
        }
        *self.half_typed.lock() = units.pop_if(|unit| (0xd800..0xdc00).contains(unit));
        (!units.is_empty()).then(|| ConsoleEvent::Keys(String::from_utf16_lossy(&units).into_bytes()))
    }

    /// Ends the wait that is going on, or else the next one.
    pub(crate) fn wake(&self) {
        self.wakeup.set();
    }

    /// Shows all of `bytes`, which may end inside a character.
    pub(crate) fn write(&self, bytes: &[u8]) -> io::Result<()> {
        let mut pending = self.half_shown.lock();
        pending.extend_from_slice(bytes);
        let is_unfinished = |tail: &&[u8]| str::from_utf8(tail).is_err_and(|error| error.error_len().is_none());
        let unfinished = pending.utf8_chunks().last().map(|chunk| chunk.invalid()).filter(is_unfinished);
        let whole = pending.len() - unfinished.map_or(0, <[u8]>::len);
        let units: Vec<u16> = String::from_utf8_lossy(pending.drain(..whole).as_slice()).encode_utf16().collect();
        let mut rest = units.as_slice();
        while !rest.is_empty() {
            let output = self.output.as_raw_handle();
            let mut written = 0;
            // SAFETY: `rest` has that many units, and `written` is writable.
            check(unsafe { WriteConsoleW(output, rest.as_ptr(), rest.len() as u32, &mut written, null()) })?;
            rest = rest.get(written.max(1) as usize..).unwrap_or_default();
        }
        Ok(())
    }
}

impl Drop for ConsoleDevice {
    fn drop(&mut self) {
        warn_on_failure("give the keyboard back", self.set_raw(false));
        warn_on_failure("restore the console's modes", set_mode(&self.output, self.output_mode));
        // SAFETY: this only takes the handler off the list.
        warn_if_zero("remove the handler of Ctrl-C", unsafe { SetConsoleCtrlHandler(Some(on_control_event), 0) });
    }
}

fn open(device: &str) -> io::Result<File> {
    File::options().read(true).write(true).open(device)
}

fn mode_of(device: &impl AsRawHandle) -> io::Result<CONSOLE_MODE> {
    let mut mode = 0;
    // SAFETY: the call checks the handle, and `mode` is writable.
    check(unsafe { GetConsoleMode(device.as_raw_handle(), &mut mode) }).map(|()| mode)
}

fn set_mode(device: &File, mode: CONSOLE_MODE) -> io::Result<()> {
    // SAFETY: the handle is open.
    check(unsafe { SetConsoleMode(device.as_raw_handle(), mode) })
}
