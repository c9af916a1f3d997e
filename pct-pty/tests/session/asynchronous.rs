//! The async API.

use pct_pty::{Event, Run, Wait};

use crate::{PAUSE, ScratchSession};

#[tokio::test]
async fn sessions_run_side_by_side_on_one_thread() {
    let one = ScratchSession::new();
    let two = ScratchSession::new();
    let waiter = one.to_async();
    let opener = two.to_async();
    let open = format!("touch '{}/resume'", one.home.path().display());
    let (waited, opened) = tokio::join!(waiter.run(format!("{PAUSE}; echo through")), opener.run(open));
    assert_eq!(waited.unwrap().output, "through\n");
    assert_eq!(opened.unwrap().exit_code, Some(0));
}

#[tokio::test]
async fn dropping_a_stream_leaves_its_command_running() {
    let session = ScratchSession::new();
    let terminal = session.to_async();
    let mut events = terminal.stream(format!("echo up; {PAUSE}; x=kept"), &Wait::new()).await.unwrap();
    assert!(matches!(events.next().await, Some(Ok(Event::Output(text))) if text == "up\n"));
    drop(events);
    session.resume();
    assert_eq!(terminal.run(Run::new("echo $x").queue(true)).await.unwrap().output, "kept\n");
}

#[tokio::test]
async fn dropping_a_send_withdraws_it_from_the_queue() {
    let session = ScratchSession::new();
    session.send(PAUSE).unwrap();
    let terminal = session.to_async();
    // The first branch is polled once, which starts its call, and is then dropped.
    tokio::select! {
        biased;
        _ = terminal.send(Run::new("x=ran").queue(true)) => panic!("the session is busy"),
        () = std::future::ready(()) => {}
    }
    session.resume();
    assert_eq!(terminal.run(Run::new("true").queue(true)).await.unwrap().id.get(), 2);
    assert_eq!(terminal.run(Run::new("echo ${x-unset}").queue(true)).await.unwrap().output, "unset\n");
}
