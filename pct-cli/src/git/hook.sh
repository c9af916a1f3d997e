#!/bin/sh
# Every git hook while pct guards an agent. It judges a push, then runs the repository's own hook of the same name.

name=${0##*[/\\]}
own=$(GIT_CONFIG_PARAMETERS=${PCT_GUARD_OWN_SETTINGS-} git rev-parse --git-path hooks 2>/dev/null)/$name
[ "$own" != "/$name" ] && [ -x "$own" ] || own=

if [ "$name" != pre-push ]; then
  [ -z "$own" ] || exec "$own" "$@"
  exit 0
fi

# need CONSENT WHAT
need() {
  case ,${PCT_GUARD_ALLOW-}, in *,"$1",*) return ;; esac
  echo "pct: the git guard refuses $2; push to a new branch, or ask the person to run this again with --allow $1" >&2
  exit 1
}

# An id of zeros stands for a ref that does not exist.
exists() {
  case $1 in *[!0]*) return 0 ;; esac
  return 1
}

updates=
while IFS= read -r line; do
  updates="$updates$line
"
  # The source comes first and may hold spaces, so the fields are taken from the end.
  old=${line##* } line=${line% *}
  ref=${line##* } line=${line% *}
  new=${line##* }
  case $ref in refs/heads/main | refs/heads/master) need push-main "a push to ${ref##*/}" ;; esac
  if exists "$old" && exists "$new"; then
    case $ref in refs/tags/*) need force-push "to move $ref" ;; esac
    git merge-base --is-ancestor "$old" "$new" 2>/dev/null </dev/null ||
      need force-push "to overwrite commits that only the remote's $ref has"
  fi
done

[ -n "$own" ] && [ -z "${PCT_GUARD_NO_VERIFY-}" ] || exit 0
printf %s "$updates" | "$own" "$@"
