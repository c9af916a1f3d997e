//! The day's work. Each step makes the fewest calls that its tools allow.

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::model::{Model, Reply, Tools};

const BUILD: &str = "cc -Wall -c app.c";
const SERVER: &str = "python3 server.py";
const WATCHER_IS_IDLE: &str = "waiting for changes";

pub struct Step {
    pub name: &'static str,
    /// Whether it takes a command that stays running, or input.
    pub needs_terminal: bool,
    pub work: fn(&mut Model) -> Result<()>,
}

pub const STEPS: [Step; 7] = [
    Step { name: "A failing build", needs_terminal: false, work: failing_build },
    Step { name: "A fix, and the build again", needs_terminal: false, work: fix },
    Step { name: "A test run", needs_terminal: false, work: test_run },
    Step { name: "A dev server: a page, a crash, a restart, a page, a stop", needs_terminal: true, work: dev_server },
    Step { name: "A watcher, rerun twice", needs_terminal: true, work: watcher },
    Step { name: "A pager: two pages", needs_terminal: true, work: pager },
    Step { name: "A question", needs_terminal: true, work: question },
];

fn failing_build(model: &mut Model) -> Result<()> {
    model.execute_and_compare(BUILD, "totl")
}

fn fix(model: &mut Model) -> Result<()> {
    edit(model, "app.c", "s/totl/total/")?;
    model.execute_and_compare(&format!("{BUILD} && echo built"), "built")
}

fn test_run(model: &mut Model) -> Result<()> {
    model.execute_and_compare("python3 -B -m unittest -v test_orders", "FAILED (failures=2)")
}

fn dev_server(model: &mut Model) -> Result<()> {
    let web = beside(model, "web");
    let ready =
        if model.tools == Tools::Compact { json!({ "until_port": "any" }) } else { json!({ "until": r"port \d+\n" }) };
    let start = merged([&web, &ready, &json!({ "command": SERVER })]);

    let started = model.call("execute_command", start.clone(), "port ")?;
    load_page(model, &started)?;
    model.execute(&format!("python3 visit.py {} /crash", port_of(&started)?), "no reply")?;
    model.call("wait_for", merged([&web, &after(&started)]), "the connection pool is closed")?;

    let restarted = model.call("execute_command", start, "port ")?;
    load_page(model, &restarted)?;
    model.call("stop_command", web, "exit")?;
    Ok(())
}

fn load_page(model: &mut Model, server: &Reply) -> Result<()> {
    model.execute(&format!("python3 visit.py {} /src/part{{1..300}}.js", port_of(server)?), "loaded 300 files")?;
    Ok(())
}

fn watcher(model: &mut Model) -> Result<()> {
    let tests = beside(model, "tests");
    let wait = merged([&tests, &json!({ "until": WATCHER_IS_IDLE })]);
    let mut run =
        model.call("execute_command", merged([&wait, &json!({ "command": "python3 watch.py" })]), "\nOK\n")?;
    for (change, verdict) in [("s/return items/return min(items, 39)/", "\nFAILED"), ("s/39/99/", "\nOK\n")] {
        edit(model, "cart.py", change)?;
        run = model.call("wait_for", merged([&wait, &after(&run)]), verdict)?;
    }
    model.call("stop_command", tests, "exit")?;
    Ok(())
}

fn pager(model: &mut Model) -> Result<()> {
    let open = ("execute_command", json!({ "command": "less CHANGELOG.md" }), "Change 30:");
    let next_page = ("send_input", json!({ "keys": ["Space"] }), "Change 70:");
    for (tool, arguments, page) in [open, next_page] {
        if model.tools == Tools::Compact {
            model.call(tool, arguments, page)?;
        } else {
            model.call(tool, arguments, "waiting for input")?;
            model.call("view_screen", json!({}), page)?;
        }
    }
    model.call("send_input", json!({ "keys": ["q"] }), "exit")?;
    Ok(())
}

fn question(model: &mut Model) -> Result<()> {
    model.execute("rm -i old.db && echo removed", "waiting for input")?;
    model.call("send_input", json!({ "text": "y" }), "removed")?;
    Ok(())
}

fn edit(model: &mut Model, file: &str, change: &str) -> Result<()> {
    model.execute(&format!("sed '{change}' {file} >edited && mv edited {file} && echo saved"), "saved")?;
    Ok(())
}

/// The argument that gives a long-lived command a terminal of its own.
fn beside(model: &Model, name: &str) -> Value {
    if model.tools == Tools::Compact { json!({ "job": name }) } else { json!({ "session": name }) }
}

/// The argument that leaves out what an earlier result had. Compact results need none.
fn after(earlier: &Reply) -> Value {
    if earlier.cursor.is_null() { json!({}) } else { json!({ "since": earlier.cursor }) }
}

fn merged<const N: usize>(parts: [&Value; N]) -> Value {
    Value::Object(parts.into_iter().filter_map(Value::as_object).flat_map(Clone::clone).collect())
}

fn port_of(server: &Reply) -> Result<u16> {
    let (_, rest) = server.text.rsplit_once("port ").context("the result names no port")?;
    Ok(rest.chars().take_while(char::is_ascii_digit).collect::<String>().parse()?)
}
