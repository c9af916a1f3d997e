//! Takes out the `[1] 4242` that zsh prints when it starts a job. No option turns that off and keeps job control.

use std::borrow::Cow;

const LINE_END: &[u8] = b"\r\n";

/// Takes job notices out of a stream of output.
///
/// A line is only taken out the first time that it names a job of the shell, since programs such as R print numbers in
/// the same form.
#[derive(Debug, Default)]
pub struct JobNotices {
    last_job: u32,
    /// The part of a notice's line end that has not come yet.
    due: &'static [u8],
}

impl JobNotices {
    /// `bytes` without notices. `is_job` says whether a process is a background job of the shell.
    pub fn filter<'a>(&mut self, bytes: &'a [u8], is_job: impl Fn(u32) -> bool) -> Cow<'a, [u8]> {
        let due = std::mem::take(&mut self.due);
        let bytes = bytes.strip_prefix(due).unwrap_or(bytes);
        let mut kept = Vec::new();
        let mut copied_up_to = 0;
        for at in memchr::memmem::find_iter(bytes, b"] ") {
            let Some(notice) = notice_around(bytes, at) else { continue };
            let Some(&job) = notice.pids.iter().find(|&&pid| pid != self.last_job && is_job(pid)) else { continue };
            self.last_job = job;
            kept.extend_from_slice(&bytes[copied_up_to..notice.start]);
            copied_up_to = bytes.len().min(notice.end + LINE_END.len());
            self.due = &LINE_END[copied_up_to - notice.end..];
        }
        if copied_up_to == 0 {
            return Cow::Borrowed(bytes);
        }
        kept.extend_from_slice(&bytes[copied_up_to..]);
        Cow::Owned(kept)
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

/// Text in the form of a notice, without its line end.
struct JobNotice {
    start: usize,
    end: usize,
    pids: Vec<u32>,
}

/// The notice whose `]` is at `at`, if the text around that has the form of one.
fn notice_around(bytes: &[u8], at: usize) -> Option<JobNotice> {
    let digits = bytes[..at].iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
    let start = at.checked_sub(digits + 1)?;
    if digits == 0 || bytes[start] != b'[' {
        return None;
    }
    let list_start = at + b"] ".len();
    let list_length = bytes[list_start..].iter().take_while(|byte| matches!(byte, b'0'..=b'9' | b' ')).count();
    let end = list_start + list_length;
    if end < bytes.len() && !bytes[end..].starts_with(LINE_END) {
        return None;
    }
    let list = str::from_utf8(&bytes[list_start..end]).ok()?;
    let pids = list.split(' ').map(|pid| pid.parse().ok()).collect::<Option<_>>()?;
    Some(JobNotice { start, end, pids })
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
