# shellcheck shell=bash
# shellcheck disable=SC2016,SC2030,SC2031,SC2034,SC2154
#
# Runs one command in a shell that has no hooks: bash, zsh or any POSIX shell, so all of them must be able to parse
# this. __pct_far (the nonce), __pct_serial and __pct_text are put above it. Marks go to descriptor 3, a copy of
# standard error, since there may be no /dev/tty.

__pct_say() {
  \printf '\033]6973;%s;N;%s\007' "$__pct_far" "$1" >&3
}

__pct_return() {
  \return "$1"
}

__pct_begin() {
  __pct_leave
  __pct_open=1 __pct_pager=${PAGER+=$PAGER} __pct_git_pager=${GIT_PAGER+=$GIT_PAGER}
  \export PAGER=cat GIT_PAGER=cat
  # bash evaluates this again if Ctrl-C throws it out of the command.
  __pct_script=$__pct_close
  # bash has set the alarm for TMOUT by now. A `read` with a timeout clears it, from 5.2 only in POSIX mode.
  case ${TMOUT:+${BASH_VERSION-}} in
    '') ;;
    [34].* | 5.[01].*) \read -r -t 1 __pct_line </dev/null ;;
    *) POSIXLY_CORRECT=1 \read -r -t 1 __pct_line </dev/null ;;
  esac
  __pct_say S
  \return "${__pct_last:-0}"
}

__pct_end() {
  __pct_code=$?
  [ -n "${__pct_open-}" ] || \return 0
  \set +e
  __pct_last=$__pct_code __pct_said=1
  __pct_leave
  # Input that the command has not read must not reach the shell, so all is read up to the server's own line.
  (
    \trap '' INT QUIT
    __pct_say O
    for __pct_try in 1 2 3 4 5 6 7 8; do
      while IFS='' \read -r __pct_line; do
        case $__pct_line in *"$__pct_far"*) break 2 ;; esac
      done
    done
    __pct_say "E;$__pct_serial;$__pct_code"
  )
}

__pct_leave() {
  [ -n "${__pct_open-}" ] || \return 0
  __pct_open=''
  __pct_pager_back PAGER "${PAGER-}" "$__pct_pager"
  __pct_pager_back GIT_PAGER "${GIT_PAGER-}" "$__pct_git_pager"
}

__pct_pager_back() {
  case $2:$3 in
    cat:) \unset "$1" ;;
    cat:=*) \export "$1$3" ;;
  esac
}

__pct_close='{ __pct_end; } 3>&2 2>|/dev/null'
__pct_enter='{ __pct_begin && \:; } 3>&2 2>|/dev/null'
__pct_script="$__pct_enter
$__pct_text"

if [ -n "${ZSH_VERSION-}" ]; then
  # zsh parses all of a script before it runs any, so the command needs an `eval` of its own.
  \eval "$__pct_enter"'; { \eval -- "$__pct_text"; } always { '"$__pct_close; }"
elif [ -n "${BASH_VERSION-}" ] && (PROMPT_COMMAND='') 2>|/dev/null; then
  for __pct_try in 1 2; do
    __pct_line=$(HISTTIMEFORMAT='' \history 1)
    __pct_line=${__pct_line#"${__pct_line%%[0-9]*}"}
    [[ $__pct_line != *"$__pct_far"* ]] || \history -d "${__pct_line%%[!0-9]*}"
  done
  # From here the command makes no job notices, and its end is seen after Ctrl-C too.
  # The offset is 0, and assigning it makes the command's first line number 1.
  __pct_hook='\eval -- "${__pct_script:LINENO=0}"; { __pct_end; PROMPT_COMMAND=${PROMPT_COMMAND/"$__pct_hook"/}; '
  __pct_hook=$__pct_hook'__pct_return "$__pct_last" && \:; } 3>&2 2>|/dev/null
'
  PROMPT_COMMAND=$__pct_hook${PROMPT_COMMAND-}
else
  # After Ctrl-C only the prompt is left to report the end, which it does once.
  __pct_hook='${__pct_said-$('$__pct_close')}${__pct_said=}'
  case ${PS1-} in *"$__pct_hook"*) ;; *) PS1=$__pct_hook${PS1-} ;; esac
  \unset __pct_said
  \command eval "$__pct_script"
  { __pct_end; PS1=${PS1#"$__pct_hook"}; } 3>&2 2>|/dev/null
fi
