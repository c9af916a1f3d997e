//! The git guards, against a remote in the fixture.

use serde_json::json;

use crate::fixture::assert_refused;
use crate::support::{Fixture, assert_fields};

/// A repository whose main is one commit ahead of the remote, and the remote's topic has a commit that it lacks.
fn project() -> Fixture {
    let fixture = Fixture::new();
    fixture.repo_with_remote();
    fixture.sh("git commit -q --allow-empty -m theirs; git push -q origin HEAD:topic");
    fixture.sh("git commit -q --allow-empty --amend -m ours");
    fixture
}

#[test]
#[ignore = "needs git"]
fn a_callers_push_needs_the_consent_that_fits_it() {
    let fixture = project();
    let before = fixture.remote_refs();
    for (push, wrong) in [("git push -f origin HEAD:topic", "push-main"), ("true && git -C . push", "force-push")] {
        assert_refused("denied", fixture.run(&[], push));
        assert_refused("denied", fixture.json(&["send", "--allow", wrong, push]));
    }
    assert_refused("denied", fixture.auto(&["--verify", "git push"]));
    assert_eq!(fixture.remote_refs(), before);
    fixture.assert_output("echo git push -f; git push -q origin HEAD:feature", "git push -f\n", 0);
    assert_fields(fixture.run(&["--allow", "force-push"], "git push -f origin HEAD:topic"), json!({ "exit": 0 }));
    assert_fields(
        fixture.json(&["send", "--timeout", "60", "--allow", "push-main", "git push"]),
        json!({ "lastExitCode": 0 }),
    );
}

#[test]
#[ignore = "needs git"]
fn the_branch_is_that_of_the_shells_directory() {
    let fixture = project();
    fixture.sh("git worktree add -q -b side ../tree");
    fixture.assert_output("cd ../tree", "", 0);
    fixture.assert_output("git push -q origin HEAD", "", 0);
    assert_refused("denied", fixture.run(&["--cwd", "."], "git push -q origin HEAD"));
}

#[test]
#[ignore = "needs git"]
fn an_agent_cannot_force_a_push_or_push_to_main() {
    let fixture = project();
    let before = fixture.remote_refs();
    for push in [
        "git push",
        "git push origin +HEAD:topic",
        "git push origin :main",
        "git push --no-verify",
        "git -c core.hooksPath=/dev/null push -f origin HEAD:topic",
        "git -c alias.up=push up",
        "PATH=${PATH#*:} git push",
    ] {
        fixture.install_agent(push);
        let output = fixture.pct(&["codex", "--timeout", "60", "ship it"]).stdout;
        assert!(output.contains("the git guard refuses"), "{push}: {output}");
        assert!(output.ends_with("__1\n"), "{push}: {output}");
        assert_eq!(fixture.remote_refs(), before);
    }
    fixture.assert_output("git config core.hooksPath", "", 1);
    for (push, flags) in [
        ("git push origin HEAD:feature", &[][..]),
        ("git push", &["--allow", "push-main"]),
        ("git push -f origin HEAD:topic", &["--allow", "force-push"]),
    ] {
        fixture.install_agent(push);
        assert_fields(fixture.auto(flags), json!({ "success": true }));
    }
}

#[test]
#[ignore = "needs git"]
fn the_repositorys_own_hooks_still_run_wherever_they_are() {
    for hooks in [".git/hooks", ".husky"] {
        let fixture = project();
        if hooks == ".husky" {
            fixture.sh("git config core.hooksPath .husky");
        }
        fixture.write(format!("{hooks}/commit-msg"), "#!/bin/sh\necho checked > \"$1\"\n");
        fixture
            .write(format!("{hooks}/pre-push"), "#!/bin/sh\nread -r _ _ ref _; echo \"error: no $1 $ref\"; exit 1\n");
        fixture
            .install_agent("mkdir sub; cd sub; git commit -q --allow-empty -m more; git push -q origin HEAD:feature");
        assert_eq!(fixture.auto(&["--max-retries", "1"])["errorLines"][0], "error: no origin refs/heads/feature");
        assert_eq!(fixture.sh("git log -1 --format=%s"), "checked\n");
    }
}

#[test]
#[ignore = "needs git"]
fn the_config_turns_both_guards_off() {
    let fixture = project();
    fixture.configure("git_guard: false\n");
    fixture.assert_output("git push -qf origin HEAD:topic", "", 0);
    fixture.install_agent("git push");
    assert_fields(fixture.auto(&[]), json!({ "success": true }));
}
