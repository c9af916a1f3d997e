//! Output and input that try to do harm.

use std::fs;

use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};
use serde_json::json;

use crate::fixture::{SLEEPER, assert_refused};
use crate::support::{Fixture, PCT, assert_fields, run_to_end, text};

fn is_plain(text: &str) -> bool {
    !text.contains(|c: char| c.is_control() && c != '\n' && c != '\t')
}

#[test]
fn no_output_hurts_the_session_or_reaches_a_caller_as_an_escape() {
    let fixture = Fixture::new();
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
        fs::write(fixture.dir.join("hostile"), bytes).unwrap();
        let result =
            assert_fields(fixture.run(&[], "cat hostile; (exit 3)"), json!({ "state": "done", "exitCode": 3 }));
        assert!(is_plain(text(&result["output"])));
        assert!(is_plain(&fixture.pct(&["log"]).stdout));
        assert!(is_plain(&fixture.pct(&["screen"]).stdout));
        fixture.assert_output("echo fine", "fine\n", 0);
        assert!(fixture.pct(&["screen"]).stdout.contains("\nfine\n"));
    }
}

#[test]
fn control_characters_in_a_command_or_directory_are_never_printed_raw() {
    let fixture = Fixture::new();
    fixture.assert_output("mkdir $'d\\e[2J'; cd d*", "", 0);
    fixture.start_running(&format!(": '\x1b]0;title\x07\u{9b}\r'\n{SLEEPER}"));
    for call in [&["history"][..], &["list"], &["status"], &["start"], &["run", "true"], &["history", "--json"]] {
        let done = fixture.pct(call);
        let printed = done.stdout + &done.stderr;
        assert!(!printed.is_empty(), "{call:?}: {printed:?}");
        assert!(is_plain(&printed), "{call:?}: {printed:?}");
    }
}

#[test]
fn what_is_over_a_limit_is_refused_under_a_memory_cap() {
    let fixture = Fixture::new();
    fixture.start_running(SLEEPER);
    let capped = |call: &str| {
        let script = format!("ulimit -d 150000; {call}");
        run_to_end(fixture.program("bash").args(["-c", &script, PCT]), "").json()
    };
    assert_refused("too_large", capped("yes | $0 run --json -"));
    assert_refused("too_large", capped("yes | $0 type --json -"));
    assert_refused("too_large", capped("$0 log --json --grep '(\\w{100}){100}'"));
    assert_refused("too_large", capped("$0 wait --json --until $(printf %020000d 0)"));
    assert_refused("too_large", capped("$0 run --json --phase $(printf %0300d 0) true"));
    assert_refused("usage", capped("printf 'a\\0b' | $0 run --json -"));
    assert_refused("usage", capped("printf '\\377' | $0 run --json -"));
    assert_fields(fixture.json(&["log"]), json!({ "id": 1, "state": "running" }));
}

#[test]
fn bad_arguments_get_one_line_that_names_the_next_step() {
    let fixture = Fixture::new();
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
        assert_refused("usage", fixture.json(call));
        let done = fixture.pct(call);
        assert_eq!(done.status, 125, "{call:?}: {done:?}");
        assert!(done.stdout.is_empty(), "{call:?}: {done:?}");
        assert_eq!(done.stderr.lines().count(), 1, "{call:?}: {done:?}");
    }
    assert_eq!(fixture.json(&["list"]), json!([]));
    assert_refused("no_session", fixture.json(&["log"]));
}
