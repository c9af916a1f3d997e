//! `pct type` and `pct key`.

use anyhow::Result;
use pct_core::limits;
use pct_pty::{CommandId, Input, Key};

use crate::command_text::read_stdin;
use crate::context::Context;
use crate::exit::Exit;
use crate::results::{Purpose, WaitFlags};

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
    delivery: Delivery,
}

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  pct key C-c\n  pct key Down Down Enter")]
pub struct KeyArgs {
    /// Keys, named as in tmux: C-c, M-x, Enter, Up, Escape, F5, q
    #[arg(value_name = "KEY", required = true)]
    keys: Vec<Key>,
    #[command(flatten)]
    delivery: Delivery,
}

#[derive(clap::Args)]
struct Delivery {
    /// Only if this is the running command
    #[arg(long)]
    id: Option<CommandId>,
    #[command(flatten)]
    wait: WaitFlags,
}

impl TypeArgs {
    pub fn execute(self, context: &Context<'_>) -> Result<Exit> {
        let mut text = self.text;
        if text == "-" {
            text = read_stdin("the input", limits::INPUT, "give the command a file instead")?;
            let kept = text.strip_suffix('\n').map(|line| line.strip_suffix('\r').unwrap_or(line).len());
            text.truncate(kept.unwrap_or(text.len()));
        }
        self.delivery.send(if self.no_enter { Input::new().text(text) } else { Input::line(text) }, context)
    }
}

impl KeyArgs {
    pub fn execute(self, context: &Context<'_>) -> Result<Exit> {
        self.delivery.send(self.keys.into_iter().fold(Input::new(), Input::key), context)
    }
}

impl Delivery {
    fn send(&self, input: Input, context: &Context<'_>) -> Result<Exit> {
        let client = context.open()?;
        self.wait.conclude(Purpose::Input, context, |wait| client.stream_input(&input.only_into(self.id), &wait))
    }
}
