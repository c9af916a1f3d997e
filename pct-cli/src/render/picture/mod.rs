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
    // It is encoded a row at a time, because the largest screen would take 600 MB at once.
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

/// What there is to draw of a character and its combining marks.
fn letters(glyph: Glyph<'_>) -> impl Iterator<Item = Letter> {
    let visible = glyph.text.char_indices().filter(|&(_, character)| !is_invisible(character));
    visible.map(move |(index, character)| Letter {
        character,
        bold: glyph.style.bold,
        italic: glyph.style.italic,
        cells: if index == 0 { glyph.width } else { 0 },
    })
}

/// Spaces, zero-width characters and variation selectors.
fn is_invisible(character: char) -> bool {
    character.is_whitespace() || matches!(character, '\u{200b}'..='\u{200f}' | '\u{fe00}'..='\u{fe0f}')
}

/// The pixels that `cells` cells take up from `column` on.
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
        // All backgrounds come first, because a slanted letter leans into the next cell.
        for glyph in row.glyphs() {
            let (_, background) = glyph.style.colors();
            if background != Color::BACKGROUND {
                self.fill(across(glyph.column, glyph.width), 0..self.height, background, 1.0);
            }
        }
        for glyph in row.glyphs() {
            let xs = across(glyph.column, glyph.width);
            let (color, _) = glyph.style.colors();
            for letter in letters(glyph) {
                if let Some(eighths) = block(letter.character) {
                    self.draw_block(xs.start, eighths, color);
                } else if let Some(dots) = shapes.get(&letter) {
                    let middle = xs.start.midpoint(xs.end);
                    for dot in dots {
                        self.blend(middle.wrapping_add_signed(dot.x), dot.y, color, dot.coverage);
                    }
                } else if letter.cells > 0 {
                    self.frame(xs.start + 1..xs.end - 1, 3..baseline, color);
                }
            }
            if glyph.style.underline {
                self.fill(xs, baseline + 2..baseline + 3, color, 1.0);
            }
        }
    }

    /// Blocks are not taken from a font, whose blocks would leave seams in a progress bar.
    fn draw_block(&mut self, cell_x: usize, [left, right, top, bottom]: [usize; 4], color: [u8; 3]) {
        let xs = cell_x + left * CELL_WIDTH / 8..cell_x + right * CELL_WIDTH / 8;
        let ys = top * self.height / 8..bottom * self.height / 8;
        self.fill(xs, ys, color, 1.0);
    }

    /// Draws the outline that stands for a character that no font has.
    fn frame(&mut self, xs: Range<usize>, ys: Range<usize>, color: [u8; 3]) {
        for y in ys.clone() {
            for x in xs.clone() {
                let is_on_edge = x == xs.start || x + 1 == xs.end || y == ys.start || y + 1 == ys.end;
                if is_on_edge {
                    self.blend(x, y, color, 1.0);
                }
            }
        }
    }

    fn fill(&mut self, xs: Range<usize>, ys: Range<usize>, color: [u8; 3], opacity: f32) {
        for y in ys {
            for x in xs.clone() {
                self.blend(x, y, color, opacity);
            }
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
        let width = frame.width as usize;
        let height = frame.height as usize;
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
