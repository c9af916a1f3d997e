//! Reads the output of `export -p`, the only way that bash and sh have to list their variables without a fork.

use super::Variable;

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

fn take_quoted(text: &mut &[u8], quote: u8, value: &mut Vec<u8>, escape: fn(&mut &[u8]) -> Option<u8>) {
    loop {
        value.extend_from_slice(take_until(text, &[quote, b'\\']));
        match next(text) {
            Some(b'\\') => value.extend(escape(text)),
            _ => return,
        }
    }
}

fn c_escape(text: &mut &[u8]) -> Option<u8> {
    let digits = text.iter().take(3).take_while(|byte| matches!(byte, b'0'..=b'7')).count();
    if digits > 0 {
        let octal = text.split_off(..digits)?;
        return Some(octal.iter().fold(0u8, |sum, digit| sum.wrapping_mul(8).wrapping_add(digit - b'0')));
    }
    Some(match next(text)? {
        b'a' => 0x07,
        b'b' => 0x08,
        b'e' | b'E' => 0x1b,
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
    fn sh_quoting_is_undone() {
        assert_eq!(parsed("export A='it'\"'\"'s\nexport B=1'\nexport C=plain\n"), [r"A=it\'s\nexport B=1", "C=plain"]);
    }
}
