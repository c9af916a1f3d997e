//! Tokens that their issuers made recognisable by a prefix.

use std::ops::RangeInclusive;

use super::{REACH, is_base64, is_base64_url, looks_random, run_len};
use TokenBody::{Alphanumeric, Base64, Base64Url, Capitals, Dotted, Hex, Jwt};

pub(super) struct TokenFormat {
    pub kind: &'static str,
    pub prefixes: &'static [&'static str],
    /// What follows the prefix, and how much of it.
    body: TokenBody,
    len: RangeInclusive<usize>,
}

#[derive(Clone, Copy)]
enum TokenBody {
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
    body: TokenBody,
    len: RangeInclusive<usize>,
) -> TokenFormat {
    TokenFormat { kind, prefixes, body, len }
}

#[rustfmt::skip]
pub(super) const FORMATS: &[TokenFormat] = &[
    format("age",          &["AGE-SECRET-KEY-1"],                        Alphanumeric, 58..=58),
    format("anthropic",    &["sk-ant-"],                                 Base64Url,    20..=255),
    format("aws",          &["AKIA", "ASIA"],                            Capitals,     16..=16),
    format("digitalocean", &["dop_v1_", "doo_v1_"],                      Hex,          64..=64),
    format("docker",       &["dckr_pat_"],                               Base64Url,    20..=255),
    format("github",       &["ghp_", "gho_", "ghu_", "ghs_", "ghr_"],    Alphanumeric, 30..=255),
    format("github",       &["github_pat_"],                             Base64Url,    30..=255),
    format("gitlab",       &["glpat-", "glptt-", "glrt-", "gldt-"],      Dotted,       20..=255),
    format("google",       &["AIza"],                                    Base64Url,    35..=64),
    format("google",       &["GOCSPX-"],                                 Base64Url,    24..=64),
    format("google",       &["ya29."],                                   Dotted,       30..=2048),
    format("groq",         &["gsk_"],                                    Alphanumeric, 48..=64),
    format("huggingface",  &["hf_"],                                     Alphanumeric, 30..=64),
    format("jwt",          &["eyJ"],                                     Jwt,          20..=REACH / 2),
    format("npm",          &["npm_"],                                    Alphanumeric, 36..=64),
    format("openai",       &["sk-proj-", "sk-svcacct-", "sk-admin-"],    Base64Url,    20..=255),
    format("openai",       &["sk-"],                                     Alphanumeric, 32..=255),
    format("openrouter",   &["sk-or-v1-"],                               Hex,          64..=64),
    format("pypi",         &["pypi-AgE"],                                Base64Url,    40..=2048),
    format("sendgrid",     &["SG."],                                     Dotted,       66..=66),
    format("shopify",      &["shpat_", "shpss_"],                        Hex,          32..=32),
    format("slack",        &["xoxb-", "xoxp-", "xoxa-", "xoxr-", "xoxs-", "xoxe-", "xapp-"], Base64Url, 15..=255),
    format("slack",        &["hooks.slack.com/services/"],               Base64,       30..=255),
    format("stripe",       &["sk_live_", "sk_test_", "rk_live_", "rk_test_"], Alphanumeric, 16..=255),
    format("stripe",       &["whsec_"],                                  Base64,       24..=255),
    format("vault",        &["hvs."],                                    Base64Url,    24..=512),
];

impl TokenFormat {
    /// The end of the token whose prefix lies from `start` to `body_start`, if it is one.
    pub fn token_end(&self, text: &[u8], start: usize, body_start: usize) -> Option<usize> {
        // A short prefix also ends ordinary words, as in `task-` and `EURASIA`.
        let is_short = body_start - start <= 3 || matches!(self.body, TokenBody::Capitals | TokenBody::Dotted);
        if is_short && continues_word(&text[..start]) {
            return None;
        }
        let rest = &text[body_start..];
        let mut len = run_len(rest, *self.len.end(), |byte| self.body.allows(byte));
        let is_token = match self.body {
            TokenBody::Capitals => !rest.get(len).is_some_and(u8::is_ascii_alphanumeric),
            TokenBody::Jwt => {
                len = self.jwt_len(rest, len)?;
                true
            }
            TokenBody::Dotted => {
                len -= rest[..len].iter().rev().take_while(|&&byte| byte == b'.').count();
                looks_random(&rest[..len])
            }
            TokenBody::Hex | TokenBody::Alphanumeric | TokenBody::Base64Url | TokenBody::Base64 => true,
        };
        (is_token && len >= *self.len.start()).then_some(body_start + len)
    }

    /// The length of the JSON Web Token in `body`, whose first part ends at `header_end`.
    fn jwt_len(&self, body: &[u8], header_end: usize) -> Option<usize> {
        let next_part = |dot: usize| {
            if body.get(dot) != Some(&b'.') {
                return None;
            }
            let start = dot + 1;
            Some(start + run_len(&body[start..], self.len.end().saturating_sub(start), is_base64_url))
        };
        let next_nonempty_part = |dot: usize| next_part(dot).filter(|&end| end > dot + 1);
        let second_end = next_part(header_end)?;
        let third_end = next_nonempty_part(second_end)?;
        // An encrypted token has two more parts.
        let fifth_end = next_nonempty_part(third_end).and_then(next_nonempty_part);
        Some(fifth_end.unwrap_or(third_end))
    }
}

impl TokenBody {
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
