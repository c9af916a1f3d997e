//! A model server on loopback that speaks as much of the Responses API as Codex needs.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::{Value, json};

pub struct MockModel {
    pub port: u16,
    turns: Arc<Mutex<Vec<ModelTurn>>>,
}

/// A prompt, and what Codex reported of the one command that the model asked it to run.
#[derive(Clone, Debug)]
pub struct ModelTurn {
    pub prompt: String,
    pub output: String,
}

impl MockModel {
    /// Answers each prompt with the command that `choose` gives for it, and then ends the turn.
    pub fn start(choose: impl Fn(&str) -> String + Send + 'static) -> Self {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
        let model = Self { port: listener.local_addr().unwrap().port(), turns: Arc::default() };
        let turns = Arc::clone(&model.turns);
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let reply = match read_body(&stream) {
                    Some(request) => events(&next_item(&request, &choose, &turns)),
                    None => "HTTP/1.1 404 Not Found\r\nconnection: close\r\n\r\n".into(),
                };
                if let Err(error) = stream.write_all(reply.as_bytes()) {
                    eprintln!("the mock model cannot reply: {error}");
                }
            }
        });
        model
    }

    pub fn turns(&self) -> Vec<ModelTurn> {
        self.turns.lock().clone()
    }
}

fn read_body(stream: &TcpStream) -> Option<Value> {
    let mut reader = BufReader::new(stream);
    let head: Vec<_> = reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let length = head.iter().find_map(|line| line.to_lowercase().strip_prefix("content-length:")?.trim().parse().ok());
    serde_json::from_reader(reader.take(length?)).ok()
}

fn next_item(request: &Value, choose: &impl Fn(&str) -> String, turns: &Mutex<Vec<ModelTurn>>) -> Value {
    let items = request["input"].as_array().unwrap();
    let prompt = items.iter().rfind(|item| item["role"] == "user").unwrap()["content"][0]["text"].as_str().unwrap();
    let Some(result) = items.last().filter(|item| item["type"] == "function_call_output") else {
        let arguments = json!({ "cmd": choose(prompt), "login": false, "yield_time_ms": 30_000 }).to_string();
        return json!({ "type": "function_call", "name": "exec_command", "call_id": "only", "arguments": arguments });
    };
    turns.lock().push(ModelTurn { prompt: prompt.into(), output: result["output"].to_string() });
    json!({ "type": "message", "role": "assistant", "content": [{ "type": "output_text", "text": "All done." }] })
}

fn events(item: &Value) -> String {
    let events = [
        json!({ "type": "response.output_item.done", "item": item }),
        json!({ "type": "response.completed", "response": { "id": "only" } }),
    ];
    let body: String = events.iter().map(|event| format!("data: {event}\n\n")).collect();
    format!("HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\nconnection: close\r\n\r\n{body}")
}
