//! What real programs wrote to a terminal of 120x40.

use pct_core::Size;
use pct_core::output::Reader;
use pct_core::redact::Secrets;

use crate::streams::text_of;

#[track_caller]
fn replays_as(recording: &[u8], lines: &[&str]) {
    let text = lines.join("\n") + "\n";
    for len in [1, 7, recording.len()] {
        assert_eq!(text_of(Size::default(), recording.chunks(len)), text);
    }
}

#[test]
fn cargo_build_loses_its_progress_bar() {
    replays_as(
        include_bytes!("recordings/cargo.raw"),
        &[
            "   Compiling itoa v1.0.19",
            "   Compiling demo v0.1.0 (/src/demo)",
            "warning: unused variable: `unused`",
            " --> src/main.rs:1:17",
            "  |",
            "1 | fn main() { let unused = 1; }",
            "  |                 ^^^^^^ help: if this is intentional, prefix it with an underscore: `_unused`",
            "  |",
            "  = note: `#[warn(unused_variables)]` (part of `#[warn(unused)]`) on by default",
            "",
            "warning: `demo` (bin \"demo\") generated 1 warning (run `cargo fix --bin \"demo\" -p demo` to apply 1 suggestion)",
            "    Finished `dev` profile [unoptimized + debuginfo] target(s) in 0.29s",
        ],
    );
}

#[test]
fn vite_clears_the_screen_and_leaves_no_gap() {
    replays_as(
        include_bytes!("recordings/vite.raw"),
        &[
            "",
            "  VITE v8.4.6  ready in 279 ms",
            "",
            "  ➜  Local:   http://127.0.0.1:5173/",
            "  ➜  press h + enter to show help",
            "7:55:58 PM [vite] vite.config.js changed, restarting server...",
            "7:55:58 PM [vite] server restarted.",
        ],
    );
}

#[test]
fn pip_download_keeps_its_full_bar() {
    replays_as(
        include_bytes!("recordings/pip.raw"),
        &[
            "Collecting pygments",
            "  Downloading pygments-2.21.1-py3-none-any.whl (1.3 MB)",
            &format!("     {} 1.3/1.3 MB 315.2 MB/s eta 0:00:00", "━".repeat(40)),
            "Saved ./wheels/pygments-2.21.1-py3-none-any.whl",
            "Successfully downloaded pygments",
        ],
    );
}

#[test]
fn npm_install_loses_its_spinner() {
    replays_as(include_bytes!("recordings/npm.raw"), &["", "added 1 package in 543ms"]);
}

#[test]
fn git_clone_keeps_each_counters_last_value() {
    replays_as(
        include_bytes!("recordings/git-clone.raw"),
        &[
            "Cloning into 'copy'...",
            "remote: Enumerating objects: 14, done.",
            "remote: Counting objects: 100% (14/14), done.",
            "remote: Compressing objects: 100% (14/14), done.",
            "remote: Total 14 (delta 11), reused 0 (delta 0), pack-reused 0 (from 0)",
            "Receiving objects: 100% (14/14), 856 bytes | 142.00 KiB/s, done.",
            "Resolving deltas: 100% (11/11), done.",
        ],
    );
}

#[test]
fn apt_install_loses_its_status_bar() {
    replays_as(
        include_bytes!("recordings/apt.raw"),
        &[
            "Reading package lists... Done",
            "Building dependency tree... Done",
            "Reading state information... Done",
            "The following NEW packages will be installed:",
            "  hello",
            "0 upgraded, 1 newly installed, 0 to remove and 161 not upgraded.",
            "Need to get 53.1 kB of archives.",
            "After this operation, 284 kB of additional disk space will be used.",
            "Get:1 http://mirror.example/debian bookworm/main amd64 hello amd64 2.10-3 [53.1 kB]",
            "Fetched 53.1 kB in 0s (3702 kB/s)",
            "debconf: delaying package configuration, since apt-utils is not installed",
            "Selecting previously unselected package hello.",
            "(Reading database ... 117317 files and directories currently installed.)",
            "Preparing to unpack .../hello_2.10-3_amd64.deb ...",
            "Unpacking hello (2.10-3) ...",
            "Setting up hello (2.10-3) ...",
            "Processing triggers for man-db (2.11.2-2) ...",
        ],
    );
}

#[test]
fn apt_install_streams_while_its_status_bar_is_up() {
    let mut reader = Reader::new(Size::default(), Some(Secrets::default()));
    let mut out = String::new();
    let recording = str::from_utf8(include_bytes!("recordings/apt.raw")).unwrap();
    reader.feed(recording.split("Processing triggers").next().unwrap().as_bytes(), &mut out);
    reader.release(&mut out);
    assert!(out.contains("Unpacking hello"), "{out}");
    assert!(!out.contains("Progress:"), "{out}");
}

#[test]
fn python_shows_edited_and_recalled_lines_as_they_were_entered() {
    let wrapped = format!(">>> \"{}\"[:4]", "ab".repeat(70));
    replays_as(
        include_bytes!("recordings/python.raw"),
        &[">>> print(6 * 7)", "42", &wrapped, "'abab'", ">>> print(6 * 7)", "42", ">>> "],
    );
}

#[test]
fn node_loses_its_previews() {
    replays_as(
        include_bytes!("recordings/node.raw"),
        &[
            "Welcome to Node.js v20.20.2.",
            "Type \".help\" for more information.",
            "> 6 * 7",
            "42",
            "> Math.max(1, 2)",
            "2",
            "> ",
        ],
    );
}
