//! The terminals that watch a session. Each reads the journal at its own pace, so none can hold a command up.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use pct_core::command::{Offset, Timestamp};
use pct_core::wire::{Frame, Response, ViewerId, Viewing};
use pct_core::{Error, ErrorCode, Size};

use super::{Engine, Guard, Life, State};
use crate::store;

/// A terminal stops limiting the size once another is used this much later than it. Its connection may be dead.
const FORSAKEN: Duration = Duration::from_secs(60);

pub(super) struct Viewers {
    seats: BTreeMap<ViewerId, Seat>,
    last_id: u64,
}

struct Seat {
    /// None if it is read-only.
    size: Option<Size>,
    /// The keys that detach it.
    exit_keys: Option<String>,
    used_at: Instant,
    /// Whether the journal is not enough to bring its screen up to date.
    needs_repaint: bool,
}

impl Viewers {
    /// Ids start from the time, so that a viewer of a dead server is a stranger to the next.
    pub(super) fn new(now: Timestamp) -> Self {
        Self { seats: BTreeMap::new(), last_id: now.0.saturating_mul(1000) }
    }

    pub(super) fn count(&self) -> usize {
        self.seats.len()
    }

    /// How to detach the terminal that was used last.
    pub(super) fn exit_keys(&self) -> Option<&str> {
        self.typists().max_by_key(|seat| seat.used_at)?.exit_keys.as_deref()
    }

    /// Notes that the screen has changed in a way that the journal does not tell.
    pub(super) fn outdate(&mut self) {
        self.seats.values_mut().for_each(|seat| seat.needs_repaint = true);
    }

    /// The largest size that fits the terminals in use.
    fn size(&self) -> Option<Size> {
        let latest = self.typists().map(|seat| seat.used_at).max()?;
        let in_use = self.typists().filter(|seat| latest - seat.used_at < FORSAKEN);
        in_use.filter_map(|seat| seat.size).reduce(Size::intersect)
    }

    fn typists(&self) -> impl Iterator<Item = &Seat> {
        self.seats.values().filter(|seat| seat.size.is_some())
    }

    fn seat(&mut self, viewer: ViewerId) -> Result<&mut Seat, Error> {
        let detached = || Error::new(ErrorCode::NoSession, "this terminal is not attached", "attach again");
        self.seats.get_mut(&viewer).ok_or_else(detached)
    }
}

impl Engine {
    pub(super) fn serve_viewer(&self, state: &mut Guard<'_>, request: &Viewing) -> Result<Response, Error> {
        let mut answer = Response::Done {};
        match *request {
            Viewing::Next { viewer, seen } => return self.next_frame(state, viewer, seen).map(Response::Frame),
            Viewing::Attach { size, ref exit_keys } => {
                state.viewers.last_id += 1;
                let viewer = ViewerId(state.viewers.last_id);
                let seat = Seat { size, exit_keys: exit_keys.clone(), used_at: Instant::now(), needs_repaint: true };
                state.viewers.seats.insert(viewer, seat);
                state.person.wants_shell |= size.is_some();
                state.active_at = store::now();
                answer = Response::Attached(viewer);
            }
            Viewing::Resize { viewer, size } => {
                let seat = state.viewers.seat(viewer)?;
                (seat.size, seat.used_at, seat.needs_repaint) = (seat.size.and(Some(size)), Instant::now(), true);
            }
            Viewing::Press { viewer, ref keys } => {
                let seat = state.viewers.seat(viewer)?;
                if seat.size.is_none() {
                    return Err(Error::new(ErrorCode::Denied, "this terminal is read-only", "attach again to type"));
                }
                seat.used_at = Instant::now();
                self.press(state, keys)?;
            }
            Viewing::Detach { viewer } => self.unseat(state, viewer),
        }
        self.fit(state);
        self.changed.notify_all();
        Ok(answer)
    }

    /// Gives the terminal the size of its viewers, or else its own.
    pub(super) fn fit(&self, state: &mut Guard<'_>) {
        let wanted = |state: &State| state.viewers.size().unwrap_or(state.shell.blueprint.size);
        if wanted(state) != state.capture.screen.size() {
            // What was written for the old size is drawn at the old size.
            self.sync(state);
            let size = wanted(state);
            self.pty.resize(size);
            let State { capture, folder, .. } = &mut **state;
            capture.resize(folder, size);
            state.viewers.outdate();
            self.changed.notify_all();
        }
    }

    fn unseat(&self, state: &mut State, viewer: ViewerId) {
        let Some(seat) = state.viewers.seats.remove(&viewer) else { return };
        state.active_at = store::now();
        // Nobody would be left to undo a Ctrl-S.
        if seat.size.is_some() && state.viewers.size().is_none() {
            self.pty.resume_output();
        }
    }

    /// Sleeps until the viewer has something to show. Its detaching ends the sleep, so this need not poll its caller.
    fn next_frame(&self, state: &mut Guard<'_>, viewer: ViewerId, seen: Option<Offset>) -> Result<Frame, Error> {
        loop {
            let needs_repaint = std::mem::take(&mut state.viewers.seat(viewer)?.needs_repaint) || seen.is_none();
            state.revive_shell();
            let available = state.capture.end();
            if needs_repaint || seen < Some(available) {
                let repaint = needs_repaint.then(|| state.capture.screen.repaint());
                return Ok(Frame { available, size: state.capture.screen.size(), repaint });
            } else if state.life == Life::Closed {
                let message = format!("the session {} has ended", state.name);
                return Err(Error::new(ErrorCode::NoSession, message, "`pct start` starts it again"));
            }
            self.changed.wait(state);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_size_fits_the_terminals_that_are_in_use() {
        let (mut viewers, now) = (Viewers::new(Timestamp(0)), Instant::now());
        let mut add = |id, size, used_at| {
            viewers.seats.insert(ViewerId(id), Seat { size, exit_keys: None, used_at, needs_repaint: false });
            viewers.size()
        };
        assert_eq!(add(1, None, now), None);
        assert_eq!(add(2, Some(Size::new(50, 60)), now), Some(Size::new(50, 60)));
        assert_eq!(add(3, Some(Size::new(100, 30)), now), Some(Size::new(50, 30)));
        assert_eq!(add(3, Some(Size::new(100, 30)), now + FORSAKEN), Some(Size::new(100, 30)));
    }
}
