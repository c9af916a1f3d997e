//! Frozen messages. Servers outlive upgrades, so lines are added to the samples and never changed.

use pct_core::ErrorCode;
use pct_core::wire::{Request, Response, decode, encode};
use serde_json::Value;

/// Whether `new` says all that `old` does.
fn extends(new: &Value, old: &Value) -> bool {
    match (new, old) {
        (Value::Object(new), Value::Object(old)) => {
            old.iter().all(|(key, old)| new.get(key).is_some_and(|new| extends(new, old)))
        }
        (Value::Array(new), Value::Array(old)) => {
            new.len() == old.len() && new.iter().zip(old).all(|(new, old)| extends(new, old))
        }
        _ => new == old,
    }
}

/// A system's own strings are spelled its own way, and never travel to another system.
fn samples(file: &str) -> impl Iterator<Item = &str> {
    file.lines().filter(|line| std::env::consts::FAMILY == "unix" || !line.contains(r#"{"Unix":"#))
}

#[test]
fn a_request_is_sent_exactly_as_the_oldest_server_that_knows_it_expects() {
    for line in samples(include_str!("requests.jsonl")) {
        let request: Request = decode(line.as_bytes()).unwrap();
        assert_eq!(String::from_utf8(encode(&request)).unwrap().trim_end(), line);
    }
}

#[test]
fn an_old_answer_is_understood_and_a_new_one_has_all_its_keys() {
    for line in samples(include_str!("responses.jsonl")) {
        let response: Response = decode(line.as_bytes()).unwrap();
        let now = serde_json::to_value(&response).unwrap();
        assert!(extends(&now, &serde_json::from_str(line).unwrap()), "{now}\n{line}");
    }
}

#[test]
fn a_request_is_refused_unless_all_of_it_is_understood() {
    for line in [r#"{"teleport":{}}"#, r#"{"submit":{"command":"rm x","sandboxed":true}}"#, r#"{"kill":{"in":5}}"#] {
        assert_eq!(decode::<Request>(line.as_bytes()).unwrap_err().code, ErrorCode::Unsupported, "{line}");
    }
}

#[test]
fn a_later_servers_keys_and_error_codes_do_no_harm() {
    let line = br#"{"refused":{"code":"too_hot","message":"m","hint":"h","degrees":90}}"#;
    assert!(matches!(decode(line), Ok(Response::Refused(error)) if error.code == ErrorCode::Other));
}
