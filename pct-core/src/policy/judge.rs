//! Checks each action of a script against the lists, and keeps the strictest outcome.

use std::path::{Path, PathBuf};

use super::allow::AllowedBy;
use super::git::GitCommand;
use super::host::program_name;
use super::lists::{self, BlockArgs};
use super::walk::{self, Arg, Invocation, ProgramRole, ScriptAction};
use super::{Policy, Syntax, Typing, is_in, paths, show};

const HARMLESS_TARGETS: &str = "/dev/null /dev/stdout /dev/stderr";
const MOST_NAMED: usize = 8;

pub(super) enum ListOutcome {
    Listed { reason: String, typing: Typing },
    Unlisted(String),
    Blocked(String),
}

pub(super) fn examine(policy: &Policy, text: &str, dir: &Path) -> ListOutcome {
    let mut checker = ListChecker {
        policy,
        start: dir,
        blocked: None,
        unlisted: None,
        entries: Vec::new(),
        typing: Typing::Anything,
    };
    let walked = walk::walk(text, policy.syntax, dir, &*policy.paths.host, &mut |action| checker.check(action));
    if let Some(reason) = checker.blocked {
        return ListOutcome::Blocked(reason);
    }
    // What was not read could hold a blocked command.
    if let Err(too_complex) = walked {
        return ListOutcome::Blocked(too_complex.to_string());
    }
    if let Some(reason) = checker.unlisted {
        return ListOutcome::Unlisted(reason);
    }
    let entries: Vec<_> = checker.entries.into_iter().map(show).collect();
    let reason = if entries.is_empty() {
        "it runs nothing".into()
    } else {
        format!("on the allow list: {}", entries.join(", "))
    };
    ListOutcome::Listed { reason, typing: checker.typing }
}

struct ListChecker<'a> {
    policy: &'a Policy,
    /// The directory in which the script starts.
    start: &'a Path,
    /// The first reason to block the script.
    blocked: Option<String>,
    /// The first reason why it is not on the allow list.
    unlisted: Option<String>,
    /// The entries of the allow list that it has used.
    entries: Vec<&'a str>,
    typing: Typing,
}

impl ListChecker<'_> {
    fn check(&mut self, action: ScriptAction) {
        if self.blocked.is_some() {
            return;
        }
        match action {
            ScriptAction::Run(invocation) => self.check_command(&invocation),
            ScriptAction::Name(arg, dirs) => self.check_path(&arg.text, dirs),
            ScriptAction::Read(arg, dirs) => {
                self.check_configured_blocks(&["<", &arg.text]);
                self.check_path(&arg.text, dirs);
                if arg.text.starts_with("/dev/tcp/") || arg.text.starts_with("/dev/udp/") {
                    self.note_unlisted(format!("reading {} opens a network connection", show(&arg.text)));
                }
            }
            ScriptAction::Write(arg, dirs) => self.check_write(arg, dirs),
            ScriptAction::Enter(dir) => self.check_directory("cd", dir),
            ScriptAction::Unlisted(reason) => self.note_unlisted(reason),
            ScriptAction::ForkBomb(name) => self.block(name, "a fork bomb"),
        }
    }

    fn note_unlisted(&mut self, reason: String) {
        if self.unlisted.is_none() {
            self.unlisted = Some(reason);
        }
    }

    fn block(&mut self, words: &str, rule: &str) {
        if self.blocked.is_none() {
            self.blocked = Some(format!("{} is blocked in every mode ({rule})", show(words)));
        }
    }

    fn check_path(&mut self, word: &str, dirs: &[PathBuf]) {
        if self.blocked.is_none() {
            self.blocked = dirs.iter().find_map(|dir| self.policy.paths.block(word, dir));
        }
        if dirs.iter().any(|dir| paths::is_inside_a_process(&dir.join(word))) {
            self.note_unlisted(format!("{} reaches into a process, where pct cannot follow", show(word)));
        }
    }

    fn check_write(&mut self, target: &Arg, dirs: &[PathBuf]) {
        self.check_configured_blocks(&[">", &target.text]);
        if is_in(HARMLESS_TARGETS, &target.text) {
            return;
        }
        self.check_path(&target.text, dirs);
        if dirs.iter().any(|dir| lists::is_disk(&self.policy.paths.real(&target.text, dir))) {
            self.block(&format!("> {}", target.text), "writing to a disk device");
        }
        self.note_unlisted(format!("the redirection into {} writes a file", show(&target.text)));
    }

    fn check_directory(&mut self, how: &str, dir: &Path) {
        let real = self.policy.paths.host.resolve(dir);
        if !self.policy.paths.is_allowed(&real) {
            self.note_unlisted(format!(
                "`{how}` leads to {}, outside allowed_directories",
                show(&real.to_string_lossy())
            ));
        }
    }

    fn check_command(&mut self, invocation: &Invocation) {
        let written: Vec<&str> = invocation.args.iter().map(|arg| arg.text.as_str()).collect();
        let program = program_name(written[0]);
        let git = (program == "git").then(|| GitCommand::split(&written));
        // The lists know a command by its usual spelling: without a folder, and without options before a subcommand.
        let mut words = match &git {
            Some(git) => git.words.clone(),
            None => written.clone(),
        };
        words[0] = &program;
        lists::respell_ip(&mut words);

        self.check_default_blocks(invocation, &program);
        self.check_configured_blocks(&written);
        if words != written {
            self.check_configured_blocks(&words);
        }

        let mut dirs = invocation.dirs.to_vec();
        if let Some(git) = &git {
            for option in git.options {
                self.check_path(option, &dirs);
            }
            if let Some(change) = &git.dir {
                for dir in &mut dirs {
                    dir.push(change);
                    self.check_directory("git -C", dir);
                }
            }
        }
        self.check_named_paths(invocation, &words, &dirs);

        if invocation.role == ProgramRole::Transparent || self.unlisted.is_some() {
            return;
        }
        // Windows finds a program in any case, and with or without its extension.
        if !invocation.syntax.is_windows() || written[0].contains(['/', '\\']) {
            words[0] = written[0];
        }
        let allow_list = &self.policy.allow_list;
        let mut allowed = match git.and_then(|git| git.risky) {
            Some(option) => Err(format!("{} is not among the read-only options of `git`", show(option))),
            None => allow_list.check(&words),
        };
        if allowed.is_err()
            && words != written
            && let Ok(as_written) = allow_list.check(&written)
        {
            allowed = Ok(as_written);
        }
        match allowed {
            Ok(AllowedBy { entry, typing }) => {
                self.typing = self.typing.max(typing);
                if !self.entries.contains(&entry) && self.entries.len() < MOST_NAMED {
                    self.entries.push(entry);
                }
            }
            Err(_) if words[0].contains('/') => {
                self.note_unlisted(format!(
                    "{} is a program named by path, which is not on the allow list",
                    show(words[0])
                ));
            }
            Err(reason) => self.note_unlisted(reason),
        }
    }

    fn check_default_blocks(&mut self, invocation: &Invocation, program: &str) {
        let args = BlockArgs {
            args: &invocation.args[1..],
            start: self.start,
            dirs: invocation.dirs,
            paths: &self.policy.paths,
        };
        let name = if program.starts_with("mkfs.") { "mkfs" } else { program };
        for block in lists::blocks(invocation.syntax).filter(|block| is_in(block.programs, name)) {
            if let Some(trigger) = (block.when)(&args) {
                self.block(format!("{} {trigger}", invocation.args[0].text).trim_end(), block.about);
            }
        }
    }

    fn check_configured_blocks(&mut self, words: &[&str]) {
        for entry in &self.policy.blocked {
            // A regex that gave up might have matched.
            let covered = entry.matched_words(words).unwrap_or(words.len());
            if covered > 0 {
                let about = if entry.description().is_empty() { "" } else { ": " };
                let rule = format!("blocked_commands has {}{about}{}", show(entry.pattern()), entry.description());
                self.block(&words[..covered].join(" "), &rule);
                return;
            }
        }
    }

    fn check_named_paths(&mut self, invocation: &Invocation, words: &[&str], dirs: &[PathBuf]) {
        let mut paths = match invocation.role {
            ProgramRole::Program => lists::paths_among(words, invocation.syntax),
            ProgramRole::Transparent | ProgramRole::Wrapper => Vec::new(),
        };
        let program = &invocation.args[0].text;
        if program.contains(['/', '\\']) {
            paths.push(program);
        }
        // Even for `echo`, a glob has read the folder.
        paths.extend(invocation.args.iter().filter(|arg| arg.glob.is_some()).map(|arg| arg.text.as_str()));
        paths.sort_unstable();
        paths.dedup();
        for path in paths {
            match invocation.syntax {
                Syntax::PowerShell | Syntax::Cmd => self.check_path(&path.replace('\\', "/"), dirs),
                _ => self.check_path(path, dirs),
            }
        }
    }
}
