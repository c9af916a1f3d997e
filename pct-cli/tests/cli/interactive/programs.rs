//! Real programs that ask, beside real programs that only pause.

use serde_json::{Value, json};

use super::questions::assert_keeps_running;
use crate::fixture::PAUSE;
use crate::sshd::{HOST, Sshd};
use crate::support::{Fixture, assert_fields, eventually, text};

/// A fixture whose project has the packages that `.ci/run corpus` installs.
fn node_fixture() -> Fixture {
    let fixture = Fixture::new();
    let packages = std::env::var("NODE_PACKAGES").expect("NODE_PACKAGES names a node_modules folder");
    // Tools keep their caches in node_modules, so the project gets a folder of its own.
    fixture.sh(&format!("mkdir node_modules; ln -s '{packages}'/* '{packages}/.bin' node_modules"));
    fixture.write("package.json", r#"{ "type": "module" }"#);
    fixture
}

/// Starts `script`, and checks that it waits for input once it has printed `shown`.
#[track_caller]
fn assert_asks_after(fixture: &Fixture, script: &str, shown: &str) -> Value {
    assert_fields(fixture.run(&["--ignore-questions", "--until", shown], script), json!({ "matched": true }));
    assert_fields(fixture.json(&["wait", "--timeout", "60"]), json!({ "state": "waiting_input", "exit": 123 }))
}

/// Sends input, and checks that the command then succeeds with `shown` in its output.
#[track_caller]
fn answer_and_expect(fixture: &Fixture, verb: &str, words: &[&str], shown: &str) {
    fixture.json(&[&[verb], words].concat());
    let result = assert_fields(fixture.json(&["wait", "--ignore-questions"]), json!({ "exitCode": 0 }));
    assert!(text(&result["output"]).contains(shown), "{result}");
}

#[test]
#[ignore = "needs node and the packages that `.ci/run corpus` installs"]
fn the_menus_and_prompts_of_clack_and_inquirer_are_questions() {
    let fixture = node_fixture();
    for (library, call) in [
        ("@clack/prompts", "select({ message: 'Pick', options: [{ value: 'one' }, { value: 'two' }] })"),
        ("@inquirer/prompts", "select({ message: 'Pick', choices: ['one', 'two'] })"),
    ] {
        fixture.write("menu.js", &format!("import {{ select }} from '{library}'; console.log('got', await {call})"));
        assert_asks_after(&fixture, "node menu.js", "Pick");
        answer_and_expect(&fixture, "key", &["Down", "Enter"], "got two");
        let question = "password({ message: 'Secret' })";
        fixture.write(
            "ask.js",
            &format!("import {{ password }} from '{library}'; console.log((await {question}).length)"),
        );
        assert_asks_after(&fixture, "node ask.js", "Secret");
        answer_and_expect(&fixture, "type", &["hunter2"], "7\n");
    }
    assert_asks_after(&fixture, "node_modules/.bin/create-vite app", "Select a framework");
}

#[test]
#[ignore = "needs node and the packages that `.ci/run corpus` installs"]
fn a_spinner_and_a_dev_server_are_no_questions() {
    let fixture = node_fixture();
    fixture.write(
        "spin.js",
        "import { spinner } from '@clack/prompts'; spinner().start('up'); setInterval(() => {}, 1e6)",
    );
    for (script, ready) in [("node spin.js", "up"), ("node_modules/.bin/vite --host 127.0.0.1 --port 0", "show help")] {
        assert_fields(fixture.run(&["--until", ready], script), json!({ "matched": true }));
        assert_fields(fixture.json(&["wait", "--timeout", "3"]), json!({ "state": "running" }));
        fixture.json(&["stop"]);
    }
}

#[test]
#[ignore = "needs node and the packages that `.ci/run corpus` installs"]
fn a_watch_mode_is_a_question_only_once_its_tests_are_over() {
    let fixture = node_fixture();
    let slow = "import { test } from 'vitest'; test('slow', () => new Promise(done => setTimeout(done, 4000)), 60000)";
    fixture.write("slow.test.js", slow);
    let result = assert_fields(
        fixture.run(&["--timeout", "80"], "node_modules/.bin/vitest"),
        json!({ "state": "waiting_input" }),
    );
    assert!(text(&result["output"]).contains("Waiting for file changes"), "{result}");
    assert_fields(fixture.answer("key", &["q"]), json!({ "exitCode": 0 }));
}

#[test]
#[ignore = "needs node and the packages that `.ci/run corpus` installs"]
fn a_dev_server_that_is_stopped_in_the_background_is_noted() {
    let fixture = node_fixture();
    let mut notes = fixture.run(&[], "node_modules/.bin/vite --host 127.0.0.1 --port 0 & pid=$!")["notes"].take();
    eventually("a result has the note", || {
        if notes == json!([]) {
            notes = fixture.run(&[], "true")["notes"].take();
        }
        notes != json!([])
    });
    assert!(text(&notes[0]).contains("vite"), "{notes}");
    assert!(text(&notes[0]).contains("is stopped, because"), "{notes}");
    // What the note advises works.
    let script = format!("node_modules/.bin/vite --host 127.0.0.1 --port 0 --bypass-lock </dev/null & {PAUSE}");
    assert_fields(fixture.run(&["--until", "Local:"], &script), json!({ "matched": true, "notes": [] }));
}

#[test]
#[ignore = "needs git and ssh-keygen"]
fn a_hunk_and_a_passphrase_are_questions() {
    let fixture = Fixture::new();
    fixture.repo(".");
    fixture.sh("echo one >file; git add file; git commit -qm file; echo two >file");
    assert_asks_after(&fixture, "git add -p", "Stage this hunk");
    answer_and_expect(&fixture, "type", &["y"], "");
    fixture.assert_output("git diff --cached --name-only", "file\n", 0);
    fixture.sh("ssh-keygen -q -t ed25519 -N hunter2 -f key");
    assert_asks_after(&fixture, "ssh-keygen -y -f key", "passphrase");
    answer_and_expect(&fixture, "type", &["hunter2"], "ssh-ed25519");
}

/// Checks that pct tells a pause from a question behind `relay`, which runs its last argument on a terminal of its own.
#[track_caller]
fn relays_pauses_and_questions(fixture: &Fixture, relay: &str, pause: &str, question: &str) {
    fixture.start_running(&format!("{relay} 'echo up; printf \"{pause}\"; sleep 600'"));
    assert_keeps_running(fixture);
    fixture.json(&["stop"]);
    assert_asks_after(fixture, &format!("{relay} 'printf \"{question}\"; read name; echo got $name'"), "name");
    answer_and_expect(fixture, "type", &["demo"], "got demo");
}

#[test]
#[ignore = "needs root, script and sudo"]
fn behind_a_local_relay_the_inner_terminal_decides() {
    let fixture = Fixture::new();
    fixture.write(
        "twice",
        "#!/bin/sh\nexport TEXT=\"$1\"; exec script -qec 'script -qec \"$TEXT\" /dev/null' /dev/null\n",
    );
    for relay in ["script -qe /dev/null -c", "./twice", "sudo sh -c"] {
        relays_pauses_and_questions(&fixture, relay, "Status: ", r"Type a name\\n");
    }
}

#[test]
#[ignore = "needs root, apt and dpkg"]
fn a_pause_in_apt_is_no_question_and_a_packages_question_is_one() {
    let fixture = Fixture::new();
    let control = "Package: pause\nVersion: 1\nArchitecture: all\nMaintainer: none\nDescription: x\n";
    fixture.write("package/DEBIAN/control", control);
    let pause = format!("until [ -e {}/resume ]; do sleep 0.02; done", fixture.home.display());
    let postinst = format!("#!/bin/sh\nprintf 'up: '; {pause}; echo 'Type a name'; read name\n");
    fixture.write("package/DEBIAN/postinst", &postinst);
    // apt and dpkg get a root, a database and settings of their own, so the machine's packages are not touched.
    let root = fixture.dir.join("root");
    let root = root.display();
    fixture.sh("chmod -R go=rX package; dpkg-deb -b package pause.deb");
    fixture.sh("mkdir -p root/{etc/apt/{apt.conf,preferences}.d,var/log/apt}");
    fixture.sh("mkdir -p root/var/{lib/{dpkg,apt/lists/partial},cache/apt/archives/partial}");
    fixture.sh("touch root/var/lib/dpkg/status");
    let settings = format!(
        "Dir \"{root}\"; Dir::State::status \"{root}/var/lib/dpkg/status\"; APT::Sandbox::User root;
         DPkg::Options {{ \"--root={root}\"; \"--log={root}/log\"; \"--force-script-chrootless\"; }};\n"
    );
    fixture.write("apt.conf", &settings);
    assert_fields(
        fixture.run(&["--until", "up: "], "APT_CONFIG=$PWD/apt.conf apt-get install -y ./pause.deb"),
        json!({ "matched": true }),
    );
    assert_keeps_running(&fixture);
    fixture.resume();
    assert_fields(fixture.json(&["wait"]), json!({ "state": "waiting_input" }));
    answer_and_expect(&fixture, "type", &["demo"], "Type a name");
}

#[test]
#[ignore = "needs sshd"]
fn behind_ssh_only_a_line_that_ends_like_a_prompt_is_a_question() {
    let fixture = Fixture::new();
    let _sshd = Sshd::start(&fixture);
    relays_pauses_and_questions(&fixture, &format!("ssh -t {HOST}"), "Generating files...", "Your name: ");
    // With no terminal over there, ssh still reads this one. `cat` ends when ssh does.
    fixture.start_running(&format!("ssh {HOST} 'echo up; printf Generating...; cat'"));
    assert_keeps_running(&fixture);
    fixture.json(&["stop"]);
    fixture.write(fixture.home.join("theme"), "PS1='demo git:(main) ✗ '\n");
    assert_fields(
        fixture.run(&[], &format!("ssh -t {HOST} bash --rcfile ~/theme")),
        json!({ "prompt": "demo git:(main) ✗ " }),
    );
    assert_fields(fixture.run(&["--inside", "--subshell"], "x=1; exit 4"), json!({ "exitCode": 4 }));
    assert_fields(fixture.run(&["--inside"], "echo ${x-unset}"), json!({ "output": "unset\n" }));
}
