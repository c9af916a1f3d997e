//! `type`, `key`, `screen` and `--until`.

use serde_json::json;

use crate::lab::{GATE, Lab, finish, has, refused, text};

/// Gives the bytes that `verb` sends to a program in raw mode, after it has printed `modes`.
fn received(modes: &str, count: usize, verb: &str, words: &[&str]) -> String {
    let lab = Lab::new();
    lab.asks(&format!("stty raw -echo; printf '{modes}>'; head -c {count} >got"), ">");
    lab.answer(verb, words);
    lab.sh("cat got")
}

#[test]
fn typing_returns_what_followed_it_and_the_next_question() {
    let lab = Lab::new();
    lab.asks("echo hello; read -p 'One: ' a; read -p 'Two: ' b; echo $a$b; (exit 3)", "One: ");
    let next = json!({ "state": "waiting_input", "output": "1\nTwo: ", "prompt": "Two: ", "exit": 0 });
    has(lab.json(&["type", "--until", "never", "1"]), json!({ "state": "waiting_input", "prompt": "Two: " }));
    has(lab.answer("type", &["-2"]), json!({ "output": "-2\n1-2\n", "exit": 3 }));
    lab.asks("read -p 'One: ' a; read -p 'Two: ' b", "One: ");
    has(lab.json(&["type", "1"]), next);
}

#[test]
fn keys_follow_the_programs_modes() {
    assert_eq!(received("", 7, "key", &["Up", "C-c", "M-x", "q"]), "\x1b[A\x03\x1bxq");
    assert_eq!(received(r"\033[?1h", 3, "key", &["Up"]), "\x1bOA");
}

#[test]
fn several_lines_are_pasted_where_the_program_asks_for_that() {
    assert_eq!(received("", 4, "type", &["a\nb"]), "a\rb\r");
    assert_eq!(received(r"\033[?2004h", 16, "type", &["a\nb"]), "\x1b[200~a\rb\x1b[201~\r");
}

#[test]
fn modes_that_a_program_left_on_are_gone_for_the_next() {
    let lab = Lab::new();
    lab.gives(r"printf '\033[?1h\033[?1049h'; stty raw -echo", "", 0);
    lab.asks("head -n 1 >got", "");
    lab.answer("key", &["Up", "Enter"]);
    assert_eq!(lab.sh("cat got"), "\x1b[A\n");
}

#[test]
fn a_line_longer_than_the_terminals_buffer_arrives_whole() {
    let lab = Lab::new();
    lab.asks("head -n 1 >got", "");
    let line = "x".repeat(20_000);
    lab.answer("type", &[&line]);
    assert_eq!(lab.sh("cat got"), line + "\n");
}

#[test]
fn what_is_typed_with_echo_off_is_stored_nowhere() {
    let lab = Lab::new();
    lab.asks("read -s -p 'Password: ' secret; read -p ' Name: ' name; echo ${#secret}", "Password: ");
    has(finish(&mut lab.command(&["type", "--json", "-"]), "correct-horse9\n").json(), json!({ "exit": 0 }));
    assert!(text(&lab.answer("type", &["visible-name"])["output"]).ends_with("14\n"));
    let holders = |word: &str| lab.sh(&format!("grep -rl -D skip {word} ~/.. || true"));
    assert_ne!(holders("visible-name"), "");
    assert_eq!(holders("correct-horse9"), "");
}

#[test]
fn input_that_was_not_read_never_reaches_the_shell() {
    let lab = Lab::new();
    lab.begin(&format!("echo up; {GATE}"));
    has(lab.json(&["type", "touch leaked"]), json!({ "state": "running", "exit": 0 }));
    lab.json(&["type", "--no-enter", "--timeout", "0", "touch half; "]);
    lab.open_gate();
    has(lab.json(&["wait"]), json!({ "exitCode": 0 }));
    lab.gives("ls", "", 0);
    refused("idle", lab.json(&["type", "touch leaked"]));
    refused("idle", lab.json(&["key", "Enter"]));
}

#[test]
fn input_for_one_command_is_not_given_to_another() {
    let lab = Lab::new();
    lab.gives("true", "", 0);
    lab.asks("read x; echo got $x", "");
    for call in [&["type", "--id", "1", "no"][..], &["key", "--id", "1", "C-c"], &["stop", "--id", "1"]] {
        assert!(refused("idle", lab.json(call)).contains("command 2 is"));
    }
    refused("usage", lab.json(&["key", "x", "NoSuchKey"]));
    has(lab.answer("type", &["--id", "2", "yes"]), json!({ "output": "yes\ngot yes\n" }));
}

#[test]
fn until_sees_the_output_and_not_the_command() {
    let lab = Lab::new();
    let script = format!("echo starting; {GATE}; touch bound; echo listening on 80; sleep 600");
    has(lab.run(&["--until", "listening", "--timeout", "0.3"], &script), json!({ "matched": false, "exit": 124 }));
    lab.open_gate();
    let ready = has(lab.json(&["wait", "--until", r"on \d+\n"]), json!({ "matched": true, "exit": 0 }));
    assert!(lab.dir.join("bound").exists());
    let again = lab.json(&["wait", "--until", "listening", "--timeout", "0.1", "--since", text(&ready["cursor"])]);
    has(again, json!({ "matched": false, "output": "", "exit": 124 }));
}

#[test]
fn until_fails_when_the_command_ends_first() {
    let lab = Lab::new();
    has(lab.run(&["--until", "ready"], "echo crashed; (exit 3)"), json!({ "output": "crashed\n", "exit": 3 }));
    has(lab.run(&["--until", "ready"], "true"), json!({ "matched": false, "exitCode": 0, "exit": 1 }));
}

#[test]
fn a_full_screen_is_on_the_screen_and_not_in_the_output() {
    let lab = Lab::new();
    lab.asks(r"echo before; printf '\033[?1049h\033[2;3H菜单'; read -sn 1; printf '\033[?1049l'; echo after", "  菜单");
    assert_eq!(lab.pct(&["screen"]).stdout.trim_end(), "\n  菜单");
    lab.answer("key", &["q"]);
    has(lab.json(&["log"]), json!({ "output": "before\nafter\n" }));
}
