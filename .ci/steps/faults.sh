#!/usr/bin/env bash
# The fault tests that need root: a small disk, and a second user.
. .ci/lib.sh

apt_install mount python3 util-linux
cargo test --workspace --test cli faults:: -- --ignored
