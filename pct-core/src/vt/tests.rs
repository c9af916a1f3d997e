use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::ascii::ESC;
use super::*;

/// Writes down text as it is, and each token in angle brackets.
#[derive(Default)]
struct Recorder {
    record: String,
    /// The place in the stream after each token, but for the parts of a long string.
    ends: Vec<usize>,
    /// The number of bytes in earlier reads.
    offset: usize,
}

fn shown(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

impl Handler for Recorder {
    fn text(&mut self, bytes: &[u8], start: usize) -> usize {
        let text = bytes[start..].iter().take_while(|&&byte| byte != ESC);
        self.record.extend(text.clone().map(|&byte| char::from(byte)));
        start + text.count()
    }

    fn token(&mut self, token: Token<'_>, end: usize) {
        let description = match token {
            Token::Control(byte) => format!("control {byte}"),
            Token::Escape(raw) => format!("esc {}", shown(&raw[1..])),
            Token::Csi(csi) => {
                let fields = [csi.private.as_slice(), csi.parameters, csi.intermediates, &[csi.final_byte]];
                assert_eq!(csi.raw[2..], fields.concat());
                format!("csi {}", fields.map(shown).join("|"))
            }
            Token::String(string, terminator) => format!("{:?} {} {terminator:?}", string.kind, shown(string.body)),
            Token::LongStringStart(string) => format!("long {:?} {}", string.kind, string.raw.len()),
            Token::LongStringPart(part) => {
                self.record.extend(part.iter().map(|&byte| char::from(byte)));
                return;
            }
            Token::LongStringEnd(terminator) => format!("end {terminator:?}"),
        };
        self.record += &format!("<{description}>");
        self.ends.push(self.offset + end);
    }
}

fn record<'a>(recovery: Recovery, reads: impl IntoIterator<Item = &'a [u8]>) -> (Recorder, Tokenizer) {
    let mut tokenizer = Tokenizer::new(recovery);
    let mut recorder = Recorder::default();
    for read in reads {
        tokenizer.feed(read, &mut recorder);
        recorder.offset += read.len();
    }
    (recorder, tokenizer)
}

fn tokens(recovery: Recovery, stream: &str) -> String {
    let (recorder, _) = record(recovery, [stream.as_bytes()]);
    recorder.record
}

#[test]
fn sequences_come_with_their_fields() {
    for (stream, expected) in [
        ("a\x1b[1;38:5:2mb", "a<csi |1;38:5:2||m>b"),
        ("\x1b[?25$p\x1b[ q", "<csi ?|25|$|p><csi || |q>"),
        ("\x1b7\x1b(B\x1b([", "<esc 7><esc (B><esc ([>"),
        ("\x1b]0;title\x07\x1bP$qm\x1b\\\x1b_G\x1b\\", "<Osc 0;title Bell><Dcs $qm St><Apc G St>"),
    ] {
        assert_eq!(tokens(Recovery::AsTerminal, stream), expected);
        assert_eq!(tokens(Recovery::Early, stream), expected);
    }
}

#[test]
fn a_broken_sequence_gives_no_token_and_spoils_no_other() {
    let overlong = format!("\x1b[{}Cx", "0".repeat(254));
    for (stream, expected) in [
        ("\x1b[1?Kx", "x"),
        ("\x1b[ 1qx", "x"),
        (&overlong, "x"),
        ("\x1b[1\x18x", "\x18x"),
        ("\x1b[1\x1b[2K", "<csi |2||K>"),
        ("\x1b]0;open\x1b[2K", "<csi |2||K>"),
        ("\x1b[1\r\x7f2C", "<control 13><csi |12||C>"),
    ] {
        assert_eq!(tokens(Recovery::AsTerminal, stream), expected);
        assert_eq!(tokens(Recovery::Early, stream), expected);
    }
}

#[test]
fn early_recovery_gives_up_where_a_terminal_goes_on() {
    for (stream, as_terminal, early) in [
        ("\x1b[1\nA", "<control 10><csi |1||A>", "\nA"),
        ("\x1b]0;a\nb", "", "\nb"),
        ("\x1bPa\x07b", "", "<Dcs a Bell>b"),
        ("\x1b]52;a\nb\x07", "<Osc 52;a\nb Bell>", "<Osc 52;a\nb Bell>"),
        ("\x1bP0;1qa\nb\x1b\\", "<Dcs 0;1qa\nb St>", "<Dcs 0;1qa\nb St>"),
    ] {
        assert_eq!(tokens(Recovery::AsTerminal, stream), as_terminal);
        assert_eq!(tokens(Recovery::Early, stream), early);
    }
}

#[test]
fn a_long_string_comes_in_parts() {
    let start = format!("\x1b]{}bc", "a".repeat(4094));
    assert_eq!(tokens(Recovery::AsTerminal, &format!("{start}\x07")), "<long Osc 4096>bc<end Some(Bell)>");
    assert_eq!(tokens(Recovery::AsTerminal, &format!("{start}\x1b7")), "<long Osc 4096>bc<end None><esc 7>");
}

fn streams() -> impl Strategy<Value = Vec<u8>> {
    const PARTS: &[&str] = &[
        "\x1b", "\x1b[", "\x1b[", "\x1b]", "\x1bP", "\x1b_", "\x1b\\", "(", "?", "$", "1", "52;", ";", ":", "m", "q",
        "text", "é", "\r", "\n", "\x07", "\x18", "\x7f",
    ];
    let part = prop_oneof![
        40 => prop::sample::select(PARTS).prop_map(String::from),
        1 => (248usize..256).prop_map(|len| "0".repeat(len)),
        1 => (4088usize..4096).prop_map(|len| "a".repeat(len)),
    ];
    prop::collection::vec(part, 0..40).prop_map(|parts| parts.concat().into_bytes())
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    /// Single bytes never take a fast path, so this also checks the fast paths against the state machine.
    #[test]
    fn any_split_gives_the_same_tokens(stream in streams(), size in 2usize..20) {
        for recovery in [Recovery::AsTerminal, Recovery::Early] {
            let (whole, whole_tokenizer) = record(recovery, [&stream[..]]);
            for size in [1, size] {
                let (split, split_tokenizer) = record(recovery, stream.chunks(size));
                prop_assert_eq!(&split.record, &whole.record);
                prop_assert_eq!(&split.ends, &whole.ends);
                prop_assert_eq!(split_tokenizer.unfinished(), whole_tokenizer.unfinished());
            }
        }
    }
}
