//! What macOS offers in place of `/proc`.
