//! `pct __launch`, which runs inside a session. It gives one program an environment of its own in the same way in
//! every shell, and turns an interrupt into an exit code that shows it.

use std::fs;
use std::io;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context as _, Result};
use pct_pty::permissions::Syntax;
use pct_pty::{Client, Dialect, system};

use crate::context::{Context, own_program};
use crate::exit::Exit;
use crate::git::guard::Allow;
use crate::git::hooks;
use crate::print;

pub const VERB: &str = "__launch";
/// What a shell gives a program that it cannot run, and one that it cannot find.
pub const CANNOT_RUN: i32 = 126;
pub const NOT_FOUND: i32 = 127;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    allow: Allow,
    /// The git index for the program
    #[arg(long)]
    index: Option<PathBuf>,
    /// A file with the words as JSON, which is then removed
    #[arg(long, conflicts_with = "words")]
    from: Option<PathBuf>,
    #[arg(last = true, required_unless_present = "from")]
    words: Vec<String>,
}

/// The text that makes the session's shell run `words` under the git guard, with `flags` for this verb.
pub fn command(words: &[String], allow: &Allow, flags: &[&str], client: &Client) -> Result<String> {
    let shell = client.status()?.shell;
    let mut call = vec![own_program().to_string_lossy().into_owned(), VERB.into()];
    call.extend(
        Some(allow.names()).filter(|names| !names.is_empty()).into_iter().flat_map(|names| ["--allow".into(), names]),
    );
    call.extend(flags.iter().map(|&flag| flag.to_owned()));
    // cmd cannot pass a line end to a program, and Windows PowerShell drops quotes on the way.
    if matches!(Syntax::of(&shell), Syntax::Cmd | Syntax::PowerShell) {
        let file = client.files_dir().join(format!("launch-{}.json", std::process::id()));
        system::write_private(&file, &serde_json::to_vec(words)?)
            .with_context(|| format!("cannot write {}", file.display()))?;
        call.extend(["--from".into(), file.to_string_lossy().into_owned()]);
    } else {
        call.push("--".into());
        call.extend_from_slice(words);
    }
    Ok(Dialect::of_program(&shell).unwrap_or(Dialect::Bash).join(&call))
}

impl Args {
    pub fn execute(mut self, context: &Context<'_>) -> Result<Exit> {
        if let Some(file) = &self.from {
            self.words = serde_json::from_slice(&fs::read(file)?)?;
            fs::remove_file(file)?;
        }
        let (name, arguments) = self.words.split_first().context("there is no program to run")?;
        let Some(program) = system::find_program(name) else {
            print::note(format!(
                "there is no program {name} in this session's PATH; install it, or export a PATH that has it"
            ));
            return Ok(Exit(NOT_FOUND));
        };
        // npm installs programs on Windows as batch files, whose arguments cannot hold a line end.
        let is_batch =
            program.extension().is_some_and(|end| end.eq_ignore_ascii_case("cmd") || end.eq_ignore_ascii_case("bat"));
        let mut command = Command::new(program);
        command
            .args(arguments.iter().map(|word| if is_batch { word.replace(['\r', '\n'], " ") } else { word.clone() }));
        command.envs(self.index.iter().map(|index| ("GIT_INDEX_FILE", index)));
        if !self.allow.is_everything() {
            let folder = context.sessions.places().private_state_dir()?.join("git-guard");
            hooks::guard(&mut command, &self.allow, &folder).context("cannot set up the git guard")?;
        }
        Ok(Exit(system::run_in_foreground(&mut command).unwrap_or_else(|cause: io::Error| {
            print::note(format!("cannot run {name}: {cause}"));
            CANNOT_RUN
        })))
    }
}
