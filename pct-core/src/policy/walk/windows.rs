//! PowerShell and cmd, read only far enough to find each command and its words.
//!
//! Anything beyond plain words is off the allow list already, so this reading serves the blocks and the git guard.

use std::str::Chars;

use super::{Arg, ProgramRole, WalkResult, Walker, glob, joined};
use crate::policy::host::program_name;
use crate::policy::{Syntax, is_in, show};

const HOME_VARIABLES: &[&str] = &["$env:userprofile", "${env:userprofile}", "$env:home", "$home", "%userprofile%", "~"];

impl Walker<'_> {
    pub(super) fn windows_script(&mut self, text: &str, syntax: Syntax) -> WalkResult {
        let mut lexer =
            WindowsLexer { syntax, commands: vec![Vec::new()], word: None, redirects: false, nested: Vec::new() };
        lexer.read(text);
        for words in lexer.commands {
            self.charge(words.len())?;
            let args = self.windows_args(words, syntax)?;
            self.windows_command(&args, syntax)?;
        }
        lexer.nested.iter().try_for_each(|text| self.script(text, syntax))
    }

    fn windows_args(&mut self, words: Vec<String>, syntax: Syntax) -> WalkResult<Vec<Arg>> {
        let mut args = Vec::new();
        for word in words {
            let word = match after_home(&word) {
                Some(rest) => format!("{}{rest}", self.host.home().display()),
                None => word,
            };
            let slashed = word.replace('\\', "/");
            // `env:NAME` and `HKLM:` are not files, and a share is another machine.
            let is_provider = word.split_once(':').is_some_and(|(drive, rest)| {
                let is_url = rest.starts_with("//") && is_in("http https", drive);
                drive.len() > 1 && !drive.starts_with(['-', '/']) && !is_url
            });
            let is_git = args.first().is_some_and(|first: &Arg| program_name(&first.text) == "git");
            if slashed.starts_with("//") || (syntax == Syntax::PowerShell && is_provider && !is_git) {
                self.report_unlisted(format!("{} may name something other than a local file", show(&word)));
            }
            if slashed.contains(['*', '?']) && !slashed.starts_with("//") {
                let pattern = glob::escape(&slashed).replace("\\*", "*").replace("\\?", "?");
                for found in self.glob(&pattern, true, glob::GlobRules::Windows)? {
                    self.report_name(&found);
                    if !found.known || found.text.starts_with('-') {
                        self.report_unlisted(format!("the value of {} cannot be known before it runs", show(&word)));
                    }
                }
            }
            args.push(Arg::new(word, true));
        }
        Ok(args)
    }

    fn windows_command(&mut self, args: &[Arg], syntax: Syntax) -> WalkResult {
        let Some((first, rest)) = args.split_first() else { return Ok(()) };
        self.report_run(args, ProgramRole::Program, syntax)?;
        let is_flag = |arg: &&Arg| arg.text.starts_with(if syntax == Syntax::Cmd { '/' } else { '-' });
        let program = program_name(&first.text);
        let inner = match program.as_str() {
            "cd" | "chdir" | "sl" | "set-location" | "pushd" | "push-location" => {
                let operands: Vec<_> = rest.iter().filter(|arg| !is_flag(arg)).cloned().collect();
                let target = joined(&operands).replace('\\', "/");
                if target.contains(['*', '?'])
                    || target == "+"
                    || rest.iter().any(|arg| is_flag(&arg) && arg.text.contains(':'))
                    || rest.iter().any(|arg| arg.text == "-")
                {
                    self.report_unlisted(format!("{} can lead anywhere", show(&joined(args))));
                } else if !target.is_empty() {
                    self.change_directory(&[Arg::new(target, true)]);
                } else if syntax == Syntax::PowerShell {
                    // In cmd, a bare `cd` only prints the directory.
                    self.change_directory(&[]);
                }
                return Ok(());
            }
            "iex" | "invoke-expression" => return self.script(&joined(rest), syntax),
            "bash" | "sh" | "wsl" => {
                let script: Vec<_> = rest.iter().skip_while(|arg| arg.text.starts_with('-')).cloned().collect();
                return self.subshell(|walker| walker.script(&joined(&script), Syntax::Bash));
            }
            "." | "call" | "do" | "else" | "return" | "start" | "saps" | "start-process" => {
                let own_args = rest.iter().take_while(|arg| is_flag(arg) || arg.text.is_empty()).count();
                &rest[own_args..]
            }
            "if" if syntax == Syntax::Cmd => {
                let is_keyword = |arg: &&Arg| is_in("/i not exist defined errorlevel", &arg.text.to_ascii_lowercase());
                let condition_len = rest.iter().take_while(is_keyword).count() + 1;
                rest.get(condition_len..).unwrap_or_default()
            }
            _ if rest.first().is_some_and(|arg| arg.text == "=") => &rest[1..],
            _ => return self.windows_shell(&program, rest),
        };
        self.nested(|walker| walker.windows_command(inner, syntax))
    }

    /// Follows `cmd /c` and `pwsh -Command`.
    pub(super) fn windows_shell(&mut self, program: &str, args: &[Arg]) -> WalkResult {
        let syntax = Syntax::of(program);
        let introduces = |arg: &Arg| {
            let flag = arg.text.to_ascii_lowercase();
            is_in("/c /k //c", &flag) || (flag.len() > 1 && "-command".starts_with(&flag))
        };
        if !syntax.is_windows() {
            return Ok(());
        }
        let script_start = args.iter().position(introduces).map_or(0, |at| at + 1);
        let script = joined(&args[script_start..]);
        self.subshell(|walker| walker.script(&script, syntax))
    }
}

/// The rest of `word`, if it starts with a name for the home directory.
fn after_home(word: &str) -> Option<&str> {
    HOME_VARIABLES.iter().find_map(|variable| {
        let (start, rest) = word.split_at_checked(variable.len())?;
        let ends_there = rest.is_empty() || rest.starts_with(['/', '\\']);
        (start.eq_ignore_ascii_case(variable) && ends_there).then_some(rest)
    })
}

struct WindowsLexer {
    syntax: Syntax,
    commands: Vec<Vec<String>>,
    word: Option<String>,
    /// Whether the next word is the file of a redirection.
    redirects: bool,
    /// Scripts inside double quotes.
    nested: Vec<String>,
}

impl WindowsLexer {
    fn read(&mut self, text: &str) {
        let is_powershell = self.syntax == Syntax::PowerShell;
        let escape = if is_powershell { '`' } else { '^' };
        let mut chars = text.chars();
        while let Some(c) = chars.next() {
            match c {
                _ if c == escape => match chars.next() {
                    Some('\r') => {
                        chars.next();
                    }
                    Some('\n') | None => {}
                    Some(escaped) => self.push(escaped),
                },
                '"' => self.read_quoted(c, &mut chars),
                '\'' if is_powershell => self.read_quoted(c, &mut chars),
                '#' if is_powershell && self.word.is_none() => {
                    chars.find(|c| *c == '\n');
                    self.end_command();
                }
                '\n' | '\r' | '|' | '&' | '(' | ')' => self.end_command(),
                '{' if self.word.as_deref() == Some("$") => {
                    self.push(c);
                    for in_name in chars.by_ref().take_while(|c| *c != '}') {
                        self.push(in_name);
                    }
                    self.push('}');
                }
                ';' | '{' | '}' if is_powershell => self.end_command(),
                '@' if !is_powershell && self.word.is_none() => {}
                ',' | ';' => self.end_word(),
                '<' | '>' => {
                    self.end_word();
                    self.redirects = true;
                }
                // `rd/s` is `rd /s`.
                '/' if !is_powershell && self.word.as_deref().is_some_and(|word| self.takes_switch_after(word)) => {
                    self.end_word();
                    self.push(c);
                }
                _ if c.is_whitespace() => self.end_word(),
                _ => self.push(c),
            }
        }
        self.end_word();
    }

    /// Reads what follows an opening `quote`.
    fn read_quoted(&mut self, quote: char, chars: &mut Chars<'_>) {
        let is_powershell = self.syntax == Syntax::PowerShell;
        let expands = is_powershell && quote == '"';
        let mut inside = String::new();
        while let Some(c) = chars.next() {
            match c {
                _ if c == quote => break,
                '\n' if !is_powershell => break,
                '`' if expands => inside.extend(chars.next()),
                _ => inside.push(c),
            }
        }
        if expands {
            let scripts = inside.split("$(").skip(1).filter_map(|rest| rest.split(')').next());
            self.nested.extend(scripts.map(String::from));
        }
        self.word.get_or_insert_default().push_str(&inside);
    }

    fn takes_switch_after(&self, word: &str) -> bool {
        let is_first = self.commands.last().is_some_and(Vec::is_empty);
        let is_builtin = is_first && word.len() < 16 && word.chars().all(char::is_alphabetic);
        let is_switch = word.len() == 2 && word.starts_with('/');
        is_builtin || is_switch
    }

    fn push(&mut self, c: char) {
        self.word.get_or_insert_default().push(c);
    }

    fn end_word(&mut self) {
        let Some(word) = self.word.take() else { return };
        let current = self.commands.len() - 1;
        if self.redirects {
            self.redirects = false;
            // As a command of its own, the file is a path even after `echo`.
            self.commands.insert(current, vec![">".into(), word]);
        } else {
            self.commands[current].push(word);
        }
    }

    fn end_command(&mut self) {
        self.end_word();
        self.redirects = false;
        if self.commands.last().is_some_and(|command| !command.is_empty()) {
            self.commands.push(Vec::new());
        }
    }
}
