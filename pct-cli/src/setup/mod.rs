//! Adding pct to the programs that use it: where their files are, and writing them safely.

mod json;
mod toml;

use std::io;
use std::path::{Path, PathBuf};
use std::{env, fs};

use pct_pty::system::AtomicWrite;
use pct_pty::{Error, ErrorCode};

use self::json::JsonSyntax;
use crate::render::print;
use crate::skills::{self, Skill};

/// The name of pct's entry among a client's servers.
const NAME: &str = "pct";
const COMPACT: &str = "--compact";
const NO_COMPACT: &str = "--no-compact";
const BYTE_ORDER_MARK: char = '\u{feff}';

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum McpClient {
    ClaudeDesktop,
    ClaudeCode,
    Codex,
    Openclaw,
}

/// How a client is to start the server.
pub struct ServerEntry {
    pub program: String,
    /// The flags of `pct mcp`. If there are none, an entry that exists keeps its own.
    pub flags: Vec<String>,
    pub pct_home: Option<String>,
}

impl ServerEntry {
    /// What to do with the arguments that are `present` in a config. Results are compact unless a flag says otherwise.
    fn change_arguments(&self, present: &[String]) -> ArgumentChange {
        let chooses_shape = |flags: &[String]| flags.iter().any(|flag| flag == COMPACT || flag == NO_COMPACT);
        if self.flags.is_empty() && present.first().is_some_and(|verb| verb == "mcp") {
            return if chooses_shape(present) { ArgumentChange::None } else { ArgumentChange::Append(COMPACT) };
        }
        let mut arguments = vec!["mcp".to_owned()];
        arguments.extend_from_slice(&self.flags);
        if !chooses_shape(&self.flags) {
            arguments.push(COMPACT.into());
        }
        ArgumentChange::Replace(arguments)
    }
}

enum ArgumentChange {
    None,
    Append(&'static str),
    Replace(Vec<String>),
}

impl McpClient {
    pub fn config_file(self, home: &Path) -> PathBuf {
        match self {
            Self::ClaudeDesktop => {
                let folder = match env::consts::OS {
                    "macos" => home.join("Library/Application Support"),
                    "windows" => place("APPDATA", home.join("AppData").join("Roaming")),
                    _ => place("XDG_CONFIG_HOME", home.join(".config")),
                };
                folder.join("Claude").join("claude_desktop_config.json")
            }
            Self::ClaudeCode => place("CLAUDE_CONFIG_DIR", home.into()).join(".claude.json"),
            Self::Codex => place("CODEX_HOME", home.join(".codex")).join("config.toml"),
            Self::Openclaw => place("OPENCLAW_CONFIG_PATH", openclaw_folder(home).join("openclaw.json")),
        }
    }

    /// Claude Desktop reads no skills from disk, and gets them as prompts.
    fn skills_folder(self, home: &Path) -> Option<PathBuf> {
        let folder = match self {
            Self::ClaudeDesktop => return None,
            Self::ClaudeCode => place("CLAUDE_CONFIG_DIR", home.join(".claude")),
            Self::Codex => home.join(".agents"),
            Self::Openclaw => openclaw_folder(home),
        };
        Some(folder.join("skills"))
    }

    /// The text of the client's config with the entry in it, or what is wrong with `text`.
    pub fn merge(self, text: &str, entry: &ServerEntry) -> Result<String, String> {
        match self {
            Self::ClaudeDesktop | Self::ClaudeCode => {
                json::merge(text, JsonSyntax::Strict, &["mcpServers", NAME], entry)
            }
            Self::Openclaw => json::merge(text, JsonSyntax::Json5, &["mcp", "servers", NAME], entry),
            Self::Codex => toml::merge(text, entry),
        }
    }
}

/// The path in an environment variable, or `usual` if it has none.
fn place(variable: &str, usual: PathBuf) -> PathBuf {
    match env::var_os(variable) {
        Some(path) if !path.is_empty() => path.into(),
        _ => usual,
    }
}

fn openclaw_folder(home: &Path) -> PathBuf {
    place("OPENCLAW_STATE_DIR", home.join(".openclaw"))
}

/// Merges the entry into the file. Returns whether that changed anything.
pub fn write_entry(client: McpClient, file: &Path, entry: &ServerEntry) -> Result<bool, Error> {
    let refuse = |problem: String| {
        let hint = "it was left as it is; correct it, or leave out --write and add the entry yourself";
        Error::new(ErrorCode::Config, format!("{}: {problem}", file.display()), hint)
    };
    let old = read_config(file).map_err(refuse)?;
    let text = old.trim_start_matches(BYTE_ORDER_MARK);
    let mark = &old[..old.len() - text.len()];
    let new = mark.to_owned() + &client.merge(text, entry).map_err(refuse)?;
    let is_changed = new != old;
    if is_changed {
        write_file(file, &new).map_err(|cause| refuse(cause.to_string()))?;
    }
    if old.contains("host-terminal-mcp") {
        print::note("host-terminal-mcp is in this file too; remove its entry, since the tools have the same names");
    }
    Ok(is_changed)
}

/// The file's text, which is empty if it is missing; or what is wrong with it.
fn read_config(file: &Path) -> Result<String, String> {
    let content = match fs::read(file) {
        Ok(content) => content,
        Err(cause) if cause.kind() == io::ErrorKind::NotFound && !file.is_symlink() => Vec::new(),
        Err(cause) => return Err(cause.to_string()),
    };
    match String::from_utf8(content) {
        // ASCII in UTF-16 is valid UTF-8 too, with a NUL beside each character.
        Ok(text) if !text.contains('\0') => Ok(text),
        _ => Err("it is not saved as UTF-8".into()),
    }
}

/// Returns the files of the skills.
pub fn install_skills(client: McpClient, home: &Path) -> Result<Vec<PathBuf>, Error> {
    let Some(folder) = client.skills_folder(home) else { return Ok(Vec::new()) };
    let mut paths = Vec::new();
    for skill in skills::FOR_MCP.iter().chain([&skills::FOR_SHELLS]) {
        let path = folder.join(skill.name).join("SKILL.md");
        if let Err(cause) = install_skill(skill, &path) {
            let message = format!("cannot write {}: {cause}", path.display());
            return Err(Error::new(ErrorCode::Storage, message, "fix that and try again"));
        }
        paths.push(path);
    }
    Ok(paths)
}

fn install_skill(skill: &Skill, path: &Path) -> io::Result<()> {
    // It may be one that the user has edited, or another of the same name.
    if let Ok(present) = fs::read(path)
        && present != skill.text.as_bytes()
    {
        let backup = path.with_extension("md.bak");
        fs::write(&backup, present)?;
        print::note(format!("the skill that was there is now {}", backup.display()));
    }
    write_file(path, skill.text)
}

fn write_file(path: &Path, text: &str) -> io::Result<()> {
    let path = std::path::absolute(path)?;
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder)?;
    }
    AtomicWrite::users_file().write(&path, text.as_bytes())
}
