#!/usr/bin/env bash
# Builds pct.exe, and runs the Windows tests under Wine.
. .ci/wine/setup.sh

# This ends only what runs in this step's own prefix.
trap '/usr/lib/wine/wineserver --kill || true' EXIT
timeout 1800 cargo test -p pct-cli --test windows -- "$@"
