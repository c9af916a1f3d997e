//! Talks to Python's REPL. Each call returns when Python waits for the next line, so no prompt has to be matched.

use pct_pty::{Error, Input, Session, State, Wait};

fn main() -> Result<(), Error> {
    let session = Session::open()?;
    let started = session.run("python3 -q")?;
    assert_eq!(started.state, State::WaitingInput, "{}", started.output);

    for line in ["answer = 6 * 7", "print('the answer is', answer)", "exit(5)"] {
        let reply = session.input(&Input::line(line), &Wait::new())?;
        print!("{}", reply.output);
    }
    println!("exit code {:?}", session.wait(started.id, &Wait::new())?.exit_code);
    Ok(())
}
