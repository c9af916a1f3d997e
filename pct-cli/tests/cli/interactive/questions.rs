//! When a command counts as waiting for input, and when it does not.

use serde_json::json;

use crate::lab::{GATE, Lab, PCT, finish, has};

/// Waits for standard input in the way that its argument names, after a prompt if there is a second argument.
const WATCHER: &str = "import select, sys
print('up', *sys.argv[2:], end='' if sys.argv[2:] else '\\n', flush=True)
if sys.argv[1] == 'select':
    select.select([0], [], [])
else:
    watch = getattr(select, sys.argv[1])()
    watch.register(0, select.POLLIN)
    watch.poll()
";

/// Several times as long as it takes to notice a question, even by its text alone.
pub fn stays_running(lab: &Lab) {
    has(lab.json(&["wait", "--timeout", "1.5"]), json!({ "state": "running", "prompt": null, "exit": 124 }));
}

#[test]
fn a_read_of_the_terminal_is_a_question_whatever_the_text() {
    let lab = Lab::new();
    for (script, prompt) in [
        ("read -p 'Project name ' x", "Project name "),
        ("echo 'Press Enter'; head -n 1", ""),
        ("true | (printf '名前\\033[1m?\\033[m '; head -n 1 </dev/tty) | cat", "名前? "),
        ("x=$(sh -c 'sh -c \"read y\"; true')", ""),
        ("printf 'old\\rn'; read -n 1", "n"),
    ] {
        lab.asks(script, prompt);
        has(lab.json(&["wait"]), json!({ "state": "waiting_input", "exit": 123 }));
        has(lab.answer("key", &["Enter"]), json!({ "exitCode": 0 }));
    }
}

#[test]
fn a_question_can_be_waited_through() {
    let lab = Lab::new();
    let waited = lab.run(&["--ignore-questions"], "read -t 1 -p 'Go on? ' answer; echo default");
    has(waited, json!({ "state": "done", "output": "Go on? default\n" }));
    lab.asks("read -p 'Go on? ' answer", "Go on? ");
    has(lab.json(&["wait", "--ignore-questions", "--timeout", "0.5"]), json!({ "state": "running", "exit": 124 }));
}

#[test]
#[ignore = "needs setsid"]
fn a_question_from_another_session_is_noticed() {
    Lab::new().asks("setsid --fork --wait sh -c 'printf Name; read name'", "Name");
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "only Linux says what a process waits for")]
fn text_that_only_looks_like_a_question_is_none() {
    let lab = Lab::new();
    lab.begin("mkfifo pipe; stty -echo; printf 'up Password: '; sleep 600 | cat - pipe");
    stays_running(&lab);
}

#[test]
fn a_background_job_that_reads_asks_nothing() {
    let lab = Lab::new();
    lab.begin(&format!("cat & echo up; {GATE}"));
    stays_running(&lab);
}

#[test]
fn a_question_in_a_start_up_file_is_the_first_commands() {
    let lab = Lab::new();
    lab.write(lab.home.join(".bashrc"), "read -p 'Update? ' answer\n");
    lab.asks("echo $answer", "Update? ");
    lab.answer("type", &["no"]);
    has(lab.json(&["wait"]), json!({ "output": "no\n", "exitCode": 0 }));
}

#[test]
fn a_terminal_query_is_answered_and_is_no_question() {
    let script = r"stty -echo; printf '\033[6n'; read -rs -d R answer; stty echo; echo ${answer#*;}";
    Lab::new().gives(script, "1\n", 0);
}

#[test]
#[ignore = "needs python3"]
fn watching_the_terminal_is_a_question_only_after_an_unfinished_line() {
    let lab = Lab::new();
    lab.write("watcher.py", WATCHER);
    for call in ["select", "poll", "epoll"] {
        lab.begin(&format!("python3 watcher.py {call}"));
        stays_running(&lab);
        lab.answer("key", &["Enter"]);
        lab.asks(&format!("python3 watcher.py {call} name"), "up name");
        lab.answer("key", &["Enter"]);
    }
}

#[test]
#[ignore = "needs root and setpriv, to be an ordinary user who runs a setuid program"]
fn where_the_kernel_will_not_tell_modes_and_text_decide() {
    let lab = Lab::new().with("PATH", "/usr/bin:/bin");
    // The copies belong to a second unprivileged user, so that the test grants nothing.
    lab.sh(&format!(
        "chmod 1777 ~/..; cp {PCT} /bin/cat /bin/sleep .; chown 65534 ~ .; chown 65533 cat sleep; chmod u+s cat sleep"
    ));
    let call = |words: &[&str]| {
        let mut command = lab.program("setpriv");
        command.args(["--reuid=65534", "--regid=65534", "--clear-groups", "./pct", "--json"]).args(words);
        finish(&mut command, "").json()
    };
    let results = [
        "printf 'Continue? [y/N] '; ./cat",
        "stty -echo; ./cat",
        "printf 'Receiving 42%%'; ./sleep 600",
        "printf 'Building'; ./sleep 600",
        // The fallback's two errors show that it was the fallback which decided.
        "./cat",
        "printf 'Status: '; ./sleep 600",
    ]
    .map(|script| {
        call(&["run", "--until", "up", &format!("echo up; {script}")]);
        let state = call(&["wait", "--timeout", "3"])["state"].clone();
        call(&["stop"]);
        state
    });
    call(&["kill"]);
    assert_eq!(results, ["waiting_input", "waiting_input", "running", "running", "running", "waiting_input"]);
}
