//! Output and input that try to do harm.

use std::fs;

use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};
use serde_json::json;

use crate::lab::{Lab, PCT, SLEEPER, finish, has, refused, text};

fn is_plain(text: &str) -> bool {
    !text.contains(|c: char| c.is_control() && c != '\n' && c != '\t')
}

#[test]
fn no_output_hurts_the_session_or_reaches_a_caller_as_an_escape() {
    let lab = Lab::new();
    let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &[3; 32]);
    let hostile: [Vec<u8>; 7] = [
        (0..1_000_000).map(|_| random.random()).collect(),
        [b"\x1b]0;".as_slice(), &vec![b'a'; 3_000_000]].concat(),
        [b"\x1b[".as_slice(), &b"1;".repeat(500_000)].concat(),
        "\x1b[40H\x1b[120G❤\u{fe0f}\x1b[A\x1b[120Gx".into(),
        b"x\x1b[65535b\x1b[65535@\x1b[65535L".repeat(2000),
        b"\x1b[6n\x1b[c\x1b]11;?\x07".repeat(50_000),
        "\x1b(0\x1b[?1049h\x1b[5;6r\x1b[?7l\u{9b}31m\x1bP".into(),
    ];
    for bytes in hostile {
        fs::write(lab.dir.join("hostile"), bytes).unwrap();
        let result = has(lab.run(&[], "cat hostile; (exit 3)"), json!({ "state": "done", "exitCode": 3 }));
        assert!(is_plain(text(&result["output"])));
        assert!(is_plain(&lab.pct(&["log"]).stdout) && is_plain(&lab.pct(&["screen"]).stdout));
        lab.gives("echo fine", "fine\n", 0);
        assert!(lab.pct(&["screen"]).stdout.contains("\nfine\n"));
    }
}

#[test]
fn control_characters_in_a_command_or_directory_are_never_printed_raw() {
    let lab = Lab::new();
    lab.gives("mkdir $'d\\e[2J'; cd d*", "", 0);
    lab.begin(&format!(": '\x1b]0;title\x07\u{9b}\r'\n{SLEEPER}"));
    for call in [&["history"][..], &["list"], &["status"], &["start"], &["run", "true"], &["history", "--json"]] {
        let done = lab.pct(call);
        let printed = done.stdout + &done.stderr;
        assert!(!printed.is_empty() && is_plain(&printed), "{call:?}: {printed:?}");
    }
}

#[test]
fn what_is_over_a_limit_is_refused_under_a_memory_cap() {
    let lab = Lab::new();
    lab.begin(SLEEPER);
    let capped =
        |call: &str| finish(lab.program("bash").args(["-c", &format!("ulimit -d 150000; {call}"), PCT]), "").json();
    refused("too_large", capped("yes | $0 run --json -"));
    refused("too_large", capped("yes | $0 type --json -"));
    refused("too_large", capped("$0 log --json --grep '(\\w{100}){100}'"));
    refused("too_large", capped("$0 wait --json --until $(printf %020000d 0)"));
    refused("too_large", capped("$0 run --json --phase $(printf %0300d 0) true"));
    refused("usage", capped("printf 'a\\0b' | $0 run --json -"));
    refused("usage", capped("printf '\\377' | $0 run --json -"));
    has(lab.json(&["log"]), json!({ "id": 1, "state": "running" }));
}

#[test]
fn bad_arguments_get_one_line_that_names_the_next_step() {
    let lab = Lab::new();
    for call in [
        &["run", "-s", "../x", "true"][..],
        &["run", "--until", "(", "true"],
        &["run", "--timeout", "-1", "true"],
        &["run", "--cwd", "missing", "true"],
        &["run", "--project", "./missing", "true"],
        &["run", "--shell", "/missing/bash", "true"],
        &["run", "--shell", "cat", "true"],
        &["run", "--frobnicate", "true"],
        &["run"],
        &["start", "--size", "0x0"],
        &["log", "--lines", "9:3"],
        &["wait", "--since", "nonsense"],
        &["key", "Hyper-Q"],
        &["rnu"],
    ] {
        refused("usage", lab.json(call));
        let done = lab.pct(call);
        assert!(done.status == 125 && done.stdout.is_empty() && done.stderr.lines().count() == 1, "{call:?}: {done:?}");
    }
    assert_eq!(lab.json(&["list"]), json!([]));
    refused("no_session", lab.json(&["log"]));
}
