#!/usr/bin/env bash
# People in a session, with real programs: sshd on loopback, tmux, vim, htop, and completions in each shell.
. .ci/lib.sh

apt_install fish groff-base htop openssh-client openssh-server procps shellcheck tmux vim zsh
# sshd started by root insists on this folder, which only its service would make.
[[ $EUID != 0 ]] || mkdir -p /run/sshd
shellcheck pct-cli/src/verbs/completions/pct.bash
cargo test --workspace --test cli -- --ignored sshd:: people:: housekeeping:: pipes:: --skip shells::
