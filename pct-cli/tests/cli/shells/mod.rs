//! One table of behaviours, run against every shell.

mod behaviours;

use crate::lab::Lab;

/// The languages in which a behaviour is written down.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
    Posix,
}

/// A shell under test.
#[derive(Clone, Copy, Debug)]
pub struct Shell {
    /// Its name in `PATH`.
    pub program: &'static str,
    pub syntax: Syntax,
    /// The file that it reads at its start, relative to the home folder.
    pub startup_file: &'static str,
}

pub const BASH: Shell = Shell { program: "bash", syntax: Syntax::Posix, startup_file: ".bashrc" };

impl Shell {
    /// A lab whose `$SHELL` this is.
    pub fn lab(self) -> Lab {
        Lab::new().with("SHELL", self.program)
    }

    /// The first text that is for this shell's syntax.
    #[track_caller]
    pub fn pick<'a>(self, texts: &[(Syntax, &'a str)]) -> &'a str {
        texts.iter().find(|(syntax, _)| *syntax == self.syntax).expect("no text for this syntax").1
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
