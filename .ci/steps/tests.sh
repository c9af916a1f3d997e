#!/usr/bin/env bash
# The README's test command.
. .ci/lib.sh

cargo test --workspace
