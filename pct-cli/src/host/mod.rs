//! `pct --host`: a verb on another machine, through the user's own ssh.

mod protocol;

pub use protocol::{is_far_end, serve_if_asked, tell_session};

use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, IsTerminal, Read, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use anyhow::Result;
use pct_pty::{Console, ConsoleEvent, Error, ErrorCode};

use self::protocol::Signs;
use crate::exit::Exit;
use crate::print;
use crate::verbs::Verb;

/// What ssh exits with when it could not connect, or was cut off.
const SSH_FAILED: i32 = 255;
/// A proxy or a master connection may keep ssh's streams open after it has ended.
const LAST_WORDS: Duration = Duration::from_secs(2);
const LONGEST_PAUSE: u64 = 10;

/// Runs the call that `arguments` spell on `host`.
pub fn run(host: &str, verb: &Verb, arguments: &[OsString]) -> Result<Exit> {
    // `--host` goes along, so that the hints from over there have it.
    let words: Option<Vec<String>> = arguments.iter().skip(1).map(|word| word.to_str().map(Into::into)).collect();
    let mut words = words.ok_or_else(|| Error::usage("an argument is not UTF-8", "name the session with --session"))?;
    let view = match verb {
        Verb::Attach(args) => Some(&args.view),
        Verb::Switch(args) => Some(&args.view),
        _ => None,
    };
    // A terminal over there has one stream for both, and changes line ends.
    let has_terminal =
        Console::has_keyboard() && io::stdout().is_terminal() && (view.is_some() || io::stderr().is_terminal());
    let mut failures = None;
    loop {
        let ssh = command(host, &words, has_terminal, view.is_some())?;
        let (code, signs) = if has_terminal { on_terminal(ssh)? } else { on_pipes(ssh)? };
        if let (Some(name), Some(view)) = (&signs.session, view) {
            words = vec!["switch".into(), format!("--host={host}"), format!("--session={name}")];
            words.extend(view.read_only.then(|| "--read-only".into()));
            words.extend(view.tmux.then(|| "--tmux".into()));
            failures = Some(0);
        }
        match &mut failures {
            _ if signs.has_ended => return Ok(Exit(code)),
            Some(failures) if code == SSH_FAILED => {
                print::note(format!("the connection to {host} is lost; trying again (Ctrl-C gives up)"));
                std::thread::sleep(Duration::from_secs(LONGEST_PAUSE.min(*failures + 1)));
                *failures += 1;
            }
            _ if code != SSH_FAILED && signs.has_begun => return Ok(Exit(code)),
            _ => return Err(explain(host, code, &signs).into()),
        }
    }
}

fn explain(host: &str, code: i32, signs: &Signs) -> Error {
    let (kind, message, hint) = match (code, signs.has_begun) {
        (_, true) => (
            ErrorCode::Server,
            format!("the connection to {host} was lost"),
            "a command that had started goes on; `pct wait` waits for it".to_owned(),
        ),
        (SSH_FAILED, _) => {
            (ErrorCode::Server, format!("ssh could not connect to {host}"), format!("check that `ssh {host}` works"))
        }
        _ => (
            ErrorCode::Unsupported,
            format!("pct is not installed on {host}, or is not in the PATH that ssh gets there"),
            "install it there, or give its path, as in PCT_REMOTE_PROGRAM='~/.cargo/bin/pct'".to_owned(),
        ),
    };
    Error::new(kind, message, hint)
}

fn command(host: &str, words: &[String], has_terminal: bool, is_attach: bool) -> Result<Command, Error> {
    let mut ssh = Command::new("ssh");
    // Typed text must not be taken for ssh's own escapes.
    ssh.args([if has_terminal { "-tt" } else { "-T" }, "-e", "none", "-o", "RemoteCommand=none"]);
    if has_terminal {
        // This silences "Connection closed", and no error.
        ssh.args(["-o", "LogLevel=ERROR"]);
    }
    if is_attach {
        ssh.args(["-o", "ServerAliveInterval=5", "-o", "ServerAliveCountMax=3", "-o", "ConnectTimeout=10"]);
    }
    ssh.args(["--", host]).arg(protocol::command_line(words)?);
    Ok(ssh)
}

fn spawn(ssh: &mut Command) -> Result<Child, Error> {
    ssh.spawn()
        .map_err(|cause| Error::new(ErrorCode::Unsupported, format!("cannot run ssh: {cause}"), "install OpenSSH"))
}

/// Leaves standard input and output to ssh, and takes the signs out of standard error.
fn on_pipes(mut ssh: Command) -> Result<(i32, Signs)> {
    const LONGEST_LINE: u64 = 1 << 20;
    let mut child = spawn(ssh.stderr(Stdio::piped()))?;
    let (errors, (sender, found)) = (child.stderr.take(), mpsc::channel());
    std::thread::spawn(move || {
        let (Some(mut errors), mut line) = (errors.map(BufReader::new), Vec::new()) else { return };
        while errors.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut line).is_ok_and(|length| length > 0) {
            let sign = protocol::split_off_sign(&mut line);
            let _ = io::stderr().write_all(&std::mem::take(&mut line));
            sign.map(|sign| sender.send(sign));
        }
    });
    let code = child.wait()?.code().unwrap_or(SSH_FAILED);
    let (mut signs, deadline) = (Signs::default(), Instant::now() + LAST_WORDS);
    while !signs.has_ended
        && let Ok(sign) = found.recv_timeout(deadline.saturating_duration_since(Instant::now()))
    {
        signs.feed(&sign);
    }
    Ok((code, signs))
}

/// Leaves the keyboard to ssh, and shows its output through a console, which undoes the modes if it is cut off.
fn on_terminal(mut ssh: Command) -> Result<(i32, Signs)> {
    let console = Console::open()?;
    let mut child = spawn(ssh.stdout(Stdio::piped()))?;
    let (output, display, (sender, found)) = (child.stdout.take(), console.display(), mpsc::channel());
    std::thread::spawn(move || {
        let (mut signs, mut bytes) = (Signs::default(), [0; 16 << 10]);
        if let Some(mut output) = output {
            while let Ok(length @ 1..) = output.read(&mut bytes) {
                signs.feed(&bytes[..length]);
                let _ = display.show(&bytes[..length]);
            }
        }
        let _ = sender.send(signs);
        display.wake();
    });
    loop {
        let status = match console.next_event(None) {
            Some(ConsoleEvent::Interrupted) => Exit::INTERRUPTED.0,
            Some(ConsoleEvent::Ended(status)) => status,
            _ => match found.try_recv() {
                Ok(signs) => return Ok((child.wait()?.code().unwrap_or(SSH_FAILED), signs)),
                Err(_) => continue,
            },
        };
        let _ = child.kill();
        child.wait()?;
        return Ok((status, Signs::ended()));
    }
}
