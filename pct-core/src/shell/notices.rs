//! Takes out the `[1] 4242` that zsh prints when it starts a job. No option turns that off and keeps job control.

use std::borrow::Cow;

/// Only a line that names a job of the shell, for the first time, is taken out: R prints numbers in the same form.
#[derive(Debug, Default)]
pub struct JobNotices {
    last_job: u32,
    /// The part of a notice's line end that has not come yet.
    due: &'static [u8],
}

impl JobNotices {
    /// `bytes` without notices. `is_job` says whether a process is a background job of the shell.
    pub fn filter<'a>(&mut self, bytes: &'a [u8], is_job: impl Fn(u32) -> bool) -> Cow<'a, [u8]> {
        let bytes = bytes.strip_prefix(std::mem::take(&mut self.due)).unwrap_or(bytes);
        let (mut kept, mut from) = (Vec::new(), 0);
        for at in memchr::memmem::find_iter(bytes, b"] ") {
            let Some((start, end, pids)) = notice_around(bytes, at) else { continue };
            let Some(job) = pids.into_iter().find(|&pid| pid != self.last_job && is_job(pid)) else { continue };
            kept.extend_from_slice(&bytes[from..start]);
            (self.last_job, from) = (job, bytes.len().min(end + 2));
            self.due = &b"\r\n"[from - end..];
        }
        if from == 0 { Cow::Borrowed(bytes) } else { Cow::Owned([&kept, &bytes[from..]].concat()) }
    }
}

/// Whether shell text may start a background job or list the jobs. Quotes are not understood, so it may say so wrongly.
pub fn may_use_jobs(text: &str) -> bool {
    let bytes = text.as_bytes();
    let starts_job = memchr::memchr_iter(b'&', bytes).any(|at| {
        let is_part_of_operator = at > 0 && b"&<>|".contains(&bytes[at - 1]);
        !is_part_of_operator && !matches!(bytes.get(at + 1), Some(b'&' | b'>'))
    });
    starts_job || text.contains("jobs")
}

/// Where the text of a notice with its `]` at `at` starts and ends, and the processes in it.
fn notice_around(bytes: &[u8], at: usize) -> Option<(usize, usize, Vec<u32>)> {
    let digits = bytes[..at].iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
    let start = at.checked_sub(digits + 1).filter(|&start| digits > 0 && bytes[start] == b'[')?;
    let end = at + 2 + bytes[at + 2..].iter().take_while(|byte| matches!(byte, b'0'..=b'9' | b' ')).count();
    if !matches!(bytes[end..], [] | [b'\r', b'\n', ..]) {
        return None;
    }
    let pids = str::from_utf8(&bytes[at + 2..end]).ok()?.split(' ').map(|pid| pid.parse().ok());
    Some((start, end, pids.collect::<Option<_>>()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn filtered(reads: &[&str]) -> String {
        let mut notices = JobNotices::default();
        let kept = reads.iter().flat_map(|read| notices.filter(read.as_bytes(), |pid| pid > 100).into_owned());
        String::from_utf8(kept.collect()).unwrap()
    }

    #[test]
    fn a_notice_is_taken_out_once() {
        assert_eq!(filtered(&["a[1] 99 101\r\nb\r\n[2] 102", "\r\n[2] 102\r\n"]), "ab\r\n[2] 102\r\n");
    }

    #[test]
    fn only_an_ampersand_of_its_own_starts_a_job() {
        assert!(["a &", "a&b", "a 2>&1 & b", "a &!", "jobs -l"].into_iter().all(may_use_jobs));
        assert!(!["a && b", "a 2>&1", "a &>log", "a |& b", "a <&3"].into_iter().any(may_use_jobs));
    }

    #[test]
    fn other_text_of_that_form_stays() {
        let text = "[1] 42\r\n[1] 101 apples\r\n[] 101\r\n[1]  + 101 running\r\n";
        assert_eq!(filtered(&[text]), text);
    }
}
