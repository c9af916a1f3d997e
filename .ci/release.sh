# shellcheck shell=bash
# What the steps share that compare today's code with the latest release.
. .ci/lib.sh

RELEASE=aa5cfe20b0dabbbbca8ef93ed4e095e6399565c6

if ! git cat-file -e "$RELEASE^{commit}" 2>/dev/null; then
  echo "This step needs the released commit ${RELEASE:0:7}, which is not in this checkout's git history." >&2
  echo "In a shallow clone, run: git fetch --unshallow (or give actions/checkout 'fetch-depth: 0')." >&2
  exit 1
fi
