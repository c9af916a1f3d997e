//! A snapshot as a PNG.

mod fonts;

use std::collections::HashMap;
use std::io::Write;
use std::ops::Range;

use pct_core::screen::{Color, Glyph, Row, Snapshot};

use fonts::{CELL_WIDTH, Dot, Fonts, Letter};

const MARGIN: usize = 8;

/// Draws the snapshot with the system's fonts.
pub fn png(snapshot: &Snapshot) -> anyhow::Result<Vec<u8>> {
    let mut database = fontdb::Database::new();
    database.load_system_fonts();
    encode(snapshot, &Fonts::new(database)?)
}

fn encode(snapshot: &Snapshot, fonts: &Fonts) -> anyhow::Result<Vec<u8>> {
    let shapes = fonts.draw(snapshot.rows.iter().flat_map(Row::glyphs).flat_map(letters).collect());
    let width = snapshot.width() * CELL_WIDTH + 2 * MARGIN;
    let height = snapshot.rows.len() * fonts.cell_height + 2 * MARGIN;
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, width.try_into()?, height.try_into()?);
    encoder.set_color(png::ColorType::Rgb);
    let mut writer = encoder.write_header()?;
    // A row at a time: the largest screen would take 600 MB at once.
    let mut stream = writer.stream_writer()?;
    let margin = Strip::new(width, MARGIN);
    stream.write_all(margin.pixels.as_flattened())?;
    for (index, row) in snapshot.rows.iter().enumerate() {
        let mut strip = Strip::new(width, fonts.cell_height);
        strip.draw(row, &shapes, fonts.baseline);
        if snapshot.cursor.visible && snapshot.cursor.row == index {
            let column = snapshot.cursor.column.min(snapshot.width() - 1);
            strip.fill(across(column, 1), 0..fonts.cell_height, Color::FOREGROUND, 0.5);
        }
        stream.write_all(strip.pixels.as_flattened())?;
    }
    stream.write_all(margin.pixels.as_flattened())?;
    stream.finish()?;
    writer.finish()?;
    Ok(file)
}

/// What there is to draw of a character and its marks.
fn letters(glyph: Glyph<'_>) -> impl Iterator<Item = Letter> {
    let invisible = |character: char| {
        character.is_whitespace() || matches!(character, '\u{200b}'..='\u{200f}' | '\u{fe00}'..='\u{fe0f}')
    };
    glyph.text.char_indices().filter(move |&(_, character)| !invisible(character)).map(move |(at, character)| Letter {
        character,
        bold: glyph.style.bold,
        italic: glyph.style.italic,
        cells: if at == 0 { glyph.width } else { 0 },
    })
}

fn across(column: usize, cells: usize) -> Range<usize> {
    MARGIN + column * CELL_WIDTH..MARGIN + (column + cells) * CELL_WIDTH
}

/// The part of a cell that a block element fills, in eighths: left, right, top and bottom.
fn block(character: char) -> Option<[usize; 4]> {
    match character {
        '▀' => Some([0, 8, 0, 4]),
        '▁'..='█' => Some([0, 8, '█' as usize - character as usize, 8]),
        '▉'..='▏' => Some([0, '▐' as usize - character as usize, 0, 8]),
        '▐' => Some([4, 8, 0, 8]),
        _ => None,
    }
}

/// The pixels of one row of cells.
struct Strip {
    width: usize,
    height: usize,
    pixels: Vec<[u8; 3]>,
}

impl Strip {
    fn new(width: usize, height: usize) -> Self {
        Self { width, height, pixels: vec![Color::BACKGROUND; width * height] }
    }

    fn draw(&mut self, row: &Row, shapes: &HashMap<Letter, Vec<Dot>>, baseline: usize) {
        // All backgrounds first, because a slanted letter leans into the next cell.
        for glyph in row.glyphs().filter(|glyph| glyph.style.colors().1 != Color::BACKGROUND) {
            self.fill(across(glyph.column, glyph.width), 0..self.height, glyph.style.colors().1, 1.0);
        }
        for glyph in row.glyphs() {
            let (cells, color) = (across(glyph.column, glyph.width), glyph.style.colors().0);
            for letter in letters(glyph) {
                match (block(letter.character), shapes.get(&letter)) {
                    // A font's blocks leave seams, and progress bars are made of them.
                    (Some([left, right, top, bottom]), _) => {
                        let x = |eighths: usize| cells.start + eighths * CELL_WIDTH / 8;
                        self.fill(x(left)..x(right), top * self.height / 8..bottom * self.height / 8, color, 1.0);
                    }
                    (None, Some(dots)) => {
                        let middle = cells.start.midpoint(cells.end);
                        for &(x, y, coverage) in dots {
                            self.blend(middle.wrapping_add_signed(x), y, color, coverage);
                        }
                    }
                    (None, None) if letter.cells > 0 => self.frame(cells.start + 1..cells.end - 1, 3..baseline, color),
                    (None, None) => {}
                }
            }
            if glyph.style.underline {
                self.fill(cells, baseline + 2..baseline + 3, color, 1.0);
            }
        }
    }

    /// Stands for a character that no font has.
    fn frame(&mut self, xs: Range<usize>, ys: Range<usize>, color: [u8; 3]) {
        for y in ys.clone() {
            for x in xs.clone().filter(|&x| x == xs.start || x + 1 == xs.end || y == ys.start || y + 1 == ys.end) {
                self.blend(x, y, color, 1.0);
            }
        }
    }

    fn fill(&mut self, xs: Range<usize>, ys: Range<usize>, color: [u8; 3], opacity: f32) {
        for y in ys {
            xs.clone().for_each(|x| self.blend(x, y, color, opacity));
        }
    }

    fn blend(&mut self, x: usize, y: usize, color: [u8; 3], opacity: f32) {
        if x < self.width && y < self.height {
            for (under, over) in self.pixels[y * self.width + x].iter_mut().zip(color) {
                *under = (f32::from(*under) * (1.0 - opacity) + f32::from(over) * opacity).round() as u8;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use pct_core::Size;
    use pct_core::screen::Screen;

    use super::*;

    /// The pixels of each cell in the first row.
    fn cells(output: &str) -> Vec<Vec<[u8; 3]>> {
        let mut screen = Screen::new(Size::new(8, 2));
        screen.feed(format!("\x1b[?25l{output}").as_bytes(), &mut Vec::new());
        let file = png(&screen.snapshot()).unwrap();
        let mut reader = png::Decoder::new(std::io::Cursor::new(file)).read_info().unwrap();
        let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
        let frame = reader.next_frame(&mut bytes).unwrap();
        let (width, height) = (frame.width as usize, frame.height as usize);
        assert_eq!(width, 8 * CELL_WIDTH + 2 * MARGIN);
        let lines = bytes.as_chunks::<3>().0.chunks(width).take(height / 2).skip(MARGIN);
        (0..8).map(|column| lines.clone().flat_map(|line| line[across(column, 1)].to_vec()).collect()).collect()
    }

    fn ink(cell: &[[u8; 3]]) -> usize {
        cell.iter().map(|pixel| usize::from(pixel[0].abs_diff(Color::BACKGROUND[0]))).sum()
    }

    #[test]
    fn without_fonts_the_error_names_the_way_out() {
        let message = Fonts::new(fontdb::Database::new()).err().unwrap().to_string();
        assert!(message.contains("--svg"), "{message}");
    }

    #[test]
    #[ignore = "needs fonts"]
    fn colours_and_attributes_are_drawn() {
        let cells = cells("H\x1b[1mH\x1b[0;4mH\x1b[0;7m \x1b[0;48;2;1;2;3m \x1b[0;38;2;9;8;7m█");
        assert!(0 < ink(&cells[0]) && ink(&cells[0]) < ink(&cells[1]).min(ink(&cells[2])));
        for (cell, color) in cells[3..].iter().zip([Color::FOREGROUND, [1, 2, 3], [9, 8, 7], Color::BACKGROUND]) {
            assert!(cell.iter().all(|&pixel| pixel == color), "{color:?}");
        }
    }

    #[test]
    #[ignore = "needs fonts, one of them for Chinese"]
    fn a_wide_character_comes_from_another_font_and_covers_two_cells() {
        let cells = cells("中文 \u{10fffd}");
        assert_eq!(
            cells.iter().map(|cell| ink(cell) > 0).collect::<Vec<_>>()[..6],
            [true, true, true, true, false, true]
        );
        assert_ne!(cells[..2], cells[2..4]);
    }
}
