//! `run --pipe` in real pipelines. What differs between shells is in `shells/pipes.rs`.

use std::io::{BufRead, BufReader, Read};
use std::process::{ChildStdout, Stdio};

use pct_core::limits;
use serde_json::json;

use crate::child::ChildGuard;
use crate::fallbacks::LIKE_MACOS;
use crate::fixture::{PAUSE, assert_refused, seq_output};
use crate::sshd::{HOST, Sshd};
use crate::support::{Fixture, assert_fields, eventually, text};
use crate::terminal::TestTerminal;

/// Starts a call whose input stays open, and reads the `up` that its command prints first.
fn start(fixture: &Fixture, arguments: &[&str]) -> (ChildGuard, BufReader<ChildStdout>) {
    let mut call = ChildGuard::spawn(fixture.command(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()));
    let mut stdout = BufReader::new(call.stdout.take().unwrap());
    let mut line = String::new();
    stdout.read_line(&mut line).unwrap();
    assert_eq!(line, "up\n");
    (call, stdout)
}

#[test]
fn an_archive_goes_from_one_session_into_another() {
    let fixture = Fixture::new();
    fixture.sh("mkdir -p from/deep to; head -c 3000000 /dev/urandom >from/deep/noise; seq 9 >from/text");
    let done = fixture.pipeline("pct -s a run --pipe 'tar cf - from' | pct -s b run --pipe 'tar xf - -C to'");
    assert_eq!((done.stderr.as_str(), done.status), ("", 0));
    fixture.sh("diff -r from to/from");
    assert_eq!(fixture.pipeline("pct -s a log --stream stdout --no-redact | cmp - <(tar cf - from)").status, 0);
}

#[test]
fn an_endless_input_ends_with_the_command_and_is_stored_nowhere() {
    let fixture = Fixture::new();
    let done = fixture.pipeline("{ yes correct-horse || true; } | pct run --pipe 'head -c 2000000 | wc -c'");
    assert_eq!((done.stdout.trim(), done.stderr.as_str(), done.status), ("2000000", "", 0));
    fixture.sh("! grep -rq -D skip correct-horse $PCT_HOME");
}

#[test]
fn the_input_is_empty_if_it_held_the_command_or_is_a_terminal() {
    let fixture = Fixture::new();
    assert_fields(fixture.run(&["--pipe"], "cat; echo end"), json!({ "stdout": "end\n" }));
    let mut terminal = TestTerminal::pct(&fixture, &["run", "--pipe", "cat; echo end"]);
    assert_eq!(terminal.exit_status(), 0);
    terminal.wait_for_text("end");
}

#[test]
fn a_stream_that_fails_is_no_success() {
    let fixture = Fixture::new();
    let unreadable = fixture.pipeline("pct run --pipe cat <.");
    assert!(unreadable.status == 125 && unreadable.stderr.contains("only a part of its input"), "{unreadable:?}");
    let unwritable = fixture.pipeline("trap '' XFSZ; ulimit -f 1; pct run --pipe 'seq 9000' >out");
    assert!(unwritable.status == 125 && unwritable.stderr.contains("cannot write"), "{unwritable:?}");
}

#[test]
fn a_slow_caller_holds_the_command_up_and_gets_more_than_the_log_keeps() {
    let fixture = Fixture::new();
    fixture.configure("log_limit: 1MiB\n");
    let (mut call, mut stdout) = start(&fixture, &["run", "--pipe", "echo up; seq 1500000"]);
    // With no limit on what the server keeps for a caller, the command would end meanwhile.
    assert_fields(fixture.json(&["wait", "--timeout", "1", "--max-output", "1"]), json!({ "state": "running" }));
    let mut rest = String::new();
    stdout.read_to_string(&mut rest).unwrap();
    assert!(rest == seq_output(1_500_000));
    assert!(call.wait().unwrap().success());

    let kibibytes: u64 = fixture.sh("du -sk $PCT_HOME | cut -f1").trim().parse().unwrap();
    assert!(kibibytes < 2500, "{kibibytes}");
    let kept = fixture.pct(&["log", "--stream", "stdout"]);
    assert!(rest.ends_with(&kept.stdout) && kept.stderr.contains("output is missing"), "{}", kept.stderr);
    let lines = fixture.json(&["log", "--lines", "1499001:1499001"]);
    assert_fields(lines, json!({ "output": "1499000\n", "outputMissing": false }));
    assert!(text(&fixture.json(&["wait"])["stdout"]).ends_with("\n1500000\n"));
}

#[test]
fn a_disk_that_takes_nothing_more_costs_the_caller_nothing() {
    let fixture = Fixture::new();
    assert_eq!(fixture.pipeline("ulimit -f 200; pct start").status, 0);
    let done = fixture.pct(&["run", "--pipe", "seq 300000; echo e >&2"]);
    assert!(done.stdout == seq_output(300_000));
    assert_eq!((done.stderr.as_str(), done.status), ("e\n", 0));
    assert_fields(fixture.json(&["log"]), json!({ "outputMissing": true }));
    assert_fields(fixture.run(&["--pipe"], "echo unstored"), json!({ "stdout": "unstored\n", "outputMissing": true }));
}

#[test]
fn a_command_outlives_its_caller_unless_it_is_to_stop_with_it() {
    let fixture = Fixture::new();
    drop(start(&fixture, &["run", "--pipe", "--stop-with-caller", "echo up; cat; touch ran"]));
    assert_fields(fixture.json(&["wait"]), json!({ "exitCode": 130 }));
    fixture.assert_output("ls", "", 0);

    drop(start(&fixture, &["run", "--pipe", "echo up; cat; seq 400000"]));
    let result = assert_fields(fixture.json(&["wait"]), json!({ "exitCode": 0, "lines": 400_001 }));
    assert!(text(&result["notes"][0]).contains("stdin has ended there"), "{}", result["notes"]);
}

#[test]
fn a_server_that_dies_is_no_success_and_what_it_stored_stays() {
    let fixture = Fixture::new();
    let (mut call, _stdout) = start(&fixture, &["run", "--pipe", &format!("echo up; {PAUSE}")]);
    fixture.crash_server();
    assert_eq!(call.wait().unwrap().code(), Some(125));
    // The new server's bytes follow the piped ones in the same file.
    fixture.assert_output("echo later", "later\n", 0);
    assert_fields(fixture.json(&["log", "1"]), json!({ "state": "lost", "stdout": "up\n", "output": "up\n" }));
    assert_eq!(fixture.json(&["log", "2"]).get("stdout"), None);
}

#[test]
fn secrets_are_masked_in_all_but_the_callers_own_streams() {
    let fixture = Fixture::new().with("DB_PASSWORD", "tr0ub4dor-and-3");
    let flood = "seq 50000; printf ${DB_PASSWORD:0:5}; sleep 0.1; echo ${DB_PASSWORD:5}; seq 50000";
    assert!(fixture.pct(&["run", "--pipe", flood]).stdout.contains("\ntr0ub4dor-and-3\n"));
    fixture.pct(&["kill"]);
    for arguments in [&["log"][..], &["log", "--stream", "stdout"]] {
        assert!(fixture.pct(arguments).stdout.contains("\n[redacted:secret]\n"), "{arguments:?}");
    }
    let masked = fixture.pct(&["run", "--pipe", "--redact", "echo $DB_PASSWORD; printf $DB_PASSWORD >&2"]);
    assert_eq!((masked.stdout.as_str(), masked.stderr.as_str()), ("[redacted:secret]\n", "[redacted:secret]"));
    let exported = fixture.run(&["--pipe"], "export API_TOKEN=$(echo abcdef)123456; echo $API_TOKEN");
    assert_fields(exported, json!({ "stdout": "[redacted:secret]\n", "output": "[redacted:secret]\n" }));
}

#[test]
fn lines_are_chosen_from_one_stream_or_from_both() {
    let fixture = Fixture::new();
    fixture.run(&["--pipe"], "seq -f 'e%g' 30000 >&2; seq 100000");
    assert_eq!(fixture.pct(&["log", "--stream", "stderr", "--tail", "2"]).stdout, "e29999\ne30000\n");
    assert_eq!(fixture.pct(&["log", "--stream", "stdout", "--lines", "90000:90000"]).stdout, "90000\n");
    assert_eq!(fixture.pct(&["log", "--stream", "stdout", "--grep", "^.?7777$"]).stdout.lines().count(), 10);
    assert_fields(fixture.json(&["log"]), json!({ "lines": 130_000 }));
    fixture.assert_output("seq 100000 | tail -n 1", "100000\n", 0);
    let all = fixture.pct(&["log", "--all"]).stdout;
    assert_eq!(
        fixture.pct(&["log", "--all", "--lines", "130002:130003"]).stdout.lines().collect::<Vec<_>>(),
        all.lines().skip(130_001).take(2).collect::<Vec<_>>()
    );
}

#[test]
fn a_damaged_list_of_streams_costs_only_the_bytes_around_it() {
    let fixture = Fixture::new();
    fixture.run(&["--pipe"], "echo first");
    fixture.run(&["--pipe"], "echo second");
    fixture.pct(&["kill"]);
    fixture.sh("printf X | dd of=$(echo $PCT_HOME/sessions/*/streams/*) bs=1 seek=13 conv=notrunc 2>/dev/null");
    assert_fields(fixture.json(&["log", "1"]), json!({ "output": "", "outputMissing": true }));
    assert_fields(fixture.json(&["log", "2"]), json!({ "stdout": "second\n", "outputMissing": false }));
}

#[test]
fn a_person_sees_the_output_and_no_byte_of_it_commands_their_terminal() {
    let fixture = Fixture::new();
    fixture.assert_output("echo before", "before\n", 0);
    let terminal = TestTerminal::pct(&fixture, &["attach"]);
    terminal.wait_for_text("before");
    fixture.run(&["--pipe"], r"printf '\033[?1049h\033[2J\033(0'; seq 101 103; echo warning >&2");
    terminal.wait_for_text("101\n102\n103\n");
    terminal.wait_for_text("warning\n");
    terminal.wait_for_text("before\n");
}

#[test]
fn piped_text_is_no_question_where_the_kernel_does_not_tell() {
    let fixture = Fixture::new().with("PCT_FALLBACKS", LIKE_MACOS);
    assert_fields(fixture.run(&["--pipe"], "printf 'Password: '; sleep 2"), json!({ "state": "done" }));
}

#[test]
fn held_pipes_are_limited_and_let_go_of() {
    let fixture = Fixture::new();
    for _ in 0..limits::HELD_PIPES / 2 {
        assert_eq!(fixture.pct(&["run", "--pipe", "sleep 600 &"]).status, 0);
    }
    assert!(assert_refused("busy", fixture.run(&["--pipe"], "touch ran")).contains("background processes hold"));
    fixture.run(&[], "kill $(jobs -p); wait");
    eventually("the pipes are closed", || fixture.pct(&["run", "--pipe", "test ! -e ran"]).status == 0);
}

#[test]
fn what_cannot_go_with_pipes_is_refused_before_anything_runs() {
    let fixture = Fixture::new();
    for flags in [&["--pipe", "--inside"][..], &["--redact"], &["--stop-with-caller"]] {
        assert_refused("usage", fixture.run(flags, "touch ran"));
    }
    assert_eq!(fixture.pct(&["run", "--pipe", "--max-output", "9", "touch ran"]).status, 125);
    assert!(!fixture.dir.join("ran").exists());
}

#[test]
#[ignore = "needs sshd"]
fn the_streams_and_a_callers_death_cross_ssh() {
    let fixture = Fixture::new();
    let _sshd = Sshd::start(&fixture);
    let run = format!("pct --host {HOST} -s there run --shell bash --pipe");
    fixture.sh("head -c 3000000 /dev/urandom >in");
    let done = fixture.pipeline(&format!("{run} 'tee /dev/stderr; (exit 3)' <in >out 2>err"));
    assert_eq!(done.status, 3);
    fixture.sh("cmp in out; cmp in err");
    assert_eq!(fixture.pipeline(&format!("{run} yes | head -n 1")).status, 141);
    let mut terminal = TestTerminal::pct(&fixture, &["--host", HOST, "-s", "there", "run", "--pipe", "cat"]);
    assert_eq!(terminal.exit_status(), 0);

    let script = "echo up; sleep 600";
    drop(start(&fixture, &["--host", HOST, "-s", "there", "run", "--pipe", "--stop-with-caller", script]));
    assert_fields(fixture.json(&["-s", "there", "wait"]), json!({ "command": script, "exitCode": 130 }));
}
