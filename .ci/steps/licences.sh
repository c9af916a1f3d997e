#!/usr/bin/env bash
# Every dependency comes from crates.io, under a licence that deny.toml lists.
. .ci/lib.sh

conda_env deny cargo-deny=0.19.0
"$TOOLS/deny/bin/cargo-deny" check licenses bans sources
