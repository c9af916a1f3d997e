# shellcheck shell=bash
# What the CI steps share: strict mode, and installers that skip whatever is already installed.
set -euo pipefail

TOOLS=${PCT_CI_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/pct-ci}
mkdir -p "$TOOLS"

# apt_install PACKAGE...: Debian packages.
apt_install() {
  local package missing=()
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# is_installed NAME SPEC...: whether an installation of the same specs into $TOOLS/NAME has finished before.
is_installed() {
  [[ $(cat "$TOOLS/$1/.specs" 2>/dev/null) == "${*:2}" ]]
}

# conda_env NAME SPEC...: programs from conda-forge, in $TOOLS/NAME/bin.
conda_env() {
  is_installed "$@" && return
  rm -rf "${TOOLS:?}/$1"
  micromamba create -q -y -p "$TOOLS/$1" -c conda-forge "${@:2}"
  echo "${*:2}" >"$TOOLS/$1/.specs"
}

# python_env NAME REQUIREMENT...: a virtual environment, in $TOOLS/NAME.
python_env() {
  is_installed "$@" && return
  python3 -m venv --clear "$TOOLS/$1"
  "$TOOLS/$1/bin/pip" install -q "${@:2}"
  echo "${*:2}" >"$TOOLS/$1/.specs"
}

# npm_env NAME PACKAGE...: programs from npm, in $TOOLS/NAME/node_modules/.bin.
npm_env() {
  is_installed "$@" && return
  rm -rf "${TOOLS:?}/$1"
  npm install --silent --no-audit --no-fund --prefix "$TOOLS/$1" "${@:2}"
  echo "${*:2}" >"$TOOLS/$1/.specs"
}

# cargo_tool NAME ARGUMENT...: what `cargo install ARGUMENT...` builds, in $TOOLS/NAME/bin. It is a debug build.
cargo_tool() {
  is_installed "$@" && return
  cargo install --quiet --force --locked --debug --root "$TOOLS/$1" "${@:2}"
  echo "${*:2}" >"$TOOLS/$1/.specs"
}

# install_shells: every shell that the tests name, and starship, in PATH.
install_shells() {
  apt_install busybox dash fish zsh
  conda_env fish4 'fish>=4' starship
  conda_env bash44 'bash=4.4'
  conda_env powershell 'powershell=7.6'
  mkdir -p "$TOOLS/shells"
  ln -sf "$TOOLS/fish4/bin/fish" "$TOOLS/shells/fish-4"
  ln -sf "$TOOLS/fish4/bin/starship" "$TOOLS/shells/starship"
  ln -sf "$TOOLS/bash44/bin/bash" "$TOOLS/shells/bash-4.4"
  ln -sf "$TOOLS/powershell/powershell/pwsh" "$TOOLS/shells/pwsh"
  PATH=$TOOLS/shells:$PATH
}
