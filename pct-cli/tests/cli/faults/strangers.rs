//! A second real user on the same machine.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use crate::lab::{Lab, finish, refused, text};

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

fn stranger(lab: &Lab, words: &[&str]) -> Command {
    let mut command = lab.program("setpriv");
    command
        .args(["--reuid=65534", "--regid=65534", "--clear-groups"])
        .args(words)
        .env("PATH", "/usr/bin:/bin")
        .current_dir("/");
    command
}

/// A lab that others may walk through, and the beacon of its session.
fn open_lab() -> (Lab, String) {
    let lab = Lab::new();
    lab.sh("chmod 1777 ~/..");
    let beacon = format!("@{}", text(&lab.run(&[], "printf $PCT_SESSION_ID")["output"]));
    (lab, beacon)
}

#[test]
#[ignore = "needs root, setpriv and python3, to act as a second user"]
fn another_user_can_neither_connect_nor_read() {
    let (lab, beacon) = open_lab();
    let folder = lab.session_folder().display().to_string();
    assert_ne!(finish(&mut stranger(&lab, &["cat", &format!("{folder}/output/0000000000")]), "").status, 0);
    // The server checks who calls, even where the files' permissions have been opened by mistake.
    lab.sh("chmod -R a+rwX $PCT_HOME");
    for address in [format!("{folder}/socket"), beacon.clone()] {
        assert_eq!(finish(&mut stranger(&lab, &["python3", "-c", INTRUDER, &address]), "").stdout, "turned away\n");
    }
    assert!(!lab.home.join("intruded").exists());
    assert_eq!(finish(lab.program("/usr/bin/python3").args(["-c", INTRUDER, &beacon]), "").stdout, "answered\n");
}

#[test]
#[ignore = "needs root, setpriv and python3, to act as a second user"]
fn a_socket_that_another_user_planted_is_told_nothing() {
    let (lab, beacon) = open_lab();
    lab.crash_server();
    let mut squatter = stranger(&lab, &["python3", "-c", SQUATTER, &beacon]).stdout(Stdio::piped()).spawn().unwrap();
    let mut heard = BufReader::new(squatter.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert_eq!(heard.next().unwrap(), "listening");
    lab.gives("echo mine", "mine\n", 0);
    assert_eq!(heard.next().unwrap(), "b''");
    squatter.wait().unwrap();
}

#[test]
#[ignore = "needs root and setpriv, to act as a second user"]
fn a_folder_or_link_that_another_user_planted_is_refused() {
    for plant in ["mkdir -m 777 $0", "ln -s $HOME $0"] {
        let lab = Lab::new();
        lab.sh("chmod 1777 ~/..");
        assert_eq!(finish(stranger(&lab, &["sh", "-c", plant]).arg(&lab.state), "").status, 0);
        refused("storage", lab.run(&[], "true"));
        assert!(!lab.state.join("sessions").exists());
    }
}
