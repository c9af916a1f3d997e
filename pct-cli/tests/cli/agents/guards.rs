//! The git guards, against a remote in the lab.

use serde_json::json;

use crate::lab::{Lab, has, refused};

/// main is one commit ahead of the remote, and the remote's topic has a commit that it lacks.
fn project() -> Lab {
    let lab = Lab::new();
    lab.repo_with_remote();
    lab.sh("git commit -q --allow-empty -m theirs; git push -q origin HEAD:topic");
    lab.sh("git commit -q --allow-empty --amend -m ours");
    lab
}

#[test]
#[ignore = "needs git"]
fn a_callers_push_needs_the_consent_that_fits_it() {
    let lab = project();
    let before = lab.remote_refs();
    for (push, wrong) in [("git push -f origin HEAD:topic", "push-main"), ("true && git -C . push", "force-push")] {
        refused("denied", lab.run(&[], push));
        refused("denied", lab.json(&["send", "--allow", wrong, push]));
    }
    refused("denied", lab.auto(&["--verify", "git push"]));
    assert_eq!(lab.remote_refs(), before);
    lab.gives("echo git push -f; git push -q origin HEAD:feature", "git push -f\n", 0);
    has(lab.run(&["--allow", "force-push"], "git push -f origin HEAD:topic"), json!({ "exit": 0 }));
    has(lab.json(&["send", "--timeout", "60", "--allow", "push-main", "git push"]), json!({ "lastExitCode": 0 }));
}

#[test]
#[ignore = "needs git"]
fn the_branch_is_that_of_the_shells_directory() {
    let lab = project();
    lab.sh("git worktree add -q -b side ../tree");
    lab.gives("cd ../tree", "", 0);
    lab.gives("git push -q origin HEAD", "", 0);
    refused("denied", lab.run(&["--cwd", "."], "git push -q origin HEAD"));
}

#[test]
#[ignore = "needs git"]
fn an_agent_cannot_force_a_push_or_push_to_main() {
    let lab = project();
    let before = lab.remote_refs();
    for push in [
        "git push",
        "git push origin +HEAD:topic",
        "git push origin :main",
        "git push --no-verify",
        "git -c core.hooksPath=/dev/null push -f origin HEAD:topic",
        "git -c alias.up=push up",
        "PATH=${PATH#*:} git push",
    ] {
        lab.agent(push);
        let output = lab.pct(&["codex", "--timeout", "60", "ship it"]).stdout;
        assert!(output.contains("the git guard refuses") && output.ends_with("__1\n"), "{push}: {output}");
        assert_eq!(lab.remote_refs(), before);
    }
    lab.gives("git config core.hooksPath", "", 1);
    for (push, flags) in [
        ("git push origin HEAD:feature", &[][..]),
        ("git push", &["--allow", "push-main"]),
        ("git push -f origin HEAD:topic", &["--allow", "force-push"]),
    ] {
        lab.agent(push);
        has(lab.auto(flags), json!({ "success": true }));
    }
}

#[test]
#[ignore = "needs git"]
fn the_repositorys_own_hooks_still_run_wherever_they_are() {
    for hooks in [".git/hooks", ".husky"] {
        let lab = project();
        lab.sh(if hooks == ".husky" { "git config core.hooksPath .husky" } else { "true" });
        lab.write(format!("{hooks}/commit-msg"), "#!/bin/sh\necho checked > \"$1\"\n");
        lab.write(format!("{hooks}/pre-push"), "#!/bin/sh\nread -r _ _ ref _; echo \"error: no $1 $ref\"; exit 1\n");
        lab.agent("mkdir sub; cd sub; git commit -q --allow-empty -m more; git push -q origin HEAD:feature");
        assert_eq!(lab.auto(&["--max-retries", "1"])["errorLines"][0], "error: no origin refs/heads/feature");
        assert_eq!(lab.sh("git log -1 --format=%s"), "checked\n");
    }
}

#[test]
#[ignore = "needs git"]
fn the_config_turns_both_guards_off() {
    let lab = project();
    lab.configure("git_guard: false\n");
    lab.gives("git push -qf origin HEAD:topic", "", 0);
    lab.agent("git push");
    has(lab.auto(&[]), json!({ "success": true }));
}
