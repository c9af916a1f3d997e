//! Runs the check on small crates.

use std::fs;
use std::process::Command;

struct CheckResult {
    passed: bool,
    printed: String,
}

/// Checks a crate that is made of these files, and whose root is `lib.rs`.
fn check(files: &[(&str, &str)]) -> CheckResult {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let file = folder.path().join(name);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, text).unwrap();
    }
    let output = Command::new(env!("CARGO_BIN_EXE_pct-circles")).arg("lib.rs").current_dir(&folder).output().unwrap();
    let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    CheckResult { passed: output.status.success(), printed: printed.replace('\\', "/") }
}

/// Checks a crate in which `upper` imports `lower`, and `lower` has this code.
fn check_lower(code: &str) -> CheckResult {
    let root = "mod lower; mod upper; pub use upper::{Error, inner::Deep as Renamed}; pub use self::Renamed as Again;
                pub use other_crate::Foreign;";
    check(&[("lib.rs", root), ("upper.rs", "use crate::lower::Thing;"), ("lower.rs", code)])
}

#[test]
fn every_way_to_name_a_module_closes_a_circle() {
    for code in [
        "use crate::upper;",
        "use crate::upper::*;",
        "use super::upper::Error;",
        "use {std::fmt, crate::{lower::Thing, upper::{self as above}}};",
        "use crate::Error;",
        "use crate::Renamed;",
        "use crate::Again;",
        "fn f() { crate::upper::call(); }",
        "fn f() { use crate::upper::call; }",
        "fn f() -> Vec<Option<super::Error>> {}",
        "impl crate::upper::Trait for Thing {}",
        "fn f() { <Thing as crate::upper::Trait>::call() }",
        "fn f() { println!(\"{}\", [crate::upper::NAME][0]); }",
        "fn f() { crate::upper::shout!(); }",
        "macro_rules! m { () => { $crate::upper::call::<u8>() } }",
        "m! { use crate::{upper::Error, lower}; }",
        "#[arg(value_parser = crate::upper::parse)] struct Thing;",
        "#[serde(with = \"crate::upper\")] struct Thing;",
        "#[cfg(windows)] mod inner { use super::super::upper; }",
    ] {
        let result = check_lower(code);
        assert!(!result.passed, "{code}");
        assert!(result.printed.contains("circle lower -> upper -> lower"), "{code}: {}", result.printed);
    }
}

#[test]
fn what_only_looks_like_an_import_passes() {
    for code in [
        "/// See [`crate::upper`].\nfn f() { println!(\"crate::upper\"); } // crate::upper",
        "use crate::Foreign;",
        "use other_crate::upper;",
        "mod upper {} mod inner { use super::upper; use super::*; } use self::upper::Own;",
        "pub(crate) struct A; pub(super) struct B; use crate::lower::A as C;",
        "m! { pub(crate) fn f(&self) { self.upper } }",
    ] {
        let result = check_lower(code);
        assert!(result.passed, "{code}: {}", result.printed);
    }
}

#[test]
fn a_long_circle_is_printed_with_a_file_for_each_edge() {
    let result = check(&[
        ("lib.rs", "mod a; mod b; #[path = \"elsewhere.rs\"] mod c; mod outside { use crate::a; }"),
        ("a/mod.rs", "mod deep;"),
        ("a/deep.rs", "\nuse super::super::b;"),
        ("b.rs", "mod child;"),
        ("b/child.rs", "use crate::c;"),
        ("elsewhere.rs", "use crate::a;"),
    ]);
    assert!(!result.passed);
    let lines: Vec<_> = result.printed.lines().collect();
    let expected = [
        "lib.rs: circle a -> b -> c -> a",
        "  a -> b: a/deep.rs:2",
        "  b -> c: b/child.rs:1",
        "  c -> a: elsewhere.rs:1",
    ];
    assert_eq!(lines, expected);
}

#[test]
fn the_items_of_the_root_count_as_a_module() {
    let result = check(&[("lib.rs", "mod a; fn helper() { a::call() }"), ("a.rs", "use crate::helper;")]);
    assert!(!result.passed);
    assert!(result.printed.contains("circle a -> crate -> a"), "{}", result.printed);
}

#[test]
fn code_that_cannot_be_followed_fails() {
    for (root, module, complaint) in [
        ("mod a;", "use crate::*;", "a.rs:1: `crate::*` hides"),
        ("mod a;", "use super::*;", "a.rs:1: `super::*` hides"),
        ("mod a;", "use crate as root;", "a.rs:1: `crate` hides"),
        ("mod a; pub use a::*;", "", "lib.rs:1: `a::*` hides"),
        ("mod a;", "mod missing;", "cannot read a/missing/mod.rs"),
        ("mod a;", "fn (", "cannot parse a.rs"),
    ] {
        let result = check(&[("lib.rs", root), ("a.rs", module)]);
        assert!(!result.passed, "{module}");
        assert!(result.printed.contains(complaint), "{}", result.printed);
    }
}
