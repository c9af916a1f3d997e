# pct's hooks for zsh 5. The settings (__pct_nonce and so on) are put above this text.
#
# zsh reads this as the .zshenv of pct's own ZDOTDIR, and then goes on to the user's files. A program's command is
# evaluated by a typed trigger, outside any function, in a block that reports its end even after Ctrl-C.

# A shell that loads this at its prompt has aliases already, which must not reach into the functions.
__pct_aliases=${options[aliases]}
\builtin unsetopt aliases

__pct_mark() {
  builtin printf '\033]6973;%s;%s\007' "$__pct_nonce" "$1" >|/dev/tty
}

__pct_tell() {
  builtin emulate -L zsh
  # Without the test, a deleted pipe would become a file that holds the environment.
  [[ -p $__pct_report ]] || return 0
  local __pct_name
  local -a __pct_fields=(cwd "$PWD")
  for __pct_name in ${(k)parameters[(R)(scalar|integer|float)*-export*]}; do
    __pct_fields+=(var "$__pct_name=${(P)__pct_name}")
  done
  builtin printf '%s\0' "${__pct_fields[@]}" "$@" end '' >|$__pct_report
}

# Picks up a new request, and leaves it in __pct_script.
__pct_take() {
  __pct_script=''
  [[ ! -f $__pct_request ]] || builtin . "$__pct_request"
  [[ $__pct_id != "$__pct_done" ]] || return 0
  __pct_done=$__pct_id __pct_open=1 __pct_ended=''
  if [[ -n $__pct_dir ]]; then
    __pct_back=$PWD __pct_before=${OLDPWD-}
    builtin cd -q -- "$__pct_dir" || __pct_text='\builtin cd -q -- "$__pct_dir"'
  fi
  __pct_pagers_off
  # Jobs neither report into a command's output, nor keep `exit` from working, nor die with the shell.
  __pct_quiet notify checkjobs hup
  __pct_script='{ '${__pct_trace:+'\builtin set -x; '}'__pct_resume && \builtin :; } >|/dev/null 2>&1; '$__pct_text
  __pct_text='' __pct_trace=''
  builtin typeset -g +x __pct_script __pct_text
  __pct_mark "S;$__pct_id"
}

__pct_resume() {
  return $__pct_last
}

# Turns options off until the end of the command.
__pct_quiet() {
  local name
  for name; do
    [[ ! -o $name ]] || __pct_options+=("$name")
    builtin unsetopt "$name"
  done
}

# Tells the server that whatever ran has ended with the code $1, unless it knows.
__pct_end() {
  # Ctrl-Z leaves the rest of a command to a copy of the shell, which must not end a later command.
  ((ZSH_SUBSHELL == 0)) || builtin exit $1
  [[ -z $__pct_ended ]] || return 0
  builtin unsetopt errexit errreturn
  __pct_ended=1 __pct_last=$1
  if [[ -n $__pct_open ]]; then
    __pct_pagers_back
    [[ -z $__pct_back ]] || { builtin cd -q -- "$__pct_back" && OLDPWD=$__pct_before; }
    __pct_open='' __pct_back=''
  fi
  __pct_arm
  __pct_tell
  __pct_mark "E;$__pct_last"
  # The server answers with the code of the last command, which an empty line or a new shell would not know.
  local code='' name
  [[ ! -p $__pct_release ]] || IFS='' builtin read -r code <"$__pct_release"
  __pct_last=${code:-$__pct_last}
  # zsh takes the terminal's modes from the last job that it waited for, and the server has just put them right.
  ( builtin : )
  for name in "${__pct_options[@]}"; do
    builtin setopt "$name"
    # This is what the option would have done before the end mark, in the command's output.
    [[ $name != promptsp ]] || builtin print -nP -- "${PROMPT_EOL_MARK-%B%S%#%s%b}%-1<<${(l:COLUMNS:)}%<<\r \r" >|/dev/tty
  done
  __pct_options=()
}

__pct_precmd() {
  { __pct_end $?; } >|/dev/null 2>&1
}

# Comes after the user's hooks, which may have changed the environment, as direnv does.
__pct_ready() {
  {
    __pct_end $?
    __pct_arm
    __pct_tell
    __pct_ended='' __pct_due=''
    __pct_mark R
  } >|/dev/null 2>&1
}

# Scheduled to run before the next prompt, where it survives `precmd_functions=()`.
__pct_guard() {
  local code=$?
  if [[ -n $__pct_due ]]; then
    __pct_end $code
    __pct_ready
  fi
  return $code
}

__pct_expect_prompt() {
  __pct_due=1
  builtin sched +0 '{ __pct_guard && \builtin :; } >|/dev/null 2>&1'
}

__pct_preexec() {
  {
    __pct_expect_prompt
    if [[ ${1:-$3} != *'${__pct_run[@]}'* ]]; then
      __pct_quiet promptsp
      __pct_tell typed "${1:-$3}"
      __pct_mark P
    fi
  } >|/dev/null 2>&1
}

__pct_history() {
  # A line that is only refused would still come back with the Up key. This one goes to a list that is thrown away.
  { [[ $1 != *'${__pct_run[@]}'* ]] || builtin fc -p; } 2>|/dev/null
}

__pct_arm() {
  builtin emulate -L zsh
  builtin typeset -ga precmd_functions preexec_functions zshaddhistory_functions
  precmd_functions=(__pct_precmd ${precmd_functions:#__pct_*} __pct_ready)
  preexec_functions=(${preexec_functions:#__pct_*} __pct_preexec)
  zshaddhistory_functions=(__pct_history ${zshaddhistory_functions:#__pct_*})
}

# git prefers its config to PAGER, so GIT_PAGER is needed too. The others only matter where they are set.
__pct_pagers_off() {
  builtin emulate -L zsh
  local name
  __pct_pagers=()
  for name in PAGER GIT_PAGER ${(k)parameters[(I)(MAN|SYSTEMD_|AWS_|GH_|BAT_|DELTA_|PSQL_)PAGER]}; do
    __pct_pagers+=("$name${(P)name+=}${(P)name-}")
    builtin export "$name=cat"
  done
}

# A pager that the command itself chose is kept.
__pct_pagers_back() {
  builtin emulate -L zsh
  local saved name
  for saved in $__pct_pagers; do
    name=${saved%%=*}
    if [[ ${(P)name-} != cat ]]; then
      continue
    elif [[ $saved == *=* ]]; then
      builtin export $saved
    else
      builtin unset $name
    fi
  done
}

# Runs once, after the user's files.
__pct_start() {
  builtin eval "${__PCT_RESTORE-}"
  builtin unset __PCT_RESTORE
  __pct_ready
}

__pct_id='' __pct_done='' __pct_open='' __pct_ended='' __pct_due='' __pct_trace='' __pct_back='' __pct_last=0
__pct_options=()
# The trigger expands to this. A function could not turn tracing off, since zsh undoes that when it returns.
__pct_run=(builtin eval '
  { [[ ! -o xtrace ]] || __pct_trace=1; \builtin set +x; __pct_take; } >|/dev/null 2>&1
  { \builtin eval -- "$__pct_script"; } always { { __pct_end $?; } >|/dev/null 2>&1; }
  { __pct_resume && \builtin :; } >|/dev/null 2>&1')
[[ $__pct_aliases == off ]] || builtin setopt aliases

if [[ ${1-} == adopt ]]; then
  \builtin eval -- "${__PCT_RESTORE-}" 2>|/dev/null
  \builtin unset __PCT_RESTORE
  __pct_arm
else
  \builtin unset ZDOTDIR
  [[ -z ${__PCT_USER_ZDOTDIR+set} ]] || \builtin export ZDOTDIR="$__PCT_USER_ZDOTDIR"
  \builtin unset __PCT_USER_ZDOTDIR
  \builtin sched +0 '{ __pct_start; } >|/dev/null 2>&1'
  [[ -n $__pct_startup_files ]] || \builtin unsetopt rcs
fi
if [[ ${1-} != adopt && -o rcs && -f ${ZDOTDIR:-$HOME}/.zshenv ]]; then
  \builtin . "${ZDOTDIR:-$HOME}/.zshenv"
fi
