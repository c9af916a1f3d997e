//! `pct mcp --http`.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Stdio};

use serde_json::{Value, json};

use super::client::{HALF_A_PAIR, STATELESS, flat, refusal, stateless_meta};
use super::{approve, audit_log, configure};
use crate::lab::{GATE, Lab, eventually, has, refused, text};

pub struct Http {
    server: Child,
    address: String,
    authorization: String,
}

impl Http {
    pub fn new(lab: &Lab, mode: &str) -> Self {
        let mut server =
            lab.command(&["mcp", "--http", "--port", "0", "--mode", mode]).stderr(Stdio::piped()).spawn().unwrap();
        let mut line = String::new();
        BufReader::new(server.stderr.take().unwrap()).read_line(&mut line).unwrap();
        let address = line.trim().strip_prefix("pct: listening on http://").expect(&line).into();
        let authorization = format!("Authorization: Bearer {}", lab.pct(&["mcp", "--print-token"]).stdout.trim());
        Self { server, address, authorization }
    }

    pub fn mcp_url(&self) -> String {
        format!("http://{}/mcp", self.address)
    }

    /// The JSON of the reply, or of its last event, with the status under `http`.
    fn raw(&self, route: &str, headers: &[&str], body: &str) -> Value {
        let mut request = format!("{} {route} HTTP/1.0\r\n", if body.is_empty() { "GET" } else { "POST" });
        let usual = [format!("Host: {}", self.address), format!("Content-Length: {}", body.len())];
        let is_wanted = |usual: &&str| headers.iter().all(|given| given.split(':').next() != usual.split(':').next());
        for header in usual.iter().map(String::as_str).filter(is_wanted).chain(headers.iter().copied()) {
            request += &format!("{header}\r\n");
        }
        let (mut stream, mut reply) = (TcpStream::connect(&self.address).unwrap(), String::new());
        stream.write_all(format!("{request}\r\n{body}").as_bytes()).unwrap();
        stream.read_to_string(&mut reply).unwrap();
        let json = reply.lines().rev().find_map(|line| serde_json::from_str(line.trim_start_matches("data:")).ok());
        let mut value: Value = json.unwrap_or_else(|| panic!("no JSON in {reply}"));
        value["http"] = reply[9..12].parse::<u16>().unwrap().into();
        value
    }

    fn call(&self, route: &str, body: Value) -> Value {
        self.raw(route, &[&self.authorization], &if body.is_null() { String::new() } else { body.to_string() })
    }

    fn execute(&self, command: &str) -> Value {
        self.call("/execute", json!({ "command": command }))
    }

    /// `execute_command`, from a client that offers to fill in forms.
    fn tool(&self, command: &str) -> Value {
        self.call_tool("execute_command", json!({ "command": command }))
    }

    /// A tool, in a stateless request.
    fn call_tool(&self, name: &str, arguments: Value) -> Value {
        let meta = stateless_meta(&json!({ "elicitation": {} }));
        let params = json!({ "name": name, "arguments": arguments, "_meta": meta });
        let body = json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params });
        let headers = [
            &self.authorization,
            &format!("MCP-Protocol-Version: {STATELESS}"),
            "Content-Type: application/json",
            "Accept: application/json, text/event-stream",
            "Mcp-Method: tools/call",
            &format!("Mcp-Name: {name}"),
        ];
        flat(&self.raw("/mcp", &headers, &body.to_string())["result"])
    }
}

impl Drop for Http {
    fn drop(&mut self) {
        let _ = self.server.kill().and_then(|()| self.server.wait());
    }
}

#[test]
fn the_five_routes_have_host_terminal_mcps_shapes() {
    let lab = Lab::new();
    let http = Http::new(&lab, "allow_all");
    let health = json!({ "http": 200, "status": "ok", "service": "host-terminal-mcp", "permission_mode": "allow_all" });
    assert_eq!(http.call("/health", Value::Null), health);
    has(http.call("/permissions", Value::Null), json!({ "allowed_directories": [lab.home], "timeout_seconds": 300 }));
    has(http.call("/cwd", Value::Null), json!({ "status": "success", "current_directory": lab.home }));
    has(http.call("/cd", json!({ "path": "~/demo" })), json!({ "status": "success", "current_directory": lab.dir }));
    has(http.call("/cd", json!({ "path": "/" })), json!({ "status": "error", "current_directory": lab.dir }));
    let ran = json!({
        "http": 200, "status": "success", "stdout": "a\r\n\u{fffd}", "stderr": "b\n", "exit_code": 3, "return_code": 3,
        "timed_out": false, "truncated": false, "working_directory": lab.dir,
    });
    assert_eq!(http.execute(r"cat; printf 'a\r\n\377'; echo b >&2; exit 3"), ran);
    has(http.execute(&format!("wc -c <<E\n{}\nE", "x".repeat(140_000))), json!({ "exit_code": 0, "stderr": "" }));
    let outside = http.call("/execute", json!({ "command": "ls", "working_directory": "/" }));
    assert!(text(&has(outside, json!({ "exit_code": 1, "stdout": "" }))["stderr"]).contains("not allowed"));
    assert!(text(&http.execute("sudo ls")["error"]).starts_with("Command not allowed: "));
    has(http.call("/execute", json!({ "comand": "ls" })), json!({ "http": 422 }));
}

#[test]
fn output_is_masked_before_it_is_cut_and_a_timeout_ends_every_process() {
    let lab = Lab::new().with("API_TOKEN", "hunter2-hunter2");
    configure(&lab, "max_output_size: 20\n");
    let http = Http::new(&lab, "allow_all");
    let cut =
        has(http.execute("echo 0123456789 hunter2-hunter2; seq 50000"), json!({ "truncated": true, "exit_code": 0 }));
    assert_eq!(cut["stdout"], "0123456789 [redacted\n\n[Output truncated at 20 characters]");
    has(http.execute(r"printf 'hunter2\033[1m-hunter2\n'"), json!({ "stdout": "[redacted:secret]\n" }));
    configure(&lab, "timeout_seconds: 1\n");
    // On a busy machine the time can be up before the shell has got that far.
    let pid = std::iter::repeat_with(|| {
        let late = http.execute("(trap '' HUP; sleep 600 >/dev/null 2>&1 & echo $!); sleep 600");
        text(&has(late, json!({ "timed_out": true, "exit_code": -1 }))["stdout"]).trim().parse::<u32>().ok()
    });
    let pid = pid.take(20).flatten().next().unwrap();
    eventually("the orphan ends", || !lab.is_alive(pid));
}

#[test]
fn no_http_caller_can_approve_for_itself() {
    let lab = Lab::new();
    let http = Http::new(&lab, "ask");
    assert!(refusal("denied", http.tool("touch a")).contains("pct approve"));
    has(http.execute("touch a"), json!({ "status": "needs_approval" }));
    approve(&lab, "y");
    has(http.execute("touch a"), json!({ "status": "success", "exit_code": 0 }));
    has(http.execute("touch a"), json!({ "status": "needs_approval" }));
}

#[test]
fn strangers_and_web_pages_are_refused() {
    let lab = Lab::new();
    let http = Http::new(&lab, "allowlist");
    let (token, proxied, own_origin) =
        (&*http.authorization, "Via: 1.1 proxy", format!("Origin: http://{}", http.address));
    let same_user = if std::env::consts::OS == "linux" { 200 } else { 401 };
    let cases: [(&str, &[&str], u16); 13] = [
        ("/cwd", &[], same_user),
        ("/cwd", &[proxied], 401),
        ("/mcp", &[proxied], 401),
        ("/cwd", &[proxied, &token[..token.len() - 1]], 401),
        ("/cwd", &[proxied, token], 200),
        ("/health", &[proxied], 200),
        ("/cwd", &["Host: localhost.example.com"], 403),
        ("/cwd", &["Host: host.docker.internal", token], 200),
        ("/cwd", &[&own_origin, token], 200),
        ("/cwd", &["Origin: http://localhost:1", token], 403),
        ("/mcp", &["Origin: null", token], 403),
        ("/mcp", &["Content-Length: 99999999", token], 413),
        ("/other", &[token], 404),
    ];
    for (route, headers, status) in cases {
        assert_eq!(http.raw(route, headers, "")["http"], status, "{route} {headers:?}");
    }
    let port = http.address.rsplit(':').next().unwrap();
    assert!(refused("busy", lab.json(&["mcp", "--http", "--port", port])).contains("is taken"));
    assert_eq!(lab.with("PCT_HTTP_TOKEN", "mine").pct(&["mcp", "--print-token"]).stdout, "mine\n");
}

#[test]
fn a_connection_that_never_shows_its_right_to_call_is_closed() {
    let lab = Lab::new();
    let http = Http::new(&lab, "allow_all");
    std::thread::scope(|scope| {
        let trusted = scope.spawn(|| http.execute(&format!(": >up; {GATE}")));
        eventually("the command has started", || lab.home.join("up").exists());
        let mut stranger = TcpStream::connect(&http.address).unwrap();
        stranger.write_all(b"GET /cwd HTTP/1.1\r\n").unwrap();
        let read = stranger.read(&mut [0; 1]);
        lab.open_gate();
        assert_eq!(read.unwrap(), 0);
        has(trusted.join().unwrap(), json!({ "exit_code": 0 }));
    });
}

#[test]
fn a_server_that_is_told_to_end_ends_its_fresh_shells_first() {
    let lab = Lab::new();
    let mut http = Http::new(&lab, "allow_all");
    let body = json!({ "command": "sleep 600 & echo $! >pid; mv pid up; wait" }).to_string();
    let mut caller = TcpStream::connect(&http.address).unwrap();
    write!(caller, "POST /execute HTTP/1.0\r\n{}\r\nContent-Length: {}\r\n\r\n{body}", http.authorization, body.len())
        .unwrap();
    eventually("the command has started", || lab.home.join("up").exists());
    lab.sh(&format!("kill {}", http.server.id()));
    assert_eq!(http.server.wait().unwrap().code(), Some(143));
    assert!(!lab.is_alive(lab.sh("cat ~/up").trim()));
}

#[test]
fn no_route_gives_a_secret_away() {
    let lab = Lab::new().with("PCT_HTTP_TOKEN", "hunter2-hunter2");
    lab.write("../note", "hunter2-hunter2\n");
    let (loose, asking, strict) = (Http::new(&lab, "allow_all"), Http::new(&lab, "ask"), Http::new(&lab, "allowlist"));
    for reply in [
        loose.execute("cat note >&2"),
        loose.execute("A_KEY_TOKEN=hunter2-inline; echo $A_KEY_TOKEN"),
        loose.tool("cat note"),
        asking.execute("make hunter2-hunter2"),
        strict.execute("hunter2-hunter2"),
        json!(audit_log(&lab)),
    ] {
        assert!(reply.to_string().contains("[redacted:") && !reply.to_string().contains("hunter2"), "{reply}");
    }
}

/// Makes `count` calls that are all in progress at once, and checks that each gets its own answer.
fn side_by_side(lab: &Lab, count: usize, call: impl Fn(&str) -> Value + Sync, meanwhile: impl FnOnce()) {
    lab.sh("cd; mkdir up; mkfifo gate");
    let gate = std::fs::File::options().read(true).write(true).open(lab.home.join("gate")).unwrap();
    std::thread::scope(|scope| {
        let (call, gate) = (&call, gate);
        for n in 0..count {
            scope.spawn(move || assert_eq!(call(&format!("{{ : >up/{n}; read; }} <gate; echo {n}")), format!("{n}\n")));
        }
        eventually("all have started", || lab.home.join("up").read_dir().unwrap().count() == count);
        meanwhile();
        drop(gate);
    });
}

#[test]
fn sixty_four_callers_each_get_their_own_answer_and_one_more_is_turned_away() {
    let lab = Lab::new();
    let http = Http::new(&lab, "allow_all");
    side_by_side(
        &lab,
        64,
        |command| http.execute(command)["stdout"].take(),
        || {
            has(http.execute("true"), json!({ "http": 503 }));
            has(http.call("/health", Value::Null), json!({ "http": 200 }));
        },
    );
}

#[test]
fn thirty_two_mcp_callers_each_get_their_own_answer() {
    let lab = Lab::new();
    let http = Http::new(&lab, "allow_all");
    side_by_side(&lab, 32, |command| http.tool(command)["output"].take(), || ());
}

#[test]
fn a_stateless_request_leaves_nothing_for_the_next() {
    let lab = Lab::new();
    let http = Http::new(&lab, "allow_all");
    assert!(
        refusal("usage", http.call_tool("set_permission_mode", json!({ "mode": "allowlist" }))).contains("persist")
    );
    has(http.call_tool("get_permission_status", json!({})), json!({ "mode": "allow_all" }));
    let saved = http.call_tool("set_permission_mode", json!({ "mode": "allowlist", "persist": true }));
    assert!(text(&saved["text"]).contains("--mode keeps it at allow_all"), "{saved}");

    let begin = || http.call_tool("execute_command", json!({ "command": format!("echo up; {GATE}"), "until": "up" }));
    let default = begin()["session"].clone();
    assert_ne!(begin()["session"], default);
    refusal("usage", http.call_tool("stop_command", json!({})));
    refusal("busy", http.call_tool("change_directory", json!({ "path": "demo" })));
    lab.open_gate();
    has(http.call_tool("wait_for", json!({ "session": default })), json!({ "exitCode": 0 }));
    has(http.tool("true"), json!({ "session": default }));
}

#[test]
fn a_request_with_half_a_surrogate_pair_is_refused_by_its_id() {
    let lab = Lab::new();
    let http = Http::new(&lab, "allow_all");
    let reply = has(http.raw("/mcp", &[&http.authorization], HALF_A_PAIR), json!({ "http": 400, "id": 99 }));
    assert_eq!(reply["error"]["code"], -32700);
}
