//! Tokens that their issuers made recognisable by a prefix.

use std::ops::RangeInclusive;

use super::{REACH, is_base64, is_base64_url, looks_random, run_len};

pub(super) struct Format {
    pub kind: &'static str,
    pub prefixes: &'static [&'static str],
    /// What follows the prefix, and how much of it.
    body: Body,
    len: RangeInclusive<usize>,
}

#[derive(Clone, Copy)]
enum Body {
    /// Capitals and digits, with none on either side.
    Capitals,
    Hex,
    Alphanumeric,
    /// Letters, digits, `-` and `_`.
    Base64Url,
    /// The same and `.`.
    Dotted,
    /// Letters, digits, `+`, `/` and `=`.
    Base64,
    /// Three parts joined by dots.
    Jwt,
}

const fn format(
    kind: &'static str,
    prefixes: &'static [&'static str],
    body: Body,
    len: RangeInclusive<usize>,
) -> Format {
    Format { kind, prefixes, body, len }
}

#[rustfmt::skip]
pub(super) const FORMATS: &[Format] = &[
    format("age",          &["AGE-SECRET-KEY-1"],                        Body::Alphanumeric, 58..=58),
    format("anthropic",    &["sk-ant-"],                                 Body::Base64Url,    20..=255),
    format("aws",          &["AKIA", "ASIA"],                            Body::Capitals,     16..=16),
    format("digitalocean", &["dop_v1_", "doo_v1_"],                      Body::Hex,          64..=64),
    format("docker",       &["dckr_pat_"],                               Body::Base64Url,    20..=255),
    format("github",       &["ghp_", "gho_", "ghu_", "ghs_", "ghr_"],    Body::Alphanumeric, 30..=255),
    format("github",       &["github_pat_"],                             Body::Base64Url,    30..=255),
    format("gitlab",       &["glpat-", "glptt-", "glrt-", "gldt-"],      Body::Dotted,       20..=255),
    format("google",       &["AIza"],                                    Body::Base64Url,    35..=64),
    format("google",       &["GOCSPX-"],                                 Body::Base64Url,    24..=64),
    format("google",       &["ya29."],                                   Body::Dotted,       30..=2048),
    format("groq",         &["gsk_"],                                    Body::Alphanumeric, 48..=64),
    format("huggingface",  &["hf_"],                                     Body::Alphanumeric, 30..=64),
    format("jwt",          &["eyJ"],                                     Body::Jwt,          20..=REACH / 2),
    format("npm",          &["npm_"],                                    Body::Alphanumeric, 36..=64),
    format("openai",       &["sk-proj-", "sk-svcacct-", "sk-admin-"],    Body::Base64Url,    20..=255),
    format("openai",       &["sk-"],                                     Body::Alphanumeric, 32..=255),
    format("openrouter",   &["sk-or-v1-"],                               Body::Hex,          64..=64),
    format("pypi",         &["pypi-AgE"],                                Body::Base64Url,    40..=2048),
    format("sendgrid",     &["SG."],                                     Body::Dotted,       66..=66),
    format("shopify",      &["shpat_", "shpss_"],                        Body::Hex,          32..=32),
    format("slack",        &["xoxb-", "xoxp-", "xoxa-", "xoxr-", "xoxs-", "xoxe-", "xapp-"], Body::Base64Url, 15..=255),
    format("slack",        &["hooks.slack.com/services/"],               Body::Base64,       30..=255),
    format("stripe",       &["sk_live_", "sk_test_", "rk_live_", "rk_test_"], Body::Alphanumeric, 16..=255),
    format("stripe",       &["whsec_"],                                  Body::Base64,       24..=255),
    format("vault",        &["hvs."],                                    Body::Base64Url,    24..=512),
];

impl Format {
    /// The end of the token whose prefix lies from `start` to `body_start`, if it is one.
    pub fn token_end(&self, text: &[u8], start: usize, body_start: usize) -> Option<usize> {
        // A short prefix also ends ordinary words, as in `task-` and `EURASIA`.
        let is_short = body_start - start <= 3 || matches!(self.body, Body::Capitals | Body::Dotted);
        if is_short && continues_word(&text[..start]) {
            return None;
        }
        let rest = &text[body_start..];
        let mut len = run_len(rest, *self.len.end(), |byte| self.body.allows(byte));
        let is_token = match self.body {
            Body::Capitals => !rest.get(len).is_some_and(u8::is_ascii_alphanumeric),
            Body::Jwt => {
                let part =
                    |from: usize| from + run_len(&rest[from..], self.len.end().saturating_sub(from), is_base64_url);
                let next = |end: usize| (rest.get(end) == Some(&b'.')).then(|| part(end + 1));
                let filled = |end: usize| next(end).filter(|&next| next > end + 1);
                len = filled(next(len)?)?;
                // An encrypted one has two more parts.
                len = filled(len).and_then(filled).unwrap_or(len);
                true
            }
            Body::Dotted => {
                len -= rest[..len].iter().rev().take_while(|&&byte| byte == b'.').count();
                looks_random(&rest[..len])
            }
            Body::Hex | Body::Alphanumeric | Body::Base64Url | Body::Base64 => true,
        };
        (is_token && len >= *self.len.start()).then_some(body_start + len)
    }
}

impl Body {
    fn allows(self, byte: u8) -> bool {
        match self {
            Self::Capitals => byte.is_ascii_uppercase() || byte.is_ascii_digit(),
            Self::Hex => byte.is_ascii_hexdigit(),
            Self::Alphanumeric => byte.is_ascii_alphanumeric(),
            Self::Base64Url | Self::Jwt => is_base64_url(byte),
            Self::Dotted => is_base64_url(byte) || byte == b'.',
            Self::Base64 => is_base64(byte),
        }
    }
}

/// Whether `before` ends in a letter or digit that is not part of an escape such as `\n` or `%20`.
fn continues_word(before: &[u8]) -> bool {
    match before {
        [.., b'\\', b'n' | b'r' | b't'] | [.., b'%', b'0'..=b'9', _] => false,
        _ => before.last().is_some_and(u8::is_ascii_alphanumeric),
    }
}
