//! The skills as prompts, for clients that have no skills.

use rmcp::ErrorData;
use rmcp::model::{
    GetPromptRequestParams, GetPromptResult, ListPromptsResult, Prompt, PromptArgument, PromptMessage, Role,
};

use crate::skills::{FOR_MCP, Skill};

const TASK: &str = "task";

pub fn list() -> ListPromptsResult {
    let task = PromptArgument::new(TASK).with_description("What you want done").with_required(false);
    let prompt = |skill: &Skill| Prompt::new(skill.name, Some(skill.description()), Some(vec![task.clone()]));
    ListPromptsResult::with_all_items(FOR_MCP.iter().map(prompt).collect())
}

pub fn get(params: &GetPromptRequestParams) -> Result<GetPromptResult, ErrorData> {
    let unknown = || ErrorData::invalid_params(format!("there is no prompt {:?}; see prompts/list", params.name), None);
    let skill = FOR_MCP.iter().find(|skill| skill.name == params.name).ok_or_else(unknown)?;
    let task = params.arguments.as_ref().and_then(|arguments| arguments.get(TASK)?.as_str());
    let texts = [skill.body()].into_iter().chain(task.filter(|task| !task.is_empty()));
    let messages = texts.map(|text| PromptMessage::new_text(Role::User, text)).collect();
    Ok(GetPromptResult::new(messages).with_description(skill.description()))
}
