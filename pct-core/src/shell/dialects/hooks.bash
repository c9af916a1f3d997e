# shellcheck shell=bash
# shellcheck disable=SC1090,SC1091,SC2016,SC2034,SC2154,SC2164
#
# pct's hooks for bash 3.2 and later. The settings (__pct_nonce and so on) are put above this text.
#
# A program's command is evaluated by PROMPT_COMMAND itself, outside any function, after a bare Enter. There it has
# the shell's own scope and job control, and it makes no history entry or job notice.
#
# The functions are defined before the user's files are read, so aliases cannot reach into them; `builtin` keeps the
# user's functions out. Their output goes to /dev/null, which also swallows traces and what a DEBUG trap prints.
#
# bash copies a function's body at each call, so what is seldom needed is kept out of the ones that run for each command.

__pct_mark() {
  builtin printf '\033]6973;%s;%s\007' "$__pct_nonce" "$1" >|/dev/tty
}

# On Windows a mark is text, and waits for its release. A person's is counted in a subshell, so a gap is left for it.
if [[ -n $__pct_printed ]]; then
  __pct_mark() {
    [[ $1 != R ]] || return 0
    __pct_count=$((${__pct_count-0} + 2))
    [[ $1 != P ]] || __pct_count=$((__pct_count - 1))
    {
      builtin printf '\302\246%s;%s;%s;%s.\n' "$__pct_nonce" "$__pct_printed" "$__pct_count" "$1" >|/dev/tty
      builtin read -r __pct_answer
    } <"$__pct_release"
  }
fi

__pct_return() {
  return "$1"
}

__pct_report() {
  # Without the test, a deleted pipe would become a file that holds the environment.
  [[ $__pct_report == '\\.\pipe'* || -p $__pct_report ]] || return 0
  local cwd=${PWD-}
  # Git Bash has its own names for Windows' folders.
  [[ ! ${MSYSTEM-} ]] || cwd=$(builtin pwd -W) || cwd=${PWD-}
  {
    builtin printf 'cwd\0%s\0exports\0' "$cwd"
    builtin export -p
    builtin printf '\0history\0'
    HISTTIMEFORMAT='' builtin history 1
    builtin printf '\0end\0\0'
  } >|"$__pct_report"
}

# First step before each prompt: picks up a new request, and leaves it in __pct_script.
__pct_take() {
  local status=$?
  __pct_script='' __pct_after=''
  # A prompt tool that took our PROMPT_COMMAND for the user's calls it from a function of its own.
  ((${#FUNCNAME[@]} == 1)) || return 0
  [[ $- != *x* ]] || __pct_hide_trace
  __pct_status=$status
  # With a command still open, Ctrl-C has thrown the shell out of it.
  [[ -z $__pct_open ]] || return 0
  [[ ! -f $__pct_request ]] || builtin . "$__pct_request"
  [[ $__pct_id != "$__pct_done" ]] || return 0
  __pct_done=$__pct_id __pct_open=1
  [[ -z $__pct_dir ]] || __pct_visit
  if [[ ${PAGER+1}${GIT_PAGER+1}${MANPAGER+1}${SYSTEMD_PAGER+1}${AWS_PAGER+1}${GH_PAGER+1}${BAT_PAGER+1}${DELTA_PAGER+1}${PSQL_PAGER+1} ]]; then
    __pct_pagers_off
  else
    __pct_pagers=(PAGER GIT_PAGER)
    builtin export PAGER=cat GIT_PAGER=cat
  fi
  __pct_script='{ __pct_begin && :; } >|/dev/null 2>&1'$'\n'$__pct_text
  __pct_text=''
  [[ $- != *a* ]] || builtin export -n __pct_script __pct_text
}

__pct_visit() {
  __pct_back=("$PWD" "${OLDPWD-}")
  builtin cd -- "$__pct_dir" || __pct_text='builtin cd -- "$__pct_dir"'
}

__pct_come_back() {
  builtin cd -- "${__pct_back[0]}"
  OLDPWD=${__pct_back[1]} __pct_back=()
}

__pct_begin() {
  __pct_mark "S;$__pct_id"
  [[ -z $__pct_trace ]] || __pct_show_trace
  return "$__pct_last"
}

# Second step: tells the server that whatever ran has ended, and leaves the user's hooks in __pct_after.
__pct_finish() {
  local status=$?
  ((${#FUNCNAME[@]} == 1)) || return 0
  [[ $- != *x* ]] || __pct_hide_trace
  [[ -z $__pct_script ]] || __pct_status=$status
  __pct_end
}

__pct_end() {
  builtin set +e
  __pct_script='' __pct_last=$__pct_status
  if [[ -n $__pct_open ]]; then
    if [[ ${__pct_pagers[*]}:${PAGER-}:${GIT_PAGER-} == 'PAGER GIT_PAGER:cat:cat' ]]; then
      builtin unset PAGER GIT_PAGER
    else
      __pct_pagers_back
    fi
    [[ -z ${__pct_back-} ]] || __pct_come_back
    __pct_open=''
  fi
  __pct_rearm
  __pct_report
  __pct_mark "E;$__pct_last"
  # The server answers with the code of the last command, which an empty line or a new shell would not know.
  local code=${__pct_answer-}
  [[ -n $__pct_printed || ! -p $__pct_release ]] || builtin read -r code <"$__pct_release"
  __pct_last=${code:-$__pct_last}
  __pct_after=$__pct_hooks
}

# Last step: the user's hooks may have changed the environment, as direnv does.
__pct_ready() {
  ((${#FUNCNAME[@]} == 1)) || return 0
  [[ $- != *x* ]] || __pct_hide_trace
  [[ -z $__pct_hooks ]] || __pct_report
  __pct_seen=1
  __pct_mark R
  [[ -z $__pct_trace ]] || __pct_show_trace
}

# Runs after PROMPT_COMMAND's first element, which a person's `PROMPT_COMMAND=...` replaces.
__pct_guard() {
  local status=$?
  [[ -n $__pct_seen ]] || __pct_rescue "$status"
  __pct_seen=''
}

__pct_rescue() {
  [[ $- != *x* ]] || __pct_hide_trace
  __pct_status=$1
  __pct_end
  __pct_mark R
  [[ -z $__pct_trace ]] || __pct_show_trace
}

# Runs in a subshell, from PS0, when a person has entered a command.
__pct_person() {
  __pct_report
  __pct_mark P
}

__pct_rearm() {
  [[ ${PROMPT_COMMAND[*]-} == "$__pct_armed" && ${PS0-} == *"$__pct_ps0" ]] || __pct_arm
}

# Makes PROMPT_COMMAND ours. Whatever else is in it becomes the user's hooks, each given the command's status.
__pct_arm() {
  local hook hooks='' status='{ __pct_return "$__pct_last" && :; } >|/dev/null 2>&1'$'\n'
  for hook in ${PROMPT_COMMAND[@]+"${PROMPT_COMMAND[@]}"}; do
    if [[ $hook == *"$__pct_prompt"* ]]; then
      hook=${hook%%"$__pct_prompt"*}$__pct_hooks$'\n:'${hook#*"$__pct_prompt"}
      [[ $hook != $'\n:' ]] || continue
    fi
    [[ -z $hook || $hook == "$__pct_guard" ]] || hooks+=$status$hook$'\n'
  done
  __pct_hooks=$hooks
  builtin unset PROMPT_COMMAND
  PROMPT_COMMAND=$__pct_prompt
  if ((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] >= 501)); then
    PROMPT_COMMAND[9999]=$__pct_guard
  fi
  __pct_armed=${PROMPT_COMMAND[*]}
  PS0=${PS0-}
  PS0=${PS0//"$__pct_ps0"/}$__pct_ps0
  builtin export -n PROMPT_COMMAND PS0
}

__pct_hide_trace() {
  __pct_trace=1
  builtin set +x
}

__pct_show_trace() {
  __pct_trace=''
  builtin set -x
}

# git prefers its config to PAGER, so GIT_PAGER is needed too. The others only matter where they are set.
__pct_pagers_off() {
  local name
  __pct_pagers=()
  for name in PAGER GIT_PAGER ${MANPAGER+MANPAGER} ${SYSTEMD_PAGER+SYSTEMD_PAGER} ${AWS_PAGER+AWS_PAGER} \
    ${GH_PAGER+GH_PAGER} ${BAT_PAGER+BAT_PAGER} ${DELTA_PAGER+DELTA_PAGER} ${PSQL_PAGER+PSQL_PAGER}; do
    __pct_pagers+=("$name${!name+=}${!name-}")
    builtin export "$name=cat"
  done
}

# A pager that the command itself chose is kept.
__pct_pagers_back() {
  local saved name
  for saved in ${__pct_pagers[@]+"${__pct_pagers[@]}"}; do
    name=${saved%%=*}
    if [[ ${!name-} != cat ]]; then
      continue
    elif [[ $saved == *=* ]]; then
      builtin export "${saved?}"
    else
      builtin unset "$name"
    fi
  done
}

# A shell that had lost the hooks loads them again, and then still has a command to tidy up after.
[[ -n ${__pct_open-} ]] || __pct_open='' __pct_back=()
__pct_id='' __pct_done='' __pct_seen='' __pct_trace='' __pct_hooks='' __pct_last=0
__pct_ps0='$({ __pct_person; } >|/dev/null 2>&1)'
__pct_guard='{ __pct_guard; } >|/dev/null 2>&1'
# One line, so that `set -v` has shown all of it before the start mark.
# With `&& :` an ERR trap does not fire again for `eval` itself; behind `builtin` it still applies to the command.
__pct_prompt='{ __pct_take; } >|/dev/null 2>&1; \builtin eval -- "$__pct_script" && { :; } >|/dev/null 2>&1; '
__pct_prompt+='{ __pct_finish; } >|/dev/null 2>&1; '
__pct_prompt+='\builtin eval -- "$__pct_after" && :; { __pct_ready; } >|/dev/null 2>&1'
__pct_armed=''

if [[ ${1-} == adopt ]]; then
  [[ $(builtin history 1) != *hooks.bash*adopt ]] || builtin history -d "$((HISTCMD - 1))"
elif [[ -n $__pct_startup_files ]]; then
  # Ctrl-C in the user's file abandons the rest of this one, so the hooks must be in place already.
  PROMPT_COMMAND=$__pct_prompt${PROMPT_COMMAND:+$'\n'$PROMPT_COMMAND}
  __pct_file=~/.bashrc
  if [[ -n $__pct_login ]]; then
    [[ ! -r /etc/profile ]] || . /etc/profile
    for __pct_file in ~/.bash_profile ~/.bash_login ~/.profile ~/.bashrc; do
      [[ ! -r $__pct_file ]] || break
    done
  fi
  [[ ! -f $__pct_file ]] || . "$__pct_file"
fi
# Before 5.1 there is no guard, and what replaces PROMPT_COMMAND is nearly always a start-up file that is read again.
if ((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] < 501)) && [[ -z $(\builtin trap -p RETURN) ]]; then
  \builtin trap '{ [[ -n ${FUNCNAME-} ]] || __pct_rearm; } >|/dev/null 2>&1' RETURN
fi
\builtin eval -- "${__PCT_RESTORE-}" 2>|/dev/null
\builtin unset __PCT_RESTORE
\builtin set +e
__pct_arm
