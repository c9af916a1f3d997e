//! bash.

use super::{Facts, HookSettings, Launch};

pub(super) struct Bash;

impl Facts for Bash {
    fn names(&self) -> &'static [&'static str] {
        &["bash"]
    }

    fn has_marks(&self, _printed: bool) -> bool {
        true
    }

    fn launch(&self, settings: &HookSettings<'_>, preamble: String) -> Launch {
        let script = format!("{}/hooks.bash", settings.folder);
        Launch {
            files: vec![("hooks.bash", preamble + include_str!("hooks.bash"))],
            adoption: format!(" . {} adopt\r", self.quote(&script)),
            arguments: vec!["--rcfile".into(), script, "-i".into()],
            variables: Vec::new(),
        }
    }

    /// A bare Enter is enough, since the prompt hook runs the command.
    fn trigger(&self) -> &'static str {
        ""
    }
}
