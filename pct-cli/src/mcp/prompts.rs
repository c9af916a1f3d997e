//! The skills as prompts, for clients that have no skills.

use rmcp::ErrorData;
use rmcp::model::{
    GetPromptRequestParams, GetPromptResult, ListPromptsResult, Prompt, PromptArgument, PromptMessage, Role,
};
use serde_json::Value;

use crate::skills::{FOR_MCP, Skill};

const TASK: &str = "task";

pub fn list() -> ListPromptsResult {
    let task = PromptArgument::new(TASK).with_description("What you want done").with_required(false);
    let prompt = |skill: &Skill| Prompt::new(skill.name, Some(skill.description()), Some(vec![task.clone()]));
    ListPromptsResult::with_all_items(FOR_MCP.iter().map(prompt).collect())
}

pub fn get(params: &GetPromptRequestParams) -> Result<GetPromptResult, ErrorData> {
    let Some(skill) = FOR_MCP.iter().find(|skill| skill.name == params.name) else {
        let message = format!("there is no prompt {:?}; see prompts/list", params.name);
        return Err(ErrorData::invalid_params(message, None));
    };
    let mut messages = vec![PromptMessage::new_text(Role::User, skill.body())];
    if let Some(arguments) = &params.arguments
        && let Some(Value::String(task)) = arguments.get(TASK)
        && !task.is_empty()
    {
        messages.push(PromptMessage::new_text(Role::User, task));
    }
    Ok(GetPromptResult::new(messages).with_description(skill.description()))
}
