//! Properties that hold for any text, however hostile.

use pct_core::policy::{Basis, Decision, Syntax, find_pushes};
use proptest::prelude::*;
use proptest::sample::select;

use crate::machine::{Machine, PROJECT, assert_basis, policy};
use crate::seeded::seeded;
use crate::{ALLOWED, BLOCKED, UNLISTED, commands};

const SYNTAXES: [Syntax; 4] = [Syntax::Bash, Syntax::OtherUnix, Syntax::PowerShell, Syntax::Cmd];

fn decision(script: &str) -> Decision {
    policy("permission_mode: ask", Syntax::Bash).judge(script, PROJECT.as_ref()).decision
}

/// Commands that end where their text does. Any other would take in what follows as its own text.
fn whole_commands() -> Vec<String> {
    let is_whole =
        |command: &String| !["'open", "\"open", "never ends", "|", "&&"].iter().any(|end| command.ends_with(end));
    [ALLOWED, UNLISTED, BLOCKED].into_iter().flat_map(commands).filter(is_whole).collect()
}

fn noise() -> impl Strategy<Value = String> {
    let pieces = "ls|git push|cd|sudo|env|eval|bash -c|for|in|do|done|if|then|fi|case|esac|function|[[|]]|x|E|é|日|1|\
        -|-e|--|~|/|..|*|?|[|]|{|}|,|(|)|((|))|$|$(|${|$'|`|'|\"|\\|<|>|<<|<<-|>&|&|;|;;|=|#|\
        !|^|@|%|:|\n|\r|\t|\0| | | ";
    let pieces: Vec<_> = pieces.split('|').chain(["|"]).collect();
    prop::collection::vec(select(pieces), 0..24).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(seeded(1500))]

    #[test]
    fn adding_a_command_never_loosens_a_verdict(
        script in prop::collection::vec(select(whole_commands()), 1..4),
        added in select(whole_commands()),
        place: prop::sample::Index,
    ) {
        // A `cd` changes what the paths after it mean, so it may only go last.
        let moves = added.contains("cd") || added.contains("pushd");
        let place = if moves { script.len() } else { place.index(script.len() + 1) };
        let mut longer = script.clone();
        longer.insert(place, added);
        prop_assert!(decision(&longer.join("\n")) >= decision(&script.join("\n")), "{longer:?}");
    }

    #[test]
    fn enclosing_a_command_never_loosens_its_verdict(
        command in select(whole_commands()),
        (before, after) in select(vec![
            ("(", ")"), ("{ ", "}"), ("ls && {\n", "} | wc"), ("echo $(\n", ")"), ("cat <(", ")"),
            ("if true; then ", "fi"), ("for q in 1 2; do ", "done"), ("case a in a) ", "esac"),
        ]),
    ) {
        let enclosed = format!("{before}{command}\n{after}");
        prop_assert!(decision(&enclosed) >= decision(&command), "{enclosed:?}");
    }

    #[test]
    fn no_text_after_a_blocked_command_hides_it(text in noise()) {
        for syntax in SYNTAXES {
            let policy = policy("", syntax);
            prop_assert!(!policy.judge(&text, PROJECT.as_ref()).reason.contains(char::is_control));
            prop_assert_eq!(policy.judge(&format!("ls\nshutdown\n{text}"), PROJECT.as_ref()).basis, Basis::Blocked);
            let pushes = find_pushes(&format!("git push\n{text}"), syntax, PROJECT.as_ref(), &Machine, |_| None);
            prop_assert!(!pushes.unwrap().is_empty());
        }
    }
}

#[test]
fn deep_nesting_is_refused_within_a_small_stack() {
    let openers = [
        "( ",
        "((",
        "{ ",
        "$(",
        "\"$(",
        "${a:-",
        "$((",
        "$[",
        "<(",
        "if ",
        "while ",
        "case a in a) ",
        "f() ",
        "coproc ",
        "for a in b; do ",
        "a=($(",
        "env ",
        "eval ",
        "command ",
        "cat <<E\n$(",
        "[[ $(",
    ];
    let judge = move || {
        let policy = policy("permission_mode: allow_all", Syntax::Bash);
        for opener in openers {
            let verdict = policy.judge(&format!("{}ls", opener.repeat(2000)), PROJECT.as_ref());
            assert!(verdict.reason.contains("too deeply nested"), "{opener}: {}", verdict.reason);
            assert_eq!(verdict.decision, Decision::Deny);
        }
        let mixed = format!("{}'{}'", "eval ".repeat(20), "\"$(".repeat(100));
        assert_basis(&policy, Basis::Blocked, &[&mixed]);
        assert_basis(
            &crate::policy("", Syntax::PowerShell),
            Basis::Blocked,
            &[&"iex ".repeat(2000), &". ".repeat(2000)],
        );
    };
    std::thread::Builder::new().stack_size(512 << 10).spawn(judge).unwrap().join().unwrap();
}

#[test]
fn nesting_that_people_write_is_read() {
    let nested = format!("{}ls{}", "case a in a) if true; then ( ".repeat(6), " ); fi; esac".repeat(6));
    assert_basis(&policy("", Syntax::Bash), Basis::AllowList, &[&nested]);
}

#[test]
fn what_is_too_large_to_read_is_refused_in_every_mode() {
    let policy = policy("permission_mode: allow_all", Syntax::Bash);
    let multiplied = format!("echo {}", "{1..999} ".repeat(1000));
    assert_basis(&policy, Basis::Blocked, &[&"x".repeat(5 << 20), &"ls;".repeat(200_000), &multiplied]);
    assert_basis(&policy, Basis::Mode, &[&format!("cat > big <<'E'\n{}E", "a ( line ' of text\n".repeat(100_000))]);
}

#[test]
fn what_would_multiply_is_left_unknown() {
    let loops: String = ('a'..='t').map(|name| format!("for {name} in 1 2 3 4 5; do ")).collect();
    let scripts = [
        format!("echo {}", "{a,b}".repeat(30)),
        "echo {1..4000000000}".into(),
        format!("{loops} echo $t{}", "; done".repeat(20)),
        format!("a=x; {}", "a=$a$a; ".repeat(100)),
        (0..100).map(|n| format!("cd d{n}; ")).collect(),
    ];
    assert_basis(&policy("", Syntax::Bash), Basis::Mode, &scripts.each_ref().map(String::as_str));
}
