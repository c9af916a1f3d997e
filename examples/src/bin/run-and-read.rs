//! Runs commands in one shell, and reads their output and exit codes.

use pct_pty::{Error, Event, Session, Wait};

fn main() -> Result<(), Error> {
    let session = Session::open()?;
    session.run("export GREETING=hello")?;
    let result = session.run("echo $GREETING; sh -c 'exit 3'")?;
    println!("{:?} with exit code {:?}", result.output, result.exit_code);

    for event in session.stream("echo one; echo two", &Wait::new())? {
        match event? {
            Event::Output(text) => print!("{text}"),
            Event::Finished(summary) => println!("command {} is {}", summary.id, summary.state),
            _ => {}
        }
    }
    Ok(())
}
