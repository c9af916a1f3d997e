//! How each agent is called.

use pct_core::limits;
use pct_pty::Error;
use pct_pty::config::Config;
use serde::{Deserialize, Serialize};

use crate::command_text::read_stdin;

const INSTRUCTION: &str = "{instruction}";
const DIR: &str = "{dir}";
/// Linux takes 128 KiB in one argument, and a retry adds the error lines.
const MAX_INSTRUCTION: usize = 96 << 10;
const NO_DEFAULT_FLAGS: &str = "PCT_CODEX_NO_DEFAULT_FLAGS";

/// Each agent's name and words. Codex also gets the [`CODEX_DEFAULTS`].
const BUILT_IN: [(&str, &[&str], Shield); 5] = [
    ("codex", &["codex", "exec", INSTRUCTION], Shield::Separator),
    ("claude", &["claude", "-p", INSTRUCTION, "--permission-mode", "acceptEdits"], Shield::SpaceBeforeCommands),
    ("gemini", &["gemini", "-p", INSTRUCTION, "--approval-mode", "auto_edit"], Shield::SpaceBeforeCommands),
    ("opencode", &["opencode", "run", "--dir", DIR, INSTRUCTION], Shield::Separator),
    ("aider", &AIDER, Shield::SpaceBeforeCommands),
];
/// With a yes to everything, it would otherwise commit a person's work, upgrade itself and opt in to analytics.
const AIDER: [&str; 8] = [
    "aider",
    "--message",
    INSTRUCTION,
    "--yes-always",
    "--no-auto-commits",
    "--no-dirty-commits",
    "--no-check-update",
    "--no-analytics",
];

/// Each default of `codex exec`, and the caller's flags that take its place.
const CODEX_DEFAULTS: [([&str; 2], &[&str]); 2] = [
    (["--sandbox", "workspace-write"], &["--sandbox", "-s", "--dangerously-bypass-approvals-and-sandbox", "--yolo"]),
    (["--cd", DIR], &["--cd", "-C"]),
];
const CODEX_SUBCOMMANDS: [&str; 4] = ["fork", "help", "resume", "review"];

/// What keeps an agent from taking an instruction for something else.
#[derive(Clone, Copy, Serialize, Deserialize)]
enum Shield {
    /// `--` before one that looks like an option or a subcommand.
    Separator,
    /// A space before one that looks like an option.
    Space,
    /// That, and also before one that looks like a subcommand, a `/command` or a `!command`.
    SpaceBeforeCommands,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Profile {
    pub name: String,
    template: Vec<String>,
    shield: Shield,
}

impl Profile {
    /// The agent with this name. One in the config replaces a built-in one.
    pub fn named(name: &str, config: &Config) -> Result<Self, Error> {
        if let Some(template) = config.agents.get(name) {
            return Ok(Self { name: name.into(), template: template.clone(), shield: Shield::Space });
        }
        Self::built_in(name).ok_or_else(|| {
            let known = BUILT_IN.iter().map(|(name, ..)| *name).chain(config.agents.keys().map(String::as_str));
            let hint =
                format!("choose from {}, or add it under `agents` in the config", known.collect::<Vec<_>>().join(", "));
            Error::usage(format!("there is no agent {name:?}"), hint)
        })
    }

    /// Codex CLI, with the caller's own flags after the defaults that they leave.
    pub fn codex(flags: &[String]) -> Self {
        let (name, words, shield) = BUILT_IN[0];
        let is_given = |name: &&str| flags.iter().any(|flag| flag.split('=').next() == Some(name));
        let wants_defaults = std::env::var_os(NO_DEFAULT_FLAGS).is_none_or(|value| value != "1");
        let defaults = CODEX_DEFAULTS.iter().filter(|(_, rivals)| wants_defaults && !rivals.iter().any(is_given));
        let mut template: Vec<_> = words.iter().map(|&word| word.to_owned()).collect();
        // `--image` takes every word that follows it.
        let has_images = ["-i", "--image"].iter().any(is_given);
        let shield = if has_images { Shield::Space } else { shield };
        let flags = flags.iter().cloned().chain(has_images.then(|| "--".into()));
        let last = template.len() - 1;
        template.splice(last..last, defaults.flat_map(|(words, _)| words.map(String::from)).chain(flags));
        Self { name: name.into(), template, shield }
    }

    fn built_in(name: &str) -> Option<Self> {
        let &(name, words, shield) = BUILT_IN.iter().find(|(known, ..)| *known == name)?;
        let template = words.iter().map(|&word| word.to_owned()).collect();
        Some(if name == "codex" { Self::codex(&[]) } else { Self { name: name.into(), template, shield } })
    }

    pub fn program(&self) -> &str {
        &self.template[0]
    }

    /// The program and its arguments. A placeholder inside `instruction` or `dir` stays as it is.
    pub fn words(&self, instruction: &str, dir: &str) -> Vec<String> {
        let is_option = instruction.starts_with('-');
        let is_command =
            instruction.starts_with(['/', '!']) || instruction.bytes().all(|c| c.is_ascii_lowercase() || c == b'-');
        let shielded = match self.shield {
            Shield::Separator if is_option || CODEX_SUBCOMMANDS.contains(&instruction) => {
                vec!["--".into(), instruction.into()]
            }
            Shield::Space if is_option => vec![format!(" {instruction}")],
            Shield::SpaceBeforeCommands if is_option || is_command => vec![format!(" {instruction}")],
            _ => vec![instruction.to_owned()],
        };
        let fill = |word: &str| {
            word.split(INSTRUCTION).map(|piece| piece.replace(DIR, dir)).collect::<Vec<_>>().join(instruction)
        };
        self.template
            .iter()
            .flat_map(|word| if word == INSTRUCTION { shielded.clone() } else { vec![fill(word)] })
            .collect()
    }
}

/// An instruction from its argument, which is `-` for standard input.
pub fn read_instruction(argument: &str) -> Result<String, Error> {
    const HINT: &str = "put the details in a file, and name that";
    let text = match argument {
        "-" => read_stdin("the instruction", MAX_INSTRUCTION, HINT)?.trim_end().to_owned(),
        text => text.to_owned(),
    };
    limits::check("the instruction", text.len(), MAX_INSTRUCTION, HINT)?;
    if text.trim().is_empty() || text.contains('\0') {
        return Err(Error::usage(
            "the instruction is empty or holds a NUL byte",
            "say in text what the agent is to do",
        ));
    }
    Ok(text)
}
