//! The project that the day's work is done on. Real programs build, test, serve and page it.

use std::fs;
use std::path::Path;

use anyhow::Result;

/// Each draws a warning of four lines or so from the compiler.
const FUNCTIONS: usize = 1250;
/// These functions have an error too.
const BROKEN_FUNCTIONS: [usize; 3] = [300, 625, 950];
const ORDER_TESTS: usize = 400;
const FAILING_ORDER_TESTS: [usize; 2] = [130, 270];
const CART_TESTS: usize = 40;
const CHANGELOG_LINES: usize = 300;

/// Where the server and the watcher copy what they print.
pub const PRINTED_LOG: &str = "printed.log";

pub fn write(dir: &Path) -> Result<()> {
    fs::create_dir_all(dir)?;
    let order_test = |number| {
        let expected = if FAILING_ORDER_TESTS.contains(&number) { 0 } else { 2 * number };
        format!("self.assertEqual({number} + {number}, {expected})")
    };
    let cart_test = |number| format!("self.assertEqual(cart.total({number}), {number})");
    let changelog = (1..=CHANGELOG_LINES).map(|number| format!("- Change {number}: a short note for users\n"));
    for (name, content) in [
        ("app.c", (1..=FUNCTIONS).map(c_function).collect()),
        ("test_orders.py", test_module(ORDER_TESTS, order_test)),
        ("test_cart.py", test_module(CART_TESTS, cart_test)),
        ("cart.py", "def total(items):\n    return items\n".into()),
        ("CHANGELOG.md", changelog.collect()),
        ("old.db", String::new()),
        ("server.py", include_str!("project/server.py").into()),
        ("visit.py", include_str!("project/visit.py").into()),
        ("watch.py", include_str!("project/watch.py").into()),
    ] {
        fs::write(dir.join(name), content)?;
    }
    Ok(())
}

fn c_function(number: usize) -> String {
    let value = if BROKEN_FUNCTIONS.contains(&number) { "totl" } else { "total" };
    format!("int step_{number}(int total) {{\n    int spare_{number};\n    return {value};\n}}\n")
}

fn test_module(count: usize, body: impl Fn(usize) -> String) -> String {
    let mut module = String::from("import unittest\nimport cart\n\nclass Case(unittest.TestCase):\n");
    for number in 1..=count {
        module += &format!("    def test_{number:03}(self):\n        {}\n", body(number));
    }
    module
}
