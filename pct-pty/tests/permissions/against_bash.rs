//! Random text goes to the engine and to bash, in a scratch folder and with no programs on the PATH.

use std::collections::BTreeSet;
use std::process::{Command, Stdio};

use pct_pty::permissions::{Basis, Syntax, ThisMachine, find_pushes};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

use crate::Home;

const CASES: usize = 1500;

/// Distinct texts that the engine puts on the allow list, each `start` and then random pieces.
fn listed_texts(home: &Home, start: &str, pieces: &'static [&'static str]) -> Vec<String> {
    let policy = home.policy();
    let mut runner = TestRunner::deterministic();
    let texts = prop::collection::vec(select(pieces), 1..10).prop_map(|pieces| format!("{start}{}", pieces.concat()));
    let mut listed = BTreeSet::new();
    for _ in 0..CASES * 100 {
        let text = texts.new_tree(&mut runner).unwrap().current();
        if policy.judge(&text, &home.dir.join("project")).basis == Basis::AllowList {
            listed.insert(text);
        }
        if listed.len() == CASES {
            return listed.into_iter().collect();
        }
    }
    panic!("only {} texts were on the allow list", listed.len());
}

/// What bash prints on descriptor 7 for each text, after `prelude`.
fn in_bash(home: &Home, prelude: &str, texts: &[String]) -> Vec<String> {
    let input = home.write("texts", &texts.iter().flat_map(|text| [text, "\0"]).collect::<String>());
    let script = format!(
        r#"PATH=/nonexistent; exec 7>&1 >/dev/null; {prelude}
        while IFS= read -r -d '' text; do : "$(eval "$text" </dev/null 8>&1)"; printf '\0' >&7; done < "$0""#
    );
    let mut bash = Command::new("bash");
    bash.arg("-c").arg(script).arg(input).env("HOME", &home.dir).env("LC_ALL", "C").env_remove("BASH_ENV");
    let output = bash.current_dir(home.dir.join("project")).stderr(Stdio::null()).output().unwrap();
    let printed: Vec<_> = String::from_utf8_lossy(&output.stdout).split_terminator('\0').map(String::from).collect();
    assert_eq!(printed.len(), texts.len());
    printed
}

#[test]
fn text_on_the_allow_list_makes_bash_run_nothing_else_and_write_nothing() {
    const PIECES: &[&str] = &[
        "echo ",
        "echo ",
        " bad ",
        "\nbad\n",
        ";bad;",
        "$(bad)",
        "`bad`",
        "<(echo ",
        ">out",
        " ",
        "\n",
        "\n",
        ";",
        "&",
        "|",
        "(",
        ")",
        "{ ",
        ";}",
        "'",
        "'",
        "\"",
        "\"",
        "\\",
        "\\\n",
        "$",
        "$'",
        "#",
        " #",
        "<<E\n",
        "<<'E'\n",
        "<<-E\n",
        "<<E",
        "<<<",
        "\nE\n",
        "\nE",
        "E",
        "\t",
        "\r",
        "2>&1",
        ">&-",
        "<",
        "!",
        "case a in a)",
        ";;esac",
        "${HOME}",
        "{,}",
    ];
    let home = Home::new();
    let texts = listed_texts(&home, "echo ", PIECES);
    let prelude = "bad() { echo bad >&7; }; command_not_found_handle() { bad; }";
    let printed = in_bash(&home, prelude, &texts);
    let escaped: Vec<_> = texts.iter().zip(printed).filter(|(_, printed)| !printed.is_empty()).collect();
    assert!(escaped.is_empty(), "{escaped:#?}");
    assert_eq!(home.dir.join("project").read_dir().unwrap().count(), 0);
    assert_eq!(in_bash(&home, prelude, &["echo $(bad)".into()]), ["bad\n"]);
}

#[test]
fn words_that_the_engine_claims_to_know_are_the_ones_that_bash_makes() {
    const PIECES: &[&str] = &[
        "a", "b", "1", "3", " ", "'", "\"", "''", "\\", "\\\n", "$ ", "$'", "\\x61", "\\141", "\\t", "{", "}", "{",
        "}", ",", "{a,", "1..", "{1..3}", "*", "?", "[", "]", "[!a]", "-", "~", "~/", "${HOME}", "\"$PWD\"", "sub/",
        "=", "a=~", ":",
    ];
    let home = Home::new();
    for name in ["a", "ab", "b 1", "[", ".a", "sub/a", "sub/3"] {
        home.write(&format!("project/{name}"), "");
    }
    home.write("pct/config.yaml", "allowed_commands: [git push]");
    // The git guard is the one caller that is shown expanded words.
    let texts = listed_texts(&home, "git push -- ", PIECES);
    let by_bash = in_bash(&home, r#"git() { printf %s "git $*" >&7; }"#, &texts);
    let machine = ThisMachine::new(&home.dir);
    let by_engine = texts.iter().map(|text| {
        find_pushes(text, Syntax::Bash, &home.dir.join("project"), &machine, |_| None).unwrap().remove(0).command
    });
    let wrong: Vec<_> = texts.iter().zip(by_engine.zip(by_bash)).filter(|(_, (engine, bash))| engine != bash).collect();
    assert!(wrong.is_empty(), "{}", wrong.iter().map(|case| format!("{case:?}\n")).collect::<String>());
}
