//! The disk fills up, and old output makes way.

use serde_json::json;

use crate::lab::{Lab, PCT, has, refused, text};

/// The command goes on and its result is right, while its output cannot be stored.
fn overflow(lab: &Lab) {
    let flood = lab.run(&[], "kept=1; seq 900000; touch finished; (exit 3)");
    has(flood, json!({ "state": "done", "exitCode": 3, "outputMissing": true }));
    assert!(lab.dir.join("finished").exists());
    let blind = lab.pct(&["run", "echo kept=$kept; (exit 4)"]);
    assert!(blind.status == 4 && blind.stderr.contains("output is missing"), "{blind:?}");
    assert!(lab.pct(&["screen"]).stdout.contains("kept=1"));
}

#[test]
fn a_limit_on_file_sizes_costs_only_output() {
    let lab = Lab::new();
    lab.sh(&format!("ulimit -f 200; '{PCT}' start"));
    overflow(&lab);
}

#[test]
#[ignore = "needs root, to mount a small disk"]
fn a_full_disk_costs_only_output() {
    struct Mount<'a>(&'a Lab);
    impl Drop for Mount<'_> {
        fn drop(&mut self) {
            self.0.pct(&["kill", "--all"]);
            self.0.sh("umount --lazy $PCT_HOME");
        }
    }
    let lab = Lab::new();
    lab.sh(
        "mkdir $PCT_HOME; mount -t tmpfs -o size=2m,mode=700 tmpfs $PCT_HOME; head -c 1M /dev/zero >$PCT_HOME/ballast",
    );
    let _mount = Mount(&lab);
    lab.gives("echo early", "early\n", 0);
    lab.run(&[], "cat /dev/zero >$PCT_HOME/filler 2>/dev/null");
    overflow(&lab);
    for code in 0..20 {
        has(lab.run(&[], &format!("exit {code}")), json!({ "exitCode": code }));
    }
    let too_long = has(lab.run(&[], &format!("touch made #{}", "x".repeat(100_000))), json!({ "state": "lost" }));
    assert!(text(&too_long["note"]).contains("never ran") && !lab.dir.join("made").exists());
    refused("storage", lab.run(&["-s", "another"], "true"));

    lab.run(&[], "rm $PCT_HOME/ballast");
    has(lab.gives("echo again", "again\n", 0), json!({ "outputMissing": false }));
    lab.crash_server();
    has(lab.json(&["log", "1"]), json!({ "output": "early\n" }));
    let history = lab.pct(&["history", "--json"]);
    assert_eq!((history.json().as_array().unwrap().len(), history.stderr.as_str()), (27, ""));
}

#[test]
fn endless_output_stays_inside_the_retention_limit() {
    let lab = Lab::new();
    lab.write(lab.state.join("config.yaml"), "log_limit: 2MiB\n");
    lab.gives("echo old", "old\n", 0);
    let line = "x".repeat(90);
    lab.run(&[], &format!("seq -f '{line} %g' 150000"));
    let kibibytes: u64 = lab.sh("du -sk $PCT_HOME | cut -f1").trim().parse().unwrap();
    assert!((2048..3500).contains(&kibibytes), "{kibibytes}");
    has(lab.json(&["log", "1"]), json!({ "output": "", "exitCode": 0, "outputMissing": true }));
    has(lab.json(&["log", "--lines", "5:6"]), json!({ "output": "", "outputMissing": true }));
    has(
        lab.json(&["log", "--lines", "140000:140000"]),
        json!({ "output": format!("{line} 140000\n"), "outputMissing": false }),
    );
    let rest = lab.pct(&["log"]);
    assert!(rest.stdout.starts_with(&line) && rest.stdout.ends_with(" 150000\n") && rest.stderr.contains("missing"));
}

#[test]
fn a_state_folder_that_cannot_be_made_gets_a_clear_error() {
    let lab = Lab::new();
    let blocked = lab.write("file", "").join("state");
    let lab = lab.with("PCT_HOME", &blocked);
    assert!(refused("storage", lab.run(&[], "true")).contains("file/state"));
}

#[test]
fn a_long_state_path_works() {
    let lab = Lab::new();
    let long = lab.root.join("it's long ".repeat(20));
    lab.with("PCT_HOME", long).gives("echo ok", "ok\n", 0);
}

#[test]
fn state_is_private_and_holds_no_environment() {
    let lab = Lab::new().with("SETTING", "stays-in-memory").with("API_TOKEN", "stays-in-memory-too");
    lab.sh(&format!("umask 0; '{PCT}' run 'export LATER=$SETTING; exit' 2>/dev/null; '{PCT}' run true"));
    assert_eq!(lab.sh("find $PCT_HOME -perm -g+r -o -perm -g+w -o -perm -o+r -o -perm -o+w"), "");
    assert_eq!(lab.sh("find $PCT_HOME -type f -exec grep -l stays-in-memory {} + || true"), "");
}

#[test]
fn a_project_disk_that_does_not_answer_holds_up_only_the_state_file() {
    let lab = Lab::new();
    lab.repo(".");
    // pct reads this file before it writes the state, and opening a pipe waits for its other end.
    lab.sh("mkdir -p .git/info; rm -f .git/info/exclude; mkfifo .git/info/exclude");
    lab.pct(&["send", "echo first"]);
    let late = lab.gives("seq 3", "1\n2\n3\n", 0);
    assert!(crate::lab::text(&late["notes"][0]).contains(".pct-state.json is out of date"), "{late}");

    lab.sh("cd .git/info; mv exclude pipe; : >exclude; : >pipe");
    let state = || std::fs::read_to_string(lab.dir.join(".pct-state.json")).unwrap_or_default();
    crate::lab::eventually("the file catches up", || state().contains("seq 3"));
    for code in 1..20 {
        has(lab.gives(&format!("(exit {code})"), "", code), json!({ "notes": [] }));
        assert!(state().contains(&format!("\"lastExitCode\": {code},")), "{}", state());
    }
}
