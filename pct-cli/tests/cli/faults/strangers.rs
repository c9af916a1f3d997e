//! A second real user on the same machine.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use crate::fixture::assert_refused;
use crate::support::{Fixture, run_to_end, text};

/// Connects to the socket that it is given, asks for a command to be run, and prints the answer.
const INTRUDER: &str = r#"
import socket, sys
s = socket.socket(socket.AF_UNIX)
try:
    s.connect(sys.argv[1].replace("@", "\0"))
    s.sendall(b'{"submit":{"command":"touch ~/intruded"}}\n')
    print("answered" if s.recv(1) else "turned away")
except (PermissionError, ConnectionError):
    print("turned away")
"#;
/// Listens at the address that it is given, and prints what its first caller sends.
const SQUATTER: &str = r#"
import socket, sys
s = socket.socket(socket.AF_UNIX)
s.bind(sys.argv[1].replace("@", "\0"))
s.listen()
print("listening", flush=True)
print(s.accept()[0].recv(100))
"#;

/// A command that will run as the user `nobody`.
fn stranger(fixture: &Fixture, words: &[&str]) -> Command {
    let mut command = fixture.program("setpriv");
    command.args(["--reuid=65534", "--regid=65534", "--clear-groups"]).args(words);
    command.env("PATH", "/usr/bin:/bin").current_dir("/");
    command
}

/// A fixture whose folder other users can enter, and the address of its session's fallback socket.
fn world_writable_fixture() -> (Fixture, String) {
    let fixture = Fixture::new();
    fixture.sh("chmod 1777 ~/..");
    let fallback_socket = format!("@{}", text(&fixture.run(&[], "printf $PCT_SESSION_ID")["output"]));
    (fixture, fallback_socket)
}

#[test]
#[ignore = "needs root, setpriv and python3, to act as a second user"]
fn another_user_can_neither_connect_nor_read() {
    let (fixture, fallback_socket) = world_writable_fixture();
    let folder = fixture.session_folder().display().to_string();
    assert_ne!(run_to_end(&mut stranger(&fixture, &["cat", &format!("{folder}/output/0000000000")]), "").status, 0);
    // The server checks who calls, even where the files' permissions have been opened by mistake.
    fixture.sh("chmod -R a+rwX $PCT_HOME");
    for address in [format!("{folder}/socket"), fallback_socket.clone()] {
        assert_eq!(
            run_to_end(&mut stranger(&fixture, &["python3", "-c", INTRUDER, &address]), "").stdout,
            "turned away\n"
        );
    }
    assert!(!fixture.home.join("intruded").exists());
    assert_eq!(
        run_to_end(fixture.program("/usr/bin/python3").args(["-c", INTRUDER, &fallback_socket]), "").stdout,
        "answered\n"
    );
}

#[test]
#[ignore = "needs root, setpriv and python3, to act as a second user"]
fn a_socket_that_another_user_planted_is_told_nothing() {
    let (fixture, fallback_socket) = world_writable_fixture();
    fixture.crash_server();
    let mut squatter =
        stranger(&fixture, &["python3", "-c", SQUATTER, &fallback_socket]).stdout(Stdio::piped()).spawn().unwrap();
    let mut heard = BufReader::new(squatter.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert_eq!(heard.next().unwrap(), "listening");
    fixture.assert_output("echo mine", "mine\n", 0);
    assert_eq!(heard.next().unwrap(), "b''");
    squatter.wait().unwrap();
}

#[test]
#[ignore = "needs root and setpriv, to act as a second user"]
fn a_folder_or_link_that_another_user_planted_is_refused() {
    for plant in ["mkdir -m 777 $0", "ln -s $HOME $0"] {
        let fixture = Fixture::new();
        fixture.sh("chmod 1777 ~/..");
        assert_eq!(run_to_end(stranger(&fixture, &["sh", "-c", plant]).arg(&fixture.state), "").status, 0);
        assert_refused("storage", fixture.run(&[], "true"));
        assert!(!fixture.state.join("sessions").exists());
    }
}
