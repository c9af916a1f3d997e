//! Holds each step of a script against the lists, and keeps the strictest finding.

use std::path::{Path, PathBuf};

use super::git::Git;
use super::host::program_name;
use super::lists::{self, Suspect};
use super::walk::{self, Arg, Invocation, Role, Step};
use super::{Policy, Syntax, Typing, is_in, paths, show};

const HARMLESS_TARGETS: &str = "/dev/null /dev/stdout /dev/stderr";
const MOST_NAMED: usize = 8;

pub(super) enum Finding {
    Listed { reason: String, typing: Typing },
    Unlisted(String),
    Blocked(String),
}

pub(super) fn examine(policy: &Policy, text: &str, dir: &Path) -> Finding {
    let mut judge =
        Judge { policy, start: dir, blocked: None, unlisted: None, entries: Vec::new(), typing: Typing::Anything };
    let walked = walk::walk(text, policy.syntax, dir, &*policy.paths.host, &mut |step| judge.step(step));
    match (judge.blocked, walked, judge.unlisted) {
        (Some(reason), ..) => Finding::Blocked(reason),
        // What was not read could hold a blocked command.
        (_, Err(too_complex), _) => Finding::Blocked(too_complex.to_string()),
        (.., Some(reason)) => Finding::Unlisted(reason),
        _ if judge.entries.is_empty() => Finding::Listed { reason: "it runs nothing".into(), typing: judge.typing },
        _ => {
            let entries: Vec<_> = judge.entries.into_iter().map(show).collect();
            Finding::Listed { reason: format!("on the allow list: {}", entries.join(", ")), typing: judge.typing }
        }
    }
}

struct Judge<'a> {
    policy: &'a Policy,
    start: &'a Path,
    blocked: Option<String>,
    unlisted: Option<String>,
    entries: Vec<&'a str>,
    typing: Typing,
}

impl Judge<'_> {
    fn step(&mut self, step: Step) {
        if self.blocked.is_some() {
            return;
        }
        match step {
            Step::Run(invocation) => self.run(&invocation),
            Step::Name(arg, dirs) => self.path(&arg.text, dirs),
            Step::Read(arg, dirs) => {
                self.configured_blocks(&["<", &arg.text]);
                self.path(&arg.text, dirs);
                if arg.text.starts_with("/dev/tcp/") || arg.text.starts_with("/dev/udp/") {
                    self.unlist(format!("reading {} opens a network connection", show(&arg.text)));
                }
            }
            Step::Write(arg, dirs) => self.write(arg, dirs),
            Step::Enter(dir) => self.enter("cd", dir),
            Step::Unlisted(reason) => self.unlist(reason),
            Step::ForkBomb(name) => self.block(name, "a fork bomb"),
        }
    }

    fn unlist(&mut self, reason: String) {
        self.unlisted.get_or_insert(reason);
    }

    fn block(&mut self, words: &str, rule: &str) {
        self.blocked.get_or_insert_with(|| format!("{} is blocked in every mode ({rule})", show(words)));
    }

    fn path(&mut self, word: &str, dirs: &[PathBuf]) {
        if self.blocked.is_none() {
            self.blocked = dirs.iter().find_map(|dir| self.policy.paths.block(word, dir));
        }
        if dirs.iter().any(|dir| paths::is_inside_a_process(&dir.join(word))) {
            self.unlist(format!("{} reaches into a process, where pct cannot follow", show(word)));
        }
    }

    fn write(&mut self, target: &Arg, dirs: &[PathBuf]) {
        self.configured_blocks(&[">", &target.text]);
        if is_in(HARMLESS_TARGETS, &target.text) {
            return;
        }
        self.path(&target.text, dirs);
        if dirs.iter().any(|dir| lists::is_disk(&self.policy.paths.real(&target.text, dir))) {
            self.block(&format!("> {}", target.text), "writing to a disk device");
        }
        self.unlist(format!("the redirection into {} writes a file", show(&target.text)));
    }

    fn enter(&mut self, how: &str, dir: &Path) {
        let real = self.policy.paths.host.resolve(dir);
        if !self.policy.paths.is_allowed(&real) {
            self.unlist(format!("`{how}` leads to {}, outside allowed_directories", show(&real.to_string_lossy())));
        }
    }

    fn run(&mut self, invocation: &Invocation) {
        let written: Vec<&str> = invocation.args.iter().map(|arg| arg.text.as_str()).collect();
        let program = program_name(written[0]);
        let git = (program == "git").then(|| Git::split(&written));
        let mut words = git.as_ref().map_or(&written, |git| &git.words).clone();
        words[0] = &program;
        lists::respell_ip(&mut words);

        self.default_blocks(invocation, &program);
        self.configured_blocks(&written);
        if words != written {
            self.configured_blocks(&words);
        }

        let mut dirs = invocation.dirs.to_vec();
        if let Some(git) = &git {
            git.options.iter().for_each(|option| self.path(option, &dirs));
            if let Some(change) = &git.dir {
                dirs.iter_mut().for_each(|dir| dir.push(change));
                dirs.iter().for_each(|dir| self.enter("git -C", dir));
            }
        }
        self.named_paths(invocation, &words, &dirs);

        if invocation.role == Role::Transparent || self.unlisted.is_some() {
            return;
        }
        // Windows finds a program in any case, and with or without its extension.
        if !invocation.syntax.is_windows() || written[0].contains(['/', '\\']) {
            words[0] = written[0];
        }
        let allow_list = &self.policy.allow_list;
        let allowed = match git.and_then(|git| git.risky) {
            Some(option) => Err(format!("{} is not among the read-only options of `git`", show(option))),
            None => allow_list.check(&words),
        };
        let as_written =
            |reason| if words == written { Err(reason) } else { allow_list.check(&written).or(Err(reason)) };
        match allowed.or_else(as_written) {
            Ok((entry, typing)) => {
                self.typing = self.typing.max(typing);
                if !self.entries.contains(&entry) && self.entries.len() < MOST_NAMED {
                    self.entries.push(entry);
                }
            }
            Err(_) if words[0].contains('/') => {
                self.unlist(format!("{} is a program named by path, which is not on the allow list", show(words[0])));
            }
            Err(reason) => self.unlist(reason),
        }
    }

    fn default_blocks(&mut self, invocation: &Invocation, program: &str) {
        let suspect = Suspect {
            args: &invocation.args[1..],
            start: self.start,
            dirs: invocation.dirs,
            paths: &self.policy.paths,
        };
        let family = program.split('.').next().unwrap_or(program);
        let name = if family == "mkfs" { family } else { program };
        for block in lists::blocks(invocation.syntax).filter(|block| is_in(block.programs, name)) {
            if let Some(trigger) = (block.when)(&suspect) {
                self.block(format!("{} {trigger}", invocation.args[0].text).trim_end(), block.about);
            }
        }
    }

    fn configured_blocks(&mut self, words: &[&str]) {
        for entry in &self.policy.blocked {
            // A regex that gave up might have matched.
            let covered = entry.matched_words(words).unwrap_or(words.len());
            if covered > 0 {
                let about = if entry.description().is_empty() { "" } else { ": " };
                let rule = format!("blocked_commands has {}{about}{}", show(entry.pattern()), entry.description());
                return self.block(&words[..covered].join(" "), &rule);
            }
        }
    }

    fn named_paths(&mut self, invocation: &Invocation, words: &[&str], dirs: &[PathBuf]) {
        let mut paths = match invocation.role {
            Role::Program => lists::paths_among(words, invocation.syntax),
            Role::Transparent | Role::Wrapper => Vec::new(),
        };
        let program = &invocation.args[0].text;
        paths.extend(program.contains(['/', '\\']).then_some(program.as_str()));
        // Even for `echo`, a glob has read the folder.
        paths.extend(invocation.args.iter().filter(|arg| arg.glob.is_some()).map(|arg| arg.text.as_str()));
        paths.sort_unstable();
        paths.dedup();
        for path in paths {
            match invocation.syntax {
                Syntax::PowerShell | Syntax::Cmd => self.path(&path.replace('\\', "/"), dirs),
                _ => self.path(path, dirs),
            }
        }
    }
}
