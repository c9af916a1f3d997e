//! The tools that show and change the permission mode.

use pct_pty::Error;
use pct_pty::config::{Edit, Mode};
use pct_pty::permissions::Listed;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Call, Reply, parse};
use crate::guard::Rules;
use crate::guard::question::Question;
use crate::mcp::reply;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct GetStatus {
    show_all_allowed: Option<bool>,
}

pub fn get_permission_status(call: &Call, arguments: &Value) -> Reply {
    let (GetStatus { show_all_allowed }, Rules { config, policy }) = (parse(arguments)?, call.rules()?);
    let (mode, mut allowed, mut blocked) = (policy.mode(), policy.allowed(), policy.blocked());
    let texts = allowed.iter_mut().chain(&mut blocked).flat_map(|entry| [&mut entry.pattern, &mut entry.description]);
    texts.for_each(|text| call.guard.mask.apply(text));
    let directories: Vec<_> = policy.allowed_directories().iter().map(|dir| dir.to_string_lossy()).collect();
    let (for_now, for_good) = (call.connection.grants.lock().commands.len(), config.approved_commands.len());
    let others = match mode {
        Mode::Allowlist => "are refused",
        Mode::Ask => "need the user's approval",
        Mode::AllowAll => "run, unless they are blocked",
    };
    let mut text = format!(
        "Mode: {mode}. Commands that are not on the allow list {others}.\nAllowed directories: {}\n\
         Approved: {for_now} for this connection, {for_good} for good.\n",
        directories.join(", ")
    );
    let mut status = json!({
        "mode": mode, "allowedDirectories": directories, "numAllowed": allowed.len(), "numBlocked": blocked.len(),
        "numApprovedForConnection": for_now, "numApprovedForGood": for_good,
    });
    if show_all_allowed.unwrap_or(false) {
        let patterns = |list: &[Listed]| list.iter().map(|entry| &*entry.pattern).collect::<Vec<_>>().join(", ");
        text += &format!("Allowed, in their read-only use: {}\nBlocked: {}", patterns(&allowed), patterns(&blocked));
        (status["allowed"], status["blocked"]) = (json!(allowed), json!(blocked));
    } else {
        text +=
            &format!("{} allowed and {} blocked patterns; show_all_allowed lists them.", allowed.len(), blocked.len());
    }
    Ok(reply::success(text, status))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct SetMode {
    mode: Mode,
    persist: Option<bool>,
}

pub fn set_permission_mode(call: &Call, arguments: &Value) -> Reply {
    let (SetMode { mode, persist }, Rules { config, policy }) = (parse(arguments)?, call.rules()?);
    let (previous, persist) = (policy.mode(), persist.unwrap_or(false));
    if call.connection.is_one_request && !persist {
        let message = "a stateless request belongs to no connection that could keep a mode";
        return Err(Error::usage(message, "add persist, which saves it for every client").into());
    }
    let change = json!({ "mode": mode, "previous": previous, "persist": persist });
    // `--mode` may be looser than the file, and writing that to the file loosens every other client.
    let is_looser = mode > previous || (persist && mode > config.permission_mode);
    let approval = is_looser.then(|| call.approval(&Question::Loosen { mode, persist }, &change)).transpose()?;
    if persist {
        call.guard.file.edit(Edit::SetMode(mode)).map_err(Error::from)?;
    }
    if !call.connection.is_one_request {
        call.connection.grants.lock().mode = Some(mode);
    }
    call.audit("mode", [change.clone(), json!({ "approvedBy": approval.map(|(approver, _)| approver) })]);
    let current = call.rules()?.policy.mode();
    if current != mode {
        let text = format!("The mode {mode} is saved in the config, but this server's --mode keeps it at {current}.");
        return Ok(reply::success(text, change));
    }
    let scope = if persist { "and is saved in the config" } else { "for this connection" };
    Ok(reply::success(format!("The mode is now {mode} {scope}."), change))
}
