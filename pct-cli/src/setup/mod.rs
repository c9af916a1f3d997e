//! Adding pct to the programs that use it: where their files are, and writing them safely.

mod json;
mod toml;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::{env, fs};

use pct_pty::{Error, ErrorCode};

use crate::skills;

/// The name of pct's entry among a client's servers.
const NAME: &str = "pct";

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Client {
    ClaudeDesktop,
    ClaudeCode,
    Codex,
    Openclaw,
}

/// How a client is to start the server.
pub struct Entry {
    pub program: String,
    /// With none, an entry that exists keeps its own.
    pub flags: Vec<String>,
    pub pct_home: Option<String>,
}

impl Entry {
    fn arguments(&self) -> impl Iterator<Item = &str> {
        ["mcp"].into_iter().chain(self.flags.iter().map(String::as_str))
    }
}

impl Client {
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
    pub fn merge(self, text: &str, entry: &Entry) -> Result<String, String> {
        match self {
            Self::ClaudeDesktop | Self::ClaudeCode => json::merge(text, json::STRICT, &["mcpServers", NAME], entry),
            Self::Openclaw => json::merge(text, json::JSON5, &["mcp", "servers", NAME], entry),
            Self::Codex => toml::merge(text, entry),
        }
    }
}

fn place(variable: &str, usual: PathBuf) -> PathBuf {
    env::var_os(variable).filter(|path| !path.is_empty()).map_or(usual, Into::into)
}

fn openclaw_folder(home: &Path) -> PathBuf {
    place("OPENCLAW_STATE_DIR", home.join(".openclaw"))
}

/// A package manager's link in `PATH` outlives the versioned file that it leads to, so that is preferred.
pub fn lasting_path(program: PathBuf) -> PathBuf {
    let (real, name) = (program.canonicalize().ok(), program.file_name().unwrap_or_default());
    let search_path = env::var_os("PATH").unwrap_or_default();
    let mut candidates = env::split_paths(&search_path).filter(|dir| dir.is_absolute()).map(|dir| dir.join(name));
    candidates.find(|path| real.is_some() && path.canonicalize().ok() == real).unwrap_or_else(|| program.clone())
}

/// Merges the entry into the file. Returns whether that changed anything.
pub fn write_entry(client: Client, file: &Path, entry: &Entry) -> Result<bool, Error> {
    let refuse = |problem: String| {
        let hint = "it was left as it is; correct it, or leave out --write and add the entry yourself";
        Error::new(ErrorCode::Config, format!("{}: {problem}", file.display()), hint)
    };
    let content = match fs::read(file) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound && !file.is_symlink() => Vec::new(),
        read => read.map_err(|cause| refuse(cause.to_string()))?,
    };
    let old = String::from_utf8(content).ok().filter(|text| !text.contains('\0'));
    let old = old.ok_or_else(|| refuse("it is not saved as UTF-8".into()))?;
    let (mark, text) = old.split_at(old.len() - old.trim_start_matches('\u{feff}').len());
    let new = mark.to_owned() + &client.merge(text, entry).map_err(refuse)?;
    if new != old {
        replace(file, &new).map_err(|cause| refuse(cause.to_string()))?;
    }
    if old.contains("host-terminal-mcp") {
        crate::print::note(
            "host-terminal-mcp is in this file too; remove its entry, since the tools have the same names",
        );
    }
    Ok(new != old)
}

/// Returns the files of the skills.
pub fn install_skills(client: Client, home: &Path) -> Result<Vec<PathBuf>, Error> {
    let Some(folder) = client.skills_folder(home) else { return Ok(Vec::new()) };
    let install = |skill: &skills::Skill| {
        let path = folder.join(skill.name).join("SKILL.md");
        let failed = |cause| {
            Error::new(
                ErrorCode::Storage,
                format!("cannot write {}: {cause}", path.display()),
                "fix that and try again",
            )
        };
        // It may be one that the user has edited, or another of the same name.
        if let Some(other) = fs::read(&path).ok().filter(|old| old != skill.text.as_bytes()) {
            let kept = path.with_extension("md.bak");
            fs::write(&kept, other).map_err(failed)?;
            crate::print::note(format!("the skill that was there is now {}", kept.display()));
        }
        replace(&path, skill.text).map_err(failed)?;
        Ok(path)
    };
    skills::FOR_MCP.iter().chain([&skills::FOR_SHELLS]).map(install).collect()
}

/// Replaces a file in one step, and keeps its permissions and any link that leads to it. A new one is private.
fn replace(path: &Path, text: &str) -> io::Result<()> {
    let target = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    let folder = target.parent().unwrap_or(&target);
    fs::create_dir_all(folder)?;
    let mut draft = tempfile::NamedTempFile::new_in(folder)?;
    draft.write_all(text.as_bytes())?;
    if let Ok(old) = target.metadata() {
        if old.permissions().readonly() {
            return Err(io::Error::other("it is read-only"));
        }
        draft.as_file().set_permissions(old.permissions())?;
    }
    draft.as_file().sync_all()?;
    Ok(draft.persist(&target).map(drop)?)
}
