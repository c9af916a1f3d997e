//! What changes on a terminal that repaints its screen, as ConPTY does. It moves the cursor to absolute places, so
//! nothing that pct adds to its output, or takes from it, may shift a row.

use pct_core::command::{CommandId, Origin};
use pct_core::marks::Mark;
use pct_core::shell::show_in_row_above;

use super::State;

impl State {
    /// Shows a program's command in the row that its start mark has left blank.
    pub(super) fn label_command(&mut self, id: CommandId) {
        if let Some(record) = self.ledger.find(id).ok().filter(|record| record.submission.origin == Origin::Program) {
            let shown = show_in_row_above(&record.submission.command, self.capture.screen.size().columns());
            self.capture.push(&shown);
        }
    }

    /// After a boundary, a reader of the output does not know where the cursor is.
    pub(super) fn state_cursor(&mut self) {
        let cursor = self.capture.screen.snapshot().cursor;
        self.capture.push(format!("\x1b[{};{}H", cursor.row + 1, cursor.column + 1).as_bytes());
    }

    /// Does what a printed mark needs, after the state machine has had it.
    pub(super) fn follow_printed_mark(&mut self, mark: Mark) {
        if mark == Mark::Ready {
            return;
        }
        self.state_cursor();
        if !matches!(mark, Mark::End(_)) {
            self.shell.pipes.release("\n");
        }
    }
}
