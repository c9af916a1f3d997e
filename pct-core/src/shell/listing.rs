//! Reads the reports of cmd.exe, which cannot write a NUL: the lines `:cwd`, the directory, the output of `set`, and
//! `:end`.

use memchr::memmem;

const START: &[u8] = b":cwd\r\n";
const END: &[u8] = b"\n:end\r\n";
/// The variable that holds a person's command.
const TYPED: &[u8] = b"__pct_line=";

pub(super) fn is_listing(bytes: &[u8]) -> bool {
    bytes.starts_with(START)
}

pub(super) fn complete_length(bytes: &[u8]) -> usize {
    memmem::rfind(bytes, END).map_or(0, |at| at + END.len())
}

/// The same reports in the usual form.
pub(super) fn to_fields(bytes: &[u8]) -> Vec<u8> {
    let mut lines = bytes.split(|&byte| byte == b'\n').map(|line| line.strip_suffix(b"\r").unwrap_or(line));
    let mut fields = Vec::new();
    let mut add = |key: &[u8], value: &[u8]| fields.extend([key, b"\0", value, b"\0"].concat());
    while let Some(line) = lines.next() {
        if line == b":cwd" {
            add(b"cwd", lines.next().unwrap_or_default());
        } else if line == b":end" {
            add(b"end", b"");
        } else if let Some(typed) = line.strip_prefix(TYPED) {
            add(b"typed", typed);
        } else if !line.is_empty() && !line.starts_with(b"=") {
            // The names that start with `=` are cmd.exe's own, such as `=C:` for the directory of a drive.
            add(b"var", line);
        }
    }
    fields
}

#[cfg(test)]
mod tests {
    use crate::shell::ShellReport;

    #[test]
    fn a_listing_is_a_report() {
        let whole = b":cwd\r\nC:\\a b\r\nA=1=2\r\n__pct_line=dir /w\r\n__pct_count=3\r\n:end\r\n";
        assert_eq!(ShellReport::complete_length(&[whole, &b":cwd\r\nD:"[..]].concat()), whole.len());
        let report = ShellReport::parse(whole);
        assert_eq!((report.cwd.unwrap(), report.typed.unwrap()), (br"C:\a b".to_vec(), "dir /w".into()));
        assert_eq!(report.variables.unwrap(), [(b"A".to_vec(), b"1=2".to_vec())]);
    }
}
