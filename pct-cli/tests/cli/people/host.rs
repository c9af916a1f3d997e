//! Sessions on another machine, through a real sshd on loopback.

use std::process::{Child, Stdio};

use pct_pty::Size;
use serde_json::json;

use super::lab;
use crate::desk::Desk;
use crate::lab::{GATE, Lab, eventually, finish, has, refused, text};
use crate::sshd::{HOST, Sshd};

const SESSION: [&str; 4] = ["--host", HOST, "-s", "there"];

fn far<'a>(arguments: &[&'a str]) -> Vec<&'a str> {
    [&SESSION, arguments].concat()
}

/// The server's user may have any login shell, so the session is given bash.
fn serve(lab: &Lab) -> Sshd {
    let sshd = Sshd::start(lab);
    has(lab.json(&far(&["start", "--shell", "bash"])), json!({ "created": true }));
    sshd
}

/// Kills the server's end of each connection, with no goodbye.
fn cut(lab: &Lab, sshd: &Sshd) {
    let children =
        r#"ends() { for p in $(ps -o pid=,comm= --ppid $1 | awk '/sshd/ { print $1 }'); do echo $p; ends $p; done; }"#;
    lab.sh(&format!("{children}; all=$(ends {}); test -n \"$all\"; kill -KILL $all || true", sshd.pid()));
}

#[test]
#[ignore = "needs sshd"]
fn arguments_input_json_and_statuses_arrive_unchanged() {
    let lab = lab();
    let _sshd = serve(&lab);
    let words = ["two  words", "", "$(id) `id` 'a' \"b\" \\ ; * ~", "新\n行", "--host"];
    let done = lab.pct(&far(&[&["run", "printf", "[%s]"], &words[..]].concat()));
    assert_eq!((done.stdout, done.stderr, done.status), (words.map(|word| format!("[{word}]")).concat(), "".into(), 0));
    let script = format!("# {}\necho long; (exit 9)", "x".repeat(300_000));
    let piped = finish(&mut lab.command(&far(&["run", "--json", "-"])), &script).json();
    has(piped, json!({ "output": "long\n", "exit": 9 }));
    // These are also what ssh and a shell exit with when they fail.
    for status in [127, 255] {
        let done = lab.pct(&far(&["run", &format!("(exit {status})")]));
        assert_eq!((done.stderr.as_str(), done.status), ("", status));
    }
    let idle = lab.json(&far(&["type", "x"]));
    assert!(text(&idle["error"]["hint"]).contains("`pct --host far -s there run"), "{idle}");
    assert_eq!(lab.pct(&far(&["history", "--json"])), lab.pct(&["-s", "there", "history", "--json"]));
    refused("too_large", lab.json(&far(&["run", &" ".repeat(100_000)])));
}

#[test]
#[ignore = "needs sshd"]
fn a_missing_pct_and_a_dead_server_are_told_apart() {
    let lab = lab().with("PCT_REMOTE_PROGRAM", "no-such-pct");
    let sshd = Sshd::start(&lab);
    assert!(refused("unsupported", lab.json(&far(&["list"]))).contains("pct is not installed on far"));
    let mut desk = Desk::pct(&lab, &far(&["attach"]));
    assert_eq!(desk.exit_status(), 125);
    desk.shows("pct is not installed on far");
    drop(sshd);
    assert!(refused("server", lab.json(&far(&["list"]))).contains("could not connect"));
    assert_eq!(Desk::pct(&lab, &far(&["attach"])).exit_status(), 125);
}

#[test]
#[ignore = "needs sshd"]
fn a_connection_that_is_cut_in_the_middle_of_a_command_loses_nothing() {
    let lab = lab();
    let sshd = serve(&lab);
    let mut desk = Desk::pct(&lab, &far(&["attach"]));
    desk.is_at_prompt();
    desk.press(&format!("seq 500; {GATE}; seq 501 900; read -r word; echo got-$word; (exit 5)\r"));
    desk.shows("499\n500\n");
    cut(&lab, &sshd);
    lab.open_gate();
    eventually("the loss is told", || desk.received().contains("the connection to far is lost"));
    desk.shows("899\n900\n");
    let numbers: String = (1..=900).map(|number| format!("{number}\n")).collect();
    assert!(desk.scrollback().contains(&numbers), "{}", desk.scrollback().replace('\n', " "));
    desk.resize(Size::new(60, 20));
    desk.press("back\r");
    desk.shows("got-back");
    has(lab.json(&far(&["wait"])), json!({ "id": 1, "output": numbers.clone() + "back\ngot-back\n", "exit": 5 }));
    desk.until("the new size", |screen| screen.text() == lab.pct(&["-s", "there", "screen"]).stdout);
    desk.detach();
}

#[test]
#[ignore = "needs sshd"]
fn run_says_that_its_connection_was_cut_and_wait_has_the_result() {
    let lab = lab();
    let sshd = serve(&lab);
    let mut desk = Desk::pct(&lab, &far(&["run", &format!(r"printf 'up\n\e[?25l'; {GATE}; echo down")]));
    desk.shows("up");
    cut(&lab, &sshd);
    assert_eq!(desk.exit_status(), 125);
    desk.shows("`pct --host far -s there wait`");
    lab.open_gate();
    has(lab.json(&far(&["wait"])), json!({ "output": "up\ndown\n", "exit": 0 }));
}

struct Agent(Child);

impl Drop for Agent {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

#[test]
#[ignore = "needs sshd"]
fn a_session_outlives_the_login_that_started_it_and_uses_the_latest_agent() {
    let lab = lab();
    let socket = lab.root.join("agent");
    let _agent = Agent(lab.program("ssh-agent").args(["-D", "-a"]).arg(&socket).stdout(Stdio::null()).spawn().unwrap());
    eventually("the agent listens", || socket.exists());
    let lab = lab.with("SSH_AUTH_SOCK", socket);
    let sshd = Sshd::start(&lab);
    lab.sh("cd ../../ssh; ssh-add -q user; echo ForwardAgent yes >>config");
    let login = ["-t", HOST, "pct -s there attach --shell bash"];
    for _ in 0..2 {
        let desk = Desk::open(&lab, Size::default(), "ssh", &login);
        desk.is_at_prompt();
        desk.press("clear; ssh-add -l; echo logins=$((++logins))\r");
        desk.until("the key", |screen| screen.text().contains("(ED25519)\nlogins="));
        desk.press("clear\r");
        desk.until("a clear screen", |screen| screen.text() == "ready>\n");
        cut(&lab, &sshd);
        lab.has_viewers(0);
    }
    has(lab.json(&far(&["run", "echo $logins; ssh-add -l >/dev/null"])), json!({ "output": "2\n", "exit": 0 }));
}
