use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use pct_pty::config::{Config, Edit, Mode, TEMPLATE};
use pct_pty::permissions::Basis;

use crate::Home;

/// In the layout that host-terminal-mcp writes.
const INHERITED: &str = r"permission_mode: ask
allowed_commands:
- pattern: 'find '
  description: Find files
  is_regex: false
blocked_commands:
- pattern: ^rm\s+-rf\s+/
  description: 'From the root: see
    the regex'
  is_regex: true
- pattern: :(){
  description: ''
  is_regex: false
timeout_seconds: 30
";

fn mode_of(path: &Path) -> u32 {
    path.metadata().unwrap().permissions().mode() & 0o777
}

#[test]
fn missing_keys_come_from_host_terminal_mcps_file_which_is_never_written() {
    let home = Home::new();
    assert_eq!(home.config.load().unwrap(), Config::default());
    let inherited = home.write(".config/host-terminal-mcp/config.yaml", INHERITED);
    home.config.edit(Edit::SetMode(Mode::Allowlist)).unwrap();
    let config = home.config.load().unwrap();
    assert_eq!((config.permission_mode, config.timeout_seconds), (Mode::Allowlist, 30));
    assert_eq!(fs::read_to_string(inherited).unwrap(), INHERITED);
    home.assert_basis(Basis::AllowList, &["find ."]);
    home.assert_basis(Basis::Mode, &["ls", "find . -delete"]);
    home.assert_basis(Basis::Blocked, &["rm -rf /tmp/x"]);
}

#[test]
fn an_error_names_the_file_that_has_it() {
    let home = Home::new();
    let path = home.write(".config/host-terminal-mcp/config.yaml", "shell: sh\ntimeout: 3\n");
    let wanted =
        format!("{}, line 2: unknown key \"timeout\"; the nearest known key is timeout_seconds", path.display());
    assert_eq!(home.config.load().unwrap_err().to_string(), wanted);
}

#[test]
fn a_config_that_went_missing_is_an_error() {
    let home = Home::new();
    assert!(home.config.clone().named("~/typo.yaml".as_ref()).load().unwrap_err().to_string().contains("me/typo.yaml"));
    home.link("pct/config.yaml", "../unmounted/pct.yaml");
    assert!(home.config.load().is_err());
}

#[test]
fn init_writes_a_private_template_and_never_overwrites() {
    let home = Home::new();
    assert!(home.config.init().unwrap());
    assert_eq!(fs::read_to_string(home.config.path()).unwrap(), TEMPLATE);
    assert_eq!(["pct", "pct/config.yaml"].map(|name| mode_of(&home.dir.join(name))), [0o700, 0o600]);
    home.write("pct/config.yaml", "mine");
    assert!(!home.config.init().unwrap());
    assert_eq!(fs::read_to_string(home.config.path()).unwrap(), "mine");
}

#[test]
fn an_edit_goes_through_a_link_and_keeps_the_permissions() {
    let home = Home::new();
    let target = home.write("dotfiles/pct.yaml", "# mine\n");
    fs::set_permissions(&target, Permissions::from_mode(0o640)).unwrap();
    home.link("pct/config.yaml", "../dotfiles/pct.yaml");
    home.config.edit(Edit::SetMode(Mode::Ask)).unwrap();
    assert!(home.config.path().is_symlink());
    assert_eq!(fs::read_to_string(&target).unwrap(), "# mine\npermission_mode: ask\n");
    assert_eq!((mode_of(&target), home.dir.join("dotfiles").read_dir().unwrap().count()), (0o640, 1));
}

#[test]
fn a_broken_or_read_only_file_is_left_as_it_is() {
    let home = Home::new();
    for (content, mode) in [("shell: [", 0o600), ("shell: sh", 0o400)] {
        let path = home.write("pct/config.yaml", content);
        fs::set_permissions(&path, Permissions::from_mode(mode)).unwrap();
        assert!(home.config.edit(Edit::Approve("x")).is_err());
        assert_eq!(fs::read_to_string(path).unwrap(), content);
    }
}

#[test]
fn simultaneous_edits_all_last() {
    let home = &Home::new();
    let commands: Vec<_> = (0..8).map(|n| format!("cat <<E > {n}\n# text: \"{n}\"\nE")).collect();
    std::thread::scope(|scope| {
        for command in &commands {
            scope.spawn(move || home.config.edit(Edit::Approve(command)).unwrap());
        }
    });
    let mut approved = home.config.load().unwrap().approved_commands;
    approved.sort();
    assert_eq!(approved, commands);
}
