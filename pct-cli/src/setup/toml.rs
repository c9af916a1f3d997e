//! Putting the entry into Codex's TOML file, with its comments and layout kept.

use toml_edit::{Array, DocumentMut, Item, Table, TableLike, Value, value};

use super::{ArgumentChange, NAME, ServerEntry};

pub fn merge(text: &str, entry: &ServerEntry) -> Result<String, String> {
    let mut document: DocumentMut = text.parse().map_err(|cause: toml_edit::TomlError| {
        let before = cause.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
        format!("it is not TOML: {} at line {}", cause.message().trim(), before.split('\n').count())
    })?;
    let server = child(child(document.as_table_mut(), "mcp_servers")?, NAME)?;
    set(server, "command", entry.program.as_str().into());
    match entry.change_arguments(&arguments(server)) {
        ArgumentChange::None => {}
        ArgumentChange::Append(flag) => {
            if let Some(arguments) = server.get_mut("args").and_then(Item::as_array_mut) {
                arguments.push(flag);
            }
        }
        ArgumentChange::Replace(arguments) => set(server, "args", Array::from_iter(arguments).into()),
    }
    // Without these, `codex exec` starts before the server is up, and cancels every call.
    // Codex need not ask about calls, because pct judges each command itself.
    server.entry("required").or_insert(value(true));
    server.entry("default_tools_approval_mode").or_insert(value("approve"));
    if let Some(dir) = &entry.pct_home {
        set(child(server, "env")?, "PCT_HOME", dir.as_str().into());
    }
    let merged = document.to_string();
    Ok(if text.contains("\r\n") { merged.replace("\r\n", "\n").replace('\n', "\r\n") } else { merged })
}

fn arguments(server: &dyn TableLike) -> Vec<String> {
    let elements = server.get("args").and_then(Item::as_array).into_iter().flatten();
    elements.filter_map(Value::as_str).map(str::to_owned).collect()
}

/// The table under `key`, which is made if it is missing.
fn child<'a>(parent: &'a mut dyn TableLike, key: &str) -> Result<&'a mut dyn TableLike, String> {
    if !parent.contains_key(key) {
        let mut table = Table::new();
        table.set_implicit(true);
        parent.insert(key, Item::Table(table));
    }
    parent.get_mut(key).and_then(Item::as_table_like_mut).ok_or_else(|| format!("{key:?} is not a table"))
}

/// Sets a value, and keeps any comment behind the old one.
fn set(table: &mut dyn TableLike, key: &str, mut new: Value) {
    if let Some(old) = table.get_mut(key).and_then(Item::as_value_mut) {
        *new.decor_mut() = old.decor().clone();
        *old = new;
    } else {
        table.insert(key, Item::Value(new));
    }
}
