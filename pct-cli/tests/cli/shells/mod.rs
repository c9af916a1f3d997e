//! One table of behaviours, run against every shell.

mod behaviours;

use crate::lab::Lab;

/// The languages in which a behaviour is written down.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
    Posix,
    /// Where a behaviour has no text for fish, the POSIX one is valid there too.
    Fish,
}

/// A shell under test.
#[derive(Clone, Copy, Debug)]
pub struct Shell {
    /// Its name in `PATH`.
    pub program: &'static str,
    pub syntax: Syntax,
    /// The file that it reads at its start, relative to the home folder.
    pub startup_file: &'static str,
    /// Another name to start it by, for a program that goes by its name.
    pub called: Option<&'static str>,
}

pub const BASH: Shell = Shell { program: "bash", syntax: Syntax::Posix, startup_file: ".bashrc", called: None };
const BASH_4: Shell = Shell { program: "bash-4.4", ..BASH };
const ZSH: Shell = Shell { program: "zsh", startup_file: ".zshrc", ..BASH };
const FISH: Shell =
    Shell { program: "fish", syntax: Syntax::Fish, startup_file: ".config/fish/config.fish", called: None };
const FISH_4: Shell = Shell { program: "fish-4", ..FISH };
const DASH: Shell = Shell { program: "dash", startup_file: ".shrc", ..BASH };
const BUSYBOX: Shell = Shell { program: "busybox", called: Some("ash"), ..DASH };

impl Shell {
    /// A lab whose `$SHELL` this is.
    pub fn lab(self) -> Lab {
        let lab = Lab::new().with("SHELL", self.called.unwrap_or(self.program)).with("ENV", "$HOME/.shrc");
        if let Some(name) = self.called {
            lab.sh(&format!("mkdir -p ~/../bin; ln -s \"$(command -v {})\" ~/../bin/{name}", self.program));
        }
        // Without their files, zsh greets a new user with a menu, and fish reads every manual page.
        lab.write(lab.home.join(self.startup_file), "");
        if self.syntax == Syntax::Fish {
            lab.sh("mkdir -p ~/{.cache,.local/share}/fish/generated_completions");
        }
        lab
    }

    /// The first text that is for this shell's syntax.
    #[track_caller]
    pub fn pick<'a>(self, texts: &[(Syntax, &'a str)]) -> &'a str {
        let text_for = |wanted| texts.iter().find(|(syntax, _)| *syntax == wanted);
        let shared = text_for(Syntax::Posix).filter(|_| self.syntax == Syntax::Fish);
        text_for(self.syntax).or(shared).expect("no text for this syntax").1
    }
}

/// Makes a module of tests for a shell, one for each behaviour.
macro_rules! table {
    ($module:ident, $shell:expr $(, $needs:literal)?) => {
        table!(@tests $module, $shell, [$(#[ignore = $needs])?],
            output_and_code_are_exact
            state_carries_over
            a_syntax_error_ends_the_command
            exit_ends_only_the_command
            an_interrupt_keeps_the_shell
            a_question_is_noticed_and_answered
            the_start_up_file_is_read
            words_stay_words
            a_directory_is_for_one_command
        );
    };
    (@tests $module:ident, $shell:expr, $attributes:tt, $($behaviour:ident)*) => {
        mod $module {
            use super::*;
            $(table!(@test $shell, $attributes, $behaviour);)*
        }
    };
    (@test $shell:expr, [$(#[$attribute:meta])?], $behaviour:ident) => {
        #[test]
        $(#[$attribute])?
        fn $behaviour() {
            behaviours::$behaviour($shell);
        }
    };
}

table!(bash, BASH);
table!(bash_4, BASH_4, "needs bash 4.4");
table!(zsh, ZSH, "needs zsh");
table!(fish, FISH, "needs fish 3");
table!(fish_4, FISH_4, "needs fish 4");
table!(dash, DASH, "needs dash");
table!(busybox, BUSYBOX, "needs busybox");
