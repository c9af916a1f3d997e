//! The shapes of characters, from the system's fonts.

use std::collections::{HashMap, HashSet};

use ab_glyph::{Font, FontRef, GlyphId, PxScale, ScaleFont, point};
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
    /// It is 0 for a combining mark, which is centred on the character before it.
    pub cells: usize,
}

/// One pixel of a letter.
pub struct Dot {
    /// Counted from the middle of the letter's cells.
    pub x: isize,
    /// Counted from the top of its row.
    pub y: usize,
    /// How much of the pixel is covered, from 0 to 1.
    pub coverage: f32,
}

/// The sizes in pixels at which a font's letters fill a cell's width.
struct Metrics {
    em: f32,
    ascent: f32,
    descent: f32,
}

/// A face of the monospace family.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Emphasis {
    bold: bool,
    italic: bool,
}

const EMPHASES: [Emphasis; 3] = [
    Emphasis { bold: true, italic: true },
    Emphasis { bold: true, italic: false },
    Emphasis { bold: false, italic: true },
];

pub struct Fonts {
    database: Database,
    /// The monospace family.
    family: String,
    pixels_per_em: f32,
    pub cell_height: usize,
    pub baseline: usize,
}

impl Fonts {
    pub fn new(database: Database) -> anyhow::Result<Self> {
        let (family, metrics) = choose_family(&database)
            .context("no monospace font is installed; install one (such as fonts-dejavu-core), or use --svg FILE")?;
        // The height is rounded down, so that vertical lines overlap rather than part.
        let cell_height = ((metrics.ascent + metrics.descent) as usize).clamp(CELL_WIDTH, 3 * CELL_WIDTH);
        let baseline = (metrics.ascent as usize).min(cell_height - 1);
        Ok(Self { database, family, pixels_per_em: metrics.em, cell_height, baseline })
    }

    /// Each letter comes from the monospace font, else from the first other font that has it. Some may be in none.
    pub fn draw(&self, mut wanted: HashSet<Letter>) -> HashMap<Letter, Vec<Dot>> {
        let mut drawn = HashMap::new();
        for (face, only_for) in self.faces_to_try() {
            if wanted.is_empty() {
                break;
            }
            let suits = |letter: &&Letter| {
                only_for.is_none_or(|emphasis| emphasis == Emphasis { bold: letter.bold, italic: letter.italic })
            };
            let shapes = with_font(&self.database, face, |font| {
                let shape = |&letter| Some((letter, self.rasterize(font, letter)?));
                wanted.iter().filter(suits).filter_map(shape).collect::<Vec<_>>()
            });
            drawn.extend(shapes.unwrap_or_default());
            wanted.retain(|letter| !drawn.contains_key(letter));
        }
        drawn
    }

    /// The faces from best to worst, each with the only emphasis that it is for, if it is not for all.
    fn faces_to_try(&self) -> Vec<(ID, Option<Emphasis>)> {
        let mut faces = Vec::new();
        for emphasis in EMPHASES {
            if let Some(face) = face_of(&self.database, &self.family, emphasis) {
                faces.push((face, Some(emphasis)));
            }
        }
        if let Some(regular) = face_of(&self.database, &self.family, Emphasis::default()) {
            faces.push((regular, None));
        }
        let mut others: Vec<&FaceInfo> = self.database.faces().collect();
        others.sort_by_key(|face| {
            let weight_difference = face.weight.0.abs_diff(Weight::NORMAL.0);
            (face.style != Style::Normal, weight_difference, !face.monospaced, &face.post_script_name)
        });
        faces.extend(others.iter().map(|face| (face.id, None)));
        faces
    }

    fn rasterize(&self, font: &FontRef<'_>, letter: Letter) -> Option<Vec<Dot>> {
        let id = glyph_id(font, letter.character)?;
        let mut scale = self.pixels_per_em * font.height_unscaled() / font.units_per_em()?;
        // A letter of another font is shrunk if it is wider than its cells.
        let room = (letter.cells.max(1) * CELL_WIDTH) as f32;
        scale *= (room / font.as_scaled(scale).h_advance(id)).min(1.0);

        let origin = point(-font.as_scaled(scale).h_advance(id) / 2.0, 0.0);
        let outline = font.outline_glyph(id.with_scale_and_position(PxScale::from(scale), origin))?;
        let bounds = outline.px_bounds();
        let left = if letter.cells == 0 { -bounds.width() / 2.0 } else { bounds.min.x } as isize;
        let top = self.baseline as isize + bounds.min.y as isize;
        let mut dots = Vec::new();
        outline.draw(|x, y, coverage| {
            if let Some(y) = (y as usize).checked_add_signed(top)
                && y < self.cell_height
                && coverage > 0.0
            {
                dots.push(Dot { x: left + x as isize, y, coverage: coverage.min(1.0) });
            }
        });
        Some(dots)
    }
}

/// The first of the preferred families that is usable, else any monospace one.
fn choose_family(database: &Database) -> Option<(String, Metrics)> {
    let preferred = PREFERRED.iter().filter_map(|name| database.face(face_of(database, name, Emphasis::default())?));
    let monospaced = database.faces().filter(|face| face.monospaced);
    for face in preferred.chain(monospaced) {
        if let Some((family, _language)) = face.families.first()
            && let Some(metrics) = with_font(database, face.id, measure).flatten()
        {
            return Some((family.clone(), metrics));
        }
    }
    None
}

fn face_of(database: &Database, family: &str, emphasis: Emphasis) -> Option<ID> {
    database.query(&Query {
        families: &[Family::Name(family)],
        weight: if emphasis.bold { Weight::BOLD } else { Weight::NORMAL },
        style: if emphasis.italic { Style::Italic } else { Style::Normal },
        ..Query::default()
    })
}

/// What `read` gives for a face, or `None` if its file cannot be read.
fn with_font<T>(database: &Database, face: ID, read: impl FnOnce(&FontRef<'_>) -> T) -> Option<T> {
    let result = database.with_face_data(face, |data, index| {
        let font = FontRef::try_from_slice_and_index(data, index).ok()?;
        Some(read(&font))
    });
    result.flatten()
}

/// A font gives glyph 0 for a character that it lacks.
fn glyph_id(font: &FontRef<'_>, character: char) -> Option<GlyphId> {
    let id = font.glyph_id(character);
    (id.0 != 0).then_some(id)
}

/// `None` if the font has no outlines of Latin letters.
fn measure(font: &FontRef<'_>) -> Option<Metrics> {
    let id = glyph_id(font, 'M')?;
    let advance = font.h_advance_unscaled(id);
    if font.outline(id).is_none() || advance <= 0.0 {
        return None;
    }
    let pixels_per_unit = CELL_WIDTH as f32 / advance;
    Some(Metrics {
        em: font.units_per_em()? * pixels_per_unit,
        ascent: font.ascent_unscaled() * pixels_per_unit,
        descent: -font.descent_unscaled() * pixels_per_unit,
    })
}
