//! Real programs that ask, beside real programs that only pause.

use serde_json::{Value, json};

use super::questions::stays_running;
use crate::lab::{GATE, Lab, eventually, has, text};
use crate::sshd::{HOST, Sshd};

/// A lab whose project has the packages that `.ci/run corpus` installs.
fn node_lab() -> Lab {
    let lab = Lab::new();
    let packages = std::env::var("NODE_PACKAGES").expect("NODE_PACKAGES names a node_modules folder");
    // Tools keep their caches in node_modules, so the project gets a folder of its own.
    lab.sh(&format!("mkdir node_modules; ln -s '{packages}'/* '{packages}/.bin' node_modules"));
    lab.write("package.json", r#"{ "type": "module" }"#);
    lab
}

#[track_caller]
fn asks(lab: &Lab, script: &str, shown: &str) -> Value {
    has(lab.run(&["--ignore-questions", "--until", shown], script), json!({ "matched": true }));
    has(lab.json(&["wait", "--timeout", "60"]), json!({ "state": "waiting_input", "exit": 123 }))
}

#[track_caller]
fn answered(lab: &Lab, verb: &str, words: &[&str], shown: &str) {
    lab.json(&[&[verb], words].concat());
    let result = has(lab.json(&["wait", "--ignore-questions"]), json!({ "exitCode": 0 }));
    assert!(text(&result["output"]).contains(shown), "{result}");
}

#[test]
#[ignore = "needs node and the packages that `.ci/run corpus` installs"]
fn the_menus_and_prompts_of_clack_and_inquirer_are_questions() {
    let lab = node_lab();
    for (library, call) in [
        ("@clack/prompts", "select({ message: 'Pick', options: [{ value: 'one' }, { value: 'two' }] })"),
        ("@inquirer/prompts", "select({ message: 'Pick', choices: ['one', 'two'] })"),
    ] {
        lab.write("menu.js", &format!("import {{ select }} from '{library}'; console.log('got', await {call})"));
        asks(&lab, "node menu.js", "Pick");
        answered(&lab, "key", &["Down", "Enter"], "got two");
        let question = "password({ message: 'Secret' })";
        lab.write("ask.js", &format!("import {{ password }} from '{library}'; console.log((await {question}).length)"));
        asks(&lab, "node ask.js", "Secret");
        answered(&lab, "type", &["hunter2"], "7\n");
    }
    asks(&lab, "node_modules/.bin/create-vite app", "Select a framework");
}

#[test]
#[ignore = "needs node and the packages that `.ci/run corpus` installs"]
fn a_spinner_and_a_dev_server_are_no_questions() {
    let lab = node_lab();
    lab.write("spin.js", "import { spinner } from '@clack/prompts'; spinner().start('up'); setInterval(() => {}, 1e6)");
    for (script, ready) in [("node spin.js", "up"), ("node_modules/.bin/vite --host 127.0.0.1 --port 0", "show help")] {
        has(lab.run(&["--until", ready], script), json!({ "matched": true }));
        has(lab.json(&["wait", "--timeout", "3"]), json!({ "state": "running" }));
        lab.json(&["stop"]);
    }
}

#[test]
#[ignore = "needs node and the packages that `.ci/run corpus` installs"]
fn a_watch_mode_is_a_question_only_once_its_tests_are_over() {
    let lab = node_lab();
    let slow = "import { test } from 'vitest'; test('slow', () => new Promise(done => setTimeout(done, 4000)), 60000)";
    lab.write("slow.test.js", slow);
    let result = has(lab.run(&["--timeout", "80"], "node_modules/.bin/vitest"), json!({ "state": "waiting_input" }));
    assert!(text(&result["output"]).contains("Waiting for file changes"), "{result}");
    has(lab.answer("key", &["q"]), json!({ "exitCode": 0 }));
}

#[test]
#[ignore = "needs node and the packages that `.ci/run corpus` installs"]
fn a_dev_server_that_is_stopped_in_the_background_is_noted() {
    let lab = node_lab();
    let mut notes = lab.run(&[], "node_modules/.bin/vite --host 127.0.0.1 --port 0 & pid=$!")["notes"].take();
    eventually("a result has the note", || {
        notes = if notes == json!([]) { lab.run(&[], "true")["notes"].take() } else { notes.take() };
        notes != json!([])
    });
    assert!(text(&notes[0]).contains("vite") && text(&notes[0]).contains("is stopped, because"), "{notes}");
    // What the note advises works.
    let script = format!("node_modules/.bin/vite --host 127.0.0.1 --port 0 --bypass-lock </dev/null & {GATE}");
    has(lab.run(&["--until", "Local:"], &script), json!({ "matched": true, "notes": [] }));
}

#[test]
#[ignore = "needs git and ssh-keygen"]
fn a_hunk_and_a_passphrase_are_questions() {
    let lab = Lab::new();
    lab.repo(".");
    lab.sh("echo one >file; git add file; git commit -qm file; echo two >file");
    asks(&lab, "git add -p", "Stage this hunk");
    answered(&lab, "type", &["y"], "");
    lab.gives("git diff --cached --name-only", "file\n", 0);
    lab.sh("ssh-keygen -q -t ed25519 -N hunter2 -f key");
    asks(&lab, "ssh-keygen -y -f key", "passphrase");
    answered(&lab, "type", &["hunter2"], "ssh-ed25519");
}

/// Checks a program that runs the script which is its last argument behind a terminal of its own.
#[track_caller]
fn relays_pauses_and_questions(lab: &Lab, relay: &str, pause: &str, question: &str) {
    lab.begin(&format!("{relay} 'echo up; printf \"{pause}\"; sleep 600'"));
    stays_running(lab);
    lab.json(&["stop"]);
    asks(lab, &format!("{relay} 'printf \"{question}\"; read name; echo got $name'"), "name");
    answered(lab, "type", &["demo"], "got demo");
}

#[test]
#[ignore = "needs root, script and sudo"]
fn behind_a_local_relay_the_inner_terminal_decides() {
    let lab = Lab::new();
    lab.write("twice", "#!/bin/sh\nexport TEXT=\"$1\"; exec script -qec 'script -qec \"$TEXT\" /dev/null' /dev/null\n");
    for relay in ["script -qe /dev/null -c", "./twice", "sudo sh -c"] {
        relays_pauses_and_questions(&lab, relay, "Status: ", r"Type a name\\n");
    }
}

#[test]
#[ignore = "needs root, apt and dpkg"]
fn a_pause_in_apt_is_no_question_and_a_packages_question_is_one() {
    let lab = Lab::new();
    lab.write(
        "package/DEBIAN/control",
        "Package: pause\nVersion: 1\nArchitecture: all\nMaintainer: none\nDescription: x\n",
    );
    let pause = format!("until [ -e {}/gate ]; do sleep 0.02; done", lab.home.display());
    lab.write(
        "package/DEBIAN/postinst",
        &format!("#!/bin/sh\nprintf 'up: '; {pause}; echo 'Type a name'; read name\n"),
    );
    // apt and dpkg get a root, a database and settings of their own, so the machine's packages are not touched.
    let root = lab.dir.join("root");
    let root = root.display();
    lab.sh("chmod -R go=rX package; dpkg-deb -b package pause.deb; mkdir -p root/{etc/apt/{apt.conf,preferences}.d,var/log/apt}
        mkdir -p root/var/{lib/{dpkg,apt/lists/partial},cache/apt/archives/partial}; touch root/var/lib/dpkg/status");
    let settings = format!(
        "Dir \"{root}\"; Dir::State::status \"{root}/var/lib/dpkg/status\"; APT::Sandbox::User root;
         DPkg::Options {{ \"--root={root}\"; \"--log={root}/log\"; \"--force-script-chrootless\"; }};\n"
    );
    lab.write("apt.conf", &settings);
    has(
        lab.run(&["--until", "up: "], "APT_CONFIG=$PWD/apt.conf apt-get install -y ./pause.deb"),
        json!({ "matched": true }),
    );
    stays_running(&lab);
    lab.open_gate();
    has(lab.json(&["wait"]), json!({ "state": "waiting_input" }));
    answered(&lab, "type", &["demo"], "Type a name");
}

#[test]
#[ignore = "needs sshd"]
fn behind_ssh_only_a_line_that_ends_like_a_prompt_is_a_question() {
    let lab = Lab::new();
    let _sshd = Sshd::start(&lab);
    relays_pauses_and_questions(&lab, &format!("ssh -t {HOST}"), "Generating files...", "Your name: ");
    // With no terminal over there, ssh still reads this one. `cat` ends when ssh does.
    lab.begin(&format!("ssh {HOST} 'echo up; printf Generating...; cat'"));
    stays_running(&lab);
    lab.json(&["stop"]);
    lab.write(lab.home.join("theme"), "PS1='demo git:(main) ✗ '\n");
    has(lab.run(&[], &format!("ssh -t {HOST} bash --rcfile ~/theme")), json!({ "prompt": "demo git:(main) ✗ " }));
    has(lab.run(&["--inside", "--subshell"], "x=1; exit 4"), json!({ "exitCode": 4 }));
    has(lab.run(&["--inside"], "echo ${x-unset}"), json!({ "output": "unset\n" }));
}
