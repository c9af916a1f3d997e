#!/bin/sh
# Stands before git in a guarded agent's PATH, so that `push --no-verify` and `-c core.hooksPath=X push` skip only the
# repository's own hook, and not the guard.

bin=${0%/*}
# Only what comes after this folder counts, so two guards never call each other in a circle.
rest=:$PATH:
rest=${rest##*:"$bin":}
git=
while [ -z "$git" ] && [ -n "$rest" ]; do
  [ ! -f "${rest%%:*}/git" ] || [ ! -x "${rest%%:*}/git" ] || [ "${rest%%:*}" = "$bin" ] || git=${rest%%:*}/git
  rest=${rest#*:}
done
[ -n "$git" ] || {
  echo "git: not found" >&2
  exit 127
}

at=options
for word; do
  shift
  case $at:$word in
    value:core.hooks[Pp]ath=*) at=options skips=1 ;;
    value:*) at=options ;;
    options:-C | options:-c | options:--git-dir | options:--work-tree | options:--namespace) at=value ;;
    options:-*) ;;
    options:push)
      at=push
      set -- "$@" -c "core.hooksPath=${bin%/*}/hooks"
      ;;
    options:*) at=other ;;
    push:--no-veri*)
      skips=1
      continue
      ;;
  esac
  set -- "$@" "$word"
done
[ "$at:${skips-}" != push:1 ] || export PCT_GUARD_NO_VERIFY=1
exec "$git" "$@"
