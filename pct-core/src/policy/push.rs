//! The git guard's reading of a command: which pushes it makes, and whether they are forced or go to the main branch.

use std::path::{Path, PathBuf};

use super::flags::{FlagStyle, ParsedArgs, split_value};
use super::git::GitCommand;
use super::host::program_name;
use super::walk::{self, Invocation, ScriptAction};
use super::{Host, Syntax, TooComplex, is_in};

const MAIN_BRANCHES: &str = "main master";

/// A `git push` that a script may make.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Push {
    /// Its words, joined by spaces.
    pub command: String,
    /// The argument that makes it a forced push, if it is one.
    pub forced_by: Option<String>,
    /// If it may update or delete main or master: that name, or the argument that covers it, such as `--all`.
    pub to_main: Option<String>,
}

/// Whether [`find_pushes`] could find anything. This parses nothing, and nearly every command fails it.
pub fn may_push(script: &str) -> bool {
    let letters = script.replace(['\'', '"', '\\'], "").to_ascii_lowercase();
    letters.contains("push") && letters.contains("git")
}

/// Every push that `script` may make when it is run in `dir`, dry runs left out.
///
/// `current_branch` gives the branch that is checked out in a directory. It is asked only about a push that does not
/// say where it goes, and only if the script has not switched branches there first.
pub fn find_pushes(
    script: &str,
    syntax: Syntax,
    dir: &Path,
    host: &dyn Host,
    mut current_branch: impl FnMut(&Path) -> Option<String>,
) -> Result<Vec<Push>, TooComplex> {
    if !may_push(script) {
        return Ok(Vec::new());
    }
    let mut finder = PushFinder { host, current_branch: &mut current_branch, branches: Vec::new(), pushes: Vec::new() };
    walk::walk(script, syntax, dir, host, &mut |action| {
        if let ScriptAction::Run(invocation) = action {
            finder.run(&invocation);
        }
    })?;
    Ok(finder.pushes)
}

struct PushFinder<'a> {
    host: &'a dyn Host,
    current_branch: &'a mut dyn FnMut(&Path) -> Option<String>,
    /// The branch that is checked out in each directory, as far as that is known. Later entries replace earlier ones.
    branches: Vec<(PathBuf, Option<String>)>,
    pushes: Vec<Push>,
}

impl PushFinder<'_> {
    fn run(&mut self, invocation: &Invocation) {
        if program_name(&invocation.args[0].text) != "git" {
            return;
        }
        let written: Vec<&str> = invocation.args.iter().map(|arg| arg.text.as_str()).collect();
        let git = GitCommand::split(&written);
        let change = git.dir.unwrap_or_default();
        let dirs: Vec<_> = invocation.dirs.iter().map(|dir| self.host.resolve(&dir.join(&change))).collect();
        match git.words[1..] {
            ["push", ref args @ ..] => {
                let Some(request) = PushArgs::read(args) else { return };
                let to_main = request.to_main(|| {
                    dirs.iter().filter_map(|dir| self.branch_in(dir)).find(|branch| is_in(MAIN_BRANCHES, branch))
                });
                let forced_by = request.forced_by().map(String::from);
                self.pushes.push(Push { command: written.join(" "), forced_by, to_main });
            }
            [verb, ref args @ ..] => {
                for dir in dirs {
                    if let Some(branch) = switched_to(verb, args, |name| self.host.exists(&dir.join(name))) {
                        self.branches.push((dir, Some(branch.into())));
                    }
                }
            }
            [] => {}
        }
    }

    fn branch_in(&mut self, dir: &Path) -> Option<String> {
        if let Some((_, branch)) = self.branches.iter().rfind(|(known, _)| known == dir) {
            return branch.clone();
        }
        let branch = (self.current_branch)(dir);
        self.branches.push((dir.into(), branch.clone()));
        branch
    }
}

/// The branch that is current after this git command, if it changes that.
fn switched_to<'a>(verb: &str, args: &[&'a str], is_file: impl Fn(&str) -> bool) -> Option<&'a str> {
    let read = ParsedArgs::read(args, &["*"], FlagStyle::Bundled);
    let name = *read.operands.first()?;
    match verb {
        // Going back, or to a branch that is not known yet, may well mean going to main.
        "checkout" | "switch" if name == "-" => Some("main"),
        "checkout" | "switch" if read.has("-b -B -c -C --create --force-create --orphan") => Some(name),
        "checkout" | "switch" if is_computed(name) => None,
        "checkout" | "switch" if read.has("-t --track") => name.split_once('/').map(|(_, branch)| branch),
        "checkout" if args.contains(&"--") || read.operands.len() > 1 || read.has("-p --patch") => None,
        "checkout" if !is_in(MAIN_BRANCHES, name) && (is_file(name) || is_in("HEAD @", name)) => None,
        "checkout" | "switch" => Some(name),
        "branch" if read.has("-m -M --move") && read.operands.len() == 1 => Some(name),
        _ => None,
    }
}

fn is_computed(word: &str) -> bool {
    word.contains(['$', '`', '%'])
}

#[derive(Default)]
struct PushArgs<'a> {
    force: Option<&'a str>,
    every_branch: Option<&'a str>,
    tags: bool,
    refspecs: Vec<&'a str>,
}

impl<'a> PushArgs<'a> {
    /// `None` if nothing would be pushed.
    fn read(args: &[&'a str]) -> Option<Self> {
        let mut request = Self::default();
        let mut dry_run = false;
        let mut operands = Vec::new();
        let mut args = args.iter().copied();
        while let Some(arg) = args.next() {
            // git takes any unambiguous prefix of a long option.
            let name = arg.split('=').next().unwrap_or(arg);
            let is = |options: &str| name.len() > 3 && options.split(' ').any(|option| option.starts_with(name));
            match arg {
                "--" => operands.extend(&mut args),
                "--help" | "-h" => return None,
                _ if is("--force --force-with-lease") => request.force = Some(arg),
                _ if is("--mirror") || arg == "--m" => {
                    request.force = Some(arg);
                    request.every_branch = Some(arg);
                }
                _ if is("--all --branches") || arg == "--b" => request.every_branch = Some(arg),
                _ if is("--tags") => request.tags = true,
                _ if is("--dry-run") => dry_run = true,
                _ if is("--no-dry-run") => dry_run = false,
                _ if name == arg && is("--repo --receive-pack --exec --push-option --recurse-submodules") => {
                    args.next();
                }
                _ if arg.starts_with("--") => {}
                _ if arg.starts_with('-') => {
                    // What follows `o` in a bundle is its value.
                    let (letters, option) = split_value(arg, 'o');
                    if request.force.is_none() && letters.contains('f') {
                        request.force = Some(arg);
                    }
                    dry_run |= letters.contains('n');
                    if option == Some("") {
                        args.next();
                    }
                }
                _ => operands.push(arg),
            }
        }
        // The first operand is the remote.
        request.refspecs = operands.into_iter().skip(1).collect();
        (!dry_run).then_some(request)
    }

    fn forced_by(&self) -> Option<&'a str> {
        self.force.or(self.refspecs.iter().copied().find(|refspec| refspec.starts_with('+')))
    }

    fn to_main(&self, mut current_if_main: impl FnMut() -> Option<String>) -> Option<String> {
        if let Some(flag) = self.every_branch {
            return Some(flag.into());
        }
        if self.refspecs.is_empty() && !self.tags {
            return current_if_main();
        }
        self.refspecs.iter().find_map(|refspec| {
            let spec = refspec.trim_start_matches('+');
            let target = spec.rsplit(':').next().unwrap_or(spec);
            match MAIN_BRANCHES.split(' ').find(|branch| covers(target, branch)) {
                // `:` pushes every branch that the remote has too.
                _ if spec == ":" => Some(spec.into()),
                Some(branch) => Some(branch.into()),
                // A computed name is nearly always `$(git branch --show-current)`.
                None if is_in("HEAD @", target) || target.starts_with(['$', '`', '%']) => current_if_main(),
                None => None,
            }
        })
    }
}

/// Whether the target of a refspec, which may hold a `*`, stands for `branch`.
fn covers(target: &str, branch: &str) -> bool {
    let spellings = [format!("refs/heads/{branch}"), format!("heads/{branch}"), branch.to_owned()];
    spellings.iter().any(|name| match target.split_once('*') {
        Some((start, end)) => name.strip_prefix(start).is_some_and(|rest| rest.ends_with(end)),
        None => name == target,
    })
}
