//! Programs that a start-up file opens for good, so that the shell never gets to its prompt.

use super::Dialect;

const MULTIPLEXERS: [&str; 9] = ["abduco", "byobu", "dtach", "screen", "script", "shpool", "tmate", "tmux", "zellij"];
const OTHER_SHELLS: [&str; 8] = ["csh", "elvish", "ksh", "mksh", "nu", "osh", "tcsh", "xonsh"];

/// Whether the process with this command line is a multiplexer or an interactive shell. When it reads the terminal,
/// it is not asking a question, and no answer would bring the shell to its prompt.
pub fn takes_over_terminal(command_line: &[String]) -> bool {
    let Some((program, arguments)) = command_line.split_first() else { return false };
    let name = program.rsplit('/').next().unwrap_or(program).trim_start_matches('-');
    let is_shell = Dialect::of_program(name).is_some() || OTHER_SHELLS.contains(&name);
    MULTIPLEXERS.contains(&name) || (is_shell && arguments.iter().all(|word| word.starts_with('-')))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn takes_over(line: &str) -> bool {
        takes_over_terminal(&line.split(' ').map(str::to_owned).collect::<Vec<_>>())
    }

    #[test]
    fn a_script_that_asks_does_not_take_over() {
        for line in ["/usr/bin/tmux new-session -A", "fish", "-zsh", "nu --login"] {
            assert!(takes_over(line), "{line}");
        }
        for line in ["sh -c read", "bash update.sh", "ssh-add"] {
            assert!(!takes_over(line), "{line}");
        }
    }
}
