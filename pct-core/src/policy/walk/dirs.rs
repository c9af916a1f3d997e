//! Follows the directories that the shell may be in.

use std::path::{Path, PathBuf};

use super::{Arg, ScriptAction, Walker};
use crate::policy::flags::{FlagStyle, ParsedArgs};
use crate::policy::paths::normalize;

pub(super) const MAX_DIRS: usize = 32;
const LONGEST_DIR: usize = 1024;

impl Walker<'_> {
    pub(super) fn may_also_be_in(&mut self, dirs: &[PathBuf]) {
        for dir in dirs {
            if self.shell.dirs.len() == MAX_DIRS {
                self.report_unlisted("it changes directory in too many ways to follow".into());
                return;
            }
            if !contains_dir(&self.shell.dirs, dir) {
                self.shell.dirs.push(dir.clone());
                self.shell.previous.clear();
            }
        }
    }

    pub(super) fn change_directory(&mut self, args: &[Arg]) {
        let words: Vec<_> = args.iter().map(|arg| arg.text.as_str()).collect();
        let read = ParsedArgs::read(&words, &["*"], FlagStyle::Leading);
        let written = match read.operands[..] {
            _ if args.iter().any(|arg| !arg.known) => return,
            [] => vec![self.host.home().into()],
            ["-"] if self.shell.previous.is_empty() => {
                self.report_unlisted("`cd -` can lead anywhere".into());
                return;
            }
            ["-"] => self.shell.previous.clone(),
            [target] => self.shell.dirs.iter().map(|dir| dir.join(target)).collect(),
            _ => {
                self.report_unlisted("`cd` has more than one operand".into());
                return;
            }
        };
        self.work += written.iter().map(|path| path.components().count()).sum::<usize>();
        let mut targets = Vec::new();
        for path in written {
            // `cd link/..` goes by the text, unless that leads nowhere or -P is given.
            let by_text = normalize(&path);
            if !read.has("-P") && self.host.is_dir(&by_text) {
                targets.push(by_text);
            } else {
                targets.push(self.host.resolve(&path));
            }
        }
        if targets.iter().any(|target| target.as_os_str().len() > LONGEST_DIR) {
            self.report_unlisted("`cd` leads too deep to follow".into());
            return;
        }
        for target in &targets {
            (self.report)(ScriptAction::Enter(target));
        }
        let may_fail = !targets.iter().all(|target| self.host.is_dir(target));
        let before = std::mem::take(&mut self.shell.dirs);
        self.may_also_be_in(&targets);
        if may_fail {
            self.may_also_be_in(&before);
        }
        self.shell.previous = if may_fail { Vec::new() } else { before };
    }
}

/// Compares bytes, which is much quicker than comparing components. A directory that is spelled in two ways is then
/// listed twice, which does no harm.
pub(super) fn contains_dir(dirs: &[PathBuf], dir: &Path) -> bool {
    dirs.iter().any(|known| known.as_os_str() == dir.as_os_str())
}
