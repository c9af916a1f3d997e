//! Files are torn, corrupted and deleted.

use std::fs;

use serde_json::json;

use super::numbers;
use crate::lab::{GATE, Lab, has, refused, text};

#[test]
fn a_corrupt_record_costs_one_command_and_says_so() {
    let lab = Lab::new();
    for word in ["one", "two", "three"] {
        lab.gives(&format!("echo {word}"), &format!("{word}\n"), 0);
    }
    lab.crash_server();
    let page = lab.session_folder().join("commands/0000000000");
    fs::write(&page, fs::read_to_string(&page).unwrap().replace("echo two", "echo 2wo")).unwrap();
    let history = lab.pct(&["history"]);
    assert!(history.stderr.contains("damaged") && history.stdout.lines().count() == 2, "{history:?}");
    assert!(refused("no_command", lab.json(&["log", "2"])).contains("damaged"));
    has(lab.json(&["log", "1"]), json!({ "output": "one\n", "exitCode": 0 }));
    has(lab.json(&["log", "3"]), json!({ "output": "three\n", "exitCode": 0 }));
    assert!(lab.gives("true", "", 0)["id"].as_u64() > Some(3));
}

#[test]
fn torn_files_cost_only_their_ends_and_say_so() {
    let lab = Lab::new();
    lab.gives("mkdir sub; cd sub; echo kept", "kept\n", 0);
    lab.gives("seq 2000", &numbers(2000), 0);
    lab.gives("true", "", 0);
    lab.crash_server();
    for (file, bytes) in [("output/0000000000", 1000), ("commands/0000000000", 7), ("session", 7)] {
        let file = fs::File::options().write(true).open(lab.session_folder().join(file)).unwrap();
        file.set_len(file.metadata().unwrap().len() - bytes).unwrap();
    }
    for _ in ["from the files", "through the next server"] {
        has(lab.json(&["log", "1"]), json!({ "output": "kept\n", "outputMissing": false }));
        let torn = has(lab.json(&["log", "2"]), json!({ "exitCode": 0, "outputMissing": true }));
        assert!(text(&torn["output"]).len() > 4000 && numbers(2000).starts_with(text(&torn["output"])));
        has(lab.json(&["log", "3"]), json!({ "state": "lost", "output": "" }));
        lab.gives("basename $PWD", "sub\n", 0);
    }
}

#[test]
fn files_full_of_noise_do_not_stop_the_next_call() {
    let lab = Lab::new();
    lab.gives("seq 3", "1\n2\n3\n", 0);
    lab.crash_server();
    for file in ["output/0000000000", "commands/0000000000", "session", "format", "masks", "request"] {
        fs::write(lab.session_folder().join(file), (0..=255).cycle().take(5000).collect::<Vec<u8>>()).unwrap();
    }
    lab.gives("echo again", "again\n", 0);
    assert_eq!(lab.pct(&["log", "--tail", "1"]).stdout, "again\n");
}

#[test]
fn deleting_any_of_a_sessions_files_does_not_strand_its_shell() {
    let lab = Lab::new();
    lab.gives("x=1", "", 0);
    let folder = "$PCT_HOME/sessions/demo-code-session";
    for doomed in ["socket", "lock", "report", "release", "request", "output", "commands", "*", ""] {
        lab.sh(&format!("rm -r {folder}/{doomed}"));
        let id = lab.gives("echo $x", "1\n", 0)["id"].clone();
        assert_eq!(lab.json(&["history"]).as_array().unwrap().last().unwrap()["id"], id, "{doomed}");
    }
    lab.gives("export y=2", "", 0);
    lab.gives("exit 3", "", 3);
    lab.gives("echo $y", "2\n", 0);
}

#[test]
fn a_running_command_survives_the_deletion_of_all_state() {
    let lab = Lab::new();
    lab.begin(&format!("echo up; {GATE}; echo on; (exit 3)"));
    fs::remove_dir_all(&lab.state).unwrap();
    has(lab.json(&["list"])[0].clone(), json!({ "session": "demo-code-session", "project": "demo" }));
    lab.open_gate();
    has(lab.json(&["wait"]), json!({ "output": "up\non\n", "exitCode": 3 }));
    lab.gives("echo before; rm -rf $PCT_HOME; echo after", "before\nafter\n", 0);
}

#[test]
fn a_newer_format_is_refused_and_left_untouched() {
    let lab = Lab::new();
    lab.gives("true", "", 0);
    lab.pct(&["kill"]);
    fs::write(lab.session_folder().join("format"), "2\n").unwrap();
    let contents = || lab.sh("cd $PCT_HOME/sessions/demo-code-session; find . -type f -exec cksum {} + | sort");
    let before = contents();
    for call in [&["run", "true"][..], &["log"], &["history"], &["kill"]] {
        assert!(refused("unsupported", lab.json(call)).contains("format 2"));
    }
    lab.pct(&["gc"]);
    assert_eq!(contents(), before);
}
