//! Reads the output of `export -p`, the only way that bash and sh have to list their variables without a fork.

use memchr::memmem;

use super::Variable;
use crate::vt::ascii::{BEL, BS, ESC};

const FUNCTION_PREFIX: &str = "BASH_FUNC_";
const FUNCTION_SUFFIX: &str = "%%";

/// The variables in lines such as `declare -x A="1"` and `export A='1'`. Arrays are left out, as they are from the
/// environment.
pub(super) fn parse(mut text: &[u8]) -> Vec<Variable> {
    let mut variables = Vec::new();
    while !text.is_empty() {
        let head = take_until(&mut text, b"=\n");
        if next(&mut text) != Some(b'=') {
            continue;
        }
        let is_array = text.starts_with(b"(");
        let value = take_value(&mut text);
        let name = head.rsplit(|&byte| byte == b' ').next().unwrap_or(head);
        if !is_array && !name.is_empty() {
            variables.push((name.to_vec(), value));
        }
    }
    variables
}

/// The functions in the output of bash's `declare -fx`, as the variables in which bash passes them on.
pub(super) fn parse_functions(mut text: &[u8]) -> Vec<Variable> {
    let mut functions = Vec::new();
    // Each is `NAME () `, its body on the lines below, and `declare -fx NAME`.
    while let Some(header_end) = memmem::find(text, b" () \n") {
        let name = &text[..header_end];
        let name = name.strip_prefix(b"function ").unwrap_or(name);
        let rest = &text[header_end + b" () \n".len()..];
        let Some((body, later)) = split_at_declaration(rest, name) else { break };
        let variable = [FUNCTION_PREFIX.as_bytes(), name, FUNCTION_SUFFIX.as_bytes()].concat();
        functions.push((variable, [b"() ", body].concat()));
        text = later;
    }
    functions
}

/// The text before and after the line that declares the function `name`, whatever its flags.
fn split_at_declaration<'a>(text: &'a [u8], name: &[u8]) -> Option<(&'a [u8], &'a [u8])> {
    memmem::find_iter(text, b"\ndeclare -f").find_map(|at| {
        let line_end = at + 1 + memchr::memchr(b'\n', &text[at + 1..])?;
        let declares_it = text[at..line_end].strip_suffix(name)?.ends_with(b" ");
        declares_it.then(|| (&text[..at], &text[line_end + 1..]))
    })
}

/// The function that bash passes on in the variable with this name, if it is such a variable.
pub(super) fn function_name(variable: &str) -> Option<&str> {
    variable.strip_prefix(FUNCTION_PREFIX)?.strip_suffix(FUNCTION_SUFFIX)
}

/// Unquotes up to the first line end that is outside quotes.
fn take_value(text: &mut &[u8]) -> Vec<u8> {
    let mut value = Vec::new();
    while let Some(byte) = next(text) {
        match byte {
            b'\n' => break,
            b'\'' => {
                value.extend_from_slice(take_until(text, b"'"));
                next(text);
            }
            b'"' => take_quoted(text, b'"', &mut value, next),
            b'$' if text.starts_with(b"'") => {
                next(text);
                take_quoted(text, b'\'', &mut value, c_escape);
            }
            b'\\' => value.extend(next(text)),
            _ => value.push(byte),
        }
    }
    value
}

/// Unquotes up to the closing `quote`. `escape` reads what follows a backslash.
fn take_quoted(text: &mut &[u8], quote: u8, value: &mut Vec<u8>, escape: fn(&mut &[u8]) -> Option<u8>) {
    loop {
        value.extend_from_slice(take_until(text, &[quote, b'\\']));
        match next(text) {
            Some(b'\\') => value.extend(escape(text)),
            _ => return,
        }
    }
}

/// Reads what follows a backslash inside `$'...'`.
fn c_escape(text: &mut &[u8]) -> Option<u8> {
    let digits = text.iter().take(3).take_while(|byte| matches!(byte, b'0'..=b'7')).count();
    if digits > 0 {
        let octal = text.split_off(..digits)?;
        return Some(octal.iter().fold(0u8, |sum, digit| sum.wrapping_mul(8).wrapping_add(digit - b'0')));
    }
    Some(match next(text)? {
        b'a' => BEL,
        b'b' => BS,
        b'e' | b'E' => ESC,
        b'f' => 0x0c,
        b'n' => b'\n',
        b'r' => b'\r',
        b't' => b'\t',
        b'v' => 0x0b,
        other => other,
    })
}

fn next(text: &mut &[u8]) -> Option<u8> {
    text.split_off_first().copied()
}

fn take_until<'a>(text: &mut &'a [u8], stops: &[u8]) -> &'a [u8] {
    let length = text.iter().position(|byte| stops.contains(byte)).unwrap_or(text.len());
    text.split_off(..length).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parsed(text: &str) -> Vec<String> {
        let show = |(name, value): Variable| format!("{}={}", name.escape_ascii(), value.escape_ascii());
        parse(text.as_bytes()).into_iter().map(show).collect()
    }

    #[test]
    fn bash_quoting_is_undone() {
        let text = "declare -x A=\"a \\\"\\$b\nc\"\ndeclare -x UNSET\ndeclare -rx B=$'\\E\\303\\'\\n'\ndeclare -ax C=([0]=\"x\")\n";
        assert_eq!(parsed(text), [r#"A=a \"$b\nc"#, r"B=\x1b\xc3\'\n"]);
    }

    #[test]
    fn functions_become_the_variables_that_pass_them_on() {
        let text =
            "f () \n{ \n    cat <<E\ndeclare -fx g\nE\n\n}\ndeclare -fx f\ng-2 () \n{ \n    :\n}\ndeclare -frx g-2\n";
        let functions = parse_functions(text.as_bytes());
        assert_eq!(functions[0], (b"BASH_FUNC_f%%".into(), b"() { \n    cat <<E\ndeclare -fx g\nE\n\n}".into()));
        assert_eq!(functions[1..], [(b"BASH_FUNC_g-2%%".into(), b"() { \n    :\n}".into())]);
    }

    #[test]
    fn sh_quoting_is_undone() {
        assert_eq!(parsed("export A='it'\"'\"'s\nexport B=1'\nexport C=plain\n"), [r"A=it\'s\nexport B=1", "C=plain"]);
    }
}
