#!/usr/bin/env bash
# Clippy for Windows and macOS, tests and examples included.
. .ci/lib.sh

targets=(x86_64-pc-windows-msvc aarch64-apple-darwin)
conda_env cross --no-deps rust=1.94.0 rust-std-{x86_64-unknown-linux-gnu,x86_64-pc-windows-msvc,aarch64-apple-darwin}=1.94.0

# This compiler gets its own target folder, since sharing one would make both compilers rebuild everything.
export PATH=$TOOLS/cross/bin:$PATH CARGO_TARGET_DIR=target/cross
cargo clippy --workspace --all-targets --keep-going "${targets[@]/#/--target=}" -- -D warnings
