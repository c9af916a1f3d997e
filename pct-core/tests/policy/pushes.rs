//! The git guard's reading of a command.

use std::path::Path;

use pct_core::policy::{Syntax, find_pushes};

use crate::machine::{Machine, PROJECT};

/// What the pushes of a script may do.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Risk {
    None,
    Forced,
    ToMain,
    ForcedToMain,
}

/// The folder `src` is always on master, and any other on `branch`.
fn risks(script: &str, syntax: Syntax, branch: &str) -> Risk {
    let branch = |dir: &Path| Some(if dir.ends_with("src") { "master" } else { branch }.into());
    let pushes = find_pushes(script, syntax, PROJECT.as_ref(), &Machine, branch).unwrap();
    let is_forced = pushes.iter().any(|push| push.forced_by.is_some());
    let goes_to_main = pushes.iter().any(|push| push.to_main.is_some());
    match (is_forced, goes_to_main) {
        (false, false) => Risk::None,
        (true, false) => Risk::Forced,
        (false, true) => Risk::ToMain,
        (true, true) => Risk::ForcedToMain,
    }
}

#[track_caller]
fn assert_risks(branch: &str, wanted: Risk, scripts: &[&str]) {
    let wrong: Vec<_> = scripts.iter().filter(|script| risks(script, Syntax::Bash, branch) != wanted).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn a_forced_push_is_found_in_every_form() {
    let scripts = [
        "git push -f",
        "git push -quf origin topic",
        "git push origin topic --force",
        "git push --force-with-lease",
        "git push --force-with-lease=topic:abc origin topic",
        "git push --force-w",
        "git push origin +HEAD:topic",
        "git push -on -f",
        "git push -n --no-dry-run -f",
        "true && git -C . -c a=b push -f",
        "A=1 sudo -u me timeout 9 /usr/bin/git push -f",
        "bash -lc 'git pu\"\"sh -f'",
        "echo $(git push -f) | cat",
        "for r in a b; do git push -f $r; done",
        "flags=--force; git push $flags",
        "git push -f\necho 'open",
    ];
    assert_risks("topic", Risk::Forced, &scripts);
    assert_risks("topic", Risk::ForcedToMain, &["git push --mirror", "git push origin +main"]);
}

#[test]
fn a_push_to_main_is_found_in_every_form() {
    let scripts = [
        "git push origin main",
        "git push -u origin master",
        "git push origin topic HEAD:main",
        "git push origin topic:refs/heads/main",
        "git push origin HEAD:heads/main",
        "git push origin 'refs/heads/*:refs/heads/*'",
        "git push origin :",
        "git push origin :main",
        "git push origin --delete main",
        "git push --all",
        "git push -o ci.skip origin main",
        "git -C src push",
        "cd src && git push origin HEAD",
        "git checkout main && git merge topic && git push",
        "git switch -q master; git push",
        "git branch -M main && git push -u origin HEAD",
        "b=main; git push origin $b",
    ];
    assert_risks("topic", Risk::ToMain, &scripts);
    let from_main = [
        "git push",
        "git push origin",
        "git push -u origin @",
        "git push --follow-tags",
        "git push origin \"$(git branch --show-current)\"",
        "git checkout README.md && git push",
        "git checkout topic -- src && git push",
        "git push; git checkout -b topic",
    ];
    assert_risks("main", Risk::ToMain, &from_main);
}

#[test]
fn other_pushes_and_mere_mentions_are_left_alone() {
    let scripts = [
        "git push origin topic",
        "git push origin main:topic",
        "git push origin HEAD:feature/main maintenance",
        "git push main topic",
        "git push origin --delete topic",
        "git push --tags",
        "git push --dry-run --force origin main",
        "git push -fn",
        "git push -o -f --force-if-includes origin topic",
        "git push --help",
        "git checkout -b topic && git push -u origin HEAD",
        "git switch topic && git push",
        "git stash push -f",
        "git commit -m 'git push -f'",
        "echo git push -f # git push",
        "cat > notes <<E\ngit push -f\nE",
    ];
    assert_risks("main", Risk::None, &scripts);
    assert_risks("topic", Risk::None, &["git push", "(cd src); git push", "git push origin HEAD"]);
}

#[test]
fn pushes_are_found_in_other_shells() {
    assert_eq!(risks("true; and git push -f", Syntax::OtherUnix, "topic"), Risk::Forced);
    assert_eq!(risks(r"cd .\src; & git.exe push", Syntax::PowerShell, "topic"), Risk::ToMain);
    assert_eq!(risks("git add . && git push -f origin main", Syntax::Cmd, "topic"), Risk::ForcedToMain);
}

#[test]
fn the_branch_is_asked_for_only_when_it_matters() {
    let unasked = |_: &Path| -> Option<String> { panic!("asked for the branch") };
    let pushes =
        find_pushes("git status; git push -qf origin HEAD:main", Syntax::Bash, PROJECT.as_ref(), &Machine, unasked);
    let [push] = &pushes.unwrap()[..] else { panic!("not one push") };
    assert_eq!(push.command, "git push -qf origin HEAD:main");
    assert_eq!(push.forced_by.as_deref(), Some("-qf"));
    assert_eq!(push.to_main.as_deref(), Some("main"));
}
