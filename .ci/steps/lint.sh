#!/usr/bin/env bash
# Formatting, lints, API docs, and that no top-level modules of a crate import each other in a circle.
. .ci/lib.sh

apt_install shellcheck
git ls-files -z '*.sh' .ci/run fuzz/run | xargs -0 shellcheck --external-sources
cargo fmt --all --check
cargo clippy --locked --workspace --all-targets -- -D warnings
# An embedder gets the library without the features that the command turns on.
cargo clippy -p pct-pty -- -D warnings
RUSTDOCFLAGS="-D warnings" cargo doc --workspace --lib --no-deps
cargo run --quiet -p pct-circles -- pct-core/src/lib.rs pct-pty/src/lib.rs pct-cli/src/main.rs
