//! The marks of a shell that a command has opened. `shell::nested` has the scripts that print them.

/// The language of a nested shell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
    /// That of sh, bash and zsh.
    Posix,
    /// That of fish.
    Fish,
}

/// What a nested shell says, in a mark that starts with `N;`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signal {
    /// The answer to the probe.
    Here(Syntax),
    /// `L`: the loader is reading the script.
    Listening,
    /// `S`: the command's output starts here.
    Start,
    /// `O`: its output is over, and the shell throws input away up to the sentinel.
    Over,
    /// `E;SERIAL;CODE`: the shell goes back to its prompt.
    End {
        /// The number that the script was given.
        serial: u64,
        /// The command's exit code.
        code: i32,
    },
}

impl Signal {
    pub(super) fn parse(body: &str) -> Option<Self> {
        match body {
            r"\\" => Some(Self::Here(Syntax::Posix)),
            r"\" => Some(Self::Here(Syntax::Fish)),
            "L" => Some(Self::Listening),
            "S" => Some(Self::Start),
            "O" => Some(Self::Over),
            _ => {
                let (serial, code) = body.strip_prefix("E;")?.split_once(';')?;
                Some(Self::End { serial: serial.parse().ok()?, code: code.parse().ok()? })
            }
        }
    }
}
