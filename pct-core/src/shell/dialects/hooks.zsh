# pct's hooks for zsh 5. The settings (__pct_nonce and so on) are put above this text.
#
# zsh reads this as the .zshenv of pct's own ZDOTDIR, and then goes on to the user's files. A program's command is
# evaluated by a trigger on the command line, outside any function, in a block that reports its end even after Ctrl-C.
#
# Nothing that the user defines may reach this code. Aliases are off while the functions are defined, and words that
# are parsed later are quoted. `builtin` keeps the user's functions out, and every name starts with __pct_.

__pct_aliases=${options[aliases]}
\builtin \unsetopt \aliases

__pct_mark() {
  builtin printf '\033]6973;%s;%s\007' "$__pct_nonce" "$1" >|/dev/tty
}

__pct_tell() {
  builtin emulate -L zsh
  # Without the test, a deleted pipe would become a file that holds the environment.
  [[ -p $__pct_report ]] || builtin return 0
  # The user can assign to PWD, but not to what a prompt would show.
  __pct_fields=(cwd "${(%):-%/}" editor "$options[zle]")
  for __pct_name in ${(k)parameters[(R)(scalar|integer|float)*-export*]}; do
    __pct_fields+=(var "$__pct_name=${(P)__pct_name}")
  done
  builtin printf '%s\0' "${__pct_fields[@]}" "$@" end '' >|$__pct_report
}

# Waits until what was written to a pipe has reached the terminal, as it must after `exec > >(tee log)`. The shell
# keeps its own streams from descriptor 11 up while those of these functions go to /dev/null.
__pct_drain() {
  __pct_piped=''
  [[ ! -t 11 || ! -t 12 || -e /dev/fd/13 ]] || builtin return 0
  [[ -p /dev/fd/11 || -p /dev/fd/12 || -p /dev/fd/13 || -p /dev/fd/14 || -p /dev/fd/15 ]] || builtin return 0
  [[ -p $__pct_report && -p $__pct_release ]] || builtin return 0
  __pct_piped=1
  builtin printf '%s\0' drain '' end '' >|"$__pct_report"
  builtin read -r __pct_answer <"$__pct_release"
}

# The widget of the trigger key. Typed text would mean something else in vi command mode, and to abbreviations.
__pct_trigger() {
  BUFFER=' "${__pct_run[@]}"' __pct_at_top=''
  if __pct_needs_top_level 2>|/dev/null; then
    __pct_at_top=1
    BUFFER+=$__pct_top_level
  fi
}

# zsh gives a job number to each `eval`, block and function that is running, so `sleep 60 &` would not be job 1 in
# them. The code of a glob qualifier in a condition has none. It is only used where a job may start, because there
# `return`, LINENO, tracing and text that is cut short would go wrong.
__pct_needs_top_level() {
  [[ -f $__pct_request && ! -o xtrace && ! -o shglob && ! -o localoptions ]] || builtin return 1
  builtin emulate -L zsh
  builtin . "$__pct_request"
  [[ -n $__pct_jobs && $__pct_text != *(return|LINENO|set -x|xtrace)* ]] || builtin return 1
  __pct_parsed=$__pct_text$'\n'__pct_over
  builtin eval 'functions[__pct_probe]=$__pct_parsed' || builtin return 1
  __pct_parsed=$functions[__pct_probe]
  builtin unfunction __pct_probe
  [[ $__pct_parsed == *$'\n\t'__pct_over ]]
}

# Picks up a new request, and leaves it in __pct_script.
__pct_take() {
  builtin unsetopt localoptions
  __pct_script=''
  [[ ! -f $__pct_request ]] || builtin . "$__pct_request"
  [[ $__pct_id != "$__pct_done" ]] || builtin return 0
  __pct_done=$__pct_id __pct_open=1 __pct_ended=''
  if [[ -n $__pct_dir ]]; then
    # The user's chpwd hooks run, since direnv and its kin work through them.
    __pct_back=${(%):-%/} __pct_before=${OLDPWD-}
    builtin cd -- "$__pct_dir" || __pct_text='\builtin \cd \-- "$__pct_dir"'
  fi
  __pct_pagers_off
  # Jobs neither report into a command's output, nor keep `exit` from working, nor die with the shell.
  __pct_quiet notify checkjobs hup
  __pct_script='{ '${__pct_trace:+'\builtin \set \-x; '}'__pct_begin && ((1)); } >|/dev/null 2>&1; '$__pct_text
  [[ -z $__pct_at_top ]] || __pct_prepare_top_level
  __pct_text='' __pct_trace=''
  [[ -z $__pct_piped ]] || __pct_drain
  __pct_mark "S;$__pct_id"
}

# A glob qualifier needs certain options, and overwrites two variables. The script's first step puts all that back.
__pct_prepare_top_level() {
  # After Ctrl-C the end is only reported from the prompt, which would have marked an unfinished line by then.
  __pct_quiet promptsp
  __pct_undo="\\builtin \\unset REPLY; $(builtin typeset -p REPLY reply)"
  for __pct_name in extendedglob glob noglobsubst noshwordsplit; do
    [[ -o "$__pct_name" ]] || __pct_undo+=$'\n''\builtin \unsetopt '$__pct_name
    builtin setopt "$__pct_name"
  done
  __pct_script+=$'\n''{ __pct_code=$?; } >|/dev/null 2>&1'
}

__pct_begin() {
  __pct_running=1
  if [[ -n $__pct_at_top ]]; then
    # An error ends the script before it has saved its code.
    __pct_code=1
    builtin eval "$__pct_undo"
  fi
  [[ ! -o allexport ]] || builtin typeset -g +x -m '__pct_*'
  builtin return "$__pct_last"
}

__pct_resume() {
  builtin return "$__pct_last"
}

# `stop` sends SIGURG with its interrupt. A shell goes on with its script after an interrupt that it traps, or that
# the foreground job survives, so it is interrupted again with a trap that ends the script.
TRAPURG() {
  { [[ -n $__pct_running ]] && ((ZSH_SUBSHELL == 0)); } 2>|/dev/null || builtin return 0
  {
    __pct_running='' __pct_stopped=1
    builtin setopt localtraps
    TRAPINT() { builtin return 130; }
    builtin kill -INT $$
    builtin return 130
  } 2>|/dev/null
}

# With job control, these two print a notice for each job that has ended. A script would get none.
wait disown () {
  {
    builtin unsetopt xtrace
    [[ -z $__pct_open ]] || builtin setopt localoptions nomonitor
  } 2>|/dev/null
  builtin "${funcstack[@]:0:1}" "$@" && ((1))
  builtin set -- "$?"
  # This forgets the jobs that ended during the wait, whose notices the next `jobs` would print.
  [[ -z $__pct_open ]] || builtin jobs -r >|/dev/null
  builtin return "$1"
}

# So does this.
exit() {
  {
    builtin set -- "${1-$?}"
    builtin unsetopt xtrace
    [[ -z $__pct_open ]] || builtin unsetopt monitor
  } 2>|/dev/null
  builtin exit "$1"
}

# Turns options off until the end of the command.
__pct_quiet() {
  builtin unsetopt localoptions
  for __pct_name; do
    [[ ! -o $__pct_name ]] || __pct_options+=("$__pct_name")
    builtin unsetopt "$__pct_name"
  done
}

# Tells the server that whatever ran has ended with the code $1, unless it knows. If an interrupt cuts this short, the
# prompt's hooks call it again.
__pct_end() {
  __pct_running=''
  # Ctrl-Z leaves the rest of a command to a copy of the shell, which must not end a later command.
  ((ZSH_SUBSHELL == 0)) || builtin exit "$1"
  [[ -z $__pct_ended ]] || builtin return 0
  __pct_last=${${__pct_stopped:+130}:-$1}
  builtin setopt localtraps
  builtin trap '' INT
  builtin unsetopt errexit errreturn localoptions
  [[ -z $__pct_open ]] || __pct_close
  __pct_arm
  __pct_drain
  __pct_tell
  __pct_mark "E;$__pct_last"
  __pct_ended=1 __pct_answer='' __pct_at_top='' __pct_stopped=''
  # The server answers with the code of the last command, which an empty line or a new shell would not know.
  [[ ! -p $__pct_release ]] || IFS='' builtin read -r __pct_answer <"$__pct_release"
  __pct_last=${__pct_answer:-$__pct_last}
  # zsh takes the terminal's modes from the last job that it waited for, and the server has just put them right.
  ( ((1)) )
  for __pct_name in "${__pct_options[@]}"; do
    builtin setopt "$__pct_name"
    # This is what the option would have done before the end mark, in the command's output.
    [[ $__pct_name != promptsp || ${2-} != prompt ]] ||
      builtin print -nP -- "${PROMPT_EOL_MARK-%B%S%#%s%b}%-1<<${(l:COLUMNS:)}%<<\r \r" >|/dev/tty
  done
  __pct_options=()
}

# Undoes what was set up for a program's command.
__pct_close() {
  __pct_open=''
  __pct_pagers_back
  [[ -z $__pct_back ]] || { builtin cd -- "$__pct_back" && builtin eval 'OLDPWD=$__pct_before'; }
  __pct_back=''
}

# Ends whatever ran, from the prompt. Only an interrupt takes a program's command there, past the end of its trigger.
__pct_end_at_prompt() {
  __pct_end "${${__pct_open:+130}:-$1}" prompt
}

__pct_precmd() {
  { __pct_end_at_prompt "$?"; } >|/dev/null 2>&1
}

# Comes after the user's hooks, which may have changed the environment, as direnv does.
__pct_ready() {
  {
    __pct_end_at_prompt "$?"
    __pct_arm
    __pct_bind
    ((${#precmd_functions[@]} == 2 && !${+functions[precmd]})) || __pct_tell
    __pct_ended='' __pct_due=''
    __pct_mark R
  } >|/dev/null 2>&1
}

# Scheduled to run before the next prompt, where it survives `precmd_functions=()`.
__pct_guard() {
  if [[ -n $__pct_due ]]; then
    __pct_end_at_prompt "$1"
    __pct_ready
  fi
  builtin return "$1"
}

__pct_preexec() {
  {
    __pct_due=1 __pct_ended=''
    builtin sched +0 '{ __pct_guard "$?" && ((1)); } >|/dev/null 2>&1'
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

# Plugins replace whole keymaps, also from their hooks.
__pct_bind() {
  [[ -o zle ]] || builtin return 0
  builtin zle -N __pct_trigger
  for __pct_name in main viins vicmd; do
    builtin bindkey -M "$__pct_name" '^^^]' __pct_trigger
  done
}

# git prefers its config to PAGER, so GIT_PAGER is needed too. The others only matter where they are set.
__pct_pagers_off() {
  builtin emulate -L zsh
  __pct_pagers=()
  for __pct_name in PAGER GIT_PAGER ${(k)parameters[(I)(MAN|SYSTEMD_|AWS_|GH_|BAT_|DELTA_|PSQL_)PAGER]}; do
    if [[ ${(Pt)__pct_name} != *readonly* ]]; then
      __pct_pagers+=("$__pct_name${(P)__pct_name+=}${(P)__pct_name-}")
      builtin export "$__pct_name=cat"
    fi
  done
}

# A pager that the command itself chose is kept.
__pct_pagers_back() {
  builtin emulate -L zsh
  for __pct_saved in $__pct_pagers; do
    __pct_name=${__pct_saved%%=*}
    if [[ ${(P)__pct_name-} != cat || ${(Pt)__pct_name} == *readonly* ]]; then
      builtin continue
    elif [[ $__pct_saved == *=* ]]; then
      builtin export $__pct_saved
    else
      builtin unset $__pct_name
    fi
  done
}

# Runs once, after the user's files.
__pct_start() {
  builtin eval "${__PCT_RESTORE-}"
  builtin unset __PCT_RESTORE
  __pct_ready
}

__pct_id='' __pct_done='' __pct_open='' __pct_running='' __pct_stopped='' __pct_ended='' __pct_due='' __pct_trace=''
__pct_at_top='' __pct_piped='' __pct_back='' __pct_last=0
__pct_options=()
# The trigger expands to this. A function could not turn tracing off, since zsh undoes that when it returns.
__pct_run=(builtin eval '
  { [[ ! -o xtrace ]] || __pct_trace=1; \builtin \set \+x; __pct_take; } >|/dev/null 2>&1
  [[ -n $__pct_at_top ]] || {
    { \builtin \eval \-- "$__pct_script"; } always { { __pct_end "$((TRY_BLOCK_INTERRUPT ? 130 : $?))"; } >|/dev/null 2>&1; }
    { __pct_resume && ((1)); } >|/dev/null 2>&1
  }')
__pct_top_level='; [[ /(#qNe[$__pct_script]) != __pct ]]; { __pct_end "$__pct_code"; __pct_resume && ((1)); } >|/dev/null 2>&1'

# The shell reads all of this block before it runs any, so the aliases that it turns on again do not reach into it.
{
  [[ $__pct_aliases == off ]] || builtin setopt aliases
  if [[ ${1-} == adopt ]]; then
    builtin eval -- "${__PCT_RESTORE-}" 2>|/dev/null
    builtin unset __PCT_RESTORE
    __pct_arm
  else
    builtin unset ZDOTDIR
    [[ -z ${__PCT_USER_ZDOTDIR+set} ]] || builtin export ZDOTDIR="$__PCT_USER_ZDOTDIR"
    builtin unset __PCT_USER_ZDOTDIR
    builtin sched +0 '{ __pct_start; } >|/dev/null 2>&1'
    [[ -n $__pct_startup_files ]] || builtin unsetopt rcs
  fi
}
if [[ ${1-} != adopt && -o rcs && -f ${ZDOTDIR:-$HOME}/.zshenv ]]; then
  \builtin . "${ZDOTDIR:-$HOME}/.zshenv"
fi
