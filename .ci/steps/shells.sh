#!/usr/bin/env bash
# Every shell and the tools that hook into them, nested shells over a real sshd, and the lints of the hook scripts.
. .ci/lib.sh

apt_install busybox dash direnv fish openssh-client openssh-server perl python3-venv shellcheck util-linux zsh
conda_env fish4 'fish>=4' starship
conda_env bash44 'bash=4.4'
conda_env powershell 'powershell=7.6'
mkdir -p /run/sshd "$TOOLS/shells"
ln -sf "$TOOLS/fish4/bin/fish" "$TOOLS/shells/fish-4"
ln -sf "$TOOLS/fish4/bin/starship" "$TOOLS/shells/starship"
ln -sf "$TOOLS/bash44/bin/bash" "$TOOLS/shells/bash-4.4"
ln -sf "$TOOLS/powershell/powershell/pwsh" "$TOOLS/shells/pwsh"
PATH=$TOOLS/shells:$PATH

hooks=pct-core/src/shell/dialects/hooks
inside=pct-core/src/shell/nested/inside
shellcheck "$hooks.bash" "$hooks.sh" "$inside.sh"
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

cargo test --workspace --test cli -- --ignored shells:: interactive:: fallbacks::
