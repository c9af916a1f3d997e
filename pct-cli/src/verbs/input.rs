//! `pct type` and `pct key`.

use anyhow::Result;
use pct_core::limits;
use pct_pty::{CommandId, Input, Key};

use super::Context;
use super::flags::{WaitFlags, WaitPurpose, read_stdin};
use crate::exit::Exit;

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  pct type yes\n  pct type - < password.txt")]
pub struct TypeArgs {
    /// The text, or - to read it from stdin, less one final newline
    #[arg(allow_negative_numbers = true)]
    text: String,
    /// Do not press Enter after it
    #[arg(long)]
    no_enter: bool,
    #[command(flatten)]
    flags: InputFlags,
}

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  pct key C-c\n  pct key Down Down Enter")]
pub struct KeyArgs {
    /// Keys, named as in tmux: C-c, M-x, Enter, Up, Escape, F5, q
    #[arg(value_name = "KEY", required = true)]
    keys: Vec<Key>,
    #[command(flatten)]
    flags: InputFlags,
}

#[derive(clap::Args)]
struct InputFlags {
    /// Only if this is the running command
    #[arg(long)]
    id: Option<CommandId>,
    #[command(flatten)]
    wait: WaitFlags,
}

impl TypeArgs {
    pub fn execute(self, context: &Context) -> Result<Exit> {
        let mut text = self.text;
        if text == "-" {
            let piped = read_stdin("the input", limits::INPUT, "give the command a file instead")?;
            text = without_final_newline(&piped).to_owned();
        }
        let input = if self.no_enter { Input::new().text(text) } else { Input::line(text) };
        self.flags.send(input, context)
    }
}

fn without_final_newline(text: &str) -> &str {
    text.strip_suffix("\r\n").or(text.strip_suffix('\n')).unwrap_or(text)
}

impl KeyArgs {
    pub fn execute(self, context: &Context) -> Result<Exit> {
        let mut input = Input::new();
        for key in self.keys {
            input = input.key(key);
        }
        self.flags.send(input, context)
    }
}

impl InputFlags {
    fn send(&self, input: Input, context: &Context) -> Result<Exit> {
        let client = context.open()?;
        let input = input.only_into(self.id);
        self.wait.print_result(WaitPurpose::Input, context, |wait| client.stream_input(&input, &wait))
    }
}
