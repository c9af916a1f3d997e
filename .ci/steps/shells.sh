#!/usr/bin/env bash
# Every shell and the tools that hook into them, nested shells over a real sshd, and the lints of the hook scripts.
. .ci/lib.sh

install_shells
apt_install direnv openssh-client openssh-server perl procps python3-venv shellcheck tmux util-linux
mkdir -p /run/sshd

hooks=pct-core/src/shell/dialects/hooks
inside=pct-core/src/shell/nested/inside
shellcheck "$hooks.bash" "$hooks-setup.bash" "$hooks.sh" "$inside.sh"
zsh -n "$hooks.zsh"
for shell in dash zsh bash-4.4; do
  "$shell" -n "$inside.sh"
done
for script in "$hooks.fish" "$inside.fish"; do
  fish --no-config --no-execute "$script"
  fish-4 --no-config --no-execute "$script"
  fish_indent --check "$script"
done
# shellcheck disable=SC2016
pwsh -NoProfile -Command '$faults = $null
  $null = [Management.Automation.Language.Parser]::ParseFile("'"$PWD/$hooks.ps1"'", [ref] $null, [ref] $faults)
  $faults; exit $faults.Count'

cargo test --workspace --test cli -- --ignored shells:: interactive:: fallbacks:: --skip corpus:: --skip programs::
