//! Jobs, copies and read marks inside the caller's process.

use pct_pty::{Cancel, ErrorCode, JobName, Log, Run, State, Wait};

use crate::{PAUSE, ScratchSession};

fn web() -> JobName {
    "web".parse().unwrap()
}

#[test]
fn a_job_is_restarted_while_its_old_terminal_is_kept_and_ends_with_the_session() {
    let session = ScratchSession::new();
    session.run("export STAGE=one").unwrap();
    let job = Run::new("sh -c 'echo $$ >pid; echo $STAGE up; exec sleep 600'").job(web());
    let up = Wait::new().until("up\n");
    assert!(session.stream(job.clone(), &up).unwrap().has_started());
    let found = session.stream(job, &up).unwrap();
    assert!(!found.has_started());
    assert_eq!(found.outcome().unwrap().output, "one up\n");

    let first_run = session.job(&web()).unwrap();
    session.run("export STAGE=two").unwrap();
    assert_eq!(session.restart_job(&web(), &Wait::new()).unwrap().output, "two up\n");
    assert_eq!(first_run.wait(None, &Wait::new()).unwrap().exit_code, Some(130));
    assert_eq!(session.jobs().unwrap()[0].state, State::Running);

    let pid = std::fs::read_to_string(session.home.path().join("pid")).unwrap();
    drop(session);
    let state = ScratchSession::new().run(format!("ps -o stat= -p {pid}")).unwrap().output;
    // An orphan that has ended may not have been reaped yet.
    assert!(state.is_empty() || state.starts_with('Z'), "{state}");
}

#[test]
fn a_restart_can_change_the_command_and_a_stale_view_of_the_shell_is_refused() {
    let session = ScratchSession::new();
    session.send(Run::new("sleep 600").job(web())).unwrap();
    let seen = session.run("true").unwrap().id;
    session.run("cd /").unwrap();
    let replacement = Run::new("echo replaced").job(web()).restart(true);
    assert_eq!(session.run(replacement.clone().only_after(Some(seen))).unwrap_err().code, ErrorCode::Busy);
    assert_eq!(session.job_command(&web()).unwrap().command, "sleep 600");
    assert_eq!(session.run_with(replacement, &Wait::new().until("\n")).unwrap().output, "replaced\n");
}

#[test]
fn a_wait_that_is_dropped_cancelled_or_only_peeks_leaves_the_output_new() {
    let session = ScratchSession::new();
    let new = Log::new().only_new(true);
    drop(session.stream("echo unseen", &Wait::new()).unwrap());
    session.wait(None, &Wait::new().peek(true)).unwrap();
    assert_eq!(session.log(&new).unwrap().output, "unseen\n");

    let cancel = Cancel::new();
    let follow = session.stream("echo cancelled", &Wait::new().cancel(&cancel)).unwrap();
    cancel.cancel();
    assert_eq!(follow.outcome().unwrap_err().code, ErrorCode::Cancelled);
    assert_eq!(session.wait(None, &Wait::new().only_new(true)).unwrap().output, "cancelled\n");
    assert_eq!(session.log(&new).unwrap().output, "");
}

#[tokio::test]
async fn jobs_and_parallel_commands_work_from_async_code() {
    let session = ScratchSession::new();
    let terminal = session.to_async();
    let job = Run::new(format!("echo up; {PAUSE}; (exit 9)")).job(web());
    terminal.run_with(job, &Wait::new().until("up")).await.unwrap();
    assert!(terminal.restart_job(&web(), &Wait::new()).await.unwrap().matched);
    session.resume();
    terminal.job(&web()).await.unwrap().wait(None, &Wait::new()).await.unwrap();
    assert_eq!(terminal.jobs().await.unwrap()[0].exit_code, Some(9));

    terminal.send("sleep 600").await.unwrap();
    let beside = terminal.run(Run::new("echo beside").parallel(true)).await.unwrap();
    assert_eq!(beside.output, "beside\n");
    assert_eq!(beside.notes, ["job web has ended with code 9"]);
    assert_ne!(&beside.session, session.name());
}
