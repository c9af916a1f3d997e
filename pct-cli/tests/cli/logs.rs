//! Reading stored output.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::json;

use crate::fixture::{PAUSE, assert_refused};
use crate::support::{Fixture, assert_fields, text};

#[test]
fn any_range_of_a_long_log_is_exact_while_it_lives_and_afterwards() {
    let fixture = Fixture::new();
    fixture.assert_output("printf 'a\\nb'", "a\nb", 0);
    // Redraws and the alternate screen make the lines of text differ from the line feeds in the journal.
    let block = r"printf 'x\ny\n\033[2A\033[J\033[?1049h\n\n\033[?1049l'";
    let script = format!("for i in 0 1 2; do {block}; seq ${{i}}00001 $((i + 1))00000; done; printf end");
    // JSON has the final text. Streamed output may also have the lines that a redraw has since taken back.
    let whole = fixture.run(&["--max-output", "0"], &script);
    let lines: Vec<&str> = text(&whole["output"]).split_inclusive('\n').collect();
    assert_eq!(lines.len(), 300_001);
    assert_eq!(lines[123_455], "123456\n");
    for _ in ["alive", "ended"] {
        for (flags, range) in [
            (&["--head", "2"][..], 0..2),
            (&["--tail", "3"], 299_998..300_001),
            (&["--tail", "0"], 0..0),
            (&["--tail", "999999"], 0..300_001),
            (&["--lines", "100000:100001"], 99_999..100_001),
            (&["--lines", "250000"], 249_999..250_000),
            (&["--lines", "299999:"], 299_998..300_001),
            (&["--lines", "400000:"], 0..0),
            (&["--lines", "10:20", "--tail", "2"], 18..20),
            (&["--grep", "^7777.$", "--tail", "2"], 77_777..77_779),
            (&["--grep", "^7777.$", "--head", "1"], 77_769..77_770),
        ] {
            assert!(fixture.pct(&[&["log"], flags].concat()).stdout == lines[range].concat(), "{flags:?}");
        }
        fixture.pct(&["kill"]);
    }
    assert_eq!(fixture.pct(&["log", "1", "--tail", "1"]).stdout, "b");
    assert_refused("no_command", fixture.json(&["log", "3"]));
}

#[test]
fn an_excerpt_names_the_call_that_prints_the_rest() {
    let fixture = Fixture::new();
    let result = fixture.run(&["--max-output", "500"], "seq 5000; echo 'thread PANICKED'; seq 5001 9000");
    let output = text(&assert_fields(result, json!({ "lines": 9001 }))["output"]).to_owned();
    assert!(output.len() <= 500);
    assert!(output.starts_with("1\n"));
    assert!(output.contains("PANICKED"));
    assert!(output.ends_with("9000\n"));
    let (head, arguments) = output.split_once("pct log ").unwrap();
    let mut call = vec!["log"];
    call.extend(arguments.split([' ', '`', ']', '\n']).take(5));
    // Each line is its own number, and the notice stands in the place of the first that was left out.
    let first_omitted = head.lines().count();
    assert!(fixture.pct(&call).stdout.starts_with(&format!("{first_omitted}\n")), "{output}");
}

#[test]
fn an_error_line_has_its_number_in_the_whole_output_also_in_an_excerpt_of_a_part() {
    let fixture = Fixture::new();
    let script = format!("seq 100; {PAUSE}; seq 101 5000; echo error: here; seq 5002 9000");
    fixture.run(&["--until", "^100\n"], &script);
    fixture.resume();
    for call in [&["wait", "--new"][..], &["log", "--lines", "2000:8000"]] {
        let result = fixture.json(&[call, &["--max-output", "500"]].concat());
        assert!(text(&result["output"]).contains("\n5001:error: here\n5002-5002\n"), "{result}");
    }
    let picked = fixture.json(&["log", "--grep", "1|error", "--max-output", "500"]);
    assert!(text(&picked["output"]).contains("\nerror: here\n"), "{picked}");
}

#[test]
fn cursors_cut_output_into_pieces_that_fit_together() {
    let fixture = Fixture::new();
    let script = "for i in $(seq 40); do printf '\\033[1m%s ' $(seq 900); echo é; sleep 0.005; done";
    let mut result = fixture.run(&["--timeout", "0", "--max-output", "0"], script);
    let mut pieces = text(&result["output"]).to_owned();
    while result["state"] != "done" {
        result = fixture.json(&["wait", "--timeout", "0", "--max-output", "0", "--since", text(&result["cursor"])]);
        pieces += text(&result["output"]);
    }
    assert!(pieces == fixture.pct(&["log"]).stdout);
    assert_fields(fixture.json(&["log", "--since", text(&result["cursor"])]), json!({ "output": "", "lines": 0 }));
}

#[test]
fn following_goes_on_from_the_tail_until_the_end() {
    let fixture = Fixture::new();
    fixture.start_running(&format!("seq 50; echo up; {PAUSE}; echo on"));
    let mut follower = fixture.command(&["log", "--follow", "--tail", "2"]).stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(follower.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert_eq!(lines.by_ref().take(2).collect::<Vec<_>>(), ["50", "up"]);
    fixture.resume();
    assert_eq!(lines.collect::<Vec<_>>(), ["on"]);
    assert!(follower.wait().unwrap().success());
}

#[test]
fn the_whole_session_shows_commands_and_their_output() {
    let fixture = Fixture::new();
    fixture.assert_output("PS1='$ '", "", 0);
    fixture.assert_output("printf one", "one", 0);
    fixture.assert_output("echo two", "two\n", 0);
    assert!(fixture.pct(&["log", "--all"]).stdout.contains("\n$ printf one\none\n$ echo two\ntwo\n"));
}

#[test]
fn a_secret_is_masked_from_the_moment_that_it_is_known_and_after_the_end() {
    let fixture = Fixture::new();
    fixture.write("key", "swordfish-4711\n");
    fixture.assert_output("cat key", "swordfish-4711\n", 0);
    let late =
        fixture.run(&["--max-output", "0"], "export DB_PASSWORD=$(cat key); printf '%0115d' 0; cat key; seq 30000");
    assert!(text(&late["output"]).contains("0[redacted:"));
    for _ in ["alive", "ended"] {
        for call in [&["log", "1"][..], &["log", "2", "--head", "1"], &["log", "--all"]] {
            let printed = fixture.pct(call).stdout;
            assert!(printed.contains("[redacted:"), "{call:?}");
            assert!(!printed.contains("swordfish"), "{call:?}");
        }
        fixture.pct(&["kill"]);
    }
    assert_eq!(fixture.pct(&["log", "1", "--no-redact"]).stdout, "swordfish-4711\n");
}
