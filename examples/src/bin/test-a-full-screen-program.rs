//! Tests vim as its user sees it: presses keys, and checks the screen's text and styles.

use std::error::Error;

use pct_pty::{Input, Options, Session, Size, Wait};

fn main() -> Result<(), Box<dyn Error>> {
    let vim = Session::open_with(&Options::new().program("vim", ["--clean", "-n"]).size(Size::new(40, 8)))?;
    // Returns once vim has drawn its screen and waits for a key.
    vim.wait(None, &Wait::new())?;

    vim.input(&Input::new().text("ihello"), &Wait::new())?;
    let screen = vim.screen()?;
    print!("{}", screen.text());
    assert_eq!(screen.rows[0].text().trim_end(), "hello");
    assert_eq!(screen.cursor.column, 5);
    assert!(screen.rows[7].spans.iter().any(|span| span.text.contains("INSERT") && span.style.bold));

    vim.send_input(&Input::new().key("Escape".parse()?).text(":q!").key("Enter".parse()?))?;
    println!("exit code {:?}", vim.wait(None, &Wait::new().questions(false))?.exit_code);
    Ok(())
}
