//! Follows a script as a shell would, running nothing, and reports each thing that it may do.

mod braces;
mod expand;
mod glob;
mod plain;
mod windows;
mod wrappers;

use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::flags::{Arguments, Style};
use super::paths::{self, normalize};
use super::syntax::{self, Command, Link, Node, Redirect, TooComplex, Word};
use super::{Host, Syntax, show};

const MAX_TEXT: usize = 4 << 20;
/// Bounds the time of one walk. A unit is about one look at the file system.
const MAX_WORK: usize = 400_000;
const MAX_ITERATIONS: usize = 1000;
const MAX_DIRS: usize = 32;
const LONGEST_DIR: usize = 1024;

pub(super) enum Step<'a> {
    Run(Invocation<'a>),
    /// A word that may be a path, and the directories that it may be relative to.
    Name(&'a Arg, &'a [PathBuf]),
    Read(&'a Arg, &'a [PathBuf]),
    Write(&'a Arg, &'a [PathBuf]),
    Enter(&'a Path),
    /// Something that is never on the allow list, and why.
    Unlisted(String),
    ForkBomb(&'a str),
}

pub(super) struct Invocation<'a> {
    /// The program, then its arguments. Never empty.
    pub args: &'a [Arg],
    /// Every directory that it may run in.
    pub dirs: &'a [PathBuf],
    pub role: Role,
    pub syntax: Syntax,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Program,
    /// It runs another command, which gets steps of its own.
    Wrapper,
    /// A wrapper that does nothing else, and so needs no place on the allow list.
    Transparent,
}

/// A word after expansion.
#[derive(Debug, Clone)]
pub(super) struct Arg {
    /// A part whose value is not known stands here as it was written.
    pub text: String,
    pub known: bool,
    /// The pattern that it came from.
    pub glob: Option<Rc<str>>,
}

impl Arg {
    fn new(text: impl Into<String>, known: bool) -> Self {
        Self { text: text.into(), known, glob: None }
    }
}

pub(super) fn walk(
    text: &str,
    syntax: Syntax,
    dir: &Path,
    host: &dyn Host,
    report: &mut dyn FnMut(Step),
) -> Result<(), TooComplex> {
    if text.len() > MAX_TEXT {
        return Err(TooComplex);
    }
    let shell = Shell { dirs: vec![dir.into()], previous: Vec::new(), variables: Vec::new() };
    let mut walker = Walker { host, report, shell, scope: Scope::default(), work: 0 };
    if text.contains('\0') {
        walker.unlisted("the command holds a NUL character".into());
    }
    if syntax != Syntax::Bash
        && let Some(word) = plain::first_special_word(text, syntax)
    {
        walker.unlisted(format!("{} is not a plain word, and this shell is not bash", show(word)));
    }
    // A shell drops NULs, which would join `su` and `do`.
    walker.script(&text.replace('\0', ""), syntax)
}

type Walked<T = ()> = Result<T, TooComplex>;

struct Walker<'a> {
    host: &'a dyn Host,
    report: &'a mut dyn FnMut(Step),
    shell: Shell,
    scope: Scope,
    work: usize,
}

/// What a command can change for those after it.
#[derive(Clone)]
struct Shell {
    /// Where the shell may be: a `cd` can fail, or be skipped.
    dirs: Vec<PathBuf>,
    previous: Vec<PathBuf>,
    variables: Vec<(Rc<str>, Rc<Arg>)>,
}

/// What encloses a command.
#[derive(Clone, Default)]
struct Scope {
    depth: usize,
    /// How many times the enclosing loops are being unrolled, less one.
    repeats: usize,
    in_while: bool,
    forked: bool,
    function: Option<Rc<str>>,
    /// The text on its standard input.
    input: Option<Rc<str>>,
}

impl Walker<'_> {
    fn unlisted(&mut self, reason: String) {
        (self.report)(Step::Unlisted(reason));
    }

    fn spend(&mut self, work: usize) -> Walked {
        self.work += work;
        if self.work > MAX_WORK { Err(TooComplex) } else { Ok(()) }
    }

    /// Flags and long names cost more to look up, and each is looked up from every directory.
    fn spend_on(&mut self, args: &[Arg]) -> Walked {
        let cost = |text: &str| match text.len() {
            bytes if text.starts_with('-') => 4 + bytes.min(paths::LONGEST_PATH) / 4,
            bytes if bytes > paths::LONGEST_PATH => 1,
            bytes => 1 + bytes / 16,
        };
        let dirs: usize = self.shell.dirs.iter().map(|dir| 1 + dir.as_os_str().len() / 128).sum();
        self.spend(dirs * args.iter().map(|arg| cost(&arg.text)).sum::<usize>())
    }

    fn within(&mut self, change: impl FnOnce(&mut Scope), walk: impl FnOnce(&mut Self) -> Walked) -> Walked {
        let outer = self.scope.clone();
        change(&mut self.scope);
        self.scope.depth += 1;
        if self.scope.depth > 2 * syntax::MAX_DEPTH {
            return Err(TooComplex);
        }
        walk(self)?;
        self.scope = outer;
        Ok(())
    }

    fn subshell(&mut self, forked: bool, walk: impl FnOnce(&mut Self) -> Walked) -> Walked {
        let outer = self.shell.clone();
        self.within(|scope| scope.forked |= forked, walk)?;
        self.shell = outer;
        Ok(())
    }

    /// Walks something that may not run.
    fn branch(&mut self, change: impl FnOnce(&mut Scope), node: &Node) -> Walked {
        let before = self.shell.dirs.clone();
        self.within(change, |walker| walker.node(node))?;
        self.also_in(&before);
        Ok(())
    }

    fn also_in(&mut self, dirs: &[PathBuf]) {
        for dir in dirs {
            if self.shell.dirs.len() == MAX_DIRS {
                return self.unlisted("it changes directory in too many ways to follow".into());
            }
            if !holds(&self.shell.dirs, dir) {
                self.shell.dirs.push(dir.clone());
                self.shell.previous.clear();
            }
        }
    }

    fn script(&mut self, text: &str, syntax: Syntax) -> Walked {
        self.spend(text.len() / 64)?;
        if syntax.is_windows() {
            return self.within(|_| {}, |walker| walker.windows_script(text, syntax));
        }
        let script = syntax::parse(text, self.scope.depth / 2)?;
        if let Some(fault) = script.fault {
            self.unlisted(format!("pct cannot be sure how bash reads it ({})", fault.escape_debug()));
        }
        self.within(|_| {}, |walker| walker.node(&script.root))
    }

    fn node(&mut self, node: &Node) -> Walked {
        self.spend(1)?;
        match node {
            Node::Command(command) => self.command(command).map(drop),
            Node::Sequence(nodes) => nodes.iter().try_for_each(|node| self.node(node)),
            Node::Chain(first, rest) => self.chain(first, rest),
            Node::Pipeline(stages) => self.pipeline(stages),
            Node::Subshell(body) => self.subshell(false, |walker| walker.node(body)),
            Node::Background(body) => {
                if self.scope.in_while {
                    self.unlisted("`&` in a loop starts processes without limit".into());
                }
                self.subshell(true, |walker| walker.node(body))
            }
            Node::Branch(body) => self.branch(|_| {}, body),
            Node::While(body) => {
                let before = self.shell.dirs.len();
                self.branch(|scope| scope.in_while = true, body)?;
                if self.shell.dirs.len() != before {
                    self.unlisted("`cd` in a loop can lead anywhere".into());
                }
                Ok(())
            }
            Node::For { name, values, body } => self.for_loop(name, values, body),
            Node::Function { name, body } => {
                self.unlisted(format!("the definition of the function {} is not read-only", show(name)));
                self.branch(|scope| (scope.function, scope.forked) = (Some(name.as_str().into()), false), body)
            }
            Node::Words(words) => words.iter().try_for_each(|word| self.text(word).map(drop)),
        }
    }

    fn chain(&mut self, first: &Node, rest: &[(Link, Node)]) -> Walked {
        self.node(first)?;
        // Where the shell is if the chain breaks off early.
        let mut exits: Vec<PathBuf> = Vec::new();
        let mut last_link = rest.first().map(|(link, _)| *link);
        for (link, node) in rest {
            let new: Vec<_> = self.shell.dirs.iter().filter(|dir| !holds(&exits, dir)).cloned().collect();
            exits.extend(new.into_iter().take(MAX_DIRS + 1 - exits.len()));
            if last_link.replace(*link) != Some(*link) {
                self.also_in(&exits);
            }
            self.node(node)?;
        }
        self.also_in(&exits);
        Ok(())
    }

    fn pipeline(&mut self, stages: &[Node]) -> Walked {
        let mut printed = None;
        for stage in stages {
            self.subshell(true, |walker| {
                walker.scope.input = printed.take();
                match stage {
                    Node::Command(command) => walker.command(command).map(|text| printed = text),
                    other => walker.node(other),
                }
            })?;
        }
        Ok(())
    }

    fn for_loop(&mut self, name: &str, values: &[Word], body: &Node) -> Walked {
        let is_lower_case = !name.contains(|c: char| c.is_ascii_uppercase());
        let steers_programs = name.ends_with("_proxy") || name.starts_with("npm_") || name == "auto_resume";
        if steers_programs || (!is_lower_case && name.len() > 2) || self.assigned(name).is_some() {
            self.unlisted(format!("the loop assigns to {}, which other commands may read", show(name)));
        }
        let mut values = self.args(values)?;
        values.iter().for_each(|value| (self.report)(Step::Name(value, &self.shell.dirs)));
        let repeats = (self.scope.repeats + 1) * values.len();
        let before = if values.is_empty() { self.shell.dirs.clone() } else { Vec::new() };
        if repeats > MAX_ITERATIONS || values.is_empty() {
            // Blocks apply even to a body that would not run.

            values = vec![Arg::new(format!("${name}"), false)];
        }
        let repeats = (self.scope.repeats + 1) * values.len() - 1;
        for value in values {
            self.assign(name, value);
            self.within(|scope| scope.repeats = repeats, |walker| walker.node(body))?;
        }
        self.also_in(&before);
        self.shell.variables.retain(|(known, _)| &**known != name);
        Ok(())
    }

    /// Gives the text that the command prints, where that is plain to see.
    fn command(&mut self, command: &Command) -> Walked<Option<Rc<str>>> {
        let args = self.args(&command.words)?;
        for word in &command.assignments {
            let assignment = self.text(word)?;
            self.unlisted(format!("the variable assignment {} is not read-only", show(&assignment.text)));
            (self.report)(Step::Name(&assignment, &self.shell.dirs));
            if args.is_empty() {
                self.assign_from(&assignment);
            }
        }
        let mut input = self.scope.input.clone();
        for redirect in &command.redirects {
            input = self.redirect(redirect)?.or(input);
        }
        let before = if command.may_not_start() { self.shell.dirs.clone() } else { Vec::new() };
        self.within(|scope| scope.input = input.clone(), |walker| walker.run(&args))?;
        self.also_in(&before);
        Ok(match args.split_first() {
            Some((name, rest)) if name.text == "echo" || name.text == "printf" => Some(joined(rest).into()),
            Some((name, [])) if name.text == "cat" => input,
            _ => None,
        })
    }

    /// Gives the text of a here-document or a here-string.
    fn redirect(&mut self, redirect: &Redirect) -> Walked<Option<Rc<str>>> {
        let word = match redirect {
            Redirect::Text(body) => return body.get().map(|word| Ok(self.text(word)?.text.into())).transpose(),
            Redirect::Read(word) | Redirect::Write(word) | Redirect::Duplicate(word) => word,
        };
        for target in self.args(std::slice::from_ref(word))? {
            let is_descriptor = target.text.trim_end_matches('-').chars().all(|c| c.is_ascii_digit());
            match redirect {
                Redirect::Read(_) => (self.report)(Step::Read(&target, &self.shell.dirs)),
                Redirect::Duplicate(_) if is_descriptor && !target.text.ends_with("--") => {
                    // Descriptors above 2 belong to the shell's own hooks.
                    if !matches!(target.text.as_str(), "0" | "1" | "2" | "-") {
                        self.unlisted(format!("the descriptor {} could be any file", show(&target.text)));
                    }
                }
                _ => (self.report)(Step::Write(&target, &self.shell.dirs)),
            }
        }
        Ok(None)
    }

    fn report_run(&mut self, args: &[Arg], role: Role, syntax: Syntax) -> Walked {
        self.spend_on(args)?;
        (self.report)(Step::Run(Invocation { args, dirs: &self.shell.dirs, role, syntax }));
        Ok(())
    }

    fn change_directory(&mut self, args: &[Arg]) {
        let words: Vec<_> = args.iter().map(|arg| arg.text.as_str()).collect();
        let read = Arguments::read(&words, &["*"], Style::Leading);
        let written = match read.operands[..] {
            _ if args.iter().any(|arg| !arg.known) => return,
            [] => vec![self.host.home().into()],
            ["-"] if self.shell.previous.is_empty() => return self.unlisted("`cd -` can lead anywhere".into()),
            ["-"] => self.shell.previous.clone(),
            [target] => self.shell.dirs.iter().map(|dir| dir.join(target)).collect(),
            _ => return self.unlisted("`cd` has more than one operand".into()),
        };
        self.work += written.iter().map(|path| path.components().count()).sum::<usize>();
        let mut targets = Vec::new();
        for path in written {
            // `cd link/..` goes by the text, unless that leads nowhere or -P is given.
            let by_text = Some(normalize(&path)).filter(|dir| !read.has("-P") && self.host.is_dir(dir));
            targets.push(by_text.unwrap_or_else(|| self.host.resolve(&path)));
        }
        if targets.iter().any(|target| target.as_os_str().len() > LONGEST_DIR) {
            return self.unlisted("`cd` leads too deep to follow".into());
        }
        targets.iter().for_each(|target| (self.report)(Step::Enter(target)));
        let may_fail = !targets.iter().all(|target| self.host.is_dir(target));
        let before = std::mem::take(&mut self.shell.dirs);
        self.also_in(&targets);
        if may_fail {
            self.also_in(&before);
        }
        self.shell.previous = if may_fail { Vec::new() } else { before };
    }
}

/// By bytes, which is much quicker than by components. A directory that is spelled in two ways only costs a place.
fn holds(dirs: &[PathBuf], dir: &Path) -> bool {
    dirs.iter().any(|known| known.as_os_str() == dir.as_os_str())
}

fn joined(args: &[Arg]) -> String {
    args.iter().map(|arg| arg.text.as_str()).collect::<Vec<_>>().join(" ")
}
