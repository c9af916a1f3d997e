//! The `read-marks` file: how far callers have been given each of the newest commands' output.
//!
//! It is a ring of slots, so it never grows past its size. A slot holds a command's id and an offset in the journal,
//! as 64-bit little-endian numbers, and their CRC-32.

use std::fs::File;
use std::io;

use pct_core::command::{CommandId, Offset};

use super::Folder;
use crate::sys;

const FILE: &str = "read-marks";
const SLOTS: u64 = 4096;
const NUMBERS: usize = 16;
const SLOT: usize = NUMBERS + 4;

/// The command's mark. It has none if no output was returned, or if its slot was damaged or has been used again, so
/// output may be repeated but is never skipped.
pub(crate) fn read_mark(folder: &Folder, id: CommandId) -> Option<Offset> {
    let file = File::open(folder.join(FILE)).ok()?;
    let (owner, offset) = read_slot(&file, id)?;
    (owner == id).then_some(offset)
}

/// Moves the command's mark forward to `offset`. It never moves back.
pub(crate) fn advance_mark(folder: &Folder, id: CommandId, offset: Offset) -> io::Result<()> {
    let file = sys::private_file().read(true).write(true).create(true).truncate(false).open(folder.join(FILE))?;
    if read_slot(&file, id).is_some_and(|stored| stored >= (id, offset)) {
        return Ok(());
    }
    let mut slot = [id.get().to_le_bytes(), offset.0.to_le_bytes()].concat();
    slot.extend(crc32fast::hash(&slot).to_le_bytes());
    sys::write_at(&file, &slot, place_of(id)).map(drop)
}

/// The command that has the slot of `id`, and its mark.
fn read_slot(file: &File, id: CommandId) -> Option<(CommandId, Offset)> {
    let mut slot = [0; SLOT];
    sys::read_at(file, &mut slot, place_of(id)).ok()?;
    let (numbers, sum) = slot.split_at(NUMBERS);
    let &[owner, offset] = numbers.as_chunks().0 else { return None };
    let is_sound = sum == crc32fast::hash(numbers).to_le_bytes();
    is_sound.then(|| (CommandId::new(u64::from_le_bytes(owner)), Offset(u64::from_le_bytes(offset))))
}

fn place_of(id: CommandId) -> u64 {
    id.get() % SLOTS * SLOT as u64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mark_only_moves_forward_and_one_that_is_lost_repeats_output() {
        let scratch = tempfile::tempdir().unwrap();
        let folder = Folder::new(scratch.path().to_owned());
        let old = CommandId::new(7);
        let new = CommandId::new(7 + SLOTS);
        advance_mark(&folder, old, Offset(50)).unwrap();
        advance_mark(&folder, old, Offset(40)).unwrap();
        assert_eq!(read_mark(&folder, old), Some(Offset(50)));
        assert_eq!(read_mark(&folder, CommandId::FIRST), None);
        assert_eq!(read_mark(&folder, new), None);

        advance_mark(&folder, new, Offset(90)).unwrap();
        advance_mark(&folder, old, Offset(60)).unwrap();
        assert_eq!(read_mark(&folder, new), Some(Offset(90)));
        assert_eq!(read_mark(&folder, old), None);

        std::fs::write(folder.join(FILE), [1; 8 * SLOT]).unwrap();
        assert_eq!(read_mark(&folder, new), None);
    }
}
