# shellcheck shell=bash
# shellcheck disable=SC1090,SC1091,SC2016,SC2034,SC2064,SC2128,SC2154,SC2164,SC2178
#
# pct's hooks for bash 3.2 and later. The settings (__pct_nonce and so on) are put above this text.
#
# A program's command is evaluated by PROMPT_COMMAND itself, outside any function, after a bare Enter. There it has
# the shell's own scope and job control, and it makes no history entry or job notice.
#
# Nothing that the user defines may reach this code. Aliases are off while the functions are defined, `builtin` keeps
# the user's functions out, and every name starts with __pct_, since even a local variable fails on a read-only name.
# The functions' output goes to /dev/null, which also swallows traces and what a DEBUG trap prints.
#
# bash copies a function's body at each call, so what is seldom needed stays out of those that run for each command.

__pct_had_aliases=''
! \builtin shopt -q expand_aliases || __pct_had_aliases=1
\builtin shopt -u expand_aliases

__pct_mark() {
  builtin printf '\033]6973;%s;%s\007' "$__pct_nonce" "$1" >|/dev/tty
}

# On Windows a mark is text, and waits for its release. A person's is counted in a subshell, so a gap is left for it.
if [[ -n $__pct_printed ]]; then
  __pct_mark() {
    [[ $1 != R ]] || builtin return 0
    __pct_count=$((${__pct_count-0} + 2))
    [[ $1 != P ]] || __pct_count=$((__pct_count - 1))
    {
      builtin printf '\302\246%s;%s;%s;%s.\n' "$__pct_nonce" "$__pct_printed" "$__pct_count" "$1" >|/dev/tty
      IFS='' builtin read -r __pct_answer
    } <"$__pct_release"
  }
fi

__pct_return() {
  builtin return "$1"
}

# Gives $? the code of the last command.
__pct_resume() {
  builtin return "$__pct_last"
}

__pct_report() {
  # Without the test, a deleted pipe would become a file that holds the environment.
  [[ $__pct_report == '\\.\pipe'* || -p $__pct_report ]] || builtin return 0
  {
    # The user can assign to PWD. Git Bash has its own names for Windows' folders, which -W translates.
    builtin printf 'pwd\0'
    builtin pwd ${MSYSTEM:+-W} || builtin pwd
    builtin printf '\0exports\0'
    builtin export -p
    builtin printf '\0functions\0'
    builtin declare -fx
    builtin printf '\0history\0'
    builtin declare HISTTIMEFORMAT='' && builtin history 1
    builtin printf '\0end\0\0'
  } >|"$__pct_report"
}

# Sends the server one field, a name and a value.
__pct_tell() {
  [[ $__pct_report == '\\.\pipe'* || -p $__pct_report ]] || builtin return 1
  builtin printf '%s\0' "$1" "$2" end '' >|"$__pct_report"
}

# Waits until what was written to a pipe has reached the terminal, as it must after `exec > >(tee log)`.
__pct_drain() {
  __pct_tell drain '' && IFS='' builtin read -r __pct_answer <"$__pct_release"
}

# First step before each prompt: picks up a new request, and leaves it in __pct_script. $1 is the shell's $?.
__pct_take() {
  # A prompt tool that took our PROMPT_COMMAND for the user's calls it from a function of its own, and a command may
  # evaluate it too. A shell that was thrown out of a command never has the code 0.
  if [[ ${#FUNCNAME[@]} != 1 || (-n $__pct_open && $1 == 0) ]]; then
    __pct_lend
    builtin return 0
  fi
  [[ $- != *[ax]* ]] || __pct_hide_options
  __pct_script='' __pct_after='' __pct_borrowed='' __pct_running='' __pct_status=$1
  # bash-preexec would take the next thing that runs for a person's command, and report the last one again.
  [[ -z ${__bp_preexec_interactive_mode-} ]] || __bp_preexec_interactive_mode=''
  # With a command still open, Ctrl-C has thrown the shell out of it.
  [[ -z $__pct_open ]] || builtin return 0
  [[ ! -f $__pct_request ]] || builtin . "$__pct_request"
  [[ $__pct_id == "$__pct_done" ]] || __pct_accept
}

# Makes this run of PROMPT_COMMAND do the user's hooks and nothing else.
__pct_lend() {
  __pct_script='' __pct_after=$__pct_run_hooks __pct_borrowed=1
  ! __pct_is_in_hook || __pct_after=''
  # Under ble.sh every run comes from one of its functions, where a command would not have the shell's own scope.
  [[ -z ${_ble_attached-} ]] || __pct_tell fault 'ble.sh is loaded (skip it where PCT_SESSION is set)'
}

__pct_accept() {
  __pct_done=$__pct_id __pct_open=1
  [[ -z ${TMOUT-}$__pct_dir$__pct_piped && $__pct_text != *'wait -'* ]] || __pct_prepare
  if [[ ${PAGER+1}${GIT_PAGER+1}${MANPAGER+1}${SYSTEMD_PAGER+1}${AWS_PAGER+1}${GH_PAGER+1}${BAT_PAGER+1}${DELTA_PAGER+1}${PSQL_PAGER+1} ]]; then
    __pct_pagers_off
  else
    __pct_pagers=('')
    builtin export PAGER=cat GIT_PAGER=cat
  fi
  __pct_script='{ '${__pct_jobs:+$__pct_job_watch}'__pct_begin && ((1)); } >|/dev/null 2>&1'$'\n'$__pct_text
  __pct_text='' __pct_running=1
}

__pct_prepare() {
  [[ -z ${TMOUT-} ]] || __pct_cancel_logout
  [[ -z $__pct_dir ]] || __pct_visit
  [[ $__pct_text != *'wait -'* ]] || __pct_quieten_wait
  [[ -z $__pct_piped ]] || __pct_drain
}

# bash sets the alarm for TMOUT before it runs PROMPT_COMMAND, so it would log out in the middle of the command. The
# variable may be read-only. A `read` with a timeout takes the alarm over and clears it, from 5.2 only in POSIX mode.
__pct_cancel_logout() {
  if ((__pct_version < 502)) || builtin shopt -qo posix; then
    builtin read -r -t 1 __pct_answer </dev/null
  else
    POSIXLY_CORRECT=1 builtin read -r -t 1 __pct_answer </dev/null
  fi
}

# Inside PROMPT_COMMAND, a program that has ended keeps its job number until the prompt, so `make; server &` would
# start job 2. Unless the user has a DEBUG trap, which is $1, one of ours frees the numbers before each step.
__pct_watch_jobs() {
  __pct_newest_pid=unknown __pct_last_job=0
  [[ $1 == *\'* ]] || builtin trap "$__pct_job_trap" DEBUG
}

# Listing a job that has ended frees its number. Only those after the last background job are listed, since `wait`
# and the user's own `jobs` must still find that. `disown -h` tests for a job without listing it. $1 is $_.
__pct_free_job_numbers() {
  __pct_last_word=$1
  if [[ ${!:-} == "$__pct_newest_pid" ]]; then
    __pct_index=$((__pct_last_job + 1))
    while builtin jobs "%$__pct_index"; do __pct_index=$((__pct_index + 1)); done
  else
    __pct_newest_pid=${!:-} __pct_last_job=$((__pct_last_job + 16))
    while ((__pct_last_job > 0)) && ! builtin disown -h "%$__pct_last_job"; do
      __pct_last_job=$((__pct_last_job - 1))
    done
  fi
  [[ $- != *a* ]] || builtin export -n __pct_last_word __pct_index __pct_newest_pid __pct_last_job
  [[ -n $__pct_running ]]
}

# With job control, `wait -n` prints a notice for the job that it has found. A script would get none.
__pct_quieten_wait() {
  ! builtin declare -F wait || builtin return 0
  __pct_has_wait=1
  # shellcheck disable=SC2317
  function wait { builtin wait "$@" && ((1)); } 2>|/dev/null
}

# Goes to the directory for this command. The user's hooks run there, since direnv and its kin work through them.
__pct_visit() {
  __pct_back=("${PWD-}" "${OLDPWD-}")
  if ! builtin cd -- "$__pct_dir"; then
    __pct_text='\builtin cd -- "$__pct_dir"'
  elif [[ ! . -ef ${__pct_back[0]} ]]; then
    builtin eval -- "$__pct_run_hooks"
    __pct_rearm
    [[ -z ${__bp_preexec_interactive_mode-} ]] || __bp_preexec_interactive_mode=''
  fi
}

__pct_come_back() {
  builtin cd -- "${__pct_back[0]}"
  builtin printf -v OLDPWD %s "${__pct_back[1]}"
  __pct_back=()
}

__pct_begin() {
  __pct_mark "S;$__pct_id"
  [[ -z $__pct_options ]] || __pct_show_options
  builtin return "$__pct_last"
}

# `stop` sends SIGURG with its interrupt. A shell goes on with its script after an interrupt that it traps, or that
# the foreground job survives, so it is interrupted again with no trap.
__pct_abort() {
  [[ -n $__pct_running ]] || builtin return 0
  __pct_running='' __pct_stopped=1 __pct_int_trap=$(builtin trap -p INT)
  [[ -z $__pct_int_trap ]] || builtin trap - INT
  builtin kill -INT $$
}

# Second step: tells the server that whatever ran has ended, and leaves what is still to do in __pct_after.
__pct_finish() {
  if [[ -n $__pct_borrowed ]]; then
    __pct_borrowed=''
    builtin return 0
  fi
  [[ $- != *[ax]* ]] || __pct_hide_options
  [[ -z $__pct_running ]] || __pct_status=$1
  __pct_end
  if [[ -z $__pct_run_hooks$__pct_options ]]; then
    __pct_seen=1 __pct_after=''
    __pct_mark R
  else
    __pct_after=$__pct_run_hooks$'\n''{ __pct_ready; } >|/dev/null 2>&1'
  fi
  builtin return 0
}

__pct_end() {
  builtin set +e
  __pct_script='' __pct_running='' __pct_piped='' __pct_last=$__pct_status
  [[ -z $__pct_open ]] || __pct_close
  __pct_rearm
  # The shell keeps its own streams from descriptor 10 up while those of this function go to /dev/null.
  [[ -t 10 && -t 11 && ! -e /dev/fd/12 ]] || __pct_look_for_pipe
  __pct_report
  __pct_mark "E;$__pct_last"
  # The server answers with the code of the last command, which an empty line or a new shell would not know.
  [[ -n $__pct_printed || ! -p $__pct_release ]] || IFS='' builtin read -r __pct_answer <"$__pct_release"
  __pct_last=${__pct_answer:-$__pct_last} __pct_answer=''
}

__pct_look_for_pipe() {
  [[ -p /dev/fd/10 || -p /dev/fd/11 || -p /dev/fd/12 || -p /dev/fd/13 ]] || builtin return 0
  __pct_piped=1
  __pct_drain
}

# Undoes what was set up for a program's command.
__pct_close() {
  if [[ ${__pct_pagers[0]-}:${PAGER-}:${GIT_PAGER-} == :cat:cat ]]; then
    builtin unset PAGER GIT_PAGER
  else
    __pct_pagers_back
  fi
  [[ -z ${__pct_back-}$__pct_stopped$__pct_has_wait ]] || __pct_undo
  __pct_open=''
}

__pct_undo() {
  [[ -z ${__pct_back-} ]] || __pct_come_back
  [[ -z $__pct_int_trap ]] || builtin eval "builtin $__pct_int_trap"
  [[ -z $__pct_has_wait ]] || builtin unset -f wait
  [[ -z $__pct_stopped ]] || __pct_last=130
  __pct_stopped='' __pct_has_wait='' __pct_int_trap=''
}

# Last step: the user's hooks may have changed PROMPT_COMMAND, or the environment, as direnv does.
__pct_ready() {
  [[ $- != *[ax]* ]] || __pct_hide_options
  __pct_rearm
  __pct_report
  __pct_seen=1
  __pct_mark R
  [[ -z $__pct_options ]] || __pct_show_options
}

# Runs after PROMPT_COMMAND's first element, which a person's `PROMPT_COMMAND=...` replaces.
__pct_guard() {
  [[ -n ${__pct_seen-} ]] || __pct_rescue "$1"
  builtin unset __pct_seen
}

__pct_rescue() {
  [[ $- != *[ax]* ]] || __pct_hide_options
  __pct_status=$1
  __pct_end
  __pct_mark R
  [[ -z $__pct_options ]] || __pct_show_options
}

# Runs in a subshell, from PS0, when a person has entered a command.
__pct_person() {
  __pct_report
  __pct_mark P
}

__pct_rearm() {
  [[ -z $__pct_hooks_changed ]] || __pct_install
  [[ ${PROMPT_COMMAND[*]-} == "$__pct_armed" && ${PS0-} == *"$__pct_ps0" ]] || __pct_arm
}

# Makes PROMPT_COMMAND ours. Whatever else is in it becomes the user's hooks, each given the command's status.
__pct_arm() {
  if __pct_is_writable PROMPT_COMMAND; then
    __pct_split_hooks
    __pct_join_hooks
    __pct_install
  elif [[ ${PROMPT_COMMAND[*]-} == *"$__pct_prompt"* ]]; then
    __pct_armed=${PROMPT_COMMAND[*]} __pct_run_hooks=$__pct_hooks
  else
    __pct_tell fault 'PROMPT_COMMAND is read-only'
  fi
  __pct_hook=${PS0-}
  builtin printf -v PS0 %s "${__pct_hook//"$__pct_ps0"/}$__pct_ps0"
  builtin export -n PS0
}

# The hooks' tools look for them in PROMPT_COMMAND, so their text stays there, in a block that the shell skips. They
# run from __pct_hooks, since bash goes on with its own copy of PROMPT_COMMAND when a command has changed it.
__pct_install() {
  builtin unset PROMPT_COMMAND
  PROMPT_COMMAND=$__pct_prompt${__pct_listing:+$'\n'$__pct_block_start$__pct_listing$'\n'$__pct_block_end}
  ((__pct_version < 501)) || PROMPT_COMMAND[9999]=$__pct_guard
  __pct_armed=${PROMPT_COMMAND[*]} __pct_hooks_changed='' __pct_run_hooks=${__pct_hooks:+$__pct_with_plain_variable}
}

# Runs after the user's hooks, while PROMPT_COMMAND is still theirs, and takes in what they have made of it.
__pct_collect_hooks() {
  [[ ${PROMPT_COMMAND[*]-} != "$__pct_plain" ]] || builtin return 0
  __pct_split_hooks
  __pct_join_hooks
  __pct_hooks_changed=1
}

__pct_is_writable() {
  builtin declare "$1"
}

# Fills __pct_found with the pieces of PROMPT_COMMAND that lie between pct's own.
__pct_split_hooks() {
  __pct_rest='' __pct_found=()
  for __pct_hook in ${PROMPT_COMMAND[@]+"${PROMPT_COMMAND[@]}"}; do
    __pct_rest+=$__pct_hook$'\n'__pct_resume
  done
  for __pct_hook in "$__pct_prompt" "$__pct_block_start" "$__pct_block_end" "$__pct_guard"; do
    __pct_rest=${__pct_rest//"$__pct_hook"/__pct_resume}
  done
  while [[ -n $__pct_rest ]]; do
    __pct_hook=${__pct_rest%%__pct_resume*}
    __pct_rest=${__pct_rest:${#__pct_hook}+12}
    __pct_hook=${__pct_hook#"${__pct_hook%%[![:space:];]*}"}
    while [[ $__pct_hook == *[[:space:]\;] && $__pct_hook != *\\? ]]; do
      __pct_hook=${__pct_hook%?}
    done
    # What is left of pct's own text after a tool has rewritten it must not run as a hook.
    [[ -z $__pct_hook || $__pct_hook == : || $__pct_hook == *__pct_* ]] || __pct_found+=("$__pct_hook")
  done
}

# Makes __pct_hooks, __pct_listing and __pct_plain from __pct_found. A tool that does not find its hook exactly where
# it put it adds it again, so a hook that another piece holds too is left out.
__pct_join_hooks() {
  __pct_hooks='' __pct_listing='' __pct_plain=''
  for ((__pct_index = 0; __pct_index < ${#__pct_found[@]}; __pct_index++)); do
    __pct_hook=${__pct_found[__pct_index]} __pct_found[__pct_index]=''
    __pct_as_list "${__pct_found[@]}"
    __pct_rest=$__pct_list
    __pct_as_list "$__pct_hook"
    if [[ $__pct_rest != *"$__pct_list"* ]]; then
      __pct_found[__pct_index]=$__pct_hook
      __pct_hooks+='{ __pct_resume && ((1)); } >|/dev/null 2>&1'$'\n'$__pct_hook$'\n'
      __pct_plain+=${__pct_plain:+$'\n'}$__pct_hook
      # direnv and mise look for their hook between semicolons.
      __pct_listing+=$'\n__pct_resume;'$__pct_hook
      [[ $__pct_hook == *\& || $__pct_hook == *'<<'* ]] || __pct_listing+=';'
    fi
  done
}

# Leaves the commands in __pct_list, each between two semicolons.
__pct_as_list() {
  builtin printf -v __pct_list ';%s;' "$@"
  __pct_list=${__pct_list//$'\n'/;}
  __pct_list=${__pct_list//; /;}
}

# A hook that has taken over an earlier PROMPT_COMMAND, as starship's does, has to run the hooks in its block.
__pct_is_in_hook() {
  [[ -n ${__pct_in_hook-} ]]
}

# `set -x` would show these functions, and `set -a` would export their variables.
__pct_hide_options() {
  if [[ $- == *a* ]]; then
    builtin set +a
    __pct_options+=a
  fi
  if [[ $- == *x* ]]; then
    builtin set +x
    __pct_options+=x
  fi
}

__pct_show_options() {
  builtin set -- "$__pct_options"
  __pct_options=''
  builtin set "-$1"
}

# git prefers its config to PAGER, so GIT_PAGER is needed too. The others only matter where they are set.
__pct_pagers_off() {
  __pct_pagers=()
  for __pct_name in PAGER GIT_PAGER ${MANPAGER+"MANPAGER"} ${SYSTEMD_PAGER+"SYSTEMD_PAGER"} ${AWS_PAGER+"AWS_PAGER"} \
    ${GH_PAGER+"GH_PAGER"} ${BAT_PAGER+"BAT_PAGER"} ${DELTA_PAGER+"DELTA_PAGER"} ${PSQL_PAGER+"PSQL_PAGER"}; do
    __pct_pagers+=("$__pct_name${!__pct_name+=}${!__pct_name-}")
    builtin export "$__pct_name=cat"
  done
}

# A pager that the command itself chose is kept.
__pct_pagers_back() {
  [[ -n ${__pct_pagers[0]-} ]] || __pct_pagers=(PAGER GIT_PAGER)
  for __pct_saved in "${__pct_pagers[@]}"; do
    __pct_name=${__pct_saved%%=*}
    if [[ ${!__pct_name-} == cat && $__pct_saved == *=* ]]; then
      builtin export "${__pct_saved?}"
    elif [[ ${!__pct_name-} == cat ]]; then
      builtin unset "$__pct_name"
    fi
  done
}

# Gives the variables that made the shell load this file the user's values again.
__pct_restore_variables() {
  builtin unset ENV
  [[ -z ${__PCT_USER_ENV+set} ]] || builtin export ENV="$__PCT_USER_ENV"
  [[ ${PROMPT_COMMAND-} != *__PCT_HOOKS* ]] || PROMPT_COMMAND=${__PCT_USER_PROMPT_COMMAND-}
  builtin unset __PCT_HOOKS __PCT_USER_ENV __PCT_USER_PROMPT_COMMAND
}

# Leaves the name of the user's start-up file in __pct_file, and that of the system's in __pct_system_file.
__pct_choose_files() {
  __pct_file=~/.bashrc __pct_system_file=''
  # Under the name sh, bash only enters POSIX mode after this file.
  if builtin shopt -qo posix || [[ /$0 == */sh ]]; then
    # The shell expands the variables in that name.
    builtin eval "__pct_file=\"${ENV-}\""
  elif [[ -n $__pct_login ]]; then
    __pct_system_file=/etc/profile
    for __pct_file in ~/.bash_profile ~/.bash_login ~/.profile ~/.bashrc; do
      [[ ! -r $__pct_file ]] || builtin break
    done
  fi
  # Ctrl-C in the user's file abandons the rest of this one, so the hooks must be in place already.
  builtin printf -v PROMPT_COMMAND %s "$__pct_prompt${PROMPT_COMMAND:+$'\n'$PROMPT_COMMAND}"
}

# Runs after the user's files.
__pct_start() {
  builtin set +e
  builtin eval -- "${__PCT_RESTORE-}"
  builtin unset __PCT_RESTORE
  [[ $- != *[ax]* ]] || __pct_hide_options
  # A shell that had lost the hooks loads them again, and then still has a command to tidy up after.
  [[ -z $__pct_open ]] || __pct_close
  builtin trap '{ __pct_abort; } >|/dev/null 2>&1' URG
  __pct_arm
}

__pct_version=$((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1]))
[[ -n ${__pct_open-} ]] || __pct_open='' __pct_back=() __pct_stopped='' __pct_has_wait='' __pct_int_trap='' __pct_options=''
__pct_id='' __pct_done='' __pct_running='' __pct_borrowed='' __pct_piped='' __pct_armed='' __pct_last=0
__pct_hooks='' __pct_run_hooks='' __pct_hooks_changed=''
__pct_ps0='$({ __pct_person; } >|/dev/null 2>&1)'
__pct_guard='{ __pct_guard "$?"; } >|/dev/null 2>&1'
__pct_block_start='{ __pct_is_in_hook; } >|/dev/null 2>&1 && {'
__pct_block_end='__pct_return 0; }'
# A function can neither see the DEBUG trap nor remove it.
__pct_job_watch='__pct_watch_jobs "$(\builtin trap -p DEBUG)"; '
__pct_job_trap='{ __pct_free_job_numbers "$_" || { \builtin trap - DEBUG; \builtin : "$__pct_last_word"; }; } >|/dev/null 2>&1'
# The hooks see a PROMPT_COMMAND with nothing of pct's in it. It is a temporary variable, which Ctrl-C takes away too.
__pct_with_plain_variable='__pct_in_hook=1 PROMPT_COMMAND=$__pct_plain \command eval -- "$__pct_hooks_then_collect"'
__pct_hooks_then_collect='\builtin eval -- "$__pct_hooks"; { __pct_collect_hooks; } >|/dev/null 2>&1'
# One line, so that `set -v` has shown all of it before the start mark.
# The offset is 0, and assigning it makes the command's first line number 1.
# With `&&` an ERR trap does not fire again for `eval` itself; behind `builtin` it still applies to the command.
__pct_prompt='{ __pct_take "$?"; } >|/dev/null 2>&1; '
__pct_prompt+='\builtin eval -- "${__pct_script:LINENO=0}" && { __pct_finish 0; } >|/dev/null 2>&1 || '
__pct_prompt+='{ __pct_finish "$?"; } >|/dev/null 2>&1; \builtin eval -- "$__pct_after"'

# The shell reads all of this block before it runs any, so the aliases that it turns on again do not reach into it.
{
  [[ -z $__pct_had_aliases ]] || builtin shopt -s expand_aliases
  if [[ ${1-} == adopt ]]; then
    [[ $(\builtin history 1) != *hooks.bash*adopt ]] || builtin history -d "$((HISTCMD - 1))"
  else
    __pct_restore_variables
    if [[ -n $__pct_startup_files ]]; then
      __pct_choose_files 2>|/dev/null
      [[ ! -r $__pct_system_file ]] || . "$__pct_system_file"
      [[ ! -f $__pct_file ]] || . "$__pct_file"
    fi
  fi
}
# Before 5.1 there is no guard, and what replaces PROMPT_COMMAND is nearly always a start-up file that is read again.
[[ $__pct_version -ge 501 || -n $(\builtin trap -p RETURN) ]] ||
  \builtin trap '{ [[ -n ${FUNCNAME-} ]] || __pct_rearm; } >|/dev/null 2>&1' RETURN
{ __pct_start; } >|/dev/null 2>&1
