//! The shapes of characters, from the system's fonts.

use std::collections::{HashMap, HashSet};

use ab_glyph::{Font, FontRef, PxScale, ScaleFont, point};
use anyhow::Context;
use fontdb::{Database, FaceInfo, Family, ID, Query, Style, Weight};

/// Fonts are scaled to advance by exactly this many pixels, so that lines join from cell to cell.
pub const CELL_WIDTH: usize = 10;

const PREFERRED: [&str; 6] =
    ["DejaVu Sans Mono", "Menlo", "Consolas", "Cascadia Mono", "Liberation Mono", "Noto Sans Mono"];

/// A character as it is to be drawn.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Letter {
    pub character: char,
    pub bold: bool,
    pub italic: bool,
    /// None for a combining mark, which is centred on the character before it.
    pub cells: usize,
}

/// One pixel of a letter: from the middle of its cells, from the top of its row, and how much of it is covered.
pub type Dot = (isize, usize, f32);

pub struct Fonts {
    database: Database,
    family: String,
    /// Pixels to the em.
    size: f32,
    pub cell_height: usize,
    pub baseline: usize,
}

impl Fonts {
    pub fn new(database: Database) -> anyhow::Result<Self> {
        let preferred = PREFERRED.iter().filter_map(|name| database.face(face_of(&database, name, false, false)?));
        let (family, [size, ascent, descent]) = preferred
            .chain(database.faces().filter(|face| face.monospaced))
            .find_map(|face| Some((face.families.first()?.0.clone(), with_font(&database, face.id, measure)?)))
            .context("no monospace font is installed; install one (such as fonts-dejavu-core), or use --svg FILE")?;
        // Rounded down, so that vertical lines overlap rather than part.
        let cell_height = ((ascent + descent) as usize).clamp(CELL_WIDTH, 3 * CELL_WIDTH);
        let baseline = (ascent as usize).min(cell_height - 1);
        Ok(Self { database, family, size, cell_height, baseline })
    }

    /// Each letter comes from the monospace font, else from the first other font that has it. Some may be in none.
    pub fn draw(&self, mut wanted: HashSet<Letter>) -> HashMap<Letter, Vec<Dot>> {
        let mut drawn = HashMap::new();
        let mut others: Vec<&FaceInfo> = self.database.faces().collect();
        others.sort_by_key(|face| {
            (face.style != Style::Normal, face.weight.0.abs_diff(400), !face.monospaced, &face.post_script_name)
        });
        let styled = [(true, true), (true, false), (false, true)].map(|look| (look, Some(look)));
        let own = styled
            .into_iter()
            .chain([((false, false), None)])
            .filter_map(|((bold, italic), only)| Some((face_of(&self.database, &self.family, bold, italic)?, only)));
        for (face, only) in own.chain(others.iter().map(|face| (face.id, None))) {
            if wanted.is_empty() {
                break;
            }
            with_font(&self.database, face, |font| {
                wanted.retain(|&letter| {
                    let suits = only.is_none_or(|look| look == (letter.bold, letter.italic));
                    let dots = suits.then(|| self.rasterize(font, letter)).flatten();
                    dots.map(|dots| drawn.insert(letter, dots)).is_none()
                });
                Some(())
            });
        }
        drawn
    }

    fn rasterize(&self, font: &FontRef<'_>, letter: Letter) -> Option<Vec<Dot>> {
        let id = Some(font.glyph_id(letter.character)).filter(|id| id.0 != 0)?;
        let mut scale = self.size * font.height_unscaled() / font.units_per_em()?;
        let room = (letter.cells.max(1) * CELL_WIDTH) as f32;
        scale *= (room / font.as_scaled(scale).h_advance(id)).min(1.0);
        let left = -font.as_scaled(scale).h_advance(id) / 2.0;
        let outline = font.outline_glyph(id.with_scale_and_position(PxScale::from(scale), point(left, 0.0)))?;
        let bounds = outline.px_bounds();
        let left = if letter.cells == 0 { -bounds.width() / 2.0 } else { bounds.min.x } as isize;
        let top = self.baseline as isize + bounds.min.y as isize;
        let mut dots = Vec::new();
        outline.draw(|x, y, coverage| {
            if let Some(y) = (y as usize).checked_add_signed(top).filter(|&y| y < self.cell_height && coverage > 0.0) {
                dots.push((left + x as isize, y, coverage.min(1.0)));
            }
        });
        Some(dots)
    }
}

fn face_of(database: &Database, family: &str, bold: bool, italic: bool) -> Option<ID> {
    database.query(&Query {
        families: &[Family::Name(family)],
        weight: if bold { Weight::BOLD } else { Weight::NORMAL },
        style: if italic { Style::Italic } else { Style::Normal },
        ..Query::default()
    })
}

fn with_font<T>(database: &Database, face: ID, read: impl FnOnce(&FontRef<'_>) -> Option<T>) -> Option<T> {
    database.with_face_data(face, |data, index| read(&FontRef::try_from_slice_and_index(data, index).ok()?))?
}

/// The em, ascent and descent in pixels at which a font fills a cell's width. `None` if it has no Latin outlines.
fn measure(font: &FontRef<'_>) -> Option<[f32; 3]> {
    let id = Some(font.glyph_id('M')).filter(|&id| id.0 != 0 && font.outline(id).is_some())?;
    let pixels = CELL_WIDTH as f32 / Some(font.h_advance_unscaled(id)).filter(|&advance| advance > 0.0)?;
    Some([font.units_per_em()?, font.ascent_unscaled(), -font.descent_unscaled()].map(|units| units * pixels))
}
