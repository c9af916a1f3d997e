#!/usr/bin/env bash
# The GitHub Actions workflows, and the shell text in them.
. .ci/lib.sh

apt_install shellcheck
conda_env actionlint actionlint
"$TOOLS/actionlint/bin/actionlint" .github/workflows/*
