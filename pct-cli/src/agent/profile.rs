//! How each agent is called.

use pct_pty::Error;
use pct_pty::config::Config;
use serde::{Deserialize, Serialize};

const INSTRUCTION: &str = "{instruction}";
const DIR: &str = "{dir}";

pub const CODEX: &str = "codex";
const NO_DEFAULT_FLAGS: &str = "PCT_CODEX_NO_DEFAULT_FLAGS";
const CODEX_SUBCOMMANDS: [&str; 4] = ["fork", "help", "resume", "review"];
const CODEX_DEFAULTS: [DefaultFlag; 2] = [
    DefaultFlag {
        words: ["--sandbox", "workspace-write"],
        replaced_by: &["--sandbox", "-s", "--dangerously-bypass-approvals-and-sandbox", "--yolo"],
    },
    DefaultFlag { words: ["--cd", DIR], replaced_by: &["--cd", "-C"] },
];

/// The built-in agents besides Codex. Each is named after its program.
const OTHER_AGENTS: [(&[&str], Escaping); 4] = [
    (&["claude", "-p", INSTRUCTION, "--permission-mode", "acceptEdits"], Escaping::SpaceBeforeCommands),
    (&["gemini", "-p", INSTRUCTION, "--approval-mode", "auto_edit"], Escaping::SpaceBeforeCommands),
    (&["opencode", "run", "--dir", DIR, INSTRUCTION], Escaping::Separator),
    (&AIDER, Escaping::SpaceBeforeCommands),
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

/// A flag that pct gives `codex exec`, unless the caller gives one of those that replace it.
struct DefaultFlag {
    words: [&'static str; 2],
    replaced_by: &'static [&'static str],
}

/// What keeps an agent from taking an instruction for something else.
#[derive(Clone, Copy, Serialize, Deserialize)]
enum Escaping {
    /// `--` before one that looks like an option or a subcommand.
    Separator,
    /// A space before one that looks like an option.
    Space,
    /// A space before one that looks like an option, a subcommand, a `/command` or a `!command`.
    SpaceBeforeCommands,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Profile {
    pub name: String,
    /// The program and its arguments, with placeholders.
    template: Vec<String>,
    escaping: Escaping,
}

pub fn built_in_names() -> impl Iterator<Item = &'static str> {
    [CODEX].into_iter().chain(OTHER_AGENTS.iter().map(|(words, _)| words[0]))
}

impl Profile {
    /// The agent with this name. One in the config replaces a built-in one.
    pub fn named(name: &str, config: &Config) -> Result<Self, Error> {
        if let Some(template) = config.agents.get(name) {
            return Ok(Self { name: name.into(), template: template.clone(), escaping: Escaping::Space });
        }
        if name == CODEX {
            return Ok(Self::codex(&[]));
        }
        if let Some(&(words, escaping)) = OTHER_AGENTS.iter().find(|(words, _)| words[0] == name) {
            let template = words.iter().map(|&word| word.to_owned()).collect();
            return Ok(Self { name: name.into(), template, escaping });
        }
        let mut known: Vec<&str> = built_in_names().collect();
        known.extend(config.agents.keys().map(String::as_str));
        let hint = format!("choose from {}, or add it under `agents` in the config", known.join(", "));
        Err(Error::usage(format!("there is no agent {name:?}"), hint))
    }

    /// Codex CLI, with the caller's own flags after the defaults that they do not replace.
    pub fn codex(flags: &[String]) -> Self {
        let gives_any = |names: &[&str]| flags.iter().any(|flag| names.contains(&flag_name(flag)));
        let wants_defaults = std::env::var_os(NO_DEFAULT_FLAGS).is_none_or(|value| value != "1");
        let mut template = vec![CODEX.to_owned(), "exec".to_owned()];
        for default in CODEX_DEFAULTS {
            if wants_defaults && !gives_any(default.replaced_by) {
                template.extend(default.words.map(String::from));
            }
        }
        template.extend_from_slice(flags);

        let mut escaping = Escaping::Separator;
        // `--image` takes every word that follows it, so the separator is always needed.
        if gives_any(&["-i", "--image"]) {
            template.push("--".into());
            escaping = Escaping::Space;
        }
        template.push(INSTRUCTION.into());
        Self { name: CODEX.into(), template, escaping }
    }

    pub fn program(&self) -> &str {
        &self.template[0]
    }

    /// The program and its arguments. A placeholder inside `instruction` or `dir` stays as it is.
    pub fn words(&self, instruction: &str, dir: &str) -> Vec<String> {
        let mut words = Vec::new();
        for word in &self.template {
            if word == INSTRUCTION {
                words.extend(self.escaping.apply(instruction));
            } else {
                let pieces: Vec<_> = word.split(INSTRUCTION).map(|piece| piece.replace(DIR, dir)).collect();
                words.push(pieces.join(instruction));
            }
        }
        words
    }
}

impl Escaping {
    /// The words that give an agent `instruction`.
    fn apply(self, instruction: &str) -> Vec<String> {
        let is_option = instruction.starts_with('-');
        let is_bare_word = instruction.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'-');
        let is_command = is_bare_word || instruction.starts_with(['/', '!']);
        match self {
            Self::Separator if is_option || CODEX_SUBCOMMANDS.contains(&instruction) => {
                vec!["--".into(), instruction.into()]
            }
            Self::Space if is_option => vec![format!(" {instruction}")],
            Self::SpaceBeforeCommands if is_option || is_command => vec![format!(" {instruction}")],
            _ => vec![instruction.into()],
        }
    }
}

/// `--name` for `--name=value`.
pub fn flag_name(word: &str) -> &str {
    word.split_once('=').map_or(word, |(name, _)| name)
}
