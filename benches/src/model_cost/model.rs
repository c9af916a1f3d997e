//! A scripted model: it makes calls, and counts what it is sent.

use std::fs;
use std::ops::AddAssign;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use pct_core::excerpt::is_error_line;
use serde_json::{Value, json};

use super::project::PRINTED_LOG;
use crate::contenders::McpServer;
use crate::fixture::Fixture;

/// pct's default timeout. A call that takes this long was not ended by what it waited for.
const TIMEOUT: Duration = Duration::from_secs(50);

/// The tools and arguments that the model knows.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tools {
    /// Those of `pct mcp --compact`, with jobs.
    Compact,
    /// Those of pct's first release: a named session for each server or watcher, and cursors to skip old output.
    Plain,
    /// Only commands that run to their end.
    OneShot,
}

#[derive(Clone, Copy, Default)]
pub struct Cost {
    pub calls: usize,
    /// The characters of the results' text and of their structured content.
    pub sent: usize,
    /// The characters of the structured content where there is any, else of the text. Most clients pass only that on.
    pub shown: usize,
    pub error_lines: usize,
    pub missed_error_lines: usize,
}

impl AddAssign for Cost {
    fn add_assign(&mut self, other: Self) {
        self.calls += other.calls;
        self.sent += other.sent;
        self.shown += other.shown;
        self.error_lines += other.error_lines;
        self.missed_error_lines += other.missed_error_lines;
    }
}

pub struct Model<'a> {
    pub tools: Tools,
    fixture: &'a Fixture,
    server: McpServer,
    dir: PathBuf,
    /// Of the step that is under way: its cost, the text of its results, and all that its programs have printed.
    cost: Cost,
    seen: String,
    printed: String,
}

pub struct Reply {
    pub text: String,
    /// Null unless the results are plain.
    pub cursor: Value,
}

impl<'a> Model<'a> {
    pub fn new(tools: Tools, fixture: &'a Fixture, server: McpServer, dir: &Path) -> Self {
        let dir = dir.to_owned();
        Self { tools, fixture, server, dir, cost: Cost::default(), seen: String::new(), printed: String::new() }
    }

    /// The characters of the tools' names, descriptions and schemas.
    pub fn tool_list_size(&mut self) -> Result<usize> {
        let listing = self.server.call("tools/list", json!({}))?;
        let tools = listing["tools"].as_array().context("no tools")?.iter();
        let shown: Vec<_> = tools.map(|tool| json!([tool["name"], tool["description"], tool["inputSchema"]])).collect();
        Ok(json!(shown).to_string().chars().count())
    }

    /// Makes a call that must bring `awaited` by itself. There is no second try, so the day has no polling in it.
    pub fn call(&mut self, tool: &str, arguments: Value, awaited: &str) -> Result<Reply> {
        let began = Instant::now();
        let result = self.server.call("tools/call", json!({ "name": tool, "arguments": arguments }))?;
        let text = result["content"][0]["text"].as_str().unwrap_or_default().to_owned();
        ensure!(text.contains(awaited), "{tool} {arguments} did not bring {awaited:?}, so a model would poll: {text}");
        ensure!(began.elapsed() < TIMEOUT, "{tool} {arguments} ran into its timeout");

        let text_size = text.chars().count();
        let structured_size = result.get("structuredContent").map(|content| content.to_string().chars().count());
        self.cost.calls += 1;
        self.cost.sent += text_size + structured_size.unwrap_or(0);
        self.cost.shown += structured_size.unwrap_or(text_size);
        self.seen += &text;
        Ok(Reply { text, cursor: result["structuredContent"]["cursor"].clone() })
    }

    pub fn execute(&mut self, command: &str, awaited: &str) -> Result<Reply> {
        self.call("execute_command", json!({ "command": command }), awaited)
    }

    /// Runs a command through the server, and once more directly to learn its error lines.
    pub fn execute_and_compare(&mut self, command: &str, awaited: &str) -> Result<()> {
        self.execute(command, awaited)?;
        let output = self.fixture.command("bash").args(["-c", command]).current_dir(&self.dir).output()?;
        self.printed += &String::from_utf8([output.stdout, output.stderr].concat())?;
        Ok(())
    }

    /// Ends a step, and gives its cost.
    pub fn finish_step(&mut self) -> Result<Cost> {
        let copy = self.dir.join(PRINTED_LOG);
        if copy.exists() {
            self.printed += &fs::read_to_string(&copy)?;
            fs::remove_file(copy)?;
        }
        let mut cost = std::mem::take(&mut self.cost);
        let seen = std::mem::take(&mut self.seen);
        for line in std::mem::take(&mut self.printed).lines().filter(|line| is_error_line(line)) {
            cost.error_lines += 1;
            cost.missed_error_lines += usize::from(!seen.contains(line));
        }
        Ok(cost)
    }
}
