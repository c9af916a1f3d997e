//! What the measured commands print, and the text that a person would have read. Both are written down here side by
//! side, so that pct is not checked against itself.

use memchr::memmem;

const WORDS: [&str; 16] = [
    "archive", "bus", "cache", "decoder", "engine", "frame", "graph", "heap", "index", "layout", "matrix", "planner",
    "queue", "router", "storage", "vector",
];
const BARS: u64 = 4;
const FRAMES: u64 = 50;

/// A kind of output.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Workload {
    /// A number a line.
    Short,
    /// A compiler's lines, of about 95 characters.
    Log,
    /// Diagnostics in 16, 256 and true colours.
    Colour,
    /// Chinese and Japanese, with lines that wrap.
    Cjk,
    /// Four progress bars, redrawn by moving the cursor up.
    Redraws,
    /// Minified JSON with no line feed until its end.
    HugeLine,
}

/// The output of one run of a workload.
#[derive(Default)]
pub struct WorkloadOutput {
    /// What the program writes.
    pub printed: String,
    /// What a person would have read.
    pub text: String,
}

impl Workload {
    /// Every workload. The headline is the geometric mean of the first [`HEADLINE`](Self::HEADLINE).
    pub const ALL: [Self; 6] = [Self::Short, Self::Log, Self::Colour, Self::Cjk, Self::Redraws, Self::HugeLine];
    /// How many count for the headline.
    pub const HEADLINE: usize = 4;

    /// Its name in a report.
    pub fn name(self) -> &'static str {
        match self {
            Self::Short => "short lines",
            Self::Log => "build log",
            Self::Colour => "colours",
            Self::Cjk => "CJK",
            Self::Redraws => "redraws",
            Self::HugeLine => "one huge line",
        }
    }

    /// At least `bytes` of it, the same every time.
    pub fn generate(self, bytes: usize) -> WorkloadOutput {
        let mut sample = WorkloadOutput::default();
        let mut random = Random(1);
        let mut number = 0;
        while sample.printed.len() < bytes {
            number += 1;
            match self {
                Self::Short => sample.print(&format!("{number}\n")),
                Self::Log => sample.print(&log_line(number, &mut random)),
                Self::Colour => sample.diagnostic(number, &mut random),
                Self::Cjk => sample.print(&cjk_line(number, &mut random)),
                Self::Redraws => sample.download(number, &mut random),
                Self::HugeLine => {
                    let name = random.word();
                    let size = random.below(100_000);
                    sample.print(&format!(r#"{{"id":{number},"name":"{name}","size":{size},"cached":false}},"#));
                }
            }
        }
        if self == Self::HugeLine {
            sample.print("\n");
        }
        sample
    }
}

impl WorkloadOutput {
    /// The bytes that come out of the terminal, which turns each line feed into two characters.
    pub fn on_terminal(&self) -> Vec<u8> {
        self.printed.replace('\n', "\r\n").into_bytes()
    }

    /// Whether a peer's capture holds all of this: every byte, or every line in order, however it is spaced or wrapped.
    pub(crate) fn is_within(&self, captured: &[u8]) -> bool {
        if memmem::find(captured, &self.on_terminal()).is_some() {
            return true;
        }
        let captured = without_whitespace(captured);
        let mut rest = &captured[..];
        for line in self.text.lines() {
            let line = without_whitespace(line.as_bytes());
            let Some(start) = memmem::find(rest, &line) else { return false };
            rest = &rest[start + line.len()..];
        }
        true
    }

    fn print(&mut self, text: &str) {
        self.printed.push_str(text);
        self.text.push_str(text);
    }

    fn print_styled(&mut self, style: &str, text: &str) {
        self.printed.push_str(&format!("\x1b[{style}m{text}\x1b[0m"));
        self.text.push_str(text);
    }

    fn diagnostic(&mut self, number: u64, random: &mut Random) {
        let first = random.word();
        let second = random.word();
        match random.below(4) {
            0 => {
                self.print_styled("1;32", "    Checking");
                self.print(&format!(" {first}-{second} v1.{}.{number}", random.below(40)));
            }
            1 => {
                self.print(&format!("spec {first}/{second}/example_{number} ... "));
                self.print_styled("32", "passed");
            }
            2 => {
                self.print_styled("1;33", "note");
                self.print_styled("1", &format!(": `{first}` is never read "));
                self.print_styled("38;5;33", "at");
                self.print(&format!(" lib/{second}.rs:{number}"));
            }
            _ => {
                self.print_styled(
                    &format!("38;2;{};{};200", random.below(256), random.below(256)),
                    &format!("{number} │"),
                );
                self.print(&format!("   return {first}.into_{second}(); "));
                self.print_styled("1;31", "~~~~~");
            }
        }
        self.print("\n");
    }

    /// A line that stays, and under it bars that fill up, as `docker pull` draws them.
    fn download(&mut self, number: u64, random: &mut Random) {
        self.print(&format!("pulling {}:{number}\n", random.word()));
        let layers = [(); BARS as usize].map(|()| (random.below(1 << 48), 10 + random.below(900)));
        for frame in 1..=FRAMES {
            if frame > 1 {
                self.printed.push_str(&format!("\x1b[{BARS}A"));
            }
            for (layer, size) in layers {
                let bar = "=".repeat((frame * 40 / FRAMES) as usize) + ">";
                let done = size * frame / FRAMES;
                let left = format!("{layer:012x}: [");
                let right = format!("] {done}/{size} MB\n");
                self.printed.push_str(&format!("\x1b[2K\r{left}\x1b[36m{bar:41}\x1b[0m{right}"));
                if frame == FRAMES {
                    self.text.push_str(&format!("{left}{bar:41}{right}"));
                }
            }
        }
    }
}

fn without_whitespace(bytes: &[u8]) -> Vec<u8> {
    bytes.iter().copied().filter(|byte| !byte.is_ascii_whitespace()).collect()
}

fn log_line(number: u64, random: &mut Random) -> String {
    let folder = random.word();
    let file = random.word();
    let hash = random.below(1 << 40);
    let time = random.below(5000);
    format!(
        "[{number:7}] cc -O2 -fPIC -Iinclude -c lib/{folder}/{file}.c -o out/{folder}/{hash:010x}.o took {time} ms\n"
    )
}

fn cjk_line(number: u64, random: &mut Random) -> String {
    let length = 10 + random.below(60);
    let mut text = String::new();
    for _ in 0..length {
        let is_hiragana = random.below(8) == 0;
        let code = if is_hiragana { 0x3042 + random.below(80) } else { 0x4e00 + random.below(5000) };
        text.extend(char::from_u32(code as u32));
    }
    format!("{number}：{text}。\n")
}

/// A linear congruential generator, so that no upgrade of a dependency changes a workload.
struct Random(u64);

impl Random {
    fn below(&mut self, limit: u64) -> u64 {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 16) % limit
    }

    fn word(&mut self) -> &'static str {
        WORDS[self.below(WORDS.len() as u64) as usize]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_capture_counts_as_bytes_or_as_text_among_prompts() {
        for sample in Workload::ALL.map(|workload| workload.generate(40_000)) {
            assert!(sample.is_within(&[b"$ cat file\r\n", &sample.on_terminal()[..], b"$ "].concat()));
            assert!(sample.is_within(sample.text.replace(',', ",\n").as_bytes()));
        }
    }

    #[test]
    fn a_capture_that_lacks_its_start_middle_or_end_does_not_count() {
        for workload in Workload::ALL {
            let sample = workload.generate(40_000);
            for whole in [sample.on_terminal(), sample.text.clone().into_bytes()] {
                let length = whole.len();
                let middle = whole.len() / 2;
                for gap in [0..20, middle..middle + 200, length - 20..length] {
                    let capture = [&whole[..gap.start], &whole[gap.end..]].concat();
                    assert!(!sample.is_within(&capture), "{workload:?} without {gap:?}");
                }
            }
        }
    }
}
