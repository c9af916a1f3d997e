#!/usr/bin/env bash
# The fuzz targets build, and are as clean as the rest.
. .ci/lib.sh

apt_install g++
export CARGO_TARGET_DIR=$PWD/target
cd fuzz
cargo fmt --check
cargo clippy --locked --all-targets -- -D warnings
cargo build --locked
