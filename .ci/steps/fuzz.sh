#!/usr/bin/env bash
# The fuzz targets build, and pass the same formatting and lint checks as the workspace.
. .ci/lib.sh

apt_install g++
export CARGO_TARGET_DIR=$PWD/target
cd fuzz
cargo fmt --check
cargo clippy --locked --all-targets -- -D warnings
cargo build --locked
