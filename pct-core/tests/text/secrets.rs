//! Which values are learned as secrets.

use pct_core::redact::{Secrets, redact};
use proptest::prelude::*;

use crate::seeded::seeded;
use crate::streams::{armour, noise};

fn is_learned(name: &str, value: &str) -> bool {
    Secrets::default().learn_variable(name, value)
}

fn learned_from(command: &str) -> Vec<String> {
    let mut secrets = Secrets::default();
    assert_eq!(secrets.learn_command(command), !secrets.is_empty());
    secrets.values().map(str::to_owned).collect()
}

#[test]
fn the_name_says_whether_a_variable_is_secret() {
    let secret = "DB_PASSWORD PGPASSWORD GH_TOKEN api_key apiKey AWS_SECRET_ACCESS_KEY MYSQL_PWD SECRET_KEY_BASE \
                  REDIS_AUTH SMTP_PASS TOKEN_2 USER_PASSWORD SLACK_WEBHOOK_URL";
    for name in secret.split(' ') {
        assert!(is_learned(name, "tr0ub4dor"), "{name}");
    }
    let open = "PWD OLDPWD PATH SSH_AUTH_SOCK TOKENIZERS_PARALLELISM GIT_AUTHOR_NAME PASSWORD_FILE KEYBOARD MONKEY \
                STRIPE_PUBLIC_KEY CACHE_KEY MAX_TOKENS SECRET_NAME SSH_ASKPASS XAUTHORITY STARSHIP_SESSION_KEY";
    for name in open.split(' ') {
        assert!(!is_learned(name, "tr0ub4dor"), "{name}");
    }
}

#[test]
fn settings_and_paths_are_not_secrets() {
    for value in ["", "false", "3600", "1000000", "Disabled", "/run/secrets/db", "~/.ssh/id", "./key.pem", r"C:\keys\a"]
    {
        assert!(!is_learned("API_TOKEN", value), "{value}");
    }
    for value in ["hunter2", "12345678", "two words", &format!("/{}", noise(39))] {
        assert!(is_learned("API_TOKEN", value), "{value}");
    }
}

#[test]
fn a_value_of_many_lines_is_learned_line_by_line() {
    let mut secrets = Secrets::default();
    let value = format!("{}\r\n  first-line\nsecond-line\n}}\n", armour("BEGIN", "KEY"));
    assert!(secrets.learn_variable("SIGNING_KEY", &value));
    assert!(!secrets.learn_variable("SIGNING_KEY", &value));
    assert_eq!(secrets.values().collect::<Vec<_>>(), ["first-line", "second-line"]);
}

#[test]
fn literal_assignments_are_learned_in_every_syntax() {
    for command in [
        "export API_TOKEN=abc123xyz; echo $API_TOKEN",
        "A=1 API_TOKEN='abc123xyz' run",
        "declare -x API_TOKEN=\"abc\"123'xyz'",
        "API_TOKEN=$'abc123xyz'",
        "docker run -e \"API_TOKEN=abc123xyz\" image",
        "ssh host 'cd app && API_TOKEN=abc123xyz'",
        "login --password=abc123xyz",
        "token=abc123xyz; login $token",
        "set -gx API_TOKEN abc123xyz",
        "setenv API_TOKEN 'abc123xyz'",
        "$env:API_TOKEN = 'abc123xyz'",
        "$Env:API_TOKEN=\"abc123xyz\"; ls",
    ] {
        assert_eq!(learned_from(command), ["abc123xyz"], "{command}");
    }
    assert_eq!(
        learned_from(r#"A_TOKEN='a $b c d' B_TOKEN="e\"f\$ g" C_TOKEN=h\ i\;jk"#),
        ["a $b c d", "e\"f$ g", "h i;jk"]
    );
}

#[test]
fn computed_values_and_mere_mentions_are_not_learned() {
    for command in [
        "export API_TOKEN=$(cat file) DB_PASSWORD=\"prefix-$OTHER\" X_SECRET=`pass show`",
        "set -x API_TOKEN (cat file)",
        "echo API_TOKEN missing; grep token src/main.rs",
        "[ $API_TOKEN = something ] || NAME=something",
        "python3 -c 'token=lexer.next_token()'",
        "cat > app.py <<END\nClient(api_key=api_key, token=self.token_v2, password=\"placeholder\")\nEND",
    ] {
        assert_eq!(learned_from(command), [""; 0], "{command}");
    }
}

#[test]
fn sighted_values_are_named_once() {
    let mut secrets = Secrets::default();
    assert!(secrets.insert("alpha-one\nbeta-two\ngamma-three"));
    assert_eq!(secrets.sighted("beta-two alpha-one beta-two gamma").collect::<Vec<_>>(), ["beta-two", "alpha-one"]);
}

#[test]
fn debug_output_hides_the_values() {
    let mut secrets = Secrets::default();
    secrets.insert("swordfish");
    assert_eq!(format!("{secrets:?}"), "Secrets { count: 1, .. }");
}

#[test]
fn the_number_of_values_is_bounded() {
    let mut secrets = Secrets::default();
    assert_eq!((0..1100).filter(|n| secrets.insert(&format!("value-{n}"))).count(), 1024);
}

#[test]
fn a_very_long_value_is_masked_to_its_end() {
    let mut secrets = Secrets::default();
    let value = (0..3000).map(|n| n.to_string()).collect::<String>();
    secrets.insert(&value);
    assert_eq!(redact(&value, &secrets).replace("[redacted:secret]", ""), "");
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn any_command_gives_only_single_line_values(command in r#"(A_TOKEN|set |\$env:|=|=|abcdef|['"`$\\ \n;(中])*"#) {
        prop_assert!(learned_from(&command).iter().all(|value| value.len() >= 6 && !value.contains('\n')));
    }
}
