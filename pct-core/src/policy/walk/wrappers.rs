//! Commands that run other commands, or change the shell for those after them.

use super::super::flags::{Arguments, Style};
use super::super::host::program_name;
use super::super::{Syntax, is_in, show};
use super::{Arg, Role, Step, Walked, Walker, joined};

const UNIX_SHELLS: &str = "sh bash zsh dash ksh ash mksh fish";

/// A program that takes flags, some operands of its own, and then a command.
struct Wrapper {
    programs: &'static str,
    /// The flags with which it only runs the command; `None` if it always does more.
    harmless: Option<&'static str>,
    /// Its other flags that take a value.
    others: &'static str,
    own_operands: usize,
}

const fn harmless(programs: &'static str, flags: &'static str, others: &'static str) -> Wrapper {
    Wrapper { programs, harmless: Some(flags), others, own_operands: 0 }
}

const fn other(programs: &'static str, others: &'static str) -> Wrapper {
    Wrapper { programs, harmless: None, others, own_operands: 0 }
}

const WRAPPERS: &[Wrapper] = &[
    harmless("command builtin", "", ""),
    harmless("env", "", "-u= --unset= -C=PATH --chdir=PATH -P=PATH -a= --argv0="),
    harmless("nice", "-n=N --adjustment=N -NUM", ""),
    harmless("stdbuf", "-i= -o= -e= --input= --output= --error=", ""),
    harmless("time", "-p -v -l", "-o=PATH --output=PATH -f= --format="),
    Wrapper {
        own_operands: 1,
        ..harmless("timeout", "-k= --kill-after= -s= --signal= --foreground --preserve-status -v", "")
    },
    Wrapper { own_operands: 1, ..other("gtimeout chroot chrt taskset flock", "-k= -s= -w= -E=") },
    other("exec", "-a="),
    other("nohup setsid busybox toybox unbuffer unshare", ""),
    other("and or not begin noglob nocorrect", ""),
    other("ionice caffeinate", "-c= -n= -t= -w="),
    other("strace ltrace", "-e= -o=PATH -p= -s= -u= -E= -P=PATH"),
    other("sudo doas", "-u= -g= -C= -D=PATH -h= -p= -R=PATH -T= -U= --user= --group="),
    other("watch", "-n= --interval="),
    other(
        "xargs",
        "-a=PATH -d=ANY -E=ANY -I=ANY -J=ANY -L= -n= -P= -s= -e? -i? -l? --arg-file=PATH --delimiter=ANY --max-args= \
         --max-procs= --max-chars=",
    ),
];

impl Walker<'_> {
    pub(super) fn run(&mut self, args: &[Arg]) -> Walked {
        let Some((first, rest)) = args.split_first() else { return Ok(()) };
        if self.scope.forked && self.scope.function.as_deref() == Some(&first.text) {
            (self.report)(Step::ForkBomb(&first.text));
        }
        let program = program_name(&first.text);
        if let Some(wrapper) = WRAPPERS.iter().find(|wrapper| is_in(wrapper.programs, &program)) {
            return self.unwrap(wrapper, &program, args);
        }
        if is_in(UNIX_SHELLS, &program) {
            return self.unix_shell(args);
        }
        self.report_run(args, Role::Program, Syntax::Bash)?;
        match program.as_str() {
            "cd" | "pushd" if first.text == program => self.change_directory(rest),
            "export" | "declare" | "local" | "readonly" | "typeset" => {
                rest.iter().for_each(|arg| self.assign_from(arg))
            }
            "eval" => self.script(&joined(rest), Syntax::Bash)?,
            "trap" | "alias" => {
                for arg in rest {
                    let text =
                        arg.text.split_once('=').filter(|_| program == "alias").map_or(&*arg.text, |(_, text)| text);
                    self.subshell(false, |walker| walker.script(text, Syntax::Bash))?;
                }
            }
            _ => self.windows_shell(&program, rest)?,
        }
        Ok(())
    }

    fn unwrap(&mut self, wrapper: &Wrapper, program: &str, args: &[Arg]) -> Walked {
        let words: Vec<_> = args[1..].iter().map(|arg| arg.text.as_str()).collect();
        let read = Arguments::read(&words, &[wrapper.harmless.unwrap_or(""), wrapper.others, "*"], Style::Leading);
        let mut inner = &args[args.len() - read.operands.len().saturating_sub(wrapper.own_operands)..];
        if args[0].text == "command" && read.has("-v -V") {
            let lookup = [&[Arg::new("type", true)], inner].concat();
            return self.report_run(&lookup, Role::Program, Syntax::Bash);
        }
        let mut is_transparent = args[0].text == program
            && wrapper
                .harmless
                .is_some_and(|flags| Arguments::read(&words, &[flags], Style::Leading).unknown.is_none());
        while let [first, rest @ ..] = inner
            && is_in("env sudo", program)
            && (first.text.contains('=') || first.text == "-")
        {
            self.unlisted(format!("the variable assignment {} is not read-only", show(&first.text)));
            (self.report)(Step::Name(first, &self.shell.dirs));
            inner = rest;
        }
        is_transparent &= !inner.is_empty();
        self.report_run(args, if is_transparent { Role::Transparent } else { Role::Wrapper }, Syntax::Bash)?;
        let own = &args[1..args.len() - inner.len()];
        own.iter().for_each(|arg| (self.report)(Step::Name(arg, &self.shell.dirs)));

        if is_in("command builtin and or not begin", program) {
            return self.within(|_| {}, |walker| walker.run(inner));
        }
        self.subshell(false, |walker| match (program, inner) {
            ("watch", _) => walker.script(&joined(inner), Syntax::Bash),
            ("flock", [flag, script]) if is_in("-c --command", &flag.text) => walker.script(&script.text, Syntax::Bash),
            ("env", _) if read.has("-S --split-string") => {
                let attached = own.iter().filter_map(|arg| arg.text.strip_prefix("--split-string="));
                walker.script(&format!("env {} {}", attached.collect::<String>(), joined(inner)), Syntax::Bash)
            }
            ("env", _) if read.has("-C --chdir") => {
                walker.change_directory(read.paths.last().map(|dir| Arg::new(*dir, true)).as_slice());
                walker.run(inner)
            }
            ("xargs", _) => {
                walker.unlisted("the arguments that `xargs` adds cannot be known before it runs".into());
                let input = walker.scope.input.take().unwrap_or_default();
                let added = input.split_whitespace().filter(|_| !inner.is_empty()).map(|word| Arg::new(word, false));
                walker.run(&inner.iter().cloned().chain(added).collect::<Vec<_>>())
            }
            _ => walker.run(inner),
        })
    }

    fn unix_shell(&mut self, args: &[Arg]) -> Walked {
        let words: Vec<_> = args[1..].iter().map(|arg| arg.text.as_str()).collect();
        let read = Arguments::read(&words, &["-o= -O= --rcfile=PATH --init-file=PATH *"], Style::Leading);
        let script = match read.operands.first() {
            Some(text) if read.has("-c --command") => Some((*text).into()),
            Some(_) if !read.has("-s") => None,
            _ => self.scope.input.clone(),
        };
        let is_plain_bash =
            args[0].text == "bash" && matches!(words[..], ["-c", text] if !text.starts_with(['-', '+']));
        let role = match &script {
            None => Role::Program,
            Some(_) if is_plain_bash => Role::Transparent,
            Some(_) => Role::Wrapper,
        };
        self.report_run(args, role, Syntax::Bash)?;
        let Some(script) = script else { return Ok(()) };
        for operand in read.operands.iter().skip(1).chain(&read.paths) {
            (self.report)(Step::Name(&Arg::new(*operand, true), &self.shell.dirs));
        }
        self.subshell(false, |walker| {
            // The new shell has only the exported variables.
            walker.shell.variables.clear();
            walker.scope.input = None;
            walker.script(&script, Syntax::Bash)
        })
    }
}
