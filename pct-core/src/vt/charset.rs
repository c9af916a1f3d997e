//! The DEC line-drawing character set, with which curses programs draw boxes.

/// Puts ASCII in G0. It is part of terminfo's `sgr0`, so it is as common in output as colours are.
pub const SELECT_ASCII: &[u8] = b"\x1b(B";

/// What `character` stands for in the line-drawing set.
pub fn line_drawing(character: char) -> char {
    const FROM_UNDERSCORE: &str = " ◆▒␉␌␍␊°±␤␋┘┐┌└┼⎺⎻─⎼⎽├┤┴┬│≤≥π≠£·";
    if !('_'..='~').contains(&character) {
        return character;
    }
    let index = character as usize - '_' as usize;
    FROM_UNDERSCORE.chars().nth(index).unwrap_or(character)
}
