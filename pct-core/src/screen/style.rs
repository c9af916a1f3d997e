//! Colours and attributes.

use serde::{Deserialize, Serialize};

use super::put::put;
use crate::vt::number;

/// A colour that a program chose. In JSON it is a number or an array of three.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Color {
    /// One of the 256 colours of the palette.
    Indexed(u8),
    /// Red, green and blue.
    Rgb([u8; 3]),
}

impl Color {
    /// The colour of ordinary text, in pictures and for programs that ask.
    pub const FOREGROUND: [u8; 3] = [0xd8, 0xd8, 0xd8];
    /// The colour behind ordinary text, in pictures and for programs that ask.
    pub const BACKGROUND: [u8; 3] = [0x18, 0x18, 0x18];

    /// Red, green and blue, in pct's palette.
    pub fn rgb(self) -> [u8; 3] {
        const NAMED: [u32; 16] = [
            0x000000, 0xd0453f, 0x3fb060, 0xd0b030, 0x3f78d8, 0xb858c0, 0x30b0c0, 0xd8d8d8, 0x707070, 0xff6b62,
            0x60e080, 0xf8e060, 0x70a8ff, 0xe088f0, 0x60e0f0, 0xffffff,
        ];
        match self {
            Self::Rgb(rgb) => rgb,
            Self::Indexed(index @ ..16) => {
                let [_, red, green, blue] = NAMED[usize::from(index)].to_be_bytes();
                [red, green, blue]
            }
            Self::Indexed(index @ ..232) => {
                // These colours are a cube with six steps on each side. The greys follow it.
                let steps = [36, 6, 1].map(|place| (index - 16) / place % 6);
                steps.map(|step| if step == 0 { 0 } else { 55 + 40 * step })
            }
            Self::Indexed(index) => [8 + 10 * (index - 232); 3],
        }
    }

    /// `base` is 30 for the foreground and 40 for the background.
    fn write(self, base: u8, out: &mut String) {
        match self {
            Self::Indexed(index @ ..8) => put!(out, ";{}", base + index),
            Self::Indexed(index @ ..16) => put!(out, ";{}", base + 52 + index),
            Self::Indexed(index) => put!(out, ";{};5;{index}", base + 8),
            Self::Rgb([red, green, blue]) => put!(out, ";{};2;{red};{green};{blue}", base + 8),
        }
    }

    /// Reads the colour of an SGR 38, 48 or 58. It is either in `group` after colons, or in the groups that follow.
    fn read<'a>(group: &[u8], next_groups: impl Iterator<Item = &'a [u8]>) -> Option<Self> {
        let colons = group.iter().filter(|&&byte| byte == b':').count();
        if colons == 0 {
            return Self::from_numbers(next_groups.map(number));
        }
        let mut numbers = group.split(|&byte| byte == b':').skip(1).map(number);
        let kind = numbers.next()?;
        // The long form, 38:2::R:G:B, has a colour space after the kind.
        let has_color_space = colons >= 5;
        Self::from_numbers(std::iter::once(kind).chain(numbers.skip(usize::from(has_color_space))))
    }

    fn from_numbers(mut numbers: impl Iterator<Item = u16>) -> Option<Self> {
        let kind = numbers.next()?;
        let mut byte = || numbers.next().map(|value| value.min(255) as u8);
        match kind {
            5 => Some(Self::Indexed(byte()?)),
            2 => Some(Self::Rgb([byte()?, byte()?, byte()?])),
            _ => None,
        }
    }
}

fn is_off(flag: &bool) -> bool {
    !flag
}

/// How text looks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
#[non_exhaustive]
pub struct Style {
    /// `None` is the terminal's own colour.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub foreground: Option<Color>,
    /// `None` is the terminal's own colour.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub background: Option<Color>,
    /// Heavy.
    #[serde(skip_serializing_if = "is_off")]
    pub bold: bool,
    /// Faint.
    #[serde(skip_serializing_if = "is_off")]
    pub dim: bool,
    /// Slanted.
    #[serde(skip_serializing_if = "is_off")]
    pub italic: bool,
    /// Underlined, in any manner.
    #[serde(skip_serializing_if = "is_off")]
    pub underline: bool,
    /// With the two colours swapped.
    #[serde(skip_serializing_if = "is_off")]
    pub inverse: bool,
}

impl Style {
    /// The colours to draw the text and its background in, with `inverse` and `dim` applied.
    pub fn colors(self) -> ([u8; 3], [u8; 3]) {
        let mut front = self.foreground.map_or(Color::FOREGROUND, Color::rgb);
        let mut back = self.background.map_or(Color::BACKGROUND, Color::rgb);
        if self.inverse {
            std::mem::swap(&mut front, &mut back);
        }
        if self.dim {
            front = [0, 1, 2].map(|channel| front[channel].midpoint(back[channel]));
        }
        (front, back)
    }

    pub(super) fn is_default(&self) -> bool {
        *self == Self::default()
    }

    pub(super) fn write(self, out: &mut String) {
        Pen { style: self, unstored: UnstoredAttributes::default() }.write(out);
    }
}

/// Cells have no room for these, but a repaint has to leave them on for the text that follows.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct UnstoredAttributes {
    blink: bool,
    conceal: bool,
    strike: bool,
    overline: bool,
}

/// The attributes of the next character.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Pen {
    pub style: Style,
    unstored: UnstoredAttributes,
}

impl Pen {
    /// Obeys the parameters of an SGR.
    pub fn apply(&mut self, parameters: &[u8]) {
        let mut groups = parameters.split(|&byte| byte == b';');
        while let Some(group) = groups.next() {
            let style = &mut self.style;
            match number(group) {
                0 => *self = Self::default(),
                code @ (1 | 2 | 22) => {
                    style.bold = code == 1;
                    style.dim = code == 2;
                }
                code @ (3 | 23) => style.italic = code == 3,
                4 | 21 => style.underline = group != b"4:0",
                24 => style.underline = false,
                code @ (7 | 27) => style.inverse = code == 7,
                code @ (5 | 6 | 25) => self.unstored.blink = code != 25,
                code @ (8 | 28) => self.unstored.conceal = code == 8,
                code @ (9 | 29) => self.unstored.strike = code == 9,
                code @ (53 | 55) => self.unstored.overline = code == 53,
                code @ 30..=37 => style.foreground = Some(Color::Indexed(code as u8 - 30)),
                code @ 40..=47 => style.background = Some(Color::Indexed(code as u8 - 40)),
                code @ 90..=97 => style.foreground = Some(Color::Indexed(code as u8 - 82)),
                code @ 100..=107 => style.background = Some(Color::Indexed(code as u8 - 92)),
                39 => style.foreground = None,
                49 => style.background = None,
                code @ (38 | 48 | 58) => {
                    let color = Color::read(group, groups.by_ref());
                    match code {
                        38 => style.foreground = color.or(style.foreground),
                        48 => style.background = color.or(style.background),
                        _ => {}
                    }
                }
                _ => {}
            }
        }
    }

    /// Writes the SGR that selects this pen, whatever came before.
    pub fn write(self, out: &mut String) {
        out.push_str("\x1b[");
        self.write_parameters(out);
        out.push('m');
    }

    pub fn write_parameters(self, out: &mut String) {
        let Style { foreground, background, bold, dim, italic, underline, inverse } = self.style;
        let UnstoredAttributes { blink, conceal, strike, overline } = self.unstored;
        let attributes = [
            (";1", bold),
            (";2", dim),
            (";3", italic),
            (";4", underline),
            (";7", inverse),
            (";5", blink),
            (";8", conceal),
            (";9", strike),
            (";53", overline),
        ];
        out.push('0');
        for (code, is_on) in attributes {
            if is_on {
                out.push_str(code);
            }
        }
        if let Some(color) = foreground {
            color.write(30, out);
        }
        if let Some(color) = background {
            color.write(40, out);
        }
    }
}
