# shellcheck shell=sh
# shellcheck disable=SC1090,SC2016,SC2034,SC2154,SC2164
#
# pct's hooks for dash, busybox ash and any other POSIX shell. The settings (__pct_nonce and so on) are put above this
# text, which the shell reads as its $ENV.
#
# Such a shell has no hook but the expansion of PS1. That reports each prompt, and the end of a command that was
# interrupted. A program's command is evaluated by a typed trigger, outside any function.
#
# Nothing that the user defines may reach this code. A backslash keeps aliases out, `command` keeps functions out and
# survives a read-only variable, and every name starts with __pct_.

__pct_mark() {
  \command printf '\033]6973;%s;%s\007' "$__pct_nonce" "$1" >|/dev/tty
}

__pct_return() {
  \return "$1"
}

# Tells the server that whatever ran has ended with the code $1.
__pct_end() {
  # Without the test, a deleted pipe would become a file that holds the environment.
  if \command test -p "$__pct_report"; then
    {
      # The user can assign to PWD.
      \command printf 'pwd\0'
      \command pwd
      \command printf '\0exports\0'
      \export -p
      \command printf '\0end\0\0'
    } >|"$__pct_report"
  fi
  __pct_mark "E;$1"
  __pct_wait
}

__pct_wait() {
  ! \command test -p "$__pct_release" || IFS='' \command read -r __pct_answer <"$__pct_release"
}

# Waits until what was written to a pipe has reached the terminal, as it must after `exec >fifo`. The shell keeps its
# own streams from descriptor 10 up while those of these functions go to /dev/null.
__pct_drain() {
  __pct_piped=''
  \command test ! -t 11 -o ! -t 12 -o -e /dev/fd/13 || \return 0
  for __pct_name in 10 11 12 13; do
    if \command test -p "/dev/fd/$__pct_name" && \command test -p "$__pct_report"; then
      \command printf 'drain\0\0end\0\0' >|"$__pct_report"
      __pct_piped=1
      __pct_wait
      \return
    fi
  done
}

# Runs in a subshell, from PS1.
__pct_prompt() {
  __pct_code=$?
  \set +aex
  \unset -f command
  __pct_leave
  __pct_end "$__pct_code"
  __pct_mark R
}

# Picks up a new request, and leaves it in __pct_script. $1 is the shell's $?.
__pct_take() {
  __pct_hide_options
  __pct_last=$1 __pct_script=''
  \unset -f command
  # After Ctrl-C only the prompt's subshell has tidied up.
  __pct_leave
  ! \command test -f "$__pct_request" || \. "$__pct_request"
  \command test "$__pct_id" != "$__pct_done" || \return 0
  __pct_done=$__pct_id __pct_open=1
  if \command test -n "$__pct_dir"; then
    __pct_back=${PWD-} __pct_before=${OLDPWD-}
    \command cd -- "$__pct_dir" || __pct_text='\command cd -- "$__pct_dir"'
  fi
  __pct_pagers_off
  case $__pct_text in *'exit'*) \command alias exit || { \command alias exit=__pct_exit && __pct_aliased=1; } ;; esac
  # All is on one line, so that the command's first line has the number 1.
  __pct_script="{ __pct_show_options; __pct_return $__pct_last && \\:; } >|/dev/null 2>&1; $__pct_text"
  \unset __pct_text
  \command test -z "$__pct_piped" || __pct_drain
  __pct_mark "S;$__pct_id"
}

# The shell refuses the first `exit` while it has stopped jobs. A script's is never refused.
__pct_exit() {
  { __pct_code=$?; \set +x; } 2>|/dev/null
  \exit "${1-$__pct_code}" 2>|/dev/null
  # shellcheck disable=SC2317
  \exit "${1-$__pct_code}"
}

# `stop` sends SIGURG with its interrupt. A shell goes on with its script after an interrupt that it traps, or that
# the foreground job survives. An error in an expansion ends the script. In bash, which is `sh` on some systems, it
# takes an interrupt with no trap.
__pct_abort() {
  \command test -z "${__pct_idle-}" || \return 0
  __pct_stopped=1 __pct_idle=1
  \: "${BASH_VERSION?}"
  # shellcheck disable=SC3045
  __pct_int_trap=$(\trap -p INT)
  \trap - INT
  \command kill -INT $$
}

__pct_finish() {
  __pct_hide_options
  __pct_idle=1 __pct_last=$1 __pct_ps1=${PS1-}
  \unset __pct_script
  \unset -f command
  \command test -z "$__pct_stopped" || __pct_last=130
  \set +e
  __pct_leave
  __pct_drain
  __pct_end "$__pct_last"
}

# `set -x` would show these functions, and `set -a` would export their variables.
__pct_hide_options() {
  case $- in *a*) \set +a && __pct_options=a$__pct_options ;; esac
  case $- in *x*) \set +x && __pct_options=x$__pct_options ;; esac
}

__pct_show_options() {
  \set -- "$__pct_options"
  __pct_options=''
  case $1 in ?*) \set "-$1" ;; esac
}

# Undoes what was set up for a program's command.
__pct_leave() {
  \command test -n "$__pct_open" || \return 0
  \eval "$__pct_pagers ${__pct_int_trap-}"
  \command test -z "$__pct_aliased" || \command unalias exit
  if \command test -n "$__pct_back"; then
    \command cd -- "$__pct_back"
    \command eval 'OLDPWD=$__pct_before'
  fi
  __pct_open='' __pct_back='' __pct_stopped='' __pct_aliased='' __pct_int_trap=''
}

# Makes $1 the prompt, with the hook in it.
__pct_arm() {
  case $1 in
    *"$__pct_hook"*) PS1=$1 ;;
    *) PS1=$__pct_hook$1 ;;
  esac
}

# git prefers its config to PAGER, so GIT_PAGER is needed too. The others only matter where they are set.
__pct_pagers_off() {
  __pct_pagers=''
  __pct_name=${PAGER+1}${GIT_PAGER+1}${MANPAGER+1}${SYSTEMD_PAGER+1}${AWS_PAGER+1}${GH_PAGER+1}${BAT_PAGER+1}
  if \command test -z "$__pct_name${DELTA_PAGER+1}${PSQL_PAGER+1}"; then
    __pct_pagers='__pct_pager_back PAGER "${PAGER-}" ""; __pct_pager_back GIT_PAGER "${GIT_PAGER-}" "";'
    \command export PAGER=cat GIT_PAGER=cat
    \return
  fi
  for __pct_name in 'PAGER' 'GIT_PAGER' ${MANPAGER+"MANPAGER"} ${SYSTEMD_PAGER+"SYSTEMD_PAGER"} \
    ${AWS_PAGER+"AWS_PAGER"} ${GH_PAGER+"GH_PAGER"} ${BAT_PAGER+"BAT_PAGER"} ${DELTA_PAGER+"DELTA_PAGER"} \
    ${PSQL_PAGER+"PSQL_PAGER"}; do
    \eval "__pct_was_$__pct_name=\${$__pct_name+=\$$__pct_name}"
    __pct_pagers="$__pct_pagers __pct_pager_back $__pct_name \"\${$__pct_name-}\" \"\$__pct_was_$__pct_name\";"
    \command export "$__pct_name=cat"
  done
}

# Takes a name, its value now, and `=` with its earlier value if it had one. The command's own choice is kept.
__pct_pager_back() {
  case $2:$3 in
    cat:) \command unset "$1" ;;
    cat:=*) \command export "$1$3" ;;
  esac
}

__pct_idle=1 __pct_piped='' __pct_id='' __pct_done='' __pct_open='' __pct_back='' __pct_stopped='' __pct_aliased='' __pct_options=''
# In a child shell that inherits PS1, this expands to nothing.
__pct_hook='${__pct_nonce:+$({ __pct_prompt; } >/dev/null 2>&1)}'
# The command gets variables of its own, so that Ctrl-C brings back a PS1 that has the hook, and __pct_idle.
__pct_run='{ __pct_take "$?"; } >|/dev/null 2>&1; PS1=${PS1-} __pct_idle= \command eval "$__pct_inner"; '
__pct_run=$__pct_run'{ __pct_arm "$__pct_ps1"; __pct_show_options; __pct_return "$__pct_last" && \:; } >|/dev/null 2>&1'
# In bash the first `unset` only uncovers the outer variable.
__pct_inner='__pct_ps1=$PS1; \unset PS1 __pct_idle __pct_idle; PS1=$__pct_ps1; \command eval "$__pct_script"; '
__pct_inner=$__pct_inner'{ __pct_finish "$?"; } >|/dev/null 2>&1'

# Ctrl-C in the user's file abandons the rest of this one, so the hook must be in place already.
__pct_arm "${PS1-$ }"
if \command test -z "${__pct_adopted-}"; then
  \unset ENV
  \command test -z "${__PCT_USER_ENV+set}" || \export ENV="$__PCT_USER_ENV"
  \unset __PCT_USER_ENV __PCT_HOOKS
  # The shell expands the variables in that name.
  \eval "__pct_file=\"${ENV-}\""
  if \command test -n "$__pct_startup_files" && \command test -f "$__pct_file"; then
    \command . "$__pct_file"
  fi
fi
\command eval "${__PCT_RESTORE-}" 2>|/dev/null
\unset __PCT_RESTORE
\set +e
\trap '{ __pct_abort; } >|/dev/null 2>&1' URG
__pct_arm "${PS1-}"
