#!/usr/bin/env bash
# The examples that drive other programs.
. .ci/lib.sh

apt_install python3 vim
cargo test --workspace --test examples -- --ignored
