//! What differs between shells: how each is started, hooked, quoted for and given a command.

use serde::{Deserialize, Serialize};

use crate::command::CommandId;
use crate::marks::Nonce;

/// A family of shells with one syntax and one integration script.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Dialect {
    /// bash 3.2 and later.
    Bash,
}

/// Where a session's hooks find the server.
#[derive(Clone, Copy, Debug)]
pub struct HookPaths<'a> {
    /// The folder that holds the files of a [`Launch`].
    pub folder: &'a str,
    /// The file that holds the next command.
    pub request: &'a str,
    /// The pipe that takes the shell's reports.
    pub report: &'a str,
    /// The pipe that releases the shell after an end mark.
    pub release: &'a str,
}

/// How to start a shell with the hooks.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Launch {
    /// Files to write into the hooks' folder first: names and contents.
    pub files: Vec<(&'static str, String)>,
    /// The shell's arguments.
    pub arguments: Vec<String>,
    /// Variables to add to its environment.
    pub variables: Vec<(&'static str, String)>,
    /// The keys that make such a shell load the hooks at its prompt, if it was started without them.
    pub adoption: String,
}

impl Dialect {
    /// The variable that holds a script for the hooks to run after the start-up files.
    pub const RESTORE_VARIABLE: &str = "__PCT_RESTORE";

    /// The dialect of the program with this path or name.
    pub fn of_program(program: &str) -> Option<Self> {
        let name = program.rsplit(['/', '\\']).next()?.trim_start_matches('-').to_ascii_lowercase();
        let stem = name.trim_end_matches(".exe").trim_end_matches(|c: char| c.is_ascii_digit() || ".-".contains(c));
        match stem {
            "bash" => Some(Self::Bash),
            _ => None,
        }
    }

    /// `text` as one word that stands for itself.
    pub fn quote(self, text: &str) -> String {
        format!("'{}'", text.replace('\'', r"'\''"))
    }

    /// A command that runs `words`, each as it is.
    pub fn join<S: AsRef<str>>(self, words: &[S]) -> String {
        const KEYWORDS: [&str; 17] = [
            "case", "coproc", "do", "done", "elif", "else", "esac", "fi", "for", "function", "if", "in", "select",
            "then", "until", "while", "end",
        ];
        let words = words.iter().map(AsRef::as_ref).enumerate().map(|(at, word)| {
            let is_plain = !word.is_empty()
                && word.chars().all(|c| c.is_ascii_alphanumeric() || "_-./:+=".contains(c))
                && !word.starts_with('=')
                && (at > 0 || !(word.contains('=') || KEYWORDS.contains(&word)));
            if is_plain { word.to_owned() } else { self.quote(word) }
        });
        words.collect::<Vec<_>>().join(" ")
    }

    /// How to start this shell. With `startup_files`, it reads the user's own first.
    pub fn launch(self, nonce: Nonce, paths: HookPaths<'_>, startup_files: bool) -> Launch {
        let settings = [
            ("nonce", nonce.to_string().as_str()),
            ("request", paths.request),
            ("report", paths.report),
            ("release", paths.release),
            ("startup_files", if startup_files { "1" } else { "" }),
        ]
        .map(|(name, value)| self.assign(name, value))
        .concat();
        let script = format!("{}/hooks.bash", paths.folder);
        Launch {
            files: vec![("hooks.bash", settings + include_str!("hooks.bash"))],
            adoption: format!(" . {} adopt\r", self.quote(&script)),
            arguments: vec!["--rcfile".into(), script, "-i".into()],
            variables: Vec::new(),
        }
    }

    /// The request file for a command. The hooks run each id at most once.
    pub fn request(self, id: CommandId, text: &str, cwd: Option<&str>) -> String {
        [("id", id.to_string().as_str()), ("dir", cwd.unwrap_or_default()), ("text", text)]
            .map(|(name, value)| self.assign(name, value))
            .concat()
    }

    /// The request file when there is no command.
    pub fn no_request(self) -> &'static str {
        "\n"
    }

    /// The text that is typed before Enter to make the shell read the request file.
    pub fn trigger(self) -> &'static str {
        ""
    }

    /// A script that undoes what start-up files did to the directory and variables of a revived shell.
    pub fn restore<'a>(self, cwd: &str, variables: impl IntoIterator<Item = (&'a str, &'a str)>) -> String {
        // Linux limits one variable to 128 KiB. One that does not fit is still inherited.
        const MAX_BYTES: usize = 100 << 10;
        const SHELLS_OWN: [&str; 6] = ["_", "PWD", "SHLVL", "SHELLOPTS", "BASHOPTS", "PROMPT_COMMAND"];
        let mut script = format!("\\builtin cd -- {}\n", self.quote(cwd));
        for (name, value) in variables {
            let line = format!("\\builtin export {name}={}\n", self.quote(value));
            if is_identifier(name) && !SHELLS_OWN.contains(&name) && script.len() + line.len() <= MAX_BYTES {
                script.push_str(&line);
            }
        }
        script
    }

    fn assign(self, name: &str, value: &str) -> String {
        format!("__pct_{name}={}\n", self.quote(value))
    }
}

fn is_identifier(name: &str) -> bool {
    name.starts_with(|c: char| !c.is_ascii_digit()) && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shell_is_known_by_its_file_name() {
        for program in ["/bin/bash", "-bash", "bash-5.2", r"C:\Git\bin\Bash.exe"] {
            assert_eq!(Dialect::of_program(program), Some(Dialect::Bash), "{program}");
        }
        assert_eq!(Dialect::of_program("/opt/bash/python3"), None);
    }

    #[test]
    fn words_are_quoted_only_where_the_shell_would_read_them_otherwise() {
        assert_eq!(Dialect::Bash.join(&["ls", "-l", "a b", "it's", "", "k=v"]), r"ls -l 'a b' 'it'\''s' '' k=v");
        assert_eq!(Dialect::Bash.join(&["A=1", "if"]), "'A=1' if");
    }
}
