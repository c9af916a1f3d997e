//! Runs every rule over a text.

use std::cmp::Reverse;
use std::ops::Range;
use std::sync::LazyLock;

use super::credentials::{CONTEXTS, Context, url_passwords};
use super::needles::Needles;
use super::private_key::{self, Block, Opening};
use super::tokens::{FORMATS, Format};
use super::{Finding, Secrets};

const KNOWN_VALUE: &str = "secret";

enum Rule {
    Token(&'static Format),
    Credential(&'static Context),
    PrivateKey,
}

/// The rules with leads of three bytes, and the others. A vector search tells needles apart by no more bytes than the
/// shortest has, so together they would stop at many harmless words.
static RULES: LazyLock<[Needles<Rule>; 2]> = LazyLock::new(|| {
    [true, false].map(|short| {
        let tokens =
            FORMATS.iter().flat_map(|format| format.prefixes.iter().map(move |lead| (*lead, Rule::Token(format))));
        let credentials =
            CONTEXTS.iter().flat_map(|rule| rule.leads.iter().map(move |lead| (*lead, Rule::Credential(rule))));
        let all = tokens.chain(credentials).chain([(private_key::LEAD, Rule::PrivateKey)]);
        Needles::new(all.filter(|(lead, _)| (lead.len() <= 3) == short))
    })
});

#[derive(Clone, Default)]
pub(super) struct Scanner {
    /// The private key that the last scan ended in.
    block: Option<Block>,
}

impl Scanner {
    /// Adds to `findings`, which stay sorted and disjoint, those of the rules that start in `part`.
    ///
    /// `part` follows that of the last call. It ends at a line end or at the end of all text, or else `text` goes on
    /// for the reach of a rule.
    pub fn scan(&mut self, text: &str, part: Range<usize>, secrets: &Secrets, findings: &mut Vec<Finding>) {
        if part.is_empty() {
            return;
        }
        let bytes = text.as_bytes();
        let mut key_end = self.read_key(bytes, part.clone(), findings);
        let mut apply = |at: usize, len: usize, rule: &Rule| match rule {
            Rule::Token(format) => {
                let end = format.token_end(bytes, at, at + len);
                findings.extend(end.map(|end| Finding { range: at..end, kind: format.kind }));
            }
            Rule::Credential(context) => {
                let range =
                    (context.locate)(&bytes[at + len..]).map(|found| at + len + found.start..at + len + found.end);
                findings.extend(range.map(|range| Finding { range, kind: context.kind }));
            }
            Rule::PrivateKey => match private_key::opening(bytes, at) {
                Some(Opening::Inline(range)) => findings.push(Finding { range, kind: private_key::KIND }),
                Some(Opening::Lines(start)) if start >= key_end => {
                    self.block = Some(Block::START);
                    key_end = self.read_key(bytes, start..part.end, findings);
                }
                _ => {}
            },
        };
        RULES.iter().for_each(|rules| rules.search(text, part.clone(), &mut apply));
        url_passwords(bytes, part.clone(), |range| findings.push(Finding { range, kind: "password" }));
        secrets.search(text, part, |range| match findings.last_mut() {
            // A value that overlaps itself would otherwise add a finding for every byte.
            Some(last) if last.kind == KNOWN_VALUE && last.range.contains(&range.start) => {
                last.range.end = last.range.end.max(range.end);
            }
            _ => findings.push(Finding { range, kind: KNOWN_VALUE }),
        });
        join(findings);
    }

    /// Masks the lines that start in `part` while they belong to the open key. Returns where it stopped.
    fn read_key(&mut self, text: &[u8], part: Range<usize>, findings: &mut Vec<Finding>) -> usize {
        let mut at = part.start;
        while let Some(block) = self.block.filter(|_| at < part.end) {
            let len = memchr::memchr(b'\n', &text[at..]).unwrap_or(text.len() - at);
            let (masked, next) = block.read(&text[at..at + len]);
            findings
                .extend(masked.map(|word| Finding { range: at + word.start..at + word.end, kind: private_key::KIND }));
            self.block = next;
            at += len + 1;
        }
        at
    }
}

/// Of those that start together, the most telling kind names the result, whichever was found first.
fn join(findings: &mut Vec<Finding>) {
    let vagueness =
        |kind| [private_key::KIND, "authorization", "password", KNOWN_VALUE].iter().position(|&vague| vague == kind);
    findings.sort_by_key(|finding| (finding.range.start, vagueness(finding.kind), Reverse(finding.range.end)));
    findings.dedup_by(|next, kept| {
        let overlaps = next.range.start < kept.range.end;
        if overlaps {
            kept.range.end = kept.range.end.max(next.range.end);
        }
        overlaps
    });
}
