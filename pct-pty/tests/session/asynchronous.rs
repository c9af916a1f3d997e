use pct_pty::{Event, Run, Wait};

use crate::{GATE, Scratch};

#[tokio::test]
async fn sessions_run_side_by_side_on_one_thread() {
    let (one, two) = (Scratch::new(), Scratch::new());
    let (waiter, opener) = (one.to_async(), two.to_async());
    let open = format!("touch '{}/gate'", one.home.path().display());
    let (waited, opened) = tokio::join!(waiter.run(format!("{GATE}; echo through")), opener.run(open));
    assert_eq!((waited.unwrap().output.as_str(), opened.unwrap().exit_code), ("through\n", Some(0)));
}

#[tokio::test]
async fn dropping_a_stream_leaves_its_command_running() {
    let session = Scratch::new();
    let terminal = session.to_async();
    let mut events = terminal.stream(format!("echo up; {GATE}; x=kept"), &Wait::new()).await.unwrap();
    assert!(matches!(events.next().await, Some(Ok(Event::Output(text))) if text == "up\n"));
    drop(events);
    session.open_gate();
    assert_eq!(terminal.run(Run::new("echo $x").queue(true)).await.unwrap().output, "kept\n");
}
