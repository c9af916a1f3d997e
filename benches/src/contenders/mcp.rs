//! An MCP server on standard input and output, behind a bare JSON-RPC client. An SDK's own cost would hide the
//! server's.

use std::process::{Command, Stdio};

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::json_process::JsonProcess;

pub struct McpServer {
    process: JsonProcess,
    calls: u64,
}

impl McpServer {
    pub fn start(command: &mut Command) -> Result<Self> {
        let mut server = Self { process: JsonProcess::start(command.stderr(Stdio::null()))?, calls: 0 };
        let client = json!({ "name": "pct-benches", "version": env!("CARGO_PKG_VERSION") });
        let hello = json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client });
        server.call("initialize", hello)?;
        server.process.send(&json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }))?;
        Ok(server)
    }

    /// Calls `execute_command`, and returns the text of the result.
    pub fn execute(&mut self, command: &str) -> Result<String> {
        let parameters = json!({ "name": "execute_command", "arguments": { "command": command } });
        let result = self.call("tools/call", parameters)?;
        ensure!(result["isError"] != true, "`{command}` failed: {result}");
        Ok(result["content"][0]["text"].as_str().unwrap_or_default().to_owned())
    }

    pub fn call(&mut self, method: &str, parameters: Value) -> Result<Value> {
        self.calls += 1;
        self.process.send(&json!({ "jsonrpc": "2.0", "id": self.calls, "method": method, "params": parameters }))?;
        loop {
            let mut answer = self.process.receive()?;
            if answer["id"] == self.calls {
                ensure!(answer["error"].is_null(), "{method} failed: {}", answer["error"]);
                return Ok(answer["result"].take());
            }
        }
    }
}
