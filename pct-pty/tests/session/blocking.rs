use std::time::Duration;

use pct_pty::{Cancel, ErrorCode, Event, Input, Log, Options, Run, Session, Size, State, Wait};

use crate::{GATE, Scratch};

#[test]
fn a_session_remembers_and_survives_exit() {
    let session = Scratch::new();
    session.run("mkdir sub; cd sub; export A=1").unwrap();
    let exit = session.run("exit 7").unwrap();
    assert_eq!((exit.exit_code, exit.shell_restarted), (Some(7), true));
    assert_eq!(session.run("echo $A ${PWD##*/}").unwrap().output, "1 sub\n");
    assert_eq!(session.history(true).unwrap().commands.len(), 3);
    assert_eq!(session.log(&Log::new().id(exit.id)).unwrap().exit_code, Some(7));
}

#[test]
fn a_thousand_commands_in_a_row_each_get_their_own_result() {
    let session = Scratch::new();
    for number in 0..1000 {
        let result = session.run(format!("f() {{ printf {number}; return {}; }}; f", number % 7)).unwrap();
        assert_eq!((result.output.as_str(), result.exit_code), (number.to_string().as_str(), Some(number % 7)));
    }
    let first = session.wait(pct_pty::CommandId::FIRST, &Wait::new()).unwrap();
    assert_eq!(first.output, "0");
}

#[test]
fn a_question_is_noticed_and_answered() {
    let session = Scratch::new();
    let asked = session.run("read -p 'Name? ' name; echo hello $name").unwrap();
    assert_eq!((asked.state, asked.prompt.as_deref()), (State::WaitingInput, Some("Name? ")));
    assert_eq!(session.log(&Log::new()).unwrap().state, State::WaitingInput);
    session.send_input(&Input::line("world")).unwrap();
    let rest = session.wait(None, &Wait::new().since(asked.cursor)).unwrap();
    assert_eq!(rest.output, "world\nhello world\n");
    assert_eq!(session.send_input(&Input::line("late")).unwrap_err().code, ErrorCode::Idle);
}

#[test]
fn a_stream_gives_output_and_then_the_result() {
    let session = Scratch::new();
    let mut events =
        session.stream(format!("echo first; {GATE}; printf last; false"), &Wait::new()).unwrap().map(Result::unwrap);
    assert!(matches!(events.next(), Some(Event::Output(text)) if text == "first\n"));
    session.open_gate();
    assert!(matches!(events.next(), Some(Event::Output(text)) if text == "last"));
    assert!(matches!(events.next(), Some(Event::Finished(end)) if (end.exit_code, end.lines) == (Some(1), 2)));
    assert!(events.next().is_none());
}

#[test]
fn a_cancelled_wait_leaves_the_command_running() {
    let session = Scratch::new();
    let (cancel, id) = (Cancel::new(), session.send(GATE).unwrap());
    std::thread::scope(|scope| {
        let waiter = scope.spawn(|| session.wait(id, &Wait::new().cancel(&cancel)));
        let queued = scope.spawn(|| session.run_with(Run::new("touch made").queue(true), &Wait::new().cancel(&cancel)));
        cancel.cancel();
        assert_eq!(waiter.join().unwrap().unwrap_err().code, ErrorCode::Cancelled);
        assert_eq!(queued.join().unwrap().unwrap_err().code, ErrorCode::Cancelled);
    });
    assert_eq!(session.wait(id, &Wait::new().timeout(Duration::ZERO)).unwrap().state, State::Running);
    session.open_gate();
    assert_eq!(session.run(Run::new("echo *").queue(true)).unwrap().output, "gate\n");
}

#[test]
fn a_fork_has_the_directory_and_exported_variables() {
    let session = Scratch::new();
    session.run("mkdir sub; cd sub; export A=1; b=2").unwrap();
    session.send(GATE).unwrap();
    assert_eq!(session.run("true").unwrap_err().code, ErrorCode::Busy);
    assert_eq!(session.fork().unwrap().run("echo $A$b ${PWD##*/}").unwrap().output, "1 sub\n");
}

#[test]
fn any_program_can_take_the_shells_place() {
    let session =
        Scratch::with(Options::new().program("sh", ["-c", "stty size; read line; exit $line"]).size(Size::new(30, 5)));
    assert_eq!(session.wait(None, &Wait::new()).unwrap().output, "5 30\n");
    assert_eq!(session.run("true").unwrap_err().code, ErrorCode::Usage);
    session.send_input(&Input::line("9")).unwrap();
    let end = session.wait(None, &Wait::new()).unwrap();
    assert_eq!((end.exit_code, end.shell_restarted), (Some(9), false));
    assert!(session.screen().unwrap().text().starts_with("5 30\n9\n"));
}

#[test]
fn the_scrollback_has_what_left_the_screen_with_its_colours() {
    let session = Scratch::new();
    session.resize(Size::new(40, 5)).unwrap();
    session.run(r"printf '\033[31m%s\033[m\n' $(stty size); seq 20").unwrap();
    assert!(!session.screen().unwrap().text().contains("40"));
    let history = session.scrollback(100).unwrap();
    assert!(history.text().contains("\n5\n40\n1\n2\n"));
    assert!(history.ansi().contains("31m40"));
}

#[test]
fn a_shell_that_cannot_start_is_an_error_with_its_reason() {
    assert_eq!(Session::open_with(&Options::new().shell("/missing/bash")).unwrap_err().code, ErrorCode::Usage);
    let home = tempfile::tempdir().unwrap();
    std::fs::write(home.path().join(".bashrc"), "echo not today; exit 0").unwrap();
    let session = Session::open_with(&Options::new().shell("bash").env("HOME", home.path())).unwrap();
    let result = session.run("true").unwrap();
    assert_eq!((result.state, result.exit_code), (State::Lost, None));
    assert!(result.note.as_ref().unwrap().contains("start-up files"));
    std::fs::remove_file(home.path().join(".bashrc")).unwrap();
    assert_eq!(session.run("echo fine").unwrap().output, "fine\n");
}
