//! A bare MCP client on the standard streams.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use crate::lab::{Lab, has, text};

pub const HANDSHAKE: &str = "2025-06-18";
pub const STATELESS: &str = "2026-07-28";
/// Request 99, whose command was cut in the middle of an emoji, as JavaScript's `slice` does.
pub const HALF_A_PAIR: &str = r#"{"jsonrpc":"2.0","method":"tools/call","params":{"name":"execute_command","arguments":{"command":"echo \ud83d"}},"id":99}"#;

pub struct Mcp {
    pub server: Child,
    output: BufReader<ChildStdout>,
    last_id: u64,
    replies: HashMap<u64, Value>,
    /// What each request carries, on the revision without a handshake.
    meta: Option<Value>,
    /// The answer to every form.
    pub person: Option<Value>,
    pub forms: Vec<Value>,
}

pub fn accept(content: Value) -> Option<Value> {
    Some(json!({ "action": "accept", "content": content }))
}

pub fn stateless_meta(capabilities: &Value) -> Value {
    json!({
        "io.modelcontextprotocol/protocolVersion": STATELESS,
        "io.modelcontextprotocol/clientCapabilities": capabilities,
        "io.modelcontextprotocol/clientInfo": { "name": "test", "version": "1" },
    })
}

impl Mcp {
    /// A client that cannot ask anybody.
    pub fn new(lab: &Lab, mode: &str) -> Self {
        Self::with(lab, &["--mode", mode], HANDSHAKE, None)
    }

    pub fn with(lab: &Lab, flags: &[&str], revision: &str, person: Option<Value>) -> Self {
        let mut server =
            lab.command(&["mcp"]).args(flags).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let output = BufReader::new(server.stdout.take().unwrap());
        let capabilities = if person.is_some() { json!({ "elicitation": {} }) } else { json!({}) };
        let meta = (revision == STATELESS).then(|| stateless_meta(&capabilities));
        let mut client = Self { server, output, last_id: 0, replies: HashMap::new(), meta, person, forms: Vec::new() };
        if client.meta.is_none() {
            let about = json!({ "name": "test", "version": "1" });
            let hello = json!({ "protocolVersion": revision, "capabilities": capabilities, "clientInfo": about });
            assert_eq!(client.request("initialize", hello)["protocolVersion"], revision);
            client.post(json!({ "method": "notifications/initialized" }));
        }
        client
    }

    pub fn post(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        self.server.stdin.as_mut().unwrap().write_all(format!("{message}\n").as_bytes()).unwrap();
    }

    pub fn send(&mut self, method: &str, mut params: Value) -> u64 {
        if let Some(meta) = &self.meta {
            params["_meta"] = meta.clone();
        }
        self.last_id += 1;
        self.post(json!({ "id": self.last_id, "method": method, "params": params }));
        self.last_id
    }

    pub fn next_message(&mut self) -> Value {
        let mut line = String::new();
        self.output.read_line(&mut line).unwrap();
        serde_json::from_str(&line).unwrap_or_else(|_| panic!("not a message: {line:?}"))
    }

    /// The request's result, or its error.
    pub fn reply(&mut self, id: u64) -> Value {
        while !self.replies.contains_key(&id) {
            let message = self.next_message();
            if message["method"] == "elicitation/create" {
                self.forms.push(message["params"].clone());
                self.post(json!({ "id": message["id"], "result": self.person }));
            } else if let (None, Some(id)) = (message.get("method"), message["id"].as_u64()) {
                let body = message.get("result").unwrap_or(&message["error"]);
                self.replies.insert(id, body.clone());
            }
        }
        self.replies.remove(&id).unwrap()
    }

    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.send(method, params);
        self.reply(id)
    }

    /// A tool's result, as [`flat`] gives it.
    pub fn call(&mut self, tool: &str, arguments: Value) -> Value {
        let mut params = json!({ "name": tool, "arguments": arguments });
        let mut result = self.request("tools/call", params.clone());
        if result["resultType"] == "input_required" {
            self.forms.push(result["inputRequests"]["approval"]["params"].clone());
            params["inputResponses"] = json!({ "approval": self.person });
            params["requestState"] = result["requestState"].take();
            result = self.request("tools/call", params);
        }
        flat(&result)
    }

    pub fn execute(&mut self, command: &str) -> Value {
        self.call("execute_command", json!({ "command": command }))
    }

    #[track_caller]
    pub fn gives(&mut self, command: &str, output: &str) -> Value {
        has(self.execute(command), json!({ "output": output, "exitCode": 0, "failed": false }))
    }

    /// Leaves a command running, once it has printed `up`.
    #[track_caller]
    pub fn begin(&mut self, command: &str) -> Value {
        has(self.call("execute_command", json!({ "command": command, "until": "up" })), json!({ "matched": true }))
    }
}

impl Drop for Mcp {
    fn drop(&mut self) {
        let _ = self.server.kill().and_then(|()| self.server.wait());
    }
}

/// The structured content, with the text under `text` and the error flag under `failed`.
#[track_caller]
pub fn flat(result: &Value) -> Value {
    let mut flat = result.get("structuredContent").unwrap_or_else(|| panic!("not a tool's result: {result}")).clone();
    (flat["text"], flat["failed"]) = (result["content"][0]["text"].clone(), result["isError"].clone());
    flat
}

/// Checks that a tool refused with `code`, and gives its text.
#[track_caller]
pub fn refusal(code: &str, result: Value) -> String {
    assert_eq!((&result["failed"], &result["error"]["code"]), (&true.into(), &code.into()), "{result}");
    text(&result["text"]).into()
}
