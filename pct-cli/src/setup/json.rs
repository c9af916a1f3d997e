//! Putting the entry into a JSON file, with the rest of its text untouched.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstObject, CstRootNode};

use super::Entry;

/// Whether the client takes comments, bare keys and the like.
#[derive(Clone, Copy)]
pub struct Dialect {
    is_loose: bool,
}

pub const STRICT: Dialect = Dialect { is_loose: false };
pub const JSON5: Dialect = Dialect { is_loose: true };

/// `keys` lead from the top to the entry.
pub fn merge(text: &str, dialect: Dialect, keys: &[&str], entry: &Entry) -> Result<String, String> {
    let text = if text.trim().is_empty() { "{}\n" } else { text };
    // A file that the client cannot read would swallow the entry in silence.
    if !dialect.is_loose {
        serde_json::from_str::<serde::de::IgnoredAny>(text).map_err(|cause| format!("it is not JSON: {cause}"))?;
    }
    let options = ParseOptions { allow_missing_commas: false, ..ParseOptions::default() };
    let root = CstRootNode::parse(text, &options).map_err(|cause| format!("it is not JSON5: {cause}"))?;
    let top = root.object_value_or_create().ok_or("it does not hold an object")?;
    let server = keys.iter().try_fold(top, |parent, key| child(&parent, key))?;
    set(&server, "command", entry.program.as_str().into());
    let first =
        server.array_value("args").and_then(|args| args.elements().first()?.as_string_lit()?.decoded_value().ok());
    if !entry.flags.is_empty() || first.as_deref() != Some("mcp") {
        set(&server, "args", CstInputValue::Array(entry.arguments().map(Into::into).collect()));
    }
    if let Some(dir) = &entry.pct_home {
        set(&child(&server, "env")?, "PCT_HOME", dir.as_str().into());
    }
    Ok(root.to_string())
}

fn child(parent: &CstObject, key: &str) -> Result<CstObject, String> {
    let is_named = |name: Option<String>| name.as_deref() == Some(key);
    let names = parent.properties().into_iter().map(|property| property.name()?.decoded_value().ok());
    if names.filter(|name| is_named(name.clone())).count() > 1 {
        return Err(format!("it has the key {key:?} twice"));
    }
    if parent.get(key).and_then(|property| property.value()).is_some_and(|value| value.as_null_keyword().is_some()) {
        return Ok(parent.object_value_or_set(key));
    }
    parent.object_value_or_create(key).ok_or_else(|| format!("{key:?} is not an object"))
}

fn set(object: &CstObject, key: &str, value: CstInputValue) {
    match object.get(key) {
        Some(property) => property.set_value(value),
        None => drop(object.append(key, value)),
    }
}
