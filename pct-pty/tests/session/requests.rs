//! The options of a request hold wherever it runs.

use pct_pty::{ErrorCode, Run};

use crate::ScratchSession;

#[test]
fn a_command_inside_a_nested_shell_honours_only_after_and_the_state_file() {
    let session = ScratchSession::new();
    let outer = session.run("bash --norc").unwrap().id;

    let refused = session.run(Run::new("touch ran").inside(true).only_after(None)).unwrap_err();
    assert_eq!(refused.code, ErrorCode::Busy);
    let listed = session.run(Run::new("ls").inside(true).only_after(Some(outer)).state_file(true)).unwrap();

    assert_eq!(listed.output, "");
    assert_eq!(listed.exit_code, Some(0));
    assert!(session.home.path().join(".pct-state.json").exists());
}
