//! Attaching to a session, what the terminal then shows, and detaching.

use pct_pty::Size;
use serde_json::json;

use super::{attach, fixture};
use crate::fixture::assert_refused;
use crate::keys::{CTRL_A, CTRL_B, ENTER};
use crate::support::{PCT, assert_fields, eventually, run_to_end, text};
use crate::terminal::TestTerminal;

/// Draws on the alternate screen with a scroll region, turns on every mode, and waits for a line.
const FULL_SCREEN: &str = r"printf 'under it\nup\n\e[?1049h\e[?1h\e[?1002h\e[?1006h\e[?2004h\e[?25l\e[2;9r'
    printf '\e[3;5H\e[1;44m宽 frame\e[31m\e[9;1H'; read -rs; printf 'a\nb\nc'; read -rs; printf '\e[?1049l\e[m'";

#[test]
fn history_lands_in_the_scrollback_once_and_live_output_follows() {
    let fixture = fixture();
    fixture.run(&[], "seq -f 'line %g' 300; printf '\\e[32m%0100d\\e[m\\n' 7");
    let mut terminal =
        TestTerminal::open(&fixture, Size::new(80, 24), "sh", &["-c", r#"echo mine; exec "$0" attach"#, PCT]);
    terminal.wait_for_prompt();
    terminal.wait_for_same_screen(&fixture);
    fixture.run(&[], "seq -f 'line %g' 301 400");
    terminal.wait_for_text("line 400");
    terminal.wait_for_same_screen(&fixture);
    let scrollback = terminal.scrollback();
    let numbers: Vec<u32> = scrollback.lines().filter_map(|line| line.strip_prefix("line ")?.parse().ok()).collect();
    assert_eq!(numbers, Vec::from_iter(1..=400));
    assert!(scrollback.starts_with("mine\n"));
    assert!(scrollback.contains("ready> seq -f 'line %g' 301 400\n"));
    assert_fields(fixture.json(&["list"])[0].take(), json!({ "attached": true, "viewers": 1 }));
    terminal.detach();
    fixture.wait_for_viewers(0);
    fixture.assert_output("stty size", "40 120\n", 0);
}

#[test]
fn a_full_screen_comes_back_with_its_modes_its_region_and_the_screen_under_it() {
    let fixture = fixture();
    fixture.start_running(FULL_SCREEN);
    let mut terminal = TestTerminal::pct(&fixture, &["attach"]);
    terminal.wait_for_text("宽 frame");
    terminal.wait_for_same_screen(&fixture);
    let modes = terminal.modes();
    assert!(modes.alternate_screen);
    assert!(modes.application_cursor);
    assert!(modes.bracketed_paste);
    assert!(terminal.received().contains("\x1b[?1002h"));
    assert!(!terminal.screen().cursor.visible);
    terminal.press(ENTER);
    terminal.wait_for_text("b\nc");
    terminal.wait_for_same_screen(&fixture);
    terminal.press(ENTER);
    terminal.wait_for_prompt();
    terminal.wait_for_text("under it\n");
    terminal.wait_for_same_screen(&fixture);
    terminal.detach();
}

#[test]
fn a_signal_leaves_the_terminal_as_it_was_and_the_command_running() {
    let fixture = fixture();
    fixture.start_running(FULL_SCREEN);
    for (signal, status) in [("HUP", 129), ("INT", 130), ("QUIT", 131), ("TERM", 143)] {
        let mut terminal = TestTerminal::pct(&fixture, &["attach"]);
        terminal.wait_for_text("frame");
        terminal.signal(signal);
        assert_eq!(terminal.exit_status(), status);
        assert!(terminal.received().rsplit("frame").next().unwrap().contains("\x1b[?1002l"));
    }
    let terminal = TestTerminal::pct(&fixture, &["attach"]);
    terminal.wait_for_text("frame");
    terminal.signal("KILL");
    fixture.wait_for_viewers(0);
    assert_eq!(fixture.json(&["log"])["exitCode"], json!(null));
}

#[test]
fn the_end_of_the_session_or_of_its_server_gives_the_terminal_back() {
    for is_crash in [false, true] {
        let fixture = fixture();
        fixture.start_running(FULL_SCREEN);
        let mut terminal = TestTerminal::pct(&fixture, &["attach"]);
        terminal.wait_for_text("frame");
        if is_crash {
            fixture.crash_server();
        } else {
            assert_eq!(fixture.pct(&["kill"]).status, 0);
        }
        assert_eq!(terminal.exit_status(), 0);
        terminal.wait_for_text("demo-code-session has ended");
    }
}

#[test]
fn a_query_gets_one_answer_however_many_terminals_watch() {
    let fixture = fixture();
    let terminals = [attach(&fixture), attach(&fixture)];
    let ask = r#"stty -echo -icanon; printf '\e[c'; read -rd c; echo up; read -r rest; echo "[$rest]""#;
    fixture.start_running(&format!("clear; {ask}"));
    for terminal in &terminals {
        terminal.wait_for_text("up\n");
    }
    terminals[0].enter("x");
    assert!(text(&fixture.wait_for_command(1)["output"]).ends_with("[x]\n"));
}

#[test]
fn the_prefix_is_configurable_and_twice_sends_it() {
    let fixture = fixture();
    fixture.configure("detach_key: C-a\n");
    fixture.start_running("stty raw -echo; echo up; head -c 4 | od -An -tx1");
    let mut terminal = TestTerminal::pct(&fixture, &["attach"]);
    terminal.wait_for_text("od -An");
    terminal.press(&[CTRL_B, "d", CTRL_A, CTRL_A, "d"].concat());
    let result = fixture.wait_for_command(1);
    assert_eq!(text(&result["output"]).split_whitespace().collect::<Vec<_>>(), ["up", "02", "64", "01", "64"]);
    terminal.press(&[CTRL_A, "d"].concat());
    assert_eq!(terminal.exit_status(), 0);
}

#[test]
fn attaching_is_refused_without_a_terminal_and_from_inside() {
    let fixture = fixture();
    assert!(assert_refused("usage", fixture.json(&["attach"])).contains("terminal"));
    assert_refused("no_session", fixture.json(&["switch", "-s", "nobody"]));
    assert_eq!(fixture.json(&["list"]), json!([]));
    let inside = assert_fields(fixture.run(&[], &format!("{PCT} attach")), json!({ "exit": 125 }));
    assert!(text(&inside["output"]).contains("already inside"));
}

#[test]
fn another_projects_session_is_offered_and_found_by_name() {
    let fixture = fixture();
    let api = fixture.write(fixture.home.join("api/file"), "").with_file_name("");
    run_to_end(fixture.command(&["run", "echo in-$((1 + 1))"]).current_dir(api), "");
    // The first answer to the menu is not on it.
    let calls: [(&[&str], &[&str]); 3] =
        [(&["attach"], &["7", "1"]), (&["switch", "api"], &[]), (&["switch", "api-code-session"], &[])];
    for (arguments, answers) in calls {
        let mut terminal = TestTerminal::pct(&fixture, arguments);
        for answer in answers {
            terminal.enter(answer);
        }
        terminal.wait_for_text("in-2");
        terminal.detach();
    }
    assert_eq!(TestTerminal::pct(&fixture, &["switch", "web"]).exit_status(), 125);
    assert_eq!(fixture.json(&["list"]).as_array().unwrap().len(), 1);
    let terminal = TestTerminal::pct(&fixture, &["attach"]);
    terminal.enter("n");
    terminal.wait_for_prompt();
    assert_eq!(fixture.json(&["list"]).as_array().unwrap().len(), 2);
}

#[test]
fn without_tmux_only_that_flag_is_refused() {
    let fixture = fixture();
    fixture.write(fixture.root.join("bin/tmux"), "#!/nowhere\n");
    let mut terminal =
        TestTerminal::open(&fixture, Size::default(), "env", &["PATH=../../bin", PCT, "attach", "--tmux"]);
    assert_eq!(terminal.exit_status(), 125);
    terminal.wait_for_text("leave out --tmux");
    assert_eq!(fixture.json(&["list"]), json!([]));
}

#[test]
fn a_person_at_a_job_answers_it_and_keeps_its_shell_until_they_leave() {
    let fixture = fixture();
    fixture.run(&["--job", "web", "--until", "Name"], "read -p 'Name: ' name; echo hello $name");
    let mut terminal = TestTerminal::pct(&fixture, &["attach", "--job", "web"]);
    terminal.wait_for_text("Name:");
    terminal.enter("you");
    terminal.wait_for_prompt();
    terminal.enter("sleep 0.5; echo still $name");
    terminal.wait_for_text("still you");
    terminal.detach();
    eventually("the job's session ends", || fixture.json(&["list"]).as_array().unwrap().len() == 1);
}
