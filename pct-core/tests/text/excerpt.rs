//! Long text is cut to its budget.

use pct_core::excerpt::{Excerpt, Excerpted, is_error_line, unnumbered_lines};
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
    assert!(cut.text.contains(" ]\n20001:error[E0308]: mismatched types\n20002-20001\n20003-20002\n[...]\n"));
    assert!(cut.text.contains("omitted, error lines kept"));
    assert!((1900..=2000).contains(&cut.text.len()));
    assert_eq!(cut.omitted_lines + cut.text.lines().count() as u64 - 2, 40_001);
}

#[test]
fn of_too_many_error_lines_the_first_and_last_are_kept() {
    let errors: String = (1..=5000).map(|n| format!("FAIL {n}\n")).collect();
    let text = cut(&(numbers(1..=1000) + &errors + &numbers(1..=1000)), 1000).text;
    assert!(text.contains("\n1001:FAIL 1\n1002:FAIL 2\n"), "{text}");
    assert!(text.contains("\n6000:FAIL 5000\n6001-1\n6002-2\n"), "{text}");
    assert!(text.contains("some error lines kept"), "{text}");
    assert!(!text.contains("FAIL 2500"), "{text}");
}

#[test]
fn no_error_line_gives_way_to_the_lines_after_another() {
    let errors: String =
        (1..=40).map(|n| format!("error {n}\n  --> src/some/long/path/of/file{n}.rs\n  |\n")).collect();
    let text = cut(&(numbers(1..=1000) + &errors + &numbers(1..=1000)), 2000).text;
    for n in 1..=40 {
        assert!(text.contains(&format!(":error {n}\n")), "{text}");
    }
    assert!(text.contains("1001:error 1\n1002-  --> src/some/long/path/of/file1.rs\n1003-  |\n"), "{text}");
    assert!(!text.contains("file40.rs"), "{text}");
}

#[test]
fn text_that_fits_once_it_is_folded_loses_nothing_else() {
    let text = format!("start\n{}}}\n}}\n{}end", "warning: old api\n".repeat(100_000), "\n".repeat(50));
    let folded = "start\nwarning: old api [100000 times]\n}\n}\n[50 empty lines]\nend";
    assert_eq!(cut(&text, 100), Excerpted { text: folded.into(), lines: 100_054, omitted_lines: 100_048 });
}

#[test]
fn runs_are_folded_at_both_ends_and_among_the_errors() {
    let run = |line: &str| format!("{line}\n").repeat(50_000);
    let text = [run("first"), numbers(1..=100_000), run("failed"), numbers(1..=100_000), run("last")].concat();
    let expected = "first [50000 times]\n1\n2\n3\n4\n\
        [249987 lines omitted, error lines kept: pct log 7 --lines 50005:299994 ]\n\
        150001:failed [50000 times]\n200001-1\n200002-2\n[...]\n\
        99995\n99996\n99997\n99998\n99999\n100000\nlast [50000 times]\n";
    assert_eq!(cut(&text, 210).text, expected);
}

#[test]
fn error_lines_have_their_numbers_in_the_whole_log_or_none() {
    let mut excerpt = Excerpt::new(300);
    excerpt.push(&(numbers(1..=1000) + "12:30 error\n-x\n" + &numbers(1..=1000)));
    let hint = |first, last| format!("{first}:{last}");
    let numbered = excerpt.clone().finish_after(Some(500), hint).text;
    assert!(numbered.contains("\n1501:12:30 error\n1502--x\n1503-1\n"), "{numbered}");
    assert!(Vec::from_iter(unnumbered_lines(&numbered)).join("\n").contains(" ]\n12:30 error\n-x\n1\n[...]\n"));
    assert!(excerpt.finish_after(None, hint).text.contains(" ]\n12:30 error\n-x\n1\n"));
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

/// Runs of lines, long enough together to cross the batches in which the text is searched and dropped.
fn any_runs() -> impl Strategy<Value = Vec<String>> {
    let short = ["", "a", "plain words", "an error", "FAILED: 中"].map(str::to_owned);
    let huge = ["y".repeat(20_000), "y".repeat(70_000) + " panic"];
    let run = prop_oneof![
        10 => (select(short.to_vec()), prop_oneof![1..4_usize, 1..2000_usize]),
        1 => (select(huge.to_vec()), 1..3_usize),
    ];
    prop::collection::vec(run, 1..60).prop_map(|runs| runs.into_iter().flat_map(|(line, n)| vec![line; n]).collect())
}

/// The lines that a line of an excerpt stands for.
fn unfolded(line: &str) -> Vec<&str> {
    if let Some(count) = line.strip_prefix('[').and_then(|rest| rest.strip_suffix(" empty lines]")) {
        return vec![""; count.parse().unwrap()];
    }
    match line.strip_suffix(" times]").and_then(|rest| rest.rsplit_once(" [")) {
        Some((text, count)) => vec![text; count.parse().unwrap()],
        None => vec![line],
    }
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn every_number_and_count_is_true(lines in any_runs(), max_chars in 200..1500_usize, len in 1..50_000_usize) {
        let text = lines.join("\n") + "\n";
        let cut = cut_in_pieces(&text, max_chars, len);
        prop_assert_eq!(&cut, &cut_in_pieces(&text, max_chars, usize::MAX));
        let shown: Vec<_> = cut.text.lines().filter(|line| !line.contains('…')).collect();
        let unfold = |shown: &[&str]| -> Vec<String> {
            shown.iter().flat_map(|line| unfolded(line)).map(str::to_owned).collect()
        };
        let Some(note) = shown.iter().position(|line| line.contains("omitted")) else {
            prop_assert_eq!(unfold(&shown), lines);
            return Ok(());
        };
        let (first, last) = shown[note].trim_end_matches(" ]").rsplit_once(' ').unwrap().1.split_once(':').unwrap();
        let gap = shown.iter().position(|line| *line == "[...]");
        prop_assert_eq!(unfold(&shown[..note]), &lines[..first.parse::<usize>().unwrap() - 1]);
        prop_assert_eq!(unfold(&shown[gap.unwrap_or(note) + 1..]), &lines[last.parse().unwrap()..]);
        for line in &shown[note + 1..gap.unwrap_or(note + 1)] {
            let (number, rest) = line.split_once([':', '-']).unwrap();
            let run = unfold(&[rest]);
            prop_assert_eq!(&run, &lines[number.parse::<usize>().unwrap() - 1..][..run.len()]);
        }
    }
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
