//! The default lists, as data. `flags.rs` explains the notation of the flag tables.

mod blocks;
mod files;
mod git;
mod system;
mod tools;
mod windows;

pub(super) use blocks::{CREDENTIAL_FILES, CREDENTIAL_FOLDERS, OTHER_BLOCKS, Suspect, blocks, is_disk};

use super::flags::{Arguments, Style};
use super::{Syntax, Typing, is_in, show};

/// Commands that share a read-only form.
pub(super) struct Reader {
    /// Their leading words, with commas between commands. A flag here is only for show; `needs` demands it.
    names: &'static str,
    pub about: &'static str,
    flags: &'static [&'static str],
    style: Style,
    operands: Operands,
    /// Flags of which one must be present.
    needs: &'static str,
    /// Finds an operand that makes it more than a reader.
    refuses: for<'a> fn(&Arguments<'a>) -> Option<&'a str>,
    pub typing: Typing,
}

#[derive(Clone, Copy)]
enum Operands {
    Paths,
    Text,
    /// A pattern and then paths; only paths if one of these flags is present.
    PatternUnless(&'static str),
    /// Paths, but for expressions such as `.aws.region`.
    ExpressionsAndPaths,
}

const ANY_FLAGS: &[&str] = &["*"];

const fn reader(names: &'static str, about: &'static str, flags: &'static [&'static str]) -> Reader {
    let (style, operands, typing) = (Style::Bundled, Operands::Paths, Typing::Anything);
    Reader { names, about, flags, style, operands, needs: "", refuses: |_| None, typing }
}

impl Reader {
    const fn style(self, style: Style) -> Self {
        Self { style, ..self }
    }

    const fn text(self) -> Self {
        Self { operands: Operands::Text, ..self }
    }

    const fn pattern_unless(self, flags: &'static str) -> Self {
        Self { operands: Operands::PatternUnless(flags), ..self }
    }

    const fn pattern_or_path(self) -> Self {
        Self { operands: Operands::ExpressionsAndPaths, ..self }
    }

    const fn needs(self, needs: &'static str) -> Self {
        Self { needs, ..self }
    }

    const fn refuses(self, refuses: for<'a> fn(&Arguments<'a>) -> Option<&'a str>) -> Self {
        Self { refuses, ..self }
    }

    const fn no_operands(self) -> Self {
        self.refuses(|args| args.operands.first().copied())
    }

    const fn pager(self) -> Self {
        Self { typing: Typing::Paging, ..self }
    }

    pub fn patterns(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.names.split(',').map(str::trim_ascii_start)
    }

    fn read<'a>(&self, name: &str, words: &[&'a str]) -> Arguments<'a> {
        Arguments::read(&words[command_of(name).split(' ').count()..], self.flags, self.style)
    }

    fn pattern_count(&self, args: &Arguments) -> usize {
        match self.operands {
            Operands::Paths => 0,
            Operands::ExpressionsAndPaths => {
                let is_expression = |word: &str| word.starts_with('.') && !word.contains(['/', '\\']);
                let verbs = usize::from(args.operands.first().is_some_and(|first| is_in("e eval ea eval-all", first)));
                verbs + usize::from(args.operands.len() > verbs + 1 && is_expression(args.operands[verbs]))
            }
            Operands::Text => args.operands.len(),
            Operands::PatternUnless(flags) => usize::from(!args.has(flags) && !args.operands.is_empty()),
        }
    }

    /// Why this use of the command `name` is not read-only.
    pub fn objection(&self, name: &str, words: &[&str]) -> Option<String> {
        let args = self.read(name, words);
        if !self.needs.is_empty() && !args.has(self.needs) {
            return Some(format!("{} is on the allow list only as {}", show(command_of(name)), show(name)));
        }
        // Some programs hand what follows `--` to another, which takes it for flags again.
        let patterns = usize::from(matches!(self.operands, Operands::PatternUnless(_))).min(self.pattern_count(&args));
        let mut operands = args.operands[patterns..].iter().copied().filter(|_| !is_in(self.flags[0], "*"));
        let flag_like = operands.find(|operand| operand.starts_with('-') && operand.len() > 1);
        let word = args.unknown.or(flag_like).or_else(|| (self.refuses)(&args))?;
        Some(format!("{} is not among the read-only arguments of {}", show(word), show(name)))
    }
}

/// A pattern without its flags.
pub(super) fn command_of(pattern: &str) -> &str {
    pattern.split_once(" -").map_or(pattern, |(command, _)| command)
}

pub(super) fn readers(syntax: Syntax) -> impl Iterator<Item = &'static Reader> {
    let own: [&[Reader]; 2] = match syntax {
        Syntax::Bash | Syntax::OtherUnix => [files::READERS, system::READERS],
        Syntax::PowerShell => [windows::POWERSHELL, windows::PROGRAMS],
        Syntax::Cmd => [windows::CMD, windows::PROGRAMS],
    };
    own.into_iter().chain([git::READERS, tools::READERS]).flatten()
}

/// The default command that these words start with.
pub(super) fn reader_of(words: &[&str], syntax: Syntax) -> Option<(&'static str, &'static Reader)> {
    find(readers(syntax), words, syntax)
}

fn find(
    readers: impl Iterator<Item = &'static Reader>,
    words: &[&str],
    syntax: Syntax,
) -> Option<(&'static str, &'static Reader)> {
    let program = words.first()?;
    let mut likely = readers.filter(|reader| syntax.is_windows() || reader.names.contains(program));
    likely.find_map(|reader| {
        let mut names = reader.patterns();
        let name = names.find(|name| {
            command_of(name).split(' ').enumerate().all(|(index, wanted)| match words.get(index) {
                Some(word) if index == 0 && syntax.is_windows() => word.eq_ignore_ascii_case(wanted),
                word => word == Some(&wanted),
            })
        })?;
        Some((name, reader))
    })
}

/// The arguments that may be paths: all of them, but for those known to be text.
pub(super) fn paths_among<'a>(words: &[&'a str], syntax: Syntax) -> Vec<&'a str> {
    let known = find(readers(syntax).chain(tools::TEXT_TAKERS), words, syntax);
    match known.map(|(name, reader)| (reader, reader.read(name, words))) {
        Some((reader, args)) if args.unknown.is_none() => {
            [&args.operands[reader.pattern_count(&args)..], &args.paths].concat()
        }
        _ => words[1..].into(),
    }
}

/// `ip -br a` as `ip addr -br`: ip takes its options first, and any prefix of an object's name.
pub(super) fn respell_ip(words: &mut [&str]) {
    let ["ip", args @ ..] = words else { return };
    let Some(at) = args.iter().position(|arg| !is_in(system::IP, arg)) else { return };
    if is_in("a addr address", args[at]) {
        args[..=at].rotate_right(1);
        args[0] = "addr";
    }
}
