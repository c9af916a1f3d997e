//! The COMMAND argument, and text from standard input.

use std::io::Read;

use pct_core::limits;
use pct_pty::{Dialect, Error};

#[derive(Debug, Default, clap::Args)]
pub struct CommandArg {
    /// Shell text as one argument, several words that are each kept as they are, or - to read the text from stdin
    #[arg(value_name = "COMMAND", required = true, trailing_var_arg = true)]
    words: Vec<String>,
}

/// A command as the caller gave it.
pub enum CommandText {
    Script(String),
    Words(Vec<String>),
}

impl CommandArg {
    pub fn script(text: &str) -> Self {
        Self { words: vec![text.to_owned()] }
    }

    pub fn is_from_stdin(&self) -> bool {
        self.words == ["-"]
    }

    pub fn read(&self) -> Result<CommandText, Error> {
        let command = match self.words.as_slice() {
            _ if self.is_from_stdin() => {
                CommandText::Script(read_stdin("the command", limits::COMMAND, "save it in a file and run that")?)
            }
            [script] => CommandText::Script(script.clone()),
            words => CommandText::Words(words.to_vec()),
        };
        limits::check_command(&command.in_bash())?;
        Ok(command)
    }
}

impl CommandText {
    /// The text for a shell. `dialect` asks the session, so it is only called when words have to be quoted.
    pub fn text(&self, dialect: impl FnOnce() -> Result<Dialect, Error>) -> Result<String, Error> {
        match self {
            Self::Script(script) => Ok(script.clone()),
            Self::Words(words) => Ok(dialect()?.join(words)),
        }
    }

    /// The text to show or judge when there is no session yet.
    pub fn in_bash(&self) -> String {
        match self {
            Self::Script(script) => script.clone(),
            Self::Words(words) => Dialect::Bash.join(words),
        }
    }
}

/// All of standard input. If that is more than `limit` bytes, the error calls it `what` and gives `hint`.
pub fn read_stdin(what: &str, limit: usize, hint: &str) -> Result<String, Error> {
    let mut bytes = Vec::new();
    let read = std::io::stdin().take(limit as u64 + 1).read_to_end(&mut bytes);
    read.map_err(|cause| Error::usage(format!("cannot read {what} from stdin: {cause}"), "pass it as an argument"))?;
    limits::check(what, bytes.len(), limit, hint)?;
    String::from_utf8(bytes)
        .map_err(|_| Error::usage(format!("{what} is not UTF-8"), "convert it, for example with iconv"))
}
