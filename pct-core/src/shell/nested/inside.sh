# shellcheck shell=bash
# shellcheck disable=SC2016,SC2030,SC2031,SC2034,SC2154
#
# Runs one command in a shell that has no hooks: bash, zsh or any POSIX shell, so all of them must be able to parse
# this. __pct_inner_nonce, __pct_serial and __pct_text are assigned above it, and lines of comment are not sent.
#
# The shell signals S before the command and O after it. The server then types a line that holds the nonce, and the
# shell throws input away up to that line and signals E with the code. Signals go to descriptor 3, a copy of standard
# error, since there may be no /dev/tty.
#
# The end has to be signalled after Ctrl-C too. Each shell needs its own way for that, at the bottom of this file.

__pct_signal() {
  \printf '\033]6973;%s;N;%s\007' "$__pct_inner_nonce" "$1" >&3
}

__pct_return() {
  \return "$1"
}

__pct_begin() {
  __pct_pagers_back
  __pct_open=1 __pct_pager=${PAGER+=$PAGER} __pct_git_pager=${GIT_PAGER+=$GIT_PAGER}
  \export PAGER=cat GIT_PAGER=cat
  # bash evaluates this again if Ctrl-C throws it out of the command.
  __pct_script=$__pct_end_line
  # bash has set the alarm for TMOUT by now. A `read` with a timeout clears it, from 5.2 only in POSIX mode.
  case ${TMOUT:+${BASH_VERSION-}} in
    '') ;;
    [34].* | 5.[01].*) \read -r -t 1 __pct_line </dev/null ;;
    *) POSIXLY_CORRECT=1 \read -r -t 1 __pct_line </dev/null ;;
  esac
  __pct_signal S
  \return "${__pct_last:-0}"
}

__pct_end() {
  __pct_code=$?
  [ -n "${__pct_open-}" ] || \return 0
  \set +e
  __pct_last=$__pct_code __pct_has_ended=1
  __pct_pagers_back
  # Input that the command has not read must not reach the shell, so all is read up to the server's own line.
  (
    \trap '' INT QUIT
    __pct_signal O
    for __pct_try in 1 2 3 4 5 6 7 8; do
      while IFS='' \read -r __pct_line; do
        case $__pct_line in *"$__pct_inner_nonce"*) break 2 ;; esac
      done
    done
    __pct_signal "E;$__pct_serial;$__pct_code"
  )
}

__pct_pagers_back() {
  [ -n "${__pct_open-}" ] || \return 0
  __pct_open=''
  __pct_pager_back PAGER "${PAGER-}" "$__pct_pager"
  __pct_pager_back GIT_PAGER "${GIT_PAGER-}" "$__pct_git_pager"
}

# Takes a name, its value now, and `=` with its earlier value if it had one. The command's own choice is kept.
__pct_pager_back() {
  case $2:$3 in
    cat:) \unset "$1" ;;
    cat:=*) \export "$1$3" ;;
  esac
}

__pct_end_line='{ __pct_end; } 3>&2 2>|/dev/null'
__pct_begin_line='{ __pct_begin && \:; } 3>&2 2>|/dev/null'
__pct_script="$__pct_begin_line
$__pct_text"

if [ -n "${ZSH_VERSION-}" ]; then
  # zsh parses all of a script before it runs any, so the command needs an `eval` of its own.
  \eval "$__pct_begin_line"'; { \eval -- "$__pct_text"; } always { '"$__pct_end_line; }"
elif [ -n "${BASH_VERSION-}" ] && (PROMPT_COMMAND='') 2>|/dev/null; then
  # The probe and the loader are taken out of the history.
  for __pct_try in 1 2; do
    __pct_line=$(HISTTIMEFORMAT='' \history 1)
    __pct_line=${__pct_line#"${__pct_line%%[0-9]*}"}
    [[ $__pct_line != *"$__pct_inner_nonce"* ]] || \history -d "${__pct_line%%[!0-9]*}"
  done
  # Run from PROMPT_COMMAND, the command makes no job notices, and its end is seen after Ctrl-C too.
  # The offset is 0, and assigning it makes the command's first line number 1.
  __pct_hook='\eval -- "${__pct_script:LINENO=0}"; { __pct_end; PROMPT_COMMAND=${PROMPT_COMMAND/"$__pct_hook"/}; '
  __pct_hook=$__pct_hook'__pct_return "$__pct_last" && \:; } 3>&2 2>|/dev/null
'
  PROMPT_COMMAND=$__pct_hook${PROMPT_COMMAND-}
else
  # After Ctrl-C only the prompt is left to report the end, which it does once.
  __pct_hook='${__pct_has_ended-$('$__pct_end_line')}${__pct_has_ended=}'
  case ${PS1-} in *"$__pct_hook"*) ;; *) PS1=$__pct_hook${PS1-} ;; esac
  \unset __pct_has_ended
  \command eval "$__pct_script"
  { __pct_end; PS1=${PS1#"$__pct_hook"}; } 3>&2 2>|/dev/null
fi
