//! Bringing a shell back that has left the allowed directories.
//!
//! The gate lets nothing run out there, not even a `cd`. So pct reads the `cd` with which a model tries to return, and
//! moves the shell itself, as `change_directory` does.

use std::path::Path;
use std::sync::LazyLock;

use pct_pty::gate::{Refusal, Rules};
use pct_pty::{Error, SessionName};
use regex::Regex;
use rmcp::model::CallToolResult;

use super::directory::{Destination, move_shell};
use crate::mcp::call::{ToolCall, ToolError};
use crate::mcp::sessions::McpSession;

static LEADING_CD: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"(?xs) ^ \s* cd
        (?: [\ \t]+ (?: (?<bare> [[:alnum:][:^ascii:]_./\\~:@%+,=-]+ ) | '(?<single> [^']+ )' | "(?<double> [^"$`]+ )" ) )?
        [\ \t]* (?: (?: && | ; | \r?\n ) (?<rest> .* ) )? $"#;
    Regex::new(pattern).expect("the pattern is valid")
});

/// A `cd` to one literal word, at the start of a command.
#[derive(Debug, PartialEq, Eq)]
struct LeadingCd<'a> {
    target: &'a str,
    is_alone: bool,
}

impl<'a> LeadingCd<'a> {
    fn of(command: &'a str) -> Option<Self> {
        if !command.trim_start().starts_with("cd") {
            return None;
        }
        let found = LEADING_CD.captures(command)?;
        let word = ["bare", "single", "double"].into_iter().find_map(|name| found.name(name));
        let is_alone = found.name("rest").is_none_or(|rest| rest.as_str().trim().is_empty());
        Some(Self { target: word.map_or("~", |word| word.as_str()), is_alone })
    }

    /// A longer command runs whole after the move, its `cd` too, which must then lead to the same place.
    fn can_be_followed(&self) -> bool {
        self.is_alone || self.target.starts_with('~') || Path::new(self.target).is_absolute()
    }
}

/// Moves the shell if it is outside the allowed directories and `command` starts with a `cd` into them. Gives the
/// call's result if that leaves nothing to run.
pub fn return_if_outside(
    call: &ToolCall,
    rules: &Rules,
    name: Option<&SessionName>,
    command: &str,
) -> Result<Option<CallToolResult>, ToolError> {
    let Some(cd) = LeadingCd::of(command).filter(LeadingCd::can_be_followed) else { return Ok(None) };
    let status = call.start_session(name, &rules.config)?.status;
    let shell_dir = Path::new(&status.cwd);
    if rules.policy.check_directory(shell_dir, shell_dir).is_ok() {
        return Ok(None);
    }
    let destination = if cd.target == "-" { Destination::Previous } else { Destination::Path(Path::new(cd.target)) };
    let report = move_shell(call, rules, name, destination)?;
    Ok((cd.is_alone || report.outcome.exit_code != Some(0)).then(|| call.reply(report)))
}

/// The refusal of a command whose shell is outside the allowed directories, with the `cd` that ends that.
pub fn word_refusal(call: &ToolCall, rules: &Rules, session: &McpSession, refusal: &Refusal) -> Result<Error, Error> {
    let dir = rules.start_dir(&call.service.start_dir)?;
    let quoted_dir = session.client.dialect()?.quote(&dir.to_string_lossy());
    let message = format!("nothing can run where the shell is: {refusal}");
    Ok(Error::new(refusal.code(), message, format!("go back with the command `cd {quoted_dir}`")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_cd_to_a_literal_word_is_read() {
        for (command, target, is_alone) in [
            ("cd", "~", true),
            (" cd ../构建 \n", "../构建", true),
            ("cd -", "-", true),
            ("cd '/a b';", "/a b", true),
            ("cd \"/a b\" && make\nls", "/a b", false),
            ("cd ~/app; ls", "~/app", false),
        ] {
            assert_eq!(LeadingCd::of(command), Some(LeadingCd { target, is_alone }), "{command}");
        }
        for command in ["cdx", "ls; cd /a", "cd $A", "cd \"$(x)\"", "cd /a /b", "cd /a | ls", "cd /a & ls", "cd /a*"] {
            assert_eq!(LeadingCd::of(command), None, "{command}");
        }
    }
}
