//! Reading stored output.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::json;

use crate::lab::{GATE, Lab, has, refused, text};

#[test]
fn any_range_of_a_long_log_is_exact_while_it_lives_and_afterwards() {
    let lab = Lab::new();
    lab.gives("printf 'a\\nb'", "a\nb", 0);
    // Redraws and the alternate screen make the lines of text differ from the line feeds in the journal.
    let block = r"printf 'x\ny\n\033[2A\033[J\033[?1049h\n\n\033[?1049l'";
    let script = format!("for i in 0 1 2; do {block}; seq ${{i}}00001 $((i + 1))00000; done; printf end");
    // JSON has the final text. Streamed output may also have the lines that a redraw has since taken back.
    let whole = lab.run(&["--max-output", "0"], &script);
    let lines: Vec<&str> = text(&whole["output"]).split_inclusive('\n').collect();
    assert_eq!((lines.len(), lines[123_455]), (300_001, "123456\n"));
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
            assert!(lab.pct(&[&["log"], flags].concat()).stdout == lines[range].concat(), "{flags:?}");
        }
        lab.pct(&["kill"]);
    }
    assert_eq!(lab.pct(&["log", "1", "--tail", "1"]).stdout, "b");
    refused("no_command", lab.json(&["log", "3"]));
}

#[test]
fn an_excerpt_names_the_call_that_prints_the_rest() {
    let lab = Lab::new();
    let result = lab.run(&["--max-output", "500"], "seq 5000; echo 'thread PANICKED'; seq 5001 9000");
    let output = text(&has(result, json!({ "lines": 9001 }))["output"]).to_owned();
    assert!(
        output.len() <= 500 && output.starts_with("1\n") && output.contains("PANICKED") && output.ends_with("9000\n")
    );
    let (head, call) = output.split_once("pct log").unwrap();
    let call: Vec<&str> = ["log"].into_iter().chain(call.split([' ', '`', ']', '\n']).skip(1).take(5)).collect();
    assert!(lab.pct(&call).stdout.starts_with(&format!("{}\n", head.lines().count())), "{output}");
}

#[test]
fn cursors_cut_output_into_pieces_that_fit_together() {
    let lab = Lab::new();
    let mut result = lab.run(
        &["--timeout", "0", "--max-output", "0"],
        "for i in $(seq 40); do printf '\\033[1m%s ' $(seq 900); echo é; sleep 0.005; done",
    );
    let mut pieces = text(&result["output"]).to_owned();
    while result["state"] != "done" {
        result = lab.json(&["wait", "--timeout", "0", "--max-output", "0", "--since", text(&result["cursor"])]);
        pieces += text(&result["output"]);
    }
    assert!(pieces == lab.pct(&["log"]).stdout);
    has(lab.json(&["log", "--since", text(&result["cursor"])]), json!({ "output": "", "lines": 0 }));
}

#[test]
fn following_goes_on_from_the_tail_until_the_end() {
    let lab = Lab::new();
    lab.begin(&format!("seq 50; echo up; {GATE}; echo on"));
    let mut follower = lab.command(&["log", "--follow", "--tail", "2"]).stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(follower.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert_eq!(lines.by_ref().take(2).collect::<Vec<_>>(), ["50", "up"]);
    lab.open_gate();
    assert_eq!(lines.collect::<Vec<_>>(), ["on"]);
    assert!(follower.wait().unwrap().success());
}

#[test]
fn the_whole_session_shows_commands_and_their_output() {
    let lab = Lab::new();
    lab.gives("PS1='$ '", "", 0);
    lab.gives("printf one", "one", 0);
    lab.gives("echo two", "two\n", 0);
    assert!(lab.pct(&["log", "--all"]).stdout.contains("\n$ printf one\none\n$ echo two\ntwo\n"));
}

#[test]
fn a_secret_is_masked_from_the_moment_that_it_is_known_and_after_the_end() {
    let lab = Lab::new();
    lab.write("key", "swordfish-4711\n");
    lab.gives("cat key", "swordfish-4711\n", 0);
    let late = lab.run(&["--max-output", "0"], "export DB_PASSWORD=$(cat key); printf '%0115d' 0; cat key; seq 30000");
    assert!(text(&late["output"]).contains("0[redacted:"));
    for _ in ["alive", "ended"] {
        for call in [&["log", "1"][..], &["log", "2", "--head", "1"], &["log", "--all"]] {
            let printed = lab.pct(call).stdout;
            assert!(printed.contains("[redacted:") && !printed.contains("swordfish"), "{call:?}");
        }
        lab.pct(&["kill"]);
    }
    assert_eq!(lab.pct(&["log", "1", "--no-redact"]).stdout, "swordfish-4711\n");
}
