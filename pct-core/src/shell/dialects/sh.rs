//! Plain POSIX shells: dash and busybox ash.

use super::{Facts, HookSettings, Launch};

pub(super) struct Sh;

impl Facts for Sh {
    fn names(&self) -> &'static [&'static str] {
        &["sh", "dash", "ash"]
    }

    fn launch(&self, settings: &HookSettings<'_>, preamble: String) -> Launch {
        let script = format!("{}/hooks.sh", settings.folder);
        Launch {
            files: vec![("hooks.sh", preamble + include_str!("hooks.sh"))],
            adoption: format!(" __pct_adopted=1; \\. {}\r", self.quote(&script)),
            arguments: vec!["-is".into()],
            // The shell expands $ENV, but not what a variable in it holds.
            variables: vec![("ENV", "$__PCT_HOOKS".into()), ("__PCT_HOOKS", script)],
        }
    }

    fn waits_for_query_answers(&self) -> bool {
        false
    }

    fn marks_persons_commands(&self) -> bool {
        false
    }

    fn always_has_line_editor(&self) -> bool {
        false
    }

    fn trigger(&self) -> &'static str {
        r#" \eval "$__pct_run""#
    }
}
