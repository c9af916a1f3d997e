//! Long text is cut to its budget.

use pct_core::excerpt::{Excerpt, Excerpted, is_error_line};
use proptest::prelude::*;
use proptest::sample::select;

use crate::seeded::seeded;

fn cut_in_pieces(text: &str, max_chars: usize, piece_len: usize) -> Excerpted {
    let mut excerpt = Excerpt::new(max_chars);
    let mut rest = text;
    while !rest.is_empty() {
        let (piece, later) = rest.split_at(rest.ceil_char_boundary(piece_len));
        excerpt.push(piece);
        rest = later;
    }
    excerpt.finish(|first, last| format!("pct log 7 --lines {first}:{last}"))
}

fn cut(text: &str, max_chars: usize) -> Excerpted {
    cut_in_pieces(text, max_chars, 5000)
}

fn numbers(range: std::ops::RangeInclusive<u32>) -> String {
    range.map(|n| format!("{n}\n")).collect()
}

#[test]
fn error_words_match_in_any_case() {
    for line in ["error[E0308]", "3 FAILED", "Fatal: no", "thread panicked", "NullPointerException"] {
        assert!(is_error_line(line), "{line}");
    }
    assert!(!is_error_line("warning: err on the safe side"));
}

#[test]
fn text_within_the_budget_is_whole() {
    for (text, max_chars, lines) in [("", 5, 0), ("中文\n字", 4, 2), ("a\nb\n", 0, 2), ("a\n", usize::MAX, 1)] {
        assert_eq!(cut(text, max_chars), Excerpted { text: text.into(), lines, omitted_lines: 0 });
    }
}

#[test]
fn the_note_names_exactly_the_omitted_lines() {
    let cut = cut(&numbers(1..=1000), 100);
    assert_eq!(cut.text, numbers(1..=8) + "[984 lines omitted: pct log 7 --lines 9:992 ]\n" + &numbers(993..=1000));
    assert_eq!(cut.lines, 1000);
    assert_eq!(cut.omitted_lines, 984);
}

#[test]
fn an_error_line_from_the_middle_is_kept() {
    let cut = cut(&(numbers(1..=20_000) + "error[E0308]: mismatched types\n" + &numbers(20_001..=40_000)), 2000);
    assert!(cut.text.starts_with("1\n2\n"));
    assert!(cut.text.ends_with("39999\n40000\n"));
    assert!(cut.text.contains("\nerror[E0308]: mismatched types\n"));
    assert!((1900..=2000).contains(&cut.text.len()));
    assert_eq!(cut.omitted_lines + cut.text.lines().count() as u64 - 2, 40_001);
}

#[test]
fn of_too_many_error_lines_the_first_and_last_are_kept() {
    let errors: String = (1..=5000).map(|n| format!("FAIL {n}\n")).collect();
    let text = cut(&(numbers(1..=1000) + &errors + &numbers(1..=1000)), 1000).text;
    assert!(text.contains("\nFAIL 1\n"), "{text}");
    assert!(text.contains("\nFAIL 5000\n"), "{text}");
    assert!(!text.contains("FAIL 2500"), "{text}");
}

#[test]
fn a_huge_line_shows_its_ends_and_its_error() {
    let cut = cut(&format!("start{0} Panic here {0}end", "中".repeat(100_000)), 2000);
    assert!(cut.text.starts_with("start中"));
    assert!(cut.text.ends_with("中end"));
    assert!(cut.text.contains("中 Panic here 中"));
    assert_eq!(cut.lines, 1);
    assert_eq!(cut.omitted_lines, 1);
}

#[test]
fn a_budget_too_small_for_the_note_goes_to_the_tail() {
    assert_eq!(cut(&numbers(1..=100), 10), Excerpted { text: "…99\n100\n".into(), lines: 100, omitted_lines: 98 });
}

fn any_text() -> impl Strategy<Value = String> {
    let pieces = ["\n", "\n", "a", "中文", "Error", "fa", "il"].map(str::to_owned).into_iter().chain(["x".repeat(450)]);
    prop::collection::vec(select(pieces.collect::<Vec<_>>()), 0..200).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn any_text_fits_any_budget(
        text in any_text(), max_chars in prop_oneof![1..120_usize, 1..4000_usize], len in 1..700_usize,
    ) {
        let cut = cut_in_pieces(&text, max_chars, len);
        prop_assert!(cut.text.chars().count() <= max_chars);
        prop_assert_eq!(cut.lines, text.lines().count() as u64);
        prop_assert_eq!(cut.omitted_lines == 0, cut.text == text);
        prop_assert!(cut.omitted_lines <= cut.lines);
        prop_assert_eq!(cut, cut_in_pieces(&text, max_chars, usize::MAX));
    }
}
