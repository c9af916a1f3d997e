//! What the fixture does only on Windows.

use std::fs::{self, File};
use std::os::windows::fs::OpenOptionsExt;

use crate::support::{Fixture, PCT};

impl Fixture {
    /// A fixture with this shell and its own copy of pct, which a test may replace. Its paths have spaces in them.
    pub fn new(shell: &str) -> Self {
        let mut fixture = Self::in_scratch_folder("pct test ").with("SHELL", shell);
        // Programs do not start without variables such as `SystemRoot`.
        fixture.inherits_env = true;
        fixture.binary = fixture.root.join("pct.exe");
        fs::copy(PCT, &fixture.binary).unwrap();
        fixture
    }

    /// Whether a process has this file of the project open.
    pub fn is_held(&self, name: &str) -> bool {
        let path = self.dir.join(name);
        path.exists() && File::options().read(true).share_mode(0).open(path).is_err()
    }
}
