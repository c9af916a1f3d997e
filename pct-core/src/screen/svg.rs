//! A snapshot as a picture that any browser shows.

use super::put::put;
use super::snapshot::{Glyph, Snapshot};
use super::style::Color;

/// The pixels of a cell, in pictures and for programs that ask.
pub(super) const CELL_WIDTH: usize = 9;
pub(super) const CELL_HEIGHT: usize = 18;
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
            let glyphs: Vec<Glyph<'_>> = row.glyphs().collect();
            write_backgrounds(&glyphs, index, out);
            write_text(&glyphs, index, out);
        }
        if self.cursor.visible && self.cursor.row < self.rows.len() {
            let column = self.cursor.column.min(self.width() - 1);
            write_cells(self.cursor.row, column, 1, Color::FOREGROUND, out);
            out.push_str(" opacity=\"0.5\"/>\n");
        }
        out.push_str("</svg>\n");
        svg
    }
}

fn cells(run: &[Glyph<'_>]) -> usize {
    run.iter().map(|glyph| glyph.width).sum()
}

fn baseline(row: usize) -> usize {
    MARGIN + row * CELL_HEIGHT + BASELINE
}

/// Draws what lies under a row's text: background colours and underlines.
fn write_backgrounds(glyphs: &[Glyph<'_>], row: usize, out: &mut String) {
    for run in glyphs.chunk_by(|left, right| left.style == right.style) {
        let (front, back) = run[0].style.colors();
        if back != Color::BACKGROUND {
            write_cells(row, run[0].column, cells(run), back, out);
            out.push_str(" shape-rendering=\"crispEdges\"/>\n");
        }
        if run[0].style.underline {
            let x = MARGIN + run[0].column * CELL_WIDTH;
            let y = baseline(row) + 2;
            let width = cells(run) * CELL_WIDTH;
            put!(out, "<rect x=\"{x}\" y=\"{y}\" width=\"{width}\" height=\"1\" fill=\"{}\"/>\n", hex(front));
        }
    }
}

fn write_text(glyphs: &[Glyph<'_>], row: usize, out: &mut String) {
    let baseline = baseline(row);
    // A character outside ASCII may come from a font with other widths, so each is placed by itself.
    let together = |left: &Glyph<'_>, right: &Glyph<'_>| {
        left.style == right.style && left.text.is_ascii() && right.text.is_ascii()
    };
    for run in glyphs.chunk_by(together) {
        let Some(first) = run.iter().position(|glyph| glyph.text != " ") else { continue };
        let last = run.iter().rposition(|glyph| glyph.text != " ").unwrap_or(first);
        let run = &run[first..=last];
        let style = run[0].style;
        let (front, _) = style.colors();
        let x = MARGIN + run[0].column * CELL_WIDTH;
        put!(out, r#"<text x="{x}" y="{baseline}" fill="{}""#, hex(front));
        if run.len() > 1 {
            put!(out, r#" textLength="{}""#, cells(run) * CELL_WIDTH);
        }
        if style.bold {
            out.push_str(r#" font-weight="bold""#);
        }
        if style.italic {
            out.push_str(r#" font-style="italic""#);
        }
        out.push('>');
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
    let x = MARGIN + column * CELL_WIDTH;
    let y = MARGIN + row * CELL_HEIGHT;
    let width = cells * CELL_WIDTH;
    put!(out, r#"<rect x="{x}" y="{y}" width="{width}" height="{CELL_HEIGHT}" fill="{}""#, hex(color));
}

fn hex([red, green, blue]: [u8; 3]) -> String {
    format!("#{red:02x}{green:02x}{blue:02x}")
}
