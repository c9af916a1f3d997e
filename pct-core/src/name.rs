//! The names of sessions and jobs.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::Error;

/// A session's name: short text that is never a path.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct SessionName(String);

impl SessionName {
    /// Even with every byte escaped, a name fits in a file name.
    const MAX_BYTES: usize = 84;
    /// Leaves room for a kind, a suffix and a fork's number.
    const MAX_FOLDER_BYTES: usize = 48;

    /// `<folder>-<kind>-session`, with what a name cannot hold replaced.
    pub fn for_project(folder: &str, kind: &str) -> Self {
        let folder = if folder.is_empty() { "root" } else { cut(folder, Self::MAX_FOLDER_BYTES) };
        let name = format!("{folder}-{kind}-session").replace(is_forbidden, "_");
        Self(cut(&name, Self::MAX_BYTES).to_owned())
    }

    /// `<name>-<suffix>`, shortening the name if that is needed.
    pub fn with_suffix(&self, suffix: &str) -> Self {
        let suffix = cut(suffix, Self::MAX_BYTES / 2).replace(is_forbidden, "_");
        Self(format!("{}-{suffix}", cut(&self.0, Self::MAX_BYTES - suffix.len() - 1)))
    }

    /// The name as text.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The name as a file name that every platform accepts and none hides.
    pub fn to_file_name(&self) -> String {
        let mut file = String::new();
        for (at, c) in self.0.char_indices() {
            let at_edge = at == 0 || at + 1 == self.0.len();
            if "%:*?\"<>|".contains(c) || (at_edge && ". ".contains(c)) {
                file.push_str(&format!("%{:02X}", u32::from(c)));
            } else {
                file.push(c);
            }
        }
        file
    }

    /// The inverse of [`to_file_name`](Self::to_file_name).
    pub fn from_file_name(file: &str) -> Option<Self> {
        let mut parts = file.split('%');
        let mut text = parts.next()?.to_owned();
        for part in parts {
            let (code, rest) = part.split_at_checked(2)?;
            text.push(char::from(u8::from_str_radix(code, 16).ok()?));
            text.push_str(rest);
        }
        let name = Self::try_from(text).ok()?;
        // Any other spelling of the same name is a file that pct did not make.
        (name.to_file_name() == file).then_some(name)
    }
}

fn is_forbidden(c: char) -> bool {
    c.is_control() || c == '/' || c == '\\'
}

fn cut(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}

impl TryFrom<String> for SessionName {
    type Error = Error;

    fn try_from(text: String) -> Result<Self, Error> {
        if matches!(text.as_str(), "" | "." | "..") || text.len() > Self::MAX_BYTES || text.contains(is_forbidden) {
            return Err(Error::usage(
                format!("{:?} is not a session name", cut(&text, 100)),
                format!("use 1 to {} bytes of text, with no slash or control character", Self::MAX_BYTES),
            ));
        }
        Ok(Self(text))
    }
}

impl FromStr for SessionName {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        text.to_owned().try_into()
    }
}

impl fmt::Display for SessionName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

/// A job's name, which tells it from the other jobs of its session: one short word.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct JobName(String);

impl JobName {
    const MAX_BYTES: usize = 32;

    /// The name as text.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for JobName {
    type Error = Error;

    fn try_from(text: String) -> Result<Self, Error> {
        let is_word = text.chars().all(|c| c.is_alphanumeric() || "-_.:".contains(c));
        if !is_word || !text.starts_with(char::is_alphanumeric) || text.len() > Self::MAX_BYTES {
            return Err(Error::usage(
                format!("{:?} is not a job name", cut(&text, 100)),
                format!("use a letter or digit, then more of them or - _ . : up to {} bytes in all", Self::MAX_BYTES),
            ));
        }
        Ok(Self(text))
    }
}

impl FromStr for JobName {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        text.to_owned().try_into()
    }
}

impl fmt::Display for JobName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_job_name_is_one_short_word() {
        for text in ["web", "test:watch", "api.v2", "3d", "前端", &"x".repeat(32)] {
            assert_eq!(text.parse::<JobName>().unwrap().as_str(), text);
        }
        for text in ["", ".", "..", "../x", "a/b", "a b", "-x", "a@b", "a+1", "a\nb", &"x".repeat(33)] {
            assert!(text.parse::<JobName>().is_err(), "{text:?}");
        }
    }

    #[test]
    fn paths_and_control_characters_are_refused() {
        for text in ["", ".", "..", "../x", "a/b", "a\\b", "a\nb", "\x1b[2J", &"x".repeat(85)] {
            assert!(text.parse::<SessionName>().is_err(), "{text:?}");
        }
    }

    #[test]
    fn a_name_comes_back_from_its_file_name() {
        for text in ["api", "我的 app: v1.2", ".hidden", "100%", "%41", "dot.", &"?".repeat(84)] {
            let name: SessionName = text.parse().unwrap();
            let file = name.to_file_name();
            assert!(file.len() <= 255 && !file.starts_with('.') && !file.contains([':', '?']), "{file}");
            assert_eq!(SessionName::from_file_name(&file), Some(name));
        }
        assert_eq!(SessionName::from_file_name(".lock"), None);
    }

    #[test]
    fn any_folder_gives_a_valid_name() {
        for folder in ["", "a\nb\\c", &"长".repeat(80)] {
            let name = SessionName::for_project(folder, "code").with_suffix("3f2a91").with_suffix("fork-1000");
            assert_eq!(name.as_str().parse(), Ok(name));
        }
    }
}
