//! Putting the entry into a JSON file, with the rest of its text untouched.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstObject, CstRootNode};

use super::{ArgumentChange, ServerEntry};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum JsonSyntax {
    Strict,
    /// With comments, bare keys and the like.
    Json5,
}

/// `keys` lead from the top to the entry.
pub fn merge(text: &str, syntax: JsonSyntax, keys: &[&str], entry: &ServerEntry) -> Result<String, String> {
    let text = if text.trim().is_empty() { "{}\n" } else { text };
    // In a file that the client cannot read, the entry would have no effect, and nobody would be told.
    if syntax == JsonSyntax::Strict {
        serde_json::from_str::<serde::de::IgnoredAny>(text).map_err(|cause| format!("it is not JSON: {cause}"))?;
    }
    let options = ParseOptions { allow_missing_commas: false, ..ParseOptions::default() };
    let root = CstRootNode::parse(text, &options).map_err(|cause| format!("it is not JSON5: {cause}"))?;
    let mut server = root.object_value_or_create().ok_or("it does not hold an object")?;
    for key in keys {
        server = child(&server, key)?;
    }
    set(&server, "command", entry.program.as_str().into());
    match entry.change_arguments(&arguments(&server)) {
        ArgumentChange::None => {}
        ArgumentChange::Append(flag) => {
            server.array_value_or_set("args").append(flag.into());
        }
        ArgumentChange::Replace(arguments) => set(&server, "args", arguments.into()),
    }
    if let Some(dir) = &entry.pct_home {
        set(&child(&server, "env")?, "PCT_HOME", dir.as_str().into());
    }
    Ok(root.to_string())
}

fn arguments(server: &CstObject) -> Vec<String> {
    let elements = server.array_value("args").map(|array| array.elements()).unwrap_or_default();
    elements.iter().filter_map(|element| element.as_string_lit()?.decoded_value().ok()).collect()
}

/// The object under `key`, which is made if it is missing or null.
fn child(parent: &CstObject, key: &str) -> Result<CstObject, String> {
    let names = parent.properties().into_iter().filter_map(|property| property.name()?.decoded_value().ok());
    if names.filter(|name| name == key).count() > 1 {
        return Err(format!("it has the key {key:?} twice"));
    }
    let value = parent.get(key).and_then(|property| property.value());
    if value.is_some_and(|value| value.as_null_keyword().is_some()) {
        return Ok(parent.object_value_or_set(key));
    }
    parent.object_value_or_create(key).ok_or_else(|| format!("{key:?} is not an object"))
}

fn set(object: &CstObject, key: &str, value: CstInputValue) {
    if let Some(property) = object.get(key) {
        property.set_value(value);
    } else {
        object.append(key, value);
    }
}
