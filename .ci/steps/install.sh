#!/usr/bin/env bash
# What users install works outside the checkout: from git, from the packaged crates, and as a dependency.
. .ci/lib.sh

root=$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
# Sharing the debug build's dependencies keeps this to minutes.
export CARGO_TARGET_DIR=$root/target

# as_new_user PROGRAM ARGUMENT...: runs it with an empty home folder and a bare environment.
as_new_user() {
  (cd "$scratch" && env -i PATH=/usr/bin:/bin SHELL=/bin/bash HOME="$scratch" PCT_HOME="$scratch/state" "$@")
}

# runs_the_main_job PCT: checks that a variable lasts from one call to the next, and that an exit code comes back.
runs_the_main_job() {
  local output status=0
  as_new_user "$1" run 'kept=yes'
  output=$(as_new_user "$1" run 'declare -p kept; (exit 3)') || status=$?
  as_new_user "$1" kill
  [[ $output == 'declare -- kept="yes"' && $status == 3 ]]
}

# The README starts with `cargo run`, which has to pick pct from among the workspace's programs.
[[ $(cargo run --quiet -- --version) == "pct "* ]]

cargo install --quiet --debug --locked --git "file://$root" --rev "$(git rev-parse HEAD)" --root "$scratch/git" pct-cli
runs_the_main_job "$scratch/git/bin/pct"

cargo package --quiet --workspace --no-verify --allow-dirty
patches=()
for crate in pct-core pct-pty pct-cli; do
  mkdir "$scratch/$crate"
  tar -xzf "target/package/$crate"-*.crate --strip-components=1 -C "$scratch/$crate"
done
for crate in pct-core pct-pty; do
  patches+=(--config "patch.crates-io.$crate.path='$scratch/$crate'")
done
cargo install --quiet --debug --offline "${patches[@]}" --path "$scratch/pct-cli" --root "$scratch/packaged"
runs_the_main_job "$scratch/packaged/bin/pct"

cargo new --quiet --vcs none "$scratch/embedder"
cd "$scratch/embedder"
echo 'pct-pty = "*"' >>Cargo.toml
cp "$root/examples/src/bin/run-and-read.rs" src/main.rs
cargo build --quiet --offline "${patches[@]}"
[[ $(as_new_user "$CARGO_TARGET_DIR/debug/embedder") == '"hello\n" with exit code Some(3)'* ]]
if cargo tree --offline "${patches[@]}" --prefix none | grep -E '^(axum|clap|hyper|rmcp|saphyr-parser) '; then
  echo "pct-pty's default features bring in a front end's dependencies" >&2
  exit 1
fi
