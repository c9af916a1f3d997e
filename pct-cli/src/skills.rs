//! The skills that teach a model to use pct. `pct setup` installs them, and `pct mcp` serves two as prompts.

pub struct Skill {
    pub name: &'static str,
    /// Its `SKILL.md`.
    pub text: &'static str,
}

/// Those that are about the MCP tools.
pub const FOR_MCP: [Skill; 2] = [
    Skill { name: "explore-codebase", text: include_str!("../skills/explore-codebase/SKILL.md") },
    Skill { name: "terminal-workflows", text: include_str!("../skills/terminal-workflows/SKILL.md") },
];

/// The one about the command line.
pub const FOR_SHELLS: Skill =
    Skill { name: "persistent-terminal", text: include_str!("../skills/persistent-terminal/SKILL.md") };

impl Skill {
    pub fn description(&self) -> &'static str {
        self.text.lines().find_map(|line| line.strip_prefix("description: ")).unwrap_or_default()
    }

    /// The text below the front matter.
    pub fn body(&self) -> &'static str {
        self.text.splitn(3, "---").last().unwrap_or_default().trim_start()
    }
}
