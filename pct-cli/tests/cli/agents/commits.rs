//! `--commit` and `--push`.

use serde_json::json;

use crate::lab::{Lab, has, refused, text};

const COMMITTED: &str = "git show --name-status --format=";

/// A repository with the files `long`, `staged` and `old`, on the branch topic.
fn project() -> Lab {
    let lab = Lab::new();
    lab.repo_with_remote();
    lab.sh("git switch -q topic; seq 30 > long; echo a > staged; echo b > old; git add .; git commit -qm files");
    lab
}

#[test]
#[ignore = "needs git"]
fn a_commit_holds_the_runs_changes_and_earlier_work_stays_as_it_was() {
    let lab = project();
    lab.sh("echo draft > draft; echo mine >> staged; git add staged; echo mine >> long");
    lab.agent("rm old; echo new > '*'; mkdir src; echo more > 'src/新 file'; echo 0 | cat - long > ~/t; cp ~/t long");
    let report = has(lab.auto(&["--commit"]), json!({ "success": true, "leftOut": [], "pushed": false }));
    assert_eq!(lab.sh("git log -1 --format='%H %s'"), format!("{} fix it\n", text(&report["commit"])));
    lab.sh("git config core.quotePath false");
    assert_eq!(lab.sh(COMMITTED), "A\t*\nM\tlong\nD\told\nA\tsrc/新 file\n");
    assert_eq!(lab.sh("git show HEAD:long"), lab.sh("seq 0 30"));
    assert_eq!(lab.sh("git status --porcelain; tail -n 1 long"), " M long\nM  staged\n?? draft\nmine\n");
}

#[test]
#[ignore = "needs git"]
fn what_cannot_be_told_from_earlier_work_is_left_out_and_then_nothing_is_pushed() {
    for (earlier, change, left_out) in [
        ("echo mine >> long", "echo agent >> long", "long"),
        ("echo mine > draft", "echo agent >> draft", "draft"),
        ("echo mine > draft", "cp draft copy", "copy"),
        ("seq 50 60 > draft", "mv draft moved; echo agent >> moved", "moved"),
        ("echo .env > .git/info/exclude; echo mine > .env", "echo .pct-* > .git/info/exclude", ".env"),
    ] {
        let lab = project();
        lab.sh(earlier);
        lab.agent(&format!("{change}; echo done > feature"));
        let remote = lab.remote_refs();
        has(lab.auto(&["--push"]), json!({ "leftOut": [left_out], "pushed": false, "exit": 1 }));
        assert_eq!((lab.sh(COMMITTED), lab.remote_refs()), ("A\tfeature\n".into(), remote));
    }
}

#[test]
#[ignore = "needs git"]
fn nothing_is_committed_after_a_failure_a_refusing_hook_or_no_change() {
    let lab = project();
    let head = lab.sh("git rev-parse HEAD");
    lab.agent("[ $n = 3 ] || echo $n > made-$n");
    has(lab.auto(&["--push", "--max-retries", "1", "--verify", "false"]), json!({ "success": false, "commit": null }));
    lab.write(".git/hooks/pre-commit", "#!/bin/sh\necho lint failed; exit 1\n");
    has(lab.auto(&["--push"]), json!({ "success": false, "phase": "commit", "errorLines": ["lint failed"] }));
    has(lab.auto(&["--commit"]), json!({ "success": true, "notes": ["there was nothing to commit"] }));
    assert_eq!(lab.sh("git rev-parse HEAD; git status --porcelain"), format!("{head}?? made-1\n?? made-2\n"));
}

#[test]
#[ignore = "needs git"]
fn a_push_goes_to_the_current_branch_and_to_main_only_with_consent() {
    let lab = project();
    lab.agent("echo $n > made");
    let is_pushed = |branch| lab.sh(&format!("git -C ../remote rev-parse {branch}")) == lab.sh("git rev-parse HEAD");
    lab.sh("git switch -qc fresh");
    has(lab.auto(&["--push", "--message", "Add it"]), json!({ "success": true, "pushed": true }));
    assert!(is_pushed("fresh"));
    assert_eq!(lab.sh("git log -1 --format=%B @{upstream}"), "Add it\n\n");
    lab.sh("git switch -q main");
    assert_eq!(has(lab.auto(&["--push"]), json!({ "pushed": false, "exit": 1 }))["error"]["code"], "denied");
    assert!(!is_pushed("main"));
    has(lab.auto(&["--push", "--allow", "push-main"]), json!({ "pushed": true, "exit": 0 }));
    assert!(is_pushed("main"));
}

#[test]
#[ignore = "needs git"]
fn earlier_work_that_the_agent_committed_by_itself_is_named_and_not_pushed() {
    let lab = project();
    lab.write("draft", "mine");
    lab.agent("echo done > feature; git add -A; git commit -qm everything");
    let remote = lab.remote_refs();
    let report = has(lab.auto(&["--push"]), json!({ "pushed": false, "exit": 1 }));
    assert_eq!(report["notes"][0], "the agent itself committed earlier work: draft");
    assert_eq!(lab.remote_refs(), remote);
}

#[test]
#[ignore = "needs git"]
fn a_persons_unfinished_merge_is_never_concluded() {
    let lab = project();
    lab.sh("git switch -q main; git merge -q --no-ff --no-commit topic");
    lab.agent("true");
    refused("busy", lab.auto(&["--commit"]));
    assert!(lab.calls().is_empty());
}

#[test]
#[ignore = "needs git"]
fn a_first_commit_and_one_in_a_worktree_work_too() {
    let lab = Lab::new();
    lab.sh("git init -q -b main");
    lab.agent("echo $n > made-$n");
    has(lab.auto(&["--commit"]), json!({ "success": true }));
    lab.sh("git worktree add -q ../tree");
    has(lab.auto(&["--commit", "--project", "../tree"]), json!({ "success": true }));
    assert_eq!(
        lab.sh("git ls-files; git status -s; cd ../tree; git ls-files; git status -s"),
        "made-1\nmade-1\nmade-2\n"
    );
}
