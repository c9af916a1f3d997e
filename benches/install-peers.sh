#!/usr/bin/env bash
# Installs the programs that pct is measured beside, where `cargo bench --bench compare` looks for them.
#
# Usage: benches/install-peers.sh [DIR]      (default: target/peers)
set -euo pipefail

peers=${1:-${CARGO_TARGET_DIR:-$(dirname "$0")/../target}/peers}
mkdir -p "$peers"

# from_pypi NAME REQUIREMENT...
from_pypi() {
  [[ -x $peers/$1/bin/pip ]] || python3 -m venv "$peers/$1"
  "$peers/$1/bin/pip" install --quiet --disable-pip-version-check "${@:2}"
}

from_pypi pairmux pairmux==1.1.0
from_pypi shell-use shell-use==0.0.1b6
from_pypi host-terminal-mcp host-terminal-mcp==0.2.5 'mcp<2'

# Distributions lag behind tmux's releases. The tmux in PATH is measured as well.
if command -v micromamba >/dev/null && [[ ! -x $peers/tmux/bin/tmux ]]; then
  micromamba create --quiet --yes --prefix "$peers/tmux" --channel conda-forge tmux=3.6a
fi

for program in tmux screen; do
  if [[ ! -x $peers/$program/bin/$program ]] && ! command -v "$program" >/dev/null; then
    echo "$program is missing, and will be left out: install it with your package manager" >&2
  fi
done
