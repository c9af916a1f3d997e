#!/usr/bin/env bash
# The README's test command.
. .ci/lib.sh

apt_install procps
cargo test --workspace
