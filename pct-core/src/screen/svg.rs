//! A snapshot as a picture that any browser shows.

use super::sequence::put;
use super::snapshot::{Glyph, Row, Snapshot};
use super::style::Color;

const CELL_WIDTH: usize = 9;
const CELL_HEIGHT: usize = 18;
const BASELINE: usize = 14;
const MARGIN: usize = 8;
const FONTS: &str = "'DejaVu Sans Mono', Menlo, Consolas, 'Liberation Mono', monospace";

impl Snapshot {
    /// A self-contained SVG document. Text stays text, pinned to its cells whatever the viewer's font.
    pub fn svg(&self) -> String {
        let width = self.width() * CELL_WIDTH + 2 * MARGIN;
        let height = self.rows.len() * CELL_HEIGHT + 2 * MARGIN;
        let mut svg = String::new();
        let out = &mut svg;
        put!(out, r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" "#);
        put!(out, r#"viewBox="0 0 {width} {height}" font-family="{FONTS}" font-size="15" xml:space="preserve" "#);
        out.push_str("style=\"white-space:pre;font-variant-ligatures:none\">\n");
        put!(out, "<rect width=\"{width}\" height=\"{height}\" fill=\"{}\"/>\n", hex(Color::BACKGROUND));
        for (index, row) in self.rows.iter().enumerate() {
            write_row(row, index, out);
        }
        if self.cursor.visible && self.cursor.row < self.rows.len() {
            write_cells(self.cursor.row, self.cursor.column.min(self.width() - 1), 1, Color::FOREGROUND, out);
            out.push_str(" opacity=\"0.5\"/>\n");
        }
        out.push_str("</svg>\n");
        svg
    }
}

fn write_row(row: &Row, index: usize, out: &mut String) {
    let glyphs: Vec<Glyph<'_>> = row.glyphs().collect();
    let cells = |run: &[Glyph<'_>]| run.iter().map(|glyph| glyph.width).sum::<usize>();
    let baseline = MARGIN + index * CELL_HEIGHT + BASELINE;
    for run in glyphs.chunk_by(|left, right| left.style == right.style) {
        let (front, back) = run[0].style.colors();
        if back != Color::BACKGROUND {
            write_cells(index, run[0].column, cells(run), back, out);
            out.push_str(" shape-rendering=\"crispEdges\"/>\n");
        }
        if run[0].style.underline {
            let (x, y, width) = (MARGIN + run[0].column * CELL_WIDTH, baseline + 2, cells(run) * CELL_WIDTH);
            put!(out, "<rect x=\"{x}\" y=\"{y}\" width=\"{width}\" height=\"1\" fill=\"{}\"/>\n", hex(front));
        }
    }
    // Any other character may come from a font with other widths, so each is placed by itself.
    let together = |left: &Glyph<'_>, right: &Glyph<'_>| {
        left.style == right.style && left.text.is_ascii() && right.text.is_ascii()
    };
    for run in glyphs.chunk_by(together) {
        let Some(first) = run.iter().position(|glyph| glyph.text != " ") else { continue };
        let run = &run[first..=run.iter().rposition(|glyph| glyph.text != " ").unwrap_or(first)];
        let style = run[0].style;
        let x = MARGIN + run[0].column * CELL_WIDTH;
        put!(out, r#"<text x="{x}" y="{baseline}" fill="{}""#, hex(style.colors().0));
        if run.len() > 1 {
            put!(out, r#" textLength="{}""#, cells(run) * CELL_WIDTH);
        }
        out.push_str(if style.bold { r#" font-weight="bold""# } else { "" });
        out.push_str(if style.italic { r#" font-style="italic">"# } else { ">" });
        for character in run.iter().flat_map(|glyph| glyph.text.chars()) {
            match character {
                '<' => out.push_str("&lt;"),
                '>' => out.push_str("&gt;"),
                '&' => out.push_str("&amp;"),
                // XML has no way to hold these two.
                '\u{fffe}' | '\u{ffff}' => out.push(char::REPLACEMENT_CHARACTER),
                other => out.push(other),
            }
        }
        out.push_str("</text>\n");
    }
}

/// Opens a rectangle; the caller closes it.
fn write_cells(row: usize, column: usize, cells: usize, color: [u8; 3], out: &mut String) {
    let (x, y, width) = (MARGIN + column * CELL_WIDTH, MARGIN + row * CELL_HEIGHT, cells * CELL_WIDTH);
    put!(out, r#"<rect x="{x}" y="{y}" width="{width}" height="{CELL_HEIGHT}" fill="{}""#, hex(color));
}

fn hex([red, green, blue]: [u8; 3]) -> String {
    format!("#{red:02x}{green:02x}{blue:02x}")
}
