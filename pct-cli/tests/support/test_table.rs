//! Runs the same behaviours against several shells.

/// Makes a module with one test for each function in the list. The test calls the function with `$shell`.
///
/// With `$needs`, the tests are ignored for that reason.
macro_rules! test_table {
    ($module:ident, $shell:expr $(, $needs:literal)?; $($file:ident::$behaviour:ident)*) => {
        // The optional attribute becomes one token, since it could not be repeated for each test otherwise.
        test_table!(@module $module, $shell, [$(#[ignore = $needs])?], $($file::$behaviour)*);
    };
    (@module $module:ident, $shell:expr, $attribute:tt, $($file:ident::$behaviour:ident)*) => {
        mod $module {
            use super::*;
            $(test_table!(@test $shell, $attribute, $file::$behaviour);)*
        }
    };
    (@test $shell:expr, [$(#[$attribute:meta])?], $file:ident::$behaviour:ident) => {
        #[test]
        $(#[$attribute])?
        fn $behaviour() {
            $file::$behaviour($shell);
        }
    };
}

pub(crate) use test_table;
