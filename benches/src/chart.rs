//! Capture throughput as an SVG: a panel of bars for each workload.

use crate::samples::{Samples, format_number};

const COLUMNS: usize = 3;
// The sizes are in pixels.
const MARGIN: usize = 20;
const HEADER_HEIGHT: usize = 76;
const PANEL_WIDTH: usize = 290;
const LABEL_WIDTH: usize = 78;
const LONGEST_BAR: f64 = 160.0;
const ROW_HEIGHT: usize = 20;

pub struct Panel {
    pub title: &'static str,
    pub bars: Vec<Bar>,
}

pub struct Bar {
    pub label: String,
    pub colour: &'static str,
    /// Missing if the capture was incomplete.
    pub speeds: Option<Samples>,
}

/// Each panel has a scale of its own. The background is drawn, so that a dark page does not hide the text.
pub fn draw(caption: &str, panels: &[Panel]) -> String {
    let most_bars = panels.iter().map(|panel| panel.bars.len()).max().unwrap_or(0);
    let panel_height = (most_bars + 2) * ROW_HEIGHT;
    let width = COLUMNS * PANEL_WIDTH + MARGIN;
    let height = HEADER_HEIGHT + panels.len().div_ceil(COLUMNS) * panel_height - ROW_HEIGHT / 2;
    let title = "Output captured, in MB/s (more is better)";
    let caption = caption.replace('&', "&amp;").replace('<', "&lt;");
    let mut svg = format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}"
 font-family="Helvetica, Arial, sans-serif" font-size="12" fill="#1f2328" role="img">
<title>{title}</title>
<rect width="{width}" height="{height}" rx="8" fill="#ffffff"/>
<text x="{MARGIN}" y="30" font-size="17" font-weight="bold">{title}</text>
<text x="{MARGIN}" y="50" fill="#59636e">{caption}</text>
"##
    );
    for (index, panel) in panels.iter().enumerate() {
        let x = MARGIN + index % COLUMNS * PANEL_WIDTH;
        let y = HEADER_HEIGHT + index / COLUMNS * panel_height;
        svg += &format!("<g transform=\"translate({x} {y})\">\n{}</g>\n", panel.draw());
    }
    svg + "</svg>\n"
}

impl Panel {
    fn draw(&self) -> String {
        let highest = self.bars.iter().flat_map(|bar| &bar.speeds).map(|speeds| speeds.quartiles().1);
        let scale = LONGEST_BAR / highest.fold(f64::MIN_POSITIVE, f64::max);
        let mut svg = format!("<text y=\"8\" font-size=\"13\" font-weight=\"bold\">{}</text>\n", self.title);
        for (row, Bar { label, colour, speeds }) in self.bars.iter().enumerate() {
            let top = 16 + row * ROW_HEIGHT;
            let left = LABEL_WIDTH as f64;
            let middle = top + 7;
            let baseline = top + 11;
            svg += &format!(r#"<text x="{}" y="{baseline}" text-anchor="end">{label}</text>"#, LABEL_WIDTH - 8);
            let Some(speeds) = speeds else {
                svg += &format!("<text x=\"{left}\" y=\"{baseline}\" font-style=\"italic\">lost output</text>\n");
                continue;
            };
            let (low, high) = speeds.quartiles();
            let length = speeds.median() * scale;
            let low = left + low * scale;
            let high = left + high * scale;
            svg += &format!(r#"<rect x="{left}" y="{top}" width="{length:.1}" height="14" fill="{colour}"/>"#);
            svg += &format!(r##"<path d="M{low:.1} {middle}H{high:.1}" stroke="#1f2328"/>"##);
            svg +=
                &format!("<text x=\"{:.1}\" y=\"{baseline}\">{}</text>\n", high + 6.0, format_number(speeds.median()));
        }
        svg
    }
}
